/* Starting a job's processes, and giving each its rank number. */
#include "harness/control/listener.h"
#include "harness/host/machine.h"
#include "harness/mpi/cache.h"
#include "harness/supervisor/scheduler.h"
#include "harness/supervisor/state.h"
#include "impl/util/clock.h"
#include "support/memory.h"
#include <stdlib.h>
#include <string.h>

#define POLL_MS 100
#define SPARE_FILES 24

/* Not every launcher passes on a rank's request for the TCP port. */
#define PORT_REQUEST_PATIENCE (10 * MB_SECOND)

#define DEAL_ADVICE                                                                                \
    "add '--map-by node' (Open MPI), '-ppn 1' (MPICH) or '-m cyclic' (srun) to --launcher"

struct startup {
    struct mb_job *job;
    struct mb_listener listener;
    struct pollfd *polls;
    int monitors; /* that have called, the surplus included */
    int ranks;
    uint64_t started_at;
};

/* Once one job has needed the TCP port, later ones open it at once. */
static bool other_hosts_seen;

static void admit(void *context, struct mb_channel channel, const struct mb_caller *who)
{
    struct startup *startup = context;
    struct mb_job *job = startup->job;
    int rank = who->rank;
    if (rank >= 0 && rank < job->ranks && job->members[rank].rank.fd < 0) {
        job->members[rank].rank = channel;
        startup->ranks++;
    } else if (rank < 0 && startup->monitors++ < job->ranks) {
        struct mb_job_rank *member = &job->members[startup->monitors - 1];
        member->monitor = channel;
        member->who = *who;
        mb_text_clean(member->who.host.text, sizeof who->host.text);
        mb_text_clean(member->who.machine.text, sizeof who->machine.text);
        mb_text_clean(member->who.name.text, sizeof who->name.text);
        other_hosts_seen |= strcmp(member->who.host.text, startup->listener.ticket.host) != 0;
    } else {
        mb_channel_close(&channel);
    }
}

static mb_status launch_failed(const struct startup *startup, const char *how)
{
    struct mb_job *job = startup->job;
    struct mb_output_tail output = mb_output_tail_line(&job->guard.output);
    job->launch_failed = job->guard.pid != 0 && mb_launcher_guard_has_exit(&job->guard);
    return mb_fail(MB_ERR_UNAVAILABLE, "%s %s, with %d of %d ranks started%s%s",
                   job->launch.launcher != NULL ? "the launcher" : "a rank", how, startup->monitors,
                   job->ranks, output.len != 0 ? ": " : "", output.text);
}

static mb_status wait_for(struct startup *startup, const int *count)
{
    struct mb_job *job = startup->job;
    struct mb_launcher_guard *guard = &job->guard;
    while (*count < job->ranks && startup->monitors <= job->ranks) {
        uint64_t waited = mb_clock_ns() - startup->started_at;
        if (mb_interrupted())
            return mb_fail(MB_ERR_CANCELLED, "interrupted");
        if (guard->pid != 0 && mb_launcher_guard_has_exit(guard))
            return launch_failed(startup, guard->exits > 0 ? mb_exit_text(guard->wait_status).text
                                                           : "could not run");
        if (waited > job->settings.launch_timeout * MB_SECOND)
            return launch_failed(startup, "took longer than MB_LAUNCH_TIMEOUT");
        if (other_hosts_seen || waited > PORT_REQUEST_PATIENCE ||
            strstr(guard->output.text, MB_PORT_REQUEST) != NULL)
            mb_listener_open_remote(&startup->listener);
        startup->polls[0] = mb_channel_poll(&guard->channel);
        poll(startup->polls, 1 + mb_listener_poll(&startup->listener, startup->polls + 1), POLL_MS);
        mb_launcher_guard_listen(guard);
        mb_status status =
            mb_listener_serve(&startup->listener, startup->polls + 1, admit, startup);
        if (status != MB_OK)
            return status;
    }
    if (startup->monitors > job->ranks)
        return mb_fail(MB_ERR_ARG, "the launcher started more than the %d ranks that {n} asked for",
                       job->ranks);
    return MB_OK;
}

enum scope { HOST, MACHINE };

static bool share(const struct mb_job_rank *a, const struct mb_job_rank *b, enum scope scope)
{
    return scope == HOST ? strcmp(a->who.host.text, b->who.host.text) == 0
                         : strcmp(a->who.machine.text, b->who.machine.text) == 0;
}

static int by_launcher_rank(const void *left, const void *right)
{
    const struct mb_job_rank *a = left;
    const struct mb_job_rank *b = right;
    int order = a->who.launcher_rank - b->who.launcher_rank;
    return order != 0 ? order : strcmp(a->who.name.text, b->who.name.text);
}

/* How many of the first count members share a host or machine with this one. */
static int count_sharing(const struct mb_job *job, const struct mb_job_rank *member, int count,
                         enum scope scope)
{
    int sharing = 0;
    for (int i = 0; i < count; i++)
        sharing += share(&job->members[i], member, scope);
    return sharing;
}

static int by_host_number(const void *left, const void *right)
{
    return ((const struct mb_job_rank *)left)->host - ((const struct mb_job_rank *)right)->host;
}

static void number_hosts(struct mb_job *job)
{
    job->hosts = 0;
    for (int i = 0; i < job->ranks; i++) {
        int first = 0;
        while (!share(&job->members[first], &job->members[i], HOST))
            first++;
        job->members[i].host = first == i ? job->hosts++ : job->members[first].host;
    }
}

/* Order the members as cards are dealt: one to each host, and then round again. */
static void deal_over_hosts(struct mb_job *job)
{
    for (int i = 0; i < job->ranks; i++)
        job->members[i].host += job->hosts * count_sharing(job, &job->members[i], i, HOST);
    qsort(job->members, (size_t)job->ranks, sizeof *job->members, by_host_number);
    number_hosts(job);
}

