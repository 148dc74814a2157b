/* A rank: open the target, and run the supervisor's tasks. */
#include "harness/host/system.h"
#include "harness/host/tuning.h"
#include "harness/rank/inquiry.h"
#include "harness/rank/monitor.h"
#include "harness/rank/shm_barrier.h"
#include "impl/util/clock.h"
#include "results/verdict/exit_status.h"
#include "support/pairing.h"
#include <fcntl.h>
#include <matchbench/transport.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* In a barrier a rank polls, and then naps between polls. It never yields: on a busy processor
 * that would cost a whole time slice, while a sleeper runs as soon as it is released. */
#define POLL_TIME (50 * MB_US) /* on the shared barrier, with a processor to itself */
#define SHORTEST_NAP (50 * MB_US)
#define LONGEST_NAP (500 * MB_US)

struct mb_rank {
    struct mb_channel channel;
    struct mb_heartbeat *heartbeat;
    struct mb_runtime runtime;
    struct mb_shm_barrier shm_barrier;
    mb_ep *ep;
    const char *device;
    json_t *tuning;  /* rank 0's answer to MB_TUNING_QUERY */
    bool has_spoken; /* to the supervisor, since the last barrier */
    uint64_t met_at; /* when the ranks first met in mb_open() */
    uint64_t open_ns;
};

static struct mb_task *tasks;

void mb_task_register(struct mb_task *task)
{
    task->next = tasks;
    tasks = task;
}

mb_ep *mb_rank_ep(const struct mb_rank *rank)
{
    return rank->ep;
}

int mb_rank_id(const struct mb_rank *rank)
{
    return rank->runtime.rank;
}

int mb_rank_count(const struct mb_rank *rank)
{
    return rank->runtime.ranks;
}

uint64_t mb_rank_open_ns(const struct mb_rank *rank)
{
    return rank->open_ns;
}

const char *mb_rank_device(const struct mb_rank *rank)
{
    return rank->device;
}

void mb_rank_step(struct mb_rank *rank)
{
    /* Only a change matters, so threads may lose each other's counts. */
    uint64_t steps = atomic_load_explicit(&rank->heartbeat->steps, memory_order_relaxed);
    atomic_store_explicit(&rank->heartbeat->steps, steps + 1, memory_order_relaxed);
}

void mb_rank_set_place(struct mb_rank *rank, size_t number, bool required_done, const char *rule,
                       const char *check, const char *variant)
{
    struct mb_rank_place *place = &rank->heartbeat->place;
    place->number = number;
    place->required_done = required_done;
    snprintf(place->rule, sizeof place->rule, "%s", rule);
    snprintf(place->check, sizeof place->check, "%s", check);
    snprintf(place->variant, sizeof place->variant, "%s", variant);
    mb_rank_step(rank);
}

void mb_rank_label(struct mb_rank *rank, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(rank->heartbeat->place.activity, sizeof rank->heartbeat->place.activity, format,
              args);
    va_end(args);
    mb_rank_step(rank);
}

/* The monitor ends a rank, so that it can first see which segments the rank holds. */
static _Noreturn void await_the_end(void)
{
    for (;;)
        pause();
}

static void tell(struct mb_rank *rank, uint32_t kind, const void *data, size_t len)
{
    mb_channel_send(&rank->channel, kind, data, len);
    mb_channel_flush(&rank->channel);
}

static void tell_json(struct mb_rank *rank, uint32_t kind, json_t *value)
{
    mb_channel_send_json(&rank->channel, kind, value);
    mb_channel_flush(&rank->channel);
    json_decref(value);
}

void mb_rank_emit(struct mb_rank *rank, json_t *event)
{
    rank->has_spoken = true;
    tell_json(rank, MB_MSG_EVENT, event);
}

static struct mb_frame await_asleep(struct mb_rank *rank)
{
    struct mb_frame frame;
    if (!mb_channel_await(&rank->channel, &frame))
        await_the_end();
    return frame;
}

