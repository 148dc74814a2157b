/* The keeper: the process that a launcher starts. It runs the rank as its child, reports on it,
 * and ends it when the supervisor says so or goes. */
#include "harness/keeper.h"
#include "harness/door.h"
#include "harness/process.h"
#include "harness/steer.h"
#include "harness/sweep.h"
#include "harness/system.h"
#include "impl/runtime/local.h"
#include "impl/util/clock.h"
#include <dirent.h>
#include <fcntl.h>
#include <matchbench/transport.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_MISUSED 2
#define FREEZE_PATIENCE (2 * MB_SECOND)

/* A launcher may kill every keeper as soon as one exits, so one that ends unasked gives the others
 * this long to clean up. */
#define LINGER MB_SECOND

struct keeper {
    struct mb_channel supervisor;
    struct mb_channel rank_channel; /* the rank's connection, held to end it when the rank dies */
    json_t *welcome;
    struct mb_pulse *pulse;
    struct mb_sweep sweep;
    struct mb_rank_status status;
    pid_t rank;
    int signals;
    int output;
    bool was_dismissed;
};

/* The number that the launcher gave this process, which is also its MPI rank; or -1. */
static int launcher_rank(void)
{
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMI_ID",      "PMIX_RANK",
        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE", "SLURM_PROCID",
        "FLUX_TASK_RANK"};
    const char *run = getenv(MB_LOCAL_VARIABLE);
    const char *text = run != NULL && strchr(run, ',') != NULL ? strchr(run, ',') + 1 : NULL;
    for (size_t i = 0; text == NULL && i < MB_COUNT(names); i++)
        text = getenv(names[i]);
    return text != NULL ? (int)strtol(text, NULL, 10) : -1;
}

static mb_status call(const struct mb_ticket *ticket, json_t *who, struct mb_channel *channel)
{
    mb_status status = mb_door_call(ticket, who, channel);
    json_decref(who);
    return status;
}

static mb_status join(struct keeper *keeper, const struct mb_ticket *ticket)
{
    mb_status status =
        call(ticket,
             json_pack("{ss ss ss si}", "host", mb_host_id().text, "machine", mb_machine_id().text,
                       "name", mb_host_name().text, "launcher_rank", launcher_rank()),
             &keeper->supervisor);
    if (status != MB_OK)
        return status;
    struct mb_frame frame;
    if (mb_channel_await(&keeper->supervisor, &frame) && frame.kind == MB_MSG_WELCOME)
        keeper->welcome = mb_frame_json(&frame);
    if (keeper->welcome == NULL)
        return mb_fail(MB_ERR_PEER, "the job ended before it began");
    return call(ticket, json_pack("{sO}", "rank", json_object_get(keeper->welcome, "rank")),
                &keeper->rank_channel);
}

static _Noreturn void become_rank(struct keeper *keeper, int output, mb_rank_wrap_fn *wrap)
{
    /* A launcher's signals then reach only the keeper, which can still clean up. */
    setpgid(0, 0);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(output);
    close(keeper->output);
    close(keeper->signals);
    mb_channel_close(&keeper->supervisor);
    mb_sweep_finish(&keeper->sweep);
    mb_signals_reset();
    mb_crash_watch(&keeper->pulse->crash);
    mb_environment_apply(json_object_get(keeper->welcome, "environment"));
    mb_steer_rank(keeper->welcome, &keeper->rank_channel);
    int status = mb_rank_live(keeper->rank_channel, keeper->welcome, keeper->pulse, wrap);
    json_decref(keeper->welcome);
    exit(status);
}

