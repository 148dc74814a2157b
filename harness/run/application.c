/* Running an application's ranks on this host. The caller's child manages the ranks, so that
 * whichever of the two is killed, the other is left to clean up. */
#include "harness/run/application.h"
#include "harness/control/channel.h"
#include "harness/host/binding.h"
#include "harness/host/cleanup.h"
#include "harness/host/process.h"
#include "harness/host/system.h"
#include "harness/settings.h"
#include "impl/runtime/local.h"
#include "impl/util/clock.h"
#include "support/memory.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE (2 * MB_SECOND) /* between SIGTERM and SIGKILL */
#define SPARE_FILES 16
#define EXIT_BY_SIGNAL 128
#define EXIT_CANNOT_START 127
#define EXIT_NO_JOB 3

struct application_rank {
    pid_t pid;  /* 0 once it has ended */
    int socket; /* -1 once it has closed */
    bool has_shared;
};

struct application {
    const char *program;
    const char *const *argv;
    int ranks;
    int living;
    struct application_rank *all;
    struct pollfd *polls;
    hwloc_topology_t topology;  /* NULL with MB_BIND=none */
    struct mb_core_claim cores; /* empty if the ranks are not bound */
    struct mb_cleanup cleanup;
    pid_t group; /* the caller's process group, which the ranks stay in */
    int signals;
    bool is_over;
    int exit_status;
    /* The allgather in progress. */
    uint64_t share_len;
    char *shares;
    int share_count;
};

static _Noreturn void become_rank(const struct application *app, int rank, int socket)
{
    setpgid(0, app->group);
    mb_signals_reset();
    if (mb_binding_bind_claimed(app->topology, &app->cores, rank) != MB_OK) {
        fprintf(stderr, "matchbench: %s\n", mb_last_error());
        _exit(EXIT_CANNOT_START);
    }
    int nothing = rank != 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    char place[64];
    snprintf(place, sizeof place, "%d,%d,%d", socket, rank, app->ranks);
    if (fcntl(socket, F_SETFD, 0) == 0 && setenv(MB_LOCAL_VARIABLE, place, 1) == 0)
        execvp(app->program, (char *const *)app->argv);
    fprintf(stderr, "matchbench: cannot run %s: %s\n", app->program, strerror(errno));
    _exit(EXIT_CANNOT_START);
}

static mb_status start_rank(struct application *app, int rank)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot make rank %d's socket: %s", rank, strerror(errno));
    pid_t pid = mb_fork_bound();
    if (pid == 0)
        become_rank(app, rank, ends[1]);
    if (pid < 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot start rank %d: %s", rank, strerror(errno));
    close(ends[1]);
    app->all[rank] = (struct application_rank){pid, ends[0], false};
    app->living++;
    return MB_OK;
}

static void end_job(struct application *app, int exit_status)
{
    if (!app->is_over)
        app->exit_status = exit_status;
    app->is_over = true;
}

static int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? EXIT_BY_SIGNAL + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static void note_exit(struct application *app, pid_t pid, int wait_status)
{
    for (int rank = 0; rank < app->ranks; rank++) {
        if (app->all[rank].pid != pid)
            continue;
        app->all[rank].pid = 0;
        app->living--;
        if (wait_status == 0 || app->is_over)
            return;
        fprintf(stderr, "matchbench: rank %d of %s %s%s\n", rank, app->argv[0],
                mb_exit_text(wait_status).text, app->living > 0 ? "; ending the job" : "");
        end_job(app, exit_status_of(wait_status));
    }
}

/* A rank that a signal has killed may be noticed only after a peer has failed for want of it. */
static void reap_killed(struct application *app)
{
    for (int rank = 0; rank < app->ranks; rank++) {
        pid_t pid = app->all[rank].pid;
        struct mb_process process;
        siginfo_t ended = {0};
        int wait_status;
        if (pid == 0 || !mb_process_read(pid, &process) || !process.exiting ||
            waitid(P_PID, (id_t)pid, &ended,
                   WEXITED | WNOWAIT | (process.state == 'Z' ? WNOHANG : 0)) != 0 ||
            ended.si_pid == 0 || ended.si_code == CLD_EXITED)
            continue;
        mb_cleanup_process(pid);
        if (waitpid(pid, &wait_status, 0) == pid)
            note_exit(app, pid, wait_status);
    }
}

static void take_signals(struct application *app)
{
    for (int number; (number = mb_signals_next(app->signals)) != 0;)
        if (number != SIGCHLD)
            end_job(app, EXIT_BY_SIGNAL + number);
    int wait_status;
    for (pid_t pid; (pid = mb_cleanup_reap(&wait_status)) > 0;) {
        if (WIFEXITED(wait_status) && wait_status != 0 && !app->is_over)
            reap_killed(app);
        note_exit(app, pid, wait_status);
    }
}

static void take_share(struct application *app, int rank)
{
    struct application_rank *one = &app->all[rank];
    uint64_t len;
    bool fine = mb_local_read(one->socket, &len, sizeof len);
    if (fine && app->share_count == 0 && len <= MB_FRAME_LIMIT) {
        free(app->shares);
        app->share_len = len;
        app->shares = mb_memory_or_exit(calloc((size_t)app->ranks, len + 1));
    }
    if (fine && (len != app->share_len || app->shares == NULL || one->has_shared)) {
        fprintf(stderr, "matchbench: rank %d is not opening the same target as the others\n", rank);
        end_job(app, EXIT_NO_JOB);
    } else if (fine && mb_local_read(one->socket, app->shares + (size_t)rank * len, len)) {
        one->has_shared = true;
        app->share_count++;
    } else {
        close(one->socket);
        one->socket = -1;
    }
}

