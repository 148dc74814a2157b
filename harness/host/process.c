/* Starting, watching and signalling processes. */
#include "harness/host/process.h"
#include "harness/host/system.h"
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESS_EXITING 0x4 /* PF_EXITING, in the flags of /proc/PID/stat */

const char *mb_signal_name(int number)
{
    static const char *const names[NSIG] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGILL] = "SIGILL",   [SIGABRT] = "SIGABRT",
        [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV",
        [SIGPIPE] = "SIGPIPE", [SIGTERM] = "SIGTERM",
    };
    return number < NSIG && names[number] != NULL ? names[number] : "signal";
}

struct mb_line mb_exit_text(int wait_status)
{
    struct mb_line line;
    int number = WTERMSIG(wait_status);
    if (WIFSIGNALED(wait_status))
        snprintf(line.text, sizeof line.text, "was killed by %s (%s)", mb_signal_name(number),
                 strsignal(number));
    else
        snprintf(line.text, sizeof line.text, "exited with status %d", WEXITSTATUS(wait_status));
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
    static const int changed[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGTTOU, SIGXFSZ, SIGCHLD};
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
