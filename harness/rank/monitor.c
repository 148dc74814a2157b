/* The monitor: the process that a launcher starts. It runs the rank as its child, reports on it,
 * and ends it when the supervisor says so or goes. */
#include "harness/rank/monitor.h"
#include "harness/control/listener.h"
#include "harness/host/binding.h"
#include "harness/host/cleanup.h"
#include "harness/host/process.h"
#include "harness/host/system.h"
#include "harness/mpi/cache.h"
#include "harness/rank/stack.h"
#include "harness/rank/steer.h"
#include "impl/runtime/local.h"
#include "impl/util/clock.h"
#include "results/verdict/exit_status.h"
#include "support/memory.h"
#include <dirent.h>
#include <fcntl.h>
#include <matchbench/transport.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FREEZE_PATIENCE (2 * MB_SECOND)

/* A launcher may kill every monitor as soon as one exits, so one that ends unasked gives the others
 * this long to clean up. */
#define LINGER MB_SECOND

struct monitor {
    struct mb_channel supervisor;
    struct mb_channel rank_channel; /* the rank's connection, held to end it when the rank dies */
    json_t *welcome;
    mb_status (*find_program)(struct mb_path *);
    struct mb_heartbeat *heartbeat;
    int heartbeat_fd;
    struct mb_cleanup cleanup;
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

static mb_status join(struct monitor *monitor, const struct mb_ticket *ticket)
{
    struct mb_caller who = {-1, launcher_rank(), mb_host_id(), mb_machine_id(), mb_host_name()};
    mb_status status = mb_listener_call(ticket, &who, &monitor->supervisor);
    if (status != MB_OK)
        return status;
    struct mb_frame frame;
    if (mb_channel_await(&monitor->supervisor, &frame) && frame.kind == MB_MSG_WELCOME)
        monitor->welcome = mb_frame_json(&frame);
    if (monitor->welcome == NULL)
        return mb_fail(MB_ERR_PEER, "the job ended before it began");
    who.rank = (int32_t)mb_field_integer(monitor->welcome, "rank");
    return mb_listener_call(ticket, &who, &monitor->rank_channel);
}

static struct mb_rank_setup make_setup(const struct monitor *monitor)
{
    int ranks = (int)mb_field_integer(monitor->welcome, "ranks");
    cpu_set_t allowed;
    return (struct mb_rank_setup){
        .rank = (int)mb_field_integer(monitor->welcome, "rank"),
        .ranks = ranks,
        .hosts = (int)mb_field_integer(monitor->welcome, "hosts"),
        .channel = monitor->rank_channel.fd,
        .place = (unsigned)mb_field_integer(monitor->welcome, "place"),
        .memory = {mb_field_integer(monitor->welcome, "even_memory"),
                   mb_field_integer(monitor->welcome, "odd_memory")},
        .threads = json_is_true(json_object_get(monitor->welcome, "threads")),
        .is_crowded =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) < ranks,
    };
}

static mb_status bind_rank(const json_t *welcome, bool threads)
{
    if (!json_is_true(json_object_get(welcome, "bind")))
        return MB_OK;
    hwloc_topology_t topology;
    mb_status status = mb_binding_load(&topology);
    if (status != MB_OK)
        return status;
    struct mb_placing placing = {mb_field_integer(welcome, "place"),
                                 mb_field_integer(welcome, "places"), threads};
    status =
        mb_binding_bind(topology, placing, json_string_value(json_object_get(welcome, "device")));
    hwloc_topology_destroy(topology);
    return status;
}

/* Returns only on an error, which mb_last_error() then has. */
static void execute_rank(struct monitor *monitor)
{
    const json_t *welcome = monitor->welcome;
    char heartbeat[16];
    snprintf(heartbeat, sizeof heartbeat, "%d", monitor->heartbeat_fd);
    /* The first word names the program in the frames of a crash. */
    const char *argv[MB_RANK_ARGUMENTS + 1] = {
        "matchbench",
        "rank",
        [MB_RANK_HEARTBEAT] = heartbeat,
        [MB_RANK_TARGET] = mb_field_text(welcome, "target"),
        [MB_RANK_DEVICE] = mb_field_text(welcome, "device"),
        [MB_RANK_LAYER] = mb_field_text(welcome, "layer"),
    };
    if (argv[MB_RANK_TARGET][0] == '\0')
        exit(mb_rank_main(MB_RANK_ARGUMENTS, argv, NULL));
    const json_t *adapter = json_object_get(welcome, "adapter");
    struct mb_path program;
    struct mb_path sent, target;
    if (monitor->find_program(&program) != MB_OK ||
        mb_steer_rank(welcome, &monitor->rank_channel) != MB_OK ||
        bind_rank(welcome, monitor->heartbeat->setup.threads) != MB_OK ||
        (adapter != NULL && (mb_mpi_cache_unpack(adapter, &sent) != MB_OK ||
                             mb_path_format(&target, "plugin:%s", sent.text) != MB_OK)))
        return;
    if (adapter != NULL)
        argv[MB_RANK_TARGET] = target.text;
    fcntl(monitor->heartbeat_fd, F_SETFD, 0);
    fcntl(monitor->rank_channel.fd, F_SETFD, 0);
    execv(program.text, (char *const *)argv);
    mb_fail(MB_ERR_SYSTEM, "cannot execute %s: %s", program.text, strerror(errno));
}

