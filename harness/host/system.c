/* What the operating system says about this host, its programs and its limits. */
#include "harness/host/system.h"
#include "impl/util/host.h"
#include "support/memory.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <matchbench/transport.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

struct mb_line mb_read_line(const char *format, ...)
{
    char path[PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(path, sizeof path, format, args);
    va_end(args);
    struct mb_line line = {""};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return line;
    if (read(fd, line.text, sizeof line.text - 1) > 0)
        line.text[strcspn(line.text, "\n")] = '\0';
    close(fd);
    return line;
}

struct mb_line mb_host_name(void)
{
    struct utsname system;
    struct mb_line name = {""};
    if (uname(&system) == 0)
        snprintf(name.text, sizeof name.text, "%s", system.nodename);
    return name;
}

static struct mb_line name_identity(bool of_host)
{
    struct mb_host_identity identity;
    struct mb_line id = mb_host_name();
    if (mb_host_identify(&identity))
        snprintf(id.text, sizeof id.text, "%016" PRIx64,
                 of_host ? identity.host : identity.machine);
    return id;
}

struct mb_line mb_machine_id(void)
{
    return name_identity(false);
}

struct mb_line mb_host_id(void)
{
    return name_identity(true);
}

void mb_processors_describe(char *text, size_t size)
{
    cpu_set_t set[MB_MAX_PROCESSORS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof set, set);
    text[0] = '\0';
    for (int first = 0, end = 0; first < MB_MAX_PROCESSORS; first = ++end) {
        while (CPU_ISSET_S(end, sizeof set, set))
            end++;
        size_t used = strlen(text);
        if (end - first > 1)
            snprintf(text + used, size - used, "%s%d-%d", used != 0 ? "," : "", first, end - 1);
        else if (end > first)
            snprintf(text + used, size - used, "%s%d", used != 0 ? "," : "", first);
    }
}

void mb_environment_add(json_t *variables, const char *assignment)
{
    size_t len = strcspn(assignment, "=");
    char *name = mb_memory_or_exit(strndup(assignment, len));
    if (assignment[len] == '=')
        json_object_set_new(variables, name, json_string(assignment + len + 1));
    free(name);
}

void mb_environment_apply(json_t *variables)
{
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        if (json_is_string(value))
            setenv(name, json_string_value(value), 1);
}

mb_status mb_files_reserve(size_t count)
{
    size_t needed = count;
    DIR *open_files = opendir("/proc/self/fd");
    if (open_files != NULL) {
        while (readdir(open_files) != NULL)
            needed++;
        closedir(open_files);
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
        return MB_OK;
    limit.rlim_cur = mb_min(limit.rlim_max, 2 * needed);
    if (limit.rlim_cur >= needed && setrlimit(RLIMIT_NOFILE, &limit) == 0)
        return MB_OK;
    return mb_fail(MB_ERR_SYSTEM,
                   "the limit on open files is %ju, and this job needs %zu: raise it (ulimit -n)",
                   (uintmax_t)limit.rlim_max, needed);
}

static bool is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

bool mb_program_find(const char *name, struct mb_path *path)
{
    if (strchr(name, '/') != NULL)
        return mb_path_format(path, "%s", name) == MB_OK && is_program(path->text);
    for (const char *at = getenv("PATH"); at != NULL && *at != '\0';) {
        int len = (int)strcspn(at, ":");
        if (mb_path_format(path, "%.*s/%s", len != 0 ? len : 1, len != 0 ? at : ".", name) ==
                MB_OK &&
            is_program(path->text))
            return true;
        at += len + (at[len] != '\0');
    }
    return false;
}

const char *mb_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder != NULL && folder[0] == '/' ? folder : "/tmp";
}
