/* The launcher guard: a process that starts a command, and sees to it that nothing of it stays. */
#include "harness/supervisor/launcher_guard.h"
#include "harness/control/protocol.h"
#include "harness/host/cleanup.h"
#include "harness/job.h"
#include "impl/util/clock.h"
#include <dirent.h>
#include <fcntl.h>
#include <matchbench/transport.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE (3 * MB_SECOND) /* to end unasked, and again after SIGTERM */
#define EXIT_CANNOT_START 127

struct duty {
    struct mb_channel supervisor;
    int signals;
    int output;
    pid_t *started;
    int copies;
    bool childless;
    bool dismissed; /* the supervisor is done or dead, or a signal has come */
    bool hurry;
};

/* The supervisor's sockets must close when it does, and so must whatever reads its output. */
static void close_inherited(int keep)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fd != keep)
            dup2(nothing, fd);
    DIR *open_files = opendir("/proc/self/fd");
    if (open_files == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files)) != NULL;) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != keep && fd != dirfd(open_files))
            close(fd);
    }
    closedir(open_files);
}

static _Noreturn void give_up(struct duty *duty, const char *what, const char *name)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s %s: %s", what, name, strerror(errno));
    mb_channel_send(&duty->supervisor, MB_MSG_OUTPUT, text, strlen(text));
    mb_cleanup_descendants();
    _exit(EXIT_CANNOT_START);
}

static _Noreturn void become_command(const struct mb_launcher_guard_plan *plan, int output)
{
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    mb_signals_reset();
    mb_environment_apply(plan->environment);
    if (plan->scratch != NULL)
        setenv("TMPDIR", plan->scratch, 1);
    execv(plan->argv[0], (char *const *)plan->argv);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", plan->argv[0], strerror(errno));
    _exit(EXIT_CANNOT_START);
}

static void start_copies(struct duty *duty, const struct mb_launcher_guard_plan *plan)
{
    int output[2];
    duty->signals = mb_signals_watch();
    duty->started = calloc((size_t)plan->copies, sizeof *duty->started);
    if (duty->signals < 0 || duty->started == NULL || pipe2(output, O_CLOEXEC) != 0)
        give_up(duty, "cannot prepare to start", plan->argv[0]);
    if (plan->scratch != NULL && mkdir(plan->scratch, S_IRWXU) != 0)
        give_up(duty, "cannot make the folder", plan->scratch);
    for (; duty->copies < plan->copies; duty->copies++) {
        pid_t pid = fork();
        if (pid == 0)
            become_command(plan, output[1]);
        if (pid < 0)
            give_up(duty, "cannot start a process for", plan->argv[0]);
        duty->started[duty->copies] = pid;
    }
    close(output[1]);
    duty->output = output[0];
    fcntl(duty->output, F_SETFL, O_NONBLOCK);
}

static void reap(struct duty *duty)
{
    int status;
    pid_t pid;
    while ((pid = mb_cleanup_reap(&status)) > 0) {
        mb_channel_forward(&duty->supervisor, MB_MSG_OUTPUT, &duty->output);
        for (int i = 0; i < duty->copies; i++)
            if (duty->started[i] == pid)
                mb_channel_send(&duty->supervisor, MB_MSG_EXITED, &status, sizeof status);
    }
    duty->childless = pid < 0;
}

static void serve_once(struct duty *duty, int milliseconds)
{
    struct pollfd wanted[] = {
        mb_channel_poll(&duty->supervisor), {duty->signals, POLLIN, 0}, {duty->output, POLLIN, 0}};
    poll(wanted, MB_COUNT(wanted), milliseconds);
    mb_channel_forward(&duty->supervisor, MB_MSG_OUTPUT, &duty->output);
    for (int number; (number = mb_signals_next(duty->signals)) != 0;)
        duty->dismissed |= number != SIGCHLD;
    reap(duty);
    mb_channel_move(&duty->supervisor);
    for (struct mb_frame frame; mb_channel_take(&duty->supervisor, &frame);)
        duty->hurry |= frame.kind == MB_MSG_HURRY;
    duty->dismissed |= duty->supervisor.fd < 0;
}