/* Such a job would pass off shared memory as the network that the user came to test. */
static mb_status refuse_one_host(const struct mb_job *job)
{
    const struct mb_allocation *allocation = mb_allocation();
    const char *host = job->members[0].who.name.text;
    if (allocation->hosts > 1)
        return mb_fail(MB_ERR_UNAVAILABLE,
                       "all %d ranks landed on %s, in a %s allocation of %d hosts. To use the "
                       "network, give --launcher %s. To test one host, run 'env%s matchbench ...'",
                       job->ranks, host, allocation->scheduler, allocation->hosts,
                       allocation->launchers, allocation->variables.text);
    if (mb_machine_host_count() > 1)
        return mb_fail(MB_ERR_UNAVAILABLE,
                       "all %d ranks landed on %s, though the launcher has %d hosts: " DEAL_ADVICE,
                       job->ranks, host, mb_machine_host_count());
    return MB_OK;
}

static mb_status number_ranks(struct mb_job *job)
{
    qsort(job->members, (size_t)job->ranks, sizeof *job->members, by_launcher_rank);
    number_hosts(job);
    if (job->hosts == 1 && job->ranks > 1 && job->target != NULL) {
        mb_status status = refuse_one_host(job);
        if (status != MB_OK)
            return status;
    }
    if (!job->launch.is_mpi) {
        deal_over_hosts(job);
        return MB_OK;
    }
    for (int i = 0; i < job->ranks; i++)
        if (job->members[i].who.launcher_rank != i)
            return mb_fail(MB_ERR_UNAVAILABLE,
                           "the launcher gave the processes no MPI rank numbers: use the MPI "
                           "library's own mpiexec, or srun");
    if (job->hosts > 1 && job->members[1].host == job->members[0].host)
        return mb_fail(MB_ERR_UNAVAILABLE,
                       "the launcher put ranks 0 and 1 on one host, so they would not use the "
                       "network: " DEAL_ADVICE);
    return MB_OK;
}

/* Whether the job is on one host, or some of its hosts share memory, as containers may. */
static bool has_shortcut(const struct mb_job *job)
{
    for (int i = 0; i < job->ranks; i++)
        for (int j = 0; j < i; j++)
            if (job->members[i].host != job->members[j].host &&
                share(&job->members[i], &job->members[j], MACHINE))
                return true;
    return job->hosts == 1;
}

/* The only event before the first task is the variables that a rank has set for an MPI library. */
static void note_steering(void *job, int rank, json_t *variables)
{
    if (rank == 0)
        json_object_update(((struct mb_job *)job)->environment, variables);
}

static mb_status welcome(struct mb_job *job, const struct mb_job_spec *spec)
{
    job->site_settings = spec->site->settings;
    job->environment = mb_launch_rank_environment(spec);
    job->on_event = note_steering;
    job->event_context = job;
    bool shortcut = has_shortcut(job);
    for (int i = 0; i < job->ranks; i++) {
        struct mb_job_rank *member = &job->members[i];
        json_t *message = json_pack(
            "{si si si si si sb sb ss? ss? ss? sO sO? sb si si}", "rank", i, "ranks", job->ranks,
            "hosts", job->hosts, "place", count_sharing(job, member, i, MACHINE), "places",
            count_sharing(job, member, job->ranks, MACHINE), "bind", job->settings.bind, "threads",
            spec->threads, "target", job->launch.target, "device", spec->site->device, "layer",
            spec->layer, "environment", job->environment, "mpi", job->launch.parameters, "shortcut",
            shortcut, "even_memory", spec->memory[0], "odd_memory", spec->memory[1]);
        if (message == NULL)
            return mb_fail(MB_ERR_ARG, "the target's or the device's name is not UTF-8");
        if (job->launch.is_mpi && job->launch.may_leave_host)
            json_object_set_new(message, "adapter",
                                mb_mpi_cache_pack(job->launch.target + strlen("plugin:")));
        mb_channel_send_json(&member->monitor, MB_MSG_WELCOME, message);
        mb_channel_flush(&member->monitor);
        json_decref(message);
    }
    return MB_OK;
}

static mb_status gather(struct startup *startup, const struct mb_job_spec *spec)
{
    struct mb_job *job = startup->job;
    startup->polls =
        mb_memory_or_exit(calloc(startup->listener.caller_count + 3, sizeof *startup->polls));
    other_hosts_seen |= spec->site->hosts != NULL;
    mb_status status = mb_launch_start(&job->launch, spec, &startup->listener.ticket, &job->guard);
    job->guard.show_output = job->settings.show_output;
    startup->started_at = mb_clock_ns();
    if (status == MB_OK)
        status = wait_for(startup, &startup->monitors);
    if (status == MB_OK)
        status = number_ranks(job);
    if (status == MB_OK)
        status = welcome(job, spec);
    if (status == MB_OK)
        status = wait_for(startup, &startup->ranks);
    job->guard.output = (struct mb_output_tail){.len = 0};
    free(startup->polls);
    return status;
}

mb_status mb_startup_gather(struct mb_job *job, const struct mb_job_spec *spec)
{
    mb_status status = mb_files_reserve(2 * (size_t)job->ranks + SPARE_FILES);
    if (status == MB_OK)
        status = mb_launch_prepare(&job->launch, spec);
    if (status != MB_OK)
        return status;
    struct startup startup = {.job = job};
    status = mb_listener_open(&startup.listener, job->ranks, job->launch.may_leave_host);
    if (status == MB_OK)
        status = gather(&startup, spec);
    mb_listener_close(&startup.listener);
    return status;
}