static mb_status start_rank(struct keeper *keeper, mb_rank_wrap_fn *wrap)
{
    int output[2];
    keeper->pulse = mmap(NULL, sizeof *keeper->pulse, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    keeper->signals = mb_signals_watch();
    if (keeper->pulse == MAP_FAILED || keeper->signals < 0 || pipe2(output, O_CLOEXEC) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot prepare to start a rank: %s", strerror(errno));
    keeper->output = output[0];
    fcntl(keeper->output, F_SETFL, O_NONBLOCK);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    keeper->rank = mb_fork_bound();
    if (keeper->rank == 0)
        become_rank(keeper, output[1], wrap);
    if (keeper->rank < 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot start a rank: %s", strerror(errno));
    close(output[1]);
    prctl(PR_SET_NAME, "mb-keeper");
    return MB_OK;
}

static bool has_runnable_thread(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    DIR *threads = opendir(path);
    if (threads == NULL)
        return false;
    bool runnable = false;
    for (const struct dirent *entry; !runnable && (entry = readdir(threads)) != NULL;) {
        struct mb_process thread;
        runnable = mb_process_read((pid_t)strtol(entry->d_name, NULL, 10), &thread) &&
                   (thread.state == 'R' || thread.state == 'D');
    }
    closedir(threads);
    return runnable;
}

static void report(struct keeper *keeper)
{
    struct mb_rank_status *status = &keeper->status;
    uint64_t steps = atomic_load_explicit(&keeper->pulse->steps, memory_order_relaxed);
    clockid_t clock;
    if (!status->died && clock_getcpuclockid(keeper->rank, &clock) == 0)
        status->cpu_ns = mb_clock_read(clock);
    status->runnable = !status->died && steps == status->steps && has_runnable_thread(keeper->rank);
    status->steps = steps;
    status->meetings = keeper->pulse->meetings;
    status->announced = keeper->pulse->announced;
    memcpy(status->label, keeper->pulse->label, sizeof status->label);
    status->crash = keeper->pulse->crash;
    mb_channel_forward(&keeper->supervisor, MB_MSG_OUTPUT, &keeper->output);
    mb_channel_send(&keeper->supervisor, MB_MSG_STATUS, status, sizeof *status);
}

/* Whether the rank has died since the last call. With wait, it has or soon will. */
static bool collect(struct keeper *keeper, bool wait)
{
    siginfo_t ended = {0};
    if (keeper->status.died ||
        waitid(P_PID, (id_t)keeper->rank, &ended, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG)) != 0 ||
        ended.si_pid == 0)
        return false;
    /* The rank stays unreaped until the job ends, so that no other process takes its id. */
    keeper->status.died = true;
    keeper->status.wait_status =
        ended.si_code == CLD_EXITED ? W_EXITCODE(ended.si_status, 0) : ended.si_status;
    shutdown(keeper->rank_channel.fd, SHUT_WR);
    return true;
}

static void answer_probe(struct keeper *keeper)
{
    struct mb_process rank = {0};
    mb_process_read(keeper->rank, &rank);
    /* Its peers can see a rank die before its parent does, and the blame must not go to them. */
    collect(keeper, rank.exiting && rank.state != 'Z');
    keeper->status.stopped = rank.state == 'T' || rank.state == 't';
    siginfo_t resumed = {0};
    waitid(P_PID, (id_t)keeper->rank, &resumed, WCONTINUED | WNOHANG);
    keeper->status.resumed += resumed.si_pid != 0;
    report(keeper);
}

/* Stop the rank, so that it makes no more segments. */
static void freeze(pid_t rank)
{
    kill(rank, SIGSTOP);
    for (uint64_t end = mb_clock_ns() + FREEZE_PATIENCE; mb_clock_ns() < end;) {
        siginfo_t changed = {0};
        if (waitid(P_PID, (id_t)rank, &changed, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) != 0 ||
            changed.si_pid != 0)
            return;
        mb_clock_sleep(200 * MB_US);
    }
}

static void end_rank(struct keeper *keeper)
{
    if (keeper->status.cleaned)
        return;
    if (!keeper->status.died) {
        freeze(keeper->rank);
        mb_sweep_note(&keeper->sweep, keeper->rank);
        kill(keeper->rank, SIGKILL);
        collect(keeper, true);
    }
    mb_sweep_descendants();
    mb_sweep_finish(&keeper->sweep);
    keeper->status.cleaned = true;
}

static void obey(struct keeper *keeper, const struct mb_frame *frame)
{
    if (frame->kind == MB_MSG_END) {
        keeper->was_dismissed = true;
        end_rank(keeper);
        report(keeper);
        return;
    }
    if (frame->kind == MB_MSG_OPENED)
        mb_sweep_note(&keeper->sweep, keeper->rank);
    else
        answer_probe(keeper);
}

/* Returns the signal that ended the job, or 0 if the supervisor did. */
static int serve(struct keeper *keeper)
{
    for (;;) {
        for (struct mb_frame frame; mb_channel_take(&keeper->supervisor, &frame);)
            obey(keeper, &frame);
        if (keeper->supervisor.fd < 0)
            return 0;
        struct pollfd wanted[] = {mb_channel_poll(&keeper->supervisor),
                                  {keeper->signals, POLLIN, 0},
                                  {keeper->output, POLLIN, 0}};
        poll(wanted, MB_COUNT(wanted), -1);
        mb_channel_forward(&keeper->supervisor, MB_MSG_OUTPUT, &keeper->output);
        for (int number; (number = mb_signals_next(keeper->signals)) != 0;)
            if (number != SIGCHLD)
                return number;
        if (collect(keeper, false))
            report(keeper);
        mb_channel_move(&keeper->supervisor);
    }
}

static mb_status keep(struct keeper *keeper, const struct mb_ticket *ticket, mb_rank_wrap_fn *wrap)
{
    mb_status status = join(keeper, ticket);
    if (status == MB_OK)
        status = start_rank(keeper, wrap);
    if (status != MB_OK)
        return status;
    int number = serve(keeper);
    collect(keeper, false);
    bool was_alive = !keeper->status.died;
    end_rank(keeper);
    if (number != 0) {
        if (was_alive)
            keeper->status.wait_status = W_EXITCODE(0, number);
        report(keeper);
    }
    return MB_OK;
}

int mb_rank_main(int argc, char **argv, mb_rank_wrap_fn *wrap)
{
    (void)argv;
    struct mb_ticket ticket;
    const char *text = getenv(MB_TICKET_VARIABLE);
    if (argc != 2 || text == NULL || !mb_ticket_parse(text, strlen(text), &ticket)) {
        fputs("matchbench: 'rank' is started by certify and bench, through a launcher that "
              "passes on the variable " MB_TICKET_VARIABLE "\n",
              stderr);
        return EXIT_MISUSED;
    }
    unsetenv(MB_TICKET_VARIABLE);
    struct keeper keeper = {.supervisor = mb_channel_of(-1), .rank_channel = mb_channel_of(-1)};
    mb_sweep_start(&keeper.sweep);
    mb_status status = keep(&keeper, &ticket, wrap);
    if (status != MB_OK) {
        mb_channel_send(&keeper.supervisor, MB_MSG_OUTPUT, mb_last_error(),
                        strlen(mb_last_error()));
        fprintf(stderr, "matchbench: %s\n", mb_last_error());
    }
    mb_sweep_finish(&keeper.sweep);
    mb_channel_close(&keeper.supervisor);
    mb_channel_close(&keeper.rank_channel);
    if (keeper.welcome != NULL && !keeper.was_dismissed && launcher_rank() >= 0)
        mb_clock_sleep(LINGER);
    json_decref(keeper.welcome);
    return status == MB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