static void finish_allgather(struct application *app)
{
    for (int rank = 0; rank < app->ranks && app->share_count > 0 && !app->is_over; rank++) {
        if (app->all[rank].pid == 0 && !app->all[rank].has_shared) {
            fprintf(stderr,
                    "matchbench: rank %d of %s exited while the others were opening the target\n",
                    rank, app->argv[0]);
            end_job(app, EXIT_NO_JOB);
        }
    }
    if (app->share_count < app->ranks)
        return;
    app->share_count = 0;
    for (int rank = 0; rank < app->ranks; rank++) {
        struct application_rank *one = &app->all[rank];
        one->has_shared = false;
        if (mb_local_write(one->socket, &app->share_len, sizeof app->share_len))
            mb_local_write(one->socket, app->shares, app->share_len * (size_t)app->ranks);
    }
}

static void serve(struct application *app)
{
    while (app->living > 0 && !app->is_over) {
        for (int rank = 0; rank < app->ranks; rank++)
            app->polls[rank] = (struct pollfd){app->all[rank].socket, POLLIN, 0};
        app->polls[app->ranks] = (struct pollfd){app->signals, POLLIN, 0};
        poll(app->polls, (nfds_t)app->ranks + 1, -1);
        take_signals(app);
        for (int rank = 0; rank < app->ranks && !app->is_over; rank++)
            if (app->polls[rank].revents != 0)
                take_share(app, rank);
        finish_allgather(app);
    }
}

static void end_ranks(struct application *app)
{
    app->is_over = true;
    for (int rank = 0; rank < app->ranks; rank++) {
        if (app->all[rank].pid != 0) {
            mb_cleanup_note(&app->cleanup, app->all[rank].pid);
            kill(app->all[rank].pid, SIGTERM);
        }
    }
    for (uint64_t deadline = mb_clock_ns() + GRACE; app->living > 0 && mb_clock_ns() < deadline;) {
        poll(&(struct pollfd){app->signals, POLLIN, 0}, 1, 100);
        take_signals(app);
    }
    mb_cleanup_descendants();
}

static int manage(struct application *app, pid_t caller)
{
    /* The caller's death arrives as SIGTERM, which is blocked until serve() reads it. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != caller)
        return EXIT_NO_JOB;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "mb-manager");
    /* A kill of the whole group must miss this process, which may still write to the terminal. */
    app->group = getpgrp();
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    mb_cleanup_start(&app->cleanup);
    for (int rank = 0; rank < app->ranks && !app->is_over; rank++) {
        if (start_rank(app, rank) != MB_OK) {
            fprintf(stderr, "matchbench: %s\n", mb_last_error());
            end_job(app, EXIT_NO_JOB);
        }
    }
    serve(app);
    end_ranks(app);
    mb_cleanup_finish(&app->cleanup);
    return app->exit_status;
}

/* Pass signals on to the job guard until it ends, and return its wait status. */
static int await_job_guard(int signals, pid_t job_guard)
{
    int wait_status = 0;
    while (waitpid(job_guard, &wait_status, WNOHANG) == 0) {
        poll(&(struct pollfd){signals, POLLIN, 0}, 1, -1);
        for (int number; (number = mb_signals_next(signals)) != 0;)
            if (number != SIGCHLD)
                kill(job_guard, number);
    }
    return wait_status;
}

static mb_status run_managed(struct application *app, int *exit_status)
{
    app->signals = mb_signals_watch();
    if (app->signals < 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot watch for signals: %s", strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t caller = getpid();
    fflush(NULL);
    pid_t job_guard = fork();
    if (job_guard == 0)
        _exit(manage(app, caller));
    mb_status status = MB_OK;
    if (job_guard < 0)
        status = mb_fail(MB_ERR_SYSTEM, "cannot start a process: %s", strerror(errno));
    else
        *exit_status = exit_status_of(await_job_guard(app->signals, job_guard));
    mb_cleanup_descendants();
    close(app->signals);
    return status;
}

mb_status mb_application_run(const char *program, const char *const *argv, int ranks,
                             int *exit_status)
{
    struct application app = {.program = program, .argv = argv, .ranks = ranks};
    struct mb_harness_values settings;
    mb_status status = mb_harness_settings_read(&settings);
    if (status == MB_OK && settings.bind)
        status = mb_binding_load(&app.topology);
    if (status != MB_OK)
        return status;
    if (settings.bind)
        mb_binding_claim(app.topology, ranks, &app.cores);
    app.all = calloc((size_t)ranks, sizeof *app.all);
    app.polls = calloc((size_t)ranks + 1, sizeof *app.polls);
    if (app.all == NULL || app.polls == NULL)
        status = mb_fail(MB_ERR_NOMEM, "no memory for %d ranks", ranks);
    if (status == MB_OK)
        status = mb_files_reserve((size_t)ranks + SPARE_FILES);
    if (status == MB_OK)
        status = run_managed(&app, exit_status);
    mb_binding_release(&app.cores);
    free(app.all);
    free(app.polls);
    if (app.topology != NULL)
        hwloc_topology_destroy(app.topology);
    return status;
}