/* The status is not that of a target which is absent, since a run may go on without one. */
static _Noreturn void refuse(struct mb_channel *supervisor)
{
    struct mb_rank_opened opened;
    memset(&opened, 0, sizeof opened);
    opened.status = MB_ERR_SYSTEM;
    snprintf(opened.error, sizeof opened.error, "%s", mb_last_error());
    mb_channel_send(supervisor, MB_MSG_OPENED, &opened, sizeof opened);
    mb_channel_flush(supervisor);
    for (;;)
        pause();
}

static _Noreturn void become_rank(struct monitor *monitor, int output)
{
    /* A launcher's signals then reach only the monitor, which can still clean up. */
    setpgid(0, 0);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(output);
    close(monitor->output);
    close(monitor->signals);
    mb_channel_close(&monitor->supervisor);
    mb_cleanup_finish(&monitor->cleanup);
    mb_signals_reset();
    mb_environment_apply(json_object_get(monitor->welcome, "environment"));
    execute_rank(monitor);
    refuse(&monitor->rank_channel);
}

static bool map_heartbeat(struct monitor *monitor)
{
    int fd = monitor->heartbeat_fd = memfd_create("matchbench-heartbeat", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, sizeof *monitor->heartbeat) != 0)
        return false;
    monitor->heartbeat =
        mmap(NULL, sizeof *monitor->heartbeat, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return monitor->heartbeat != MAP_FAILED;
}