/* Drive the target's progress, and return how long to sleep before the next time. */
static uint64_t drive(struct mb_rank *rank, uint64_t poll_time, uint64_t *busy_at)
{
    bool moved = mb_progress(rank->ep) != 0;
    uint64_t now = mb_clock_ns();
    if (moved)
        *busy_at = now;
    uint64_t idle = now - *busy_at;
    return idle <= poll_time ? 0 : mb_min(mb_max(idle / 8, SHORTEST_NAP), LONGEST_NAP);
}

static struct mb_frame await_with_progress(struct mb_rank *rank)
{
    struct mb_frame frame;
    uint64_t busy_at = mb_clock_ns();
    do {
        if (rank->channel.fd < 0)
            await_the_end();
        struct pollfd wanted = mb_channel_poll(&rank->channel);
        struct timespec nap = {0, (long)drive(rank, 0, &busy_at)};
        if (ppoll(&wanted, 1, &nap, NULL) > 0)
            mb_channel_move(&rank->channel);
    } while (!mb_channel_take(&rank->channel, &frame));
    return frame;
}

struct barrier {
    uint32_t kind;
    bool progress;
    const void *mine;
    size_t len;
    void *all;
};

static bool meet_on_shm_barrier(struct mb_rank *rank, const struct barrier *barrier)
{
    bool plain = barrier->kind == MB_MSG_GATHER && !rank->has_spoken;
    mb_shm_barrier_arrive(&rank->shm_barrier, plain, barrier->mine, barrier->len);
    atomic_store_explicit(&rank->heartbeat->barriers, rank->shm_barrier.barriers,
                          memory_order_relaxed);
    uint64_t poll_time = rank->heartbeat->setup.is_crowded ? 0 : POLL_TIME;
    uint64_t busy_at = mb_clock_ns();
    while (!mb_shm_barrier_await(&rank->shm_barrier,
                                 barrier->progress ? drive(rank, poll_time, &busy_at) : MB_SECOND))
        continue;
    return mb_shm_barrier_collect(&rank->shm_barrier, barrier->len, barrier->all);
}

static void meet_at_supervisor(struct mb_rank *rank, const struct barrier *barrier)
{
    tell(rank, barrier->kind, barrier->mine, barrier->len);
    struct mb_frame frame = barrier->progress ? await_with_progress(rank) : await_asleep(rank);
    if (frame.kind != MB_MSG_RELEASE || frame.len != barrier->len * (size_t)rank->runtime.ranks)
        await_the_end();
    if (barrier->len != 0)
        memcpy(barrier->all, frame.data, frame.len);
    rank->has_spoken = false;
}

static void meet(struct mb_rank *rank, uint32_t kind, bool progress, const void *mine, size_t len,
                 void *all)
{
    struct barrier barrier = {kind, progress && rank->ep != NULL, mine, len, all};
    if (rank->shm_barrier.memory == NULL || !meet_on_shm_barrier(rank, &barrier))
        meet_at_supervisor(rank, &barrier);
    mb_rank_step(rank);
}

void mb_rank_barrier(struct mb_rank *rank)
{
    meet(rank, MB_MSG_GATHER, true, NULL, 0, NULL);
}

void mb_rank_barrier_still(struct mb_rank *rank)
{
    meet(rank, MB_MSG_GATHER, false, NULL, 0, NULL);
}

void mb_rank_allgather(struct mb_rank *rank, const void *mine, size_t len, void *all)
{
    meet(rank, MB_MSG_GATHER, true, mine, len, all);
}

static mb_status runtime_allgather(void *context, const void *mine, size_t len, void *all)
{
    struct mb_rank *rank = context;
    meet(rank, MB_MSG_GATHER, false, mine, len, all);
    if (rank->met_at == 0)
        rank->met_at = mb_clock_ns();
    return MB_OK;
}

