/* Removing the files that a killed rank or launcher leaves behind. */
#include "harness/host/cleanup.h"
#include "harness/host/process.h"
#include "harness/host/system.h"
#include "impl/util/clock.h"
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEGMENTS "/dev/shm/"
#define KILL_PATIENCE (20 * MB_SECOND) /* a process that is stuck in a driver never dies */

/* A new object whose keys are the segments' names. */
static json_t *list_segments(void)
{
    json_t *names = json_object();
    DIR *folder = opendir(SEGMENTS);
    if (folder == NULL)
        return names;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        json_object_set_new_nocheck(names, entry->d_name, json_true());
    closedir(folder);
    return names;
}

static void remove_segment(const char *name)
{
    struct mb_path path;
    struct stat file;
    if (mb_path_format(&path, SEGMENTS "%s", name) == MB_OK && lstat(path.text, &file) == 0 &&
        S_ISREG(file.st_mode) && file.st_uid == geteuid())
        unlink(path.text);
}

void mb_cleanup_start(struct mb_cleanup *cleanup)
{
    *cleanup = (struct mb_cleanup){list_segments(), json_object()};
}

static void note_path(struct mb_cleanup *cleanup, const char *path)
{
    if (cleanup->before == NULL || path == NULL || strncmp(path, SEGMENTS, strlen(SEGMENTS)) != 0)
        return;
    const char *name = path + strlen(SEGMENTS);
    if (strchr(name, '/') == NULL && json_object_get(cleanup->before, name) == NULL)
        json_object_set_new_nocheck(cleanup->held, name, json_true());
}

static void note_mappings(struct mb_cleanup *cleanup, pid_t pid)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "/proc/%d/maps", (int)pid);
    FILE *maps = fopen(line, "re");
    if (maps == NULL)
        return;
    while (fgets(line, sizeof line, maps) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        note_path(cleanup, strchr(line, '/'));
    }
    fclose(maps);
}

static void note_descriptors(struct mb_cleanup *cleanup, pid_t pid)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/fd", (int)pid);
    DIR *folder = opendir(path);
    if (folder == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        ssize_t len = readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1);
        path[len > 0 ? len : 0] = '\0';
        note_path(cleanup, path);
    }
    closedir(folder);
}

void mb_cleanup_note(struct mb_cleanup *cleanup, pid_t pid)
{
    note_mappings(cleanup, pid);
    note_descriptors(cleanup, pid);
}

void mb_cleanup_finish(struct mb_cleanup *cleanup)
{
    const char *name;
    json_t *value;
    json_object_foreach (cleanup->held, name, value)
        remove_segment(name);
    json_decref(cleanup->before);
    json_decref(cleanup->held);
    *cleanup = (struct mb_cleanup){NULL, NULL};
}

void mb_cleanup_process(pid_t pid)
{
    char prefix[64];
    int len = snprintf(prefix, sizeof prefix, "%d:%u:", (int)pid, (unsigned)getuid());
    json_t *names = list_segments();
    const char *name;
    json_t *value;
    json_object_foreach (names, name, value)
        if (strncmp(name, prefix, (size_t)len) == 0)
            remove_segment(name);
    json_decref(names);
}

pid_t mb_cleanup_reap(int *wait_status)
{
    siginfo_t ended = {0};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0)
        return -1;
    if (ended.si_pid == 0)
        return 0;
    mb_cleanup_process(ended.si_pid);
    return waitpid(ended.si_pid, wait_status, 0);
}

void mb_cleanup_descendants(void)
{
    uint64_t deadline = mb_clock_ns() + KILL_PATIENCE;
    for (pid_t reaped; (reaped = mb_cleanup_reap(NULL)) >= 0 && mb_clock_ns() < deadline;) {
        if (reaped == 0) {
            mb_children_signal(SIGKILL);
            mb_clock_sleep(2 * MB_MS);
        }
    }
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void mb_cleanup_folder(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