static mb_status start_rank(struct monitor *monitor)
{
    int output[2];
    monitor->signals = mb_signals_watch();
    if (monitor->signals < 0 || !map_heartbeat(monitor) || pipe2(output, O_CLOEXEC) != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot prepare to start a rank: %s", strerror(errno));
    monitor->heartbeat->setup = make_setup(monitor);
    monitor->output = output[0];
    fcntl(monitor->output, F_SETFL, O_NONBLOCK);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    monitor->rank = mb_fork_bound();
    if (monitor->rank == 0)
        become_rank(monitor, output[1]);
    if (monitor->rank < 0)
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

static void report(struct monitor *monitor)
{
    struct mb_rank_status *status = &monitor->status;
    uint64_t steps = atomic_load_explicit(&monitor->heartbeat->steps, memory_order_relaxed);
    clockid_t clock;
    if (!status->died && clock_getcpuclockid(monitor->rank, &clock) == 0)
        status->cpu_ns = mb_clock_read(clock);
    status->runnable =
        !status->died && steps == status->steps && has_runnable_thread(monitor->rank);
    status->steps = steps;
    status->barriers = monitor->heartbeat->barriers;
    status->announced = monitor->heartbeat->announced;
    status->place = monitor->heartbeat->place;
    status->crash = monitor->heartbeat->crash;
    mb_channel_forward(&monitor->supervisor, MB_MSG_OUTPUT, &monitor->output);
    mb_channel_send(&monitor->supervisor, MB_MSG_STATUS, status, sizeof *status);
}

/* Whether the rank has died since the last call. With wait, it has or soon will. */
static bool collect(struct monitor *monitor, bool wait)
{
    siginfo_t ended = {0};
    if (monitor->status.died ||
        waitid(P_PID, (id_t)monitor->rank, &ended, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG)) != 0 ||
        ended.si_pid == 0)
        return false;
    /* The rank stays unreaped until the job ends, so that no other process takes its id. */
    monitor->status.died = true;
    monitor->status.wait_status =
        ended.si_code == CLD_EXITED ? W_EXITCODE(ended.si_status, 0) : ended.si_status;
    shutdown(monitor->rank_channel.fd, SHUT_WR);
    return true;
}

static void answer_probe(struct monitor *monitor)
{
    struct mb_process rank = {0};
    mb_process_read(monitor->rank, &rank);
    /* Its peers can see a rank die before its parent does, and the blame must not go to them. */
    collect(monitor, rank.exiting && rank.state != 'Z');
    monitor->status.stopped = rank.state == 'T' || rank.state == 't';
    siginfo_t resumed = {0};
    waitid(P_PID, (id_t)monitor->rank, &resumed, WCONTINUED | WNOHANG);
    monitor->status.resumed += resumed.si_pid != 0;
    report(monitor);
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

/* The job is about to end, so the rank is left stopped. */
static void send_stack(struct monitor *monitor)
{
    if (!monitor->status.died)
        freeze(monitor->rank);
    collect(monitor, false);
    char *text;
    size_t len;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    struct mb_path program = {""};
    monitor->find_program(&program);
    if (monitor->status.died || monitor->heartbeat->trace.count > 0)
        mb_stack_of_crash(to, &monitor->heartbeat->trace, program.text);
    else
        mb_stack_of_process(to, monitor->rank);
    if (fclose(to) != 0)
        mb_memory_exhausted();
    mb_channel_send(&monitor->supervisor, MB_MSG_STACK, text, len);
    free(text);
    report(monitor);
}

static void end_rank(struct monitor *monitor)
{
    if (monitor->status.cleaned)
        return;
    if (!monitor->status.died) {
        freeze(monitor->rank);
        mb_cleanup_note(&monitor->cleanup, monitor->rank);
        kill(monitor->rank, SIGKILL);
        collect(monitor, true);
    }
    mb_cleanup_descendants();
    mb_cleanup_finish(&monitor->cleanup);
    monitor->status.cleaned = true;
}

static void obey(struct monitor *monitor, const struct mb_frame *frame)
{
    if (frame->kind == MB_MSG_END) {
        monitor->was_dismissed = true;
        end_rank(monitor);
        report(monitor);
        return;
    }
    if (frame->kind == MB_MSG_OPENED)
        mb_cleanup_note(&monitor->cleanup, monitor->rank);
    else if (frame->kind == MB_MSG_STACK)
        send_stack(monitor);
    else
        answer_probe(monitor);
}

/* Returns the signal that ended the job, or 0 if the supervisor did. */
static int serve(struct monitor *monitor)
{
    for (;;) {
        for (struct mb_frame frame; mb_channel_take(&monitor->supervisor, &frame);)
            obey(monitor, &frame);
        if (monitor->supervisor.fd < 0)
            return 0;
        struct pollfd wanted[] = {mb_channel_poll(&monitor->supervisor),
                                  {monitor->signals, POLLIN, 0},
                                  {monitor->output, POLLIN, 0}};
        poll(wanted, MB_COUNT(wanted), -1);
        mb_channel_forward(&monitor->supervisor, MB_MSG_OUTPUT, &monitor->output);
        for (int number; (number = mb_signals_next(monitor->signals)) != 0;)
            if (number != SIGCHLD)
                return number;
        if (collect(monitor, false))
            report(monitor);
        mb_channel_move(&monitor->supervisor);
    }
}

static mb_status watch_rank(struct monitor *monitor, const struct mb_ticket *ticket)
{
    mb_status status = join(monitor, ticket);
    if (status == MB_OK)
        status = start_rank(monitor);
    if (status != MB_OK)
        return status;
    int number = serve(monitor);
    collect(monitor, false);
    bool was_alive = !monitor->status.died;
    end_rank(monitor);
    if (number != 0) {
        if (was_alive)
            monitor->status.wait_status = W_EXITCODE(0, number);
        report(monitor);
    }
    return MB_OK;
}

int mb_monitor_main(int argc, mb_status (*find_program)(struct mb_path *))
{
    struct mb_ticket ticket;
    const char *text = getenv(MB_TICKET_VARIABLE);
    if (argc != 2 || text == NULL || !mb_ticket_parse(text, strlen(text), &ticket)) {
        fputs("matchbench: 'rank' is started by certify and bench, through a launcher that "
              "passes on the variable " MB_TICKET_VARIABLE "\n",
              stderr);
        return MB_EXIT_USAGE;
    }
    unsetenv(MB_TICKET_VARIABLE);
    struct monitor monitor = {.supervisor = mb_channel_of(-1),
                              .rank_channel = mb_channel_of(-1),
                              .find_program = find_program};
    mb_cleanup_start(&monitor.cleanup);
    mb_status status = watch_rank(&monitor, &ticket);
    if (status != MB_OK) {
        mb_channel_send(&monitor.supervisor, MB_MSG_OUTPUT, mb_last_error(),
                        strlen(mb_last_error()));
        fprintf(stderr, "matchbench: %s\n", mb_last_error());
    }
    mb_cleanup_finish(&monitor.cleanup);
    mb_channel_close(&monitor.supervisor);
    mb_channel_close(&monitor.rank_channel);
    if (monitor.welcome != NULL && !monitor.was_dismissed && launcher_rank() >= 0)
        mb_clock_sleep(LINGER);
    json_decref(monitor.welcome);
    return status == MB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