void mb_rank_close(struct mb_rank *rank)
{
    tell(rank, MB_MSG_CLOSED, NULL, 0);
    mb_close(rank->ep);
    rank->ep = NULL;
    mb_rank_step(rank);
}

void mb_rank_die(struct mb_rank *rank)
{
    rank->heartbeat->announced = true;
    mb_shm_barrier_leave(&rank->shm_barrier);
    raise(SIGKILL);
    await_the_end();
}

void mb_rank_abandon(struct mb_rank *rank)
{
    tell(rank, MB_MSG_ABANDON, NULL, 0);
    await_the_end();
}

/* Libraries catch fatal signals, and would turn a crash into an exit status or a hang. */
static mb_status open_keeping_signals(const struct mb_config *config, mb_ep **ep)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGINT, SIGTERM, SIGHUP};
    struct sigaction before[MB_COUNT(fatal)];
    for (size_t i = 0; i < MB_COUNT(fatal); i++)
        sigaction(fatal[i], NULL, &before[i]);
    mb_status status = mb_open(config, ep);
    for (size_t i = 0; i < MB_COUNT(fatal); i++)
        sigaction(fatal[i], &before[i], NULL);
    return status;
}

/* A missing GPU is the site's lack, so its status is not that of a target which refuses. */
static mb_status take_gpu(const struct mb_rank_setup *setup, unsigned kinds)
{
    if (kinds == 0 ||
        mb_rank_gpu_take(kinds, setup->memory[setup->rank % 2], setup->place) == MB_OK)
        return MB_OK;
    return mb_fail(MB_ERR_SYSTEM, "%s memory is absent: %s",
                   mb_memory_kind_words[ffs((int)kinds) - 1], mb_last_error());
}

static mb_status check_claim(const struct mb_attr *attr, unsigned kinds)
{
    unsigned unclaimed = kinds & ~attr->memory_kinds;
    if (unclaimed == 0)
        return MB_OK;
    return mb_fail(MB_ERR_UNSUPPORTED, "the target does not claim to take %s memory%s%s",
                   mb_memory_kind_words[ffs((int)unclaimed) - 1], *attr->gpu_support ? ": " : "",
                   attr->gpu_support);
}

static mb_status open_target(struct mb_rank *rank, const char *const *argv, mb_rank_wrap_fn *wrap)
{
    const char *layer = argv[MB_RANK_LAYER];
    struct mb_config config = MB_CONFIG_INIT;
    config.target = argv[MB_RANK_TARGET];
    config.device = rank->device[0] != '\0' ? rank->device : NULL;
    config.runtime = &rank->runtime;
    config.flags = rank->heartbeat->setup.threads ? MB_OPEN_THREADS : 0;
    if (config.target[0] == '\0')
        return MB_OK;
    const struct mb_rank_setup *setup = &rank->heartbeat->setup;
    unsigned kinds =
        mb_pairing_kinds((struct mb_memory_pairing){setup->memory[0], setup->memory[1]});
    mb_status status = take_gpu(setup, kinds);
    if (status != MB_OK)
        return status;
    json_t *variables = mb_tuning_variables(true);
    status = open_keeping_signals(&config, &rank->ep);
    rank->open_ns = mb_clock_ns() - rank->met_at;
    if (status == MB_OK)
        status = check_claim(mb_ep_attr(rank->ep), kinds);
    if (status == MB_OK && rank->runtime.rank == 0)
        rank->tuning = mb_tuning_describe(rank->ep, json_incref(variables));
    json_decref(variables);
    if (status != MB_OK || layer[0] == '\0')
        return status;
    if (wrap == NULL)
        return mb_fail(MB_ERR_UNSUPPORTED, "this program has no layer '%s'", layer);
    return wrap(rank->ep, layer);
}