static void allow_grace(struct duty *duty)
{
    uint64_t deadline = mb_clock_ns() + GRACE;
    while (!duty->childless && !duty->hurry && mb_clock_ns() < deadline)
        serve_once(duty, 100);
}

static _Noreturn void be_guard(const struct mb_launcher_guard_plan *plan, int socket)
{
    /* In a group of their own, a Ctrl-C or a kill of the supervisor's group misses them all. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "mb-warden");
    close_inherited(socket);
    struct duty duty = {.supervisor = mb_channel_of(socket)};
    start_copies(&duty, plan);
    while (!duty.dismissed)
        serve_once(&duty, -1);
    allow_grace(&duty);
    if (!duty.childless && !duty.hurry) {
        mb_children_signal(SIGTERM);
        allow_grace(&duty);
    }
    mb_cleanup_descendants();
    if (plan->scratch != NULL)
        mb_cleanup_folder(plan->scratch);
    _exit(EXIT_SUCCESS);
}

mb_status mb_launcher_guard_start(const struct mb_launcher_guard_plan *plan,
                                  struct mb_launcher_guard *guard)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot make a socket pair: %s", strerror(errno));
    pid_t pid = fork();
    if (pid == 0)
        be_guard(plan, ends[1]);
    int error = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return mb_fail(MB_ERR_SYSTEM, "cannot start a process: %s", strerror(error));
    }
    *guard = (struct mb_launcher_guard){.pid = pid, .channel = mb_channel_of(ends[0])};
    if (plan->scratch != NULL)
        mb_path_format(&guard->scratch, "%s", plan->scratch);
    return MB_OK;
}

void mb_launcher_guard_listen(struct mb_launcher_guard *guard)
{
    mb_channel_move(&guard->channel);
    for (struct mb_frame frame; mb_channel_take(&guard->channel, &frame);) {
        if (frame.kind == MB_MSG_OUTPUT) {
            mb_output_tail_add(&guard->output, frame.data, frame.len);
            if (guard->show_output)
                fwrite(frame.data, 1, frame.len, stderr);
        } else if (frame.len == sizeof guard->wait_status && guard->exits++ == 0) {
            memcpy(&guard->wait_status, frame.data, frame.len);
        }
    }
}

bool mb_launcher_guard_has_exit(const struct mb_launcher_guard *guard)
{
    return guard->exits > 0 || guard->channel.fd < 0;
}

void mb_launcher_guard_await(struct mb_launcher_guard *guard, uint64_t ns)
{
    uint64_t deadline = mb_clock_ns() + ns;
    while (!mb_launcher_guard_has_exit(guard) && !mb_interrupted() && mb_clock_ns() < deadline) {
        struct pollfd wanted = mb_channel_poll(&guard->channel);
        poll(&wanted, 1, 100);
        mb_launcher_guard_listen(guard);
    }
}

void mb_launcher_guard_stop(struct mb_launcher_guard *guard, bool hurry)
{
    if (guard->pid == 0)
        return;
    if (hurry)
        mb_channel_send(&guard->channel, MB_MSG_HURRY, NULL, 0);
    mb_channel_close(&guard->channel);
    siginfo_t ended = {0};
    while (waitid(P_PID, (id_t)guard->pid, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    if (ended.si_pid != 0 && (ended.si_code != CLD_EXITED || ended.si_status != 0)) {
        /* It was cut short, so its last duties fall to this process. */
        kill(-guard->pid, SIGKILL);
        if (guard->scratch.text[0] != '\0')
            mb_cleanup_folder(guard->scratch.text);
    }
    waitpid(guard->pid, NULL, 0);
    guard->pid = 0;
}
