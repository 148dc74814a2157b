/* Small services of the operating system that the harness's processes share. */
#include "harness/system.h"
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <matchbench/transport.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESS_EXITING 0x4 /* PF_EXITING, in the flags of /proc/PID/stat */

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
    mb_text_clean(name.text);
    return name;
}

struct mb_line mb_machine_id(void)
{
    struct mb_line id = mb_read_line("/proc/sys/kernel/random/boot_id");
    return id.text[0] != '\0' ? id : mb_host_name();
}

struct mb_line mb_host_id(void)
{
    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    struct mb_line id;
    snprintf(id.text, sizeof id.text, "%.64s.%ju", mb_machine_id().text, (uintmax_t)network.st_ino);
    return id;
}

void mb_text_clean(char *text)
{
    json_t *valid = json_string(text);
    for (; *text != '\0'; text++) {
        unsigned char byte = (unsigned char)*text;
        if (iscntrl(byte))
            *text = ' ';
        else if (byte > 127 && valid == NULL)
            *text = '?';
    }
    json_decref(valid);
}

json_t *mb_json_text(const char *text)
{
    if (text == NULL || text[0] == '\0')
        return json_null();
    char *copy = strdup(text);
    if (copy == NULL)
        return NULL;
    mb_text_clean(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

const char *mb_json_member(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

void mb_tail_add(struct mb_tail *tail, const char *data, size_t len)
{
    size_t added = mb_min(len, sizeof tail->text - 1);
    size_t kept = mb_min(tail->len, sizeof tail->text - 1 - added);
    memmove(tail->text, tail->text + tail->len - kept, kept);
    memcpy(tail->text + kept, data + len - added, added);
    tail->len = kept + added;
    tail->text[tail->len] = '\0';
}

struct mb_tail mb_tail_line(const struct mb_tail *tail)
{
    struct mb_tail line = {.len = 0};
    for (const char *at = tail->text; at < tail->text + tail->len;) {
        size_t len = strcspn(at, "\n");
        if (strspn(at, " \t\r-=*") < len) {
            mb_tail_add(&line, " | ", line.len != 0 ? 3 : 0);
            mb_tail_add(&line, at, len);
        }
        at += len + 1;
    }
    mb_text_clean(line.text);
    return line;
}

struct mb_line mb_exit_text(int wait_status)
{
    static const char *const names[NSIG] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGILL] = "SIGILL",   [SIGABRT] = "SIGABRT",
        [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV",
        [SIGPIPE] = "SIGPIPE", [SIGTERM] = "SIGTERM",
    };
    struct mb_line line;
    int number = WTERMSIG(wait_status);
    if (!WIFSIGNALED(wait_status))
        snprintf(line.text, sizeof line.text, "exited with status %d", WEXITSTATUS(wait_status));
    else if (number < NSIG && names[number] != NULL)
        snprintf(line.text, sizeof line.text, "was killed by %s (%s)", names[number],
                 strsignal(number));
    else
        snprintf(line.text, sizeof line.text, "was killed by signal %d (%s)", number,
                 strsignal(number));
    return line;
}

bool mb_process_read(pid_t pid, struct mb_process *process)
{
    struct mb_line line = mb_read_line("/proc/%d/stat", (int)pid);
    char *at = strrchr(line.text, ')');
    if (at == NULL || strlen(at) < 4)
        return false;
    process->state = at[2];
    process->parent = (pid_t)strtol(at + 3, &at, 10);
    long field = 0;
    for (int column = 5; column <= 9; column++)
        field = strtol(at, &at, 10);
    process->exiting = (field & PROCESS_EXITING) != 0;
    return true;
}

int mb_children_signal(int signal_number)
{
    DIR *processes = opendir("/proc");
    if (processes == NULL)
        return 0;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(processes)) != NULL;) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct mb_process process;
        if (pid > 0 && mb_process_read(pid, &process) && process.parent == getpid())
            count += kill(pid, signal_number) == 0;
    }
    closedir(processes);
    return count;
}

pid_t mb_fork_bound(void)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

void mb_signals_reset(void)
{
    static const int changed[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGCHLD};
    for (size_t i = 0; i < MB_COUNT(changed); i++)
        signal(changed[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int mb_signals_watch(void)
{
    static const int watched[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < MB_COUNT(watched); i++) {
        struct sigaction action;
        sigaction(watched[i], NULL, &action);
        if (watched[i] != SIGHUP || action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&set, watched[i]);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGCHLD, SIG_DFL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

int mb_signals_next(int fd)
{
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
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