static void start(struct mb_rank *rank, const char *const *argv, mb_rank_wrap_fn *wrap)
{
    struct mb_rank_opened opened;
    memset(&opened, 0, sizeof opened);
    mb_rank_label(rank, "opening the target");
    opened.status = open_target(rank, argv, wrap);
    if (opened.status != MB_OK)
        snprintf(opened.error, sizeof opened.error, "%s", mb_last_error());
    else if (rank->ep != NULL)
        opened.attr = *mb_ep_attr(rank->ep);
    /* A send that a library began while it opened may need this rank's progress to end. */
    if (opened.status == MB_OK && rank->ep != NULL)
        mb_rank_barrier(rank);
    opened.gpu = *mb_rank_gpu_info();
    mb_processors_describe(opened.processors, sizeof opened.processors);
    mb_rank_step(rank);
    tell(rank, MB_MSG_OPENED, &opened, sizeof opened);
    if (opened.status != MB_OK)
        await_the_end();
}

static void run_task(struct mb_rank *rank, json_t *order)
{
    const char *name = mb_field_text(order, "task");
    if (strcmp(name, MB_TUNING_QUERY) == 0) {
        tell_json(rank, MB_MSG_EVENT, json_incref(rank->tuning));
        json_decref(order);
        return;
    }
    const struct mb_task *task = tasks;
    while (task != NULL && strcmp(task->name, name) != 0)
        task = task->next;
    if (task == NULL) {
        fprintf(stderr, "there is no task '%s'\n", name);
        _exit(EXIT_FAILURE);
    }
    rank->heartbeat->place = (struct mb_rank_place){0};
    mb_rank_step(rank);
    json_t *result = task->run(rank, json_object_get(order, "args"));
    /* The result follows the barrier, so that a fault in its progress counts against this task. */
    meet(rank, MB_MSG_FINISH, true, NULL, 0, NULL);
    tell_json(rank, MB_MSG_RESULT, result);
    json_decref(order);
}

int mb_rank_main(int argc, const char *const *argv, mb_rank_wrap_fn *wrap)
{
    prctl(PR_SET_NAME, "matchbench");
    int fd = argc > MB_RANK_HEARTBEAT ? (int)strtol(argv[MB_RANK_HEARTBEAT], NULL, 10) : -1;
    if (argc == 4)
        mb_inquiry_answer(argv[1], argv[3], fd);
    struct mb_heartbeat *heartbeat =
        mmap(NULL, sizeof *heartbeat, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (argc != MB_RANK_ARGUMENTS || heartbeat == MAP_FAILED) {
        fputs("matchbench-rank: only matchbench starts this program\n", stderr);
        return MB_EXIT_USAGE;
    }
    close(fd);
    mb_crash_watch(&heartbeat->crash, &heartbeat->trace);
    const struct mb_rank_setup *setup = &heartbeat->setup;
    fcntl(setup->channel, F_SETFD, FD_CLOEXEC);
    struct mb_rank rank = {
        .channel = mb_channel_of(setup->channel),
        .heartbeat = heartbeat,
        .runtime = {sizeof rank.runtime, setup->rank, setup->ranks, &rank, runtime_allgather},
        .device = argv[MB_RANK_DEVICE],
    };
    if (setup->hosts == 1 && setup->ranks <= MB_SHM_BARRIER_MAX_RANKS)
        mb_shm_barrier_open(&rank.shm_barrier, &rank.runtime);
    start(&rank, argv, wrap);
    for (struct mb_frame frame; (frame = await_asleep(&rank)).kind == MB_MSG_TASK;)
        run_task(&rank, mb_frame_json(&frame));
    heartbeat->place = (struct mb_rank_place){.activity = "closing the target"};
    mb_rank_step(&rank);
    mb_close(rank.ep);
    json_decref(rank.tuning);
    mb_shm_barrier_close(&rank.shm_barrier);
    mb_channel_close(&rank.channel);
    return EXIT_SUCCESS;
}
