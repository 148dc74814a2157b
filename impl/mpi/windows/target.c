/* Accesses to one target, in the stack's terms. */
#include "impl/mpi/windows/window.h"
#include <stdlib.h>

enum {
    MOST_IN_FLIGHT = 1 << 14, /* each access that is sent in packets takes memory until it ends */
    RUNS_IN_A_BATCH = 256,
    POLLS_PER_PAUSE = 64,
};

struct runs {
    struct iovec *list;
    struct iovec only;
};

static int class_of(mb_status status)
{
    int class = mb_mpi_class_of(status);
    return status == MB_ERR_RANGE ? MPI_ERR_RMA_RANGE : class;
}

/* An access is counted before it starts, so that a request never sees too few. */
static int started(struct mb_mpi_target *target, size_t count, mb_status status)
{
    if (status != MB_OK)
        target->issued -= count;
    return class_of(status);
}

int mb_mpi_target_await(struct mb_mpi_target *target, uint64_t count)
{
    return class_of(mb_counter_wait(mb_mpi.ep, target->finished, count));
}

int mb_mpi_target_drain(struct mb_mpi_target *target)
{
    uint64_t issued = target->issued;
    if (atomic_load_explicit(&target->drained, memory_order_relaxed) == issued)
        return MPI_SUCCESS;
    int result = mb_mpi_target_await(target, issued);
    atomic_store_explicit(&target->drained, issued, memory_order_release);
    return result;
}

static int list_runs(const struct mb_mpi_payload *payload, struct runs *runs)
{
    if (mb_mpi_payload_solid(payload)) {
        *runs = (struct runs){&runs->only, {mb_mpi_payload_start(payload), payload->bytes}};
        return MPI_SUCCESS;
    }
    double most = (double)payload->count * payload->type->runs;
    runs->list = reallocarray(NULL, most < (double)payload->bytes ? (size_t)most : payload->bytes,
                              sizeof *runs->list);
    MB_TRY(MB_ALLOCATED(runs->list));
    mb_mpi_payload_list(payload, runs->list);
    return MPI_SUCCESS;
}

/* Runs that go to one window of the stack in one call. */
struct batch {
    struct mb_mpi_target *target;
    bool put;
    mb_remote *remote;
    size_t count;
    struct mb_run *runs;
};

static int submit(struct batch *batch)
{
    struct mb_mpi_target *target = batch->target;
    size_t count = batch->count;
    batch->count = 0;
    if (count == 0)
        return MPI_SUCCESS;
    if (target->issued - mb_counter_finished(target->finished) >= MOST_IN_FLIGHT)
        MB_TRY(mb_mpi_target_drain(target));
    target->issued += count;
    return started(target, count,
                   (batch->put ? mb_put_runs : mb_get_runs)(mb_mpi.ep, batch->remote, batch->runs,
                                                            count, target->finished));
}

static int add_run(struct batch *batch, struct mb_run run)
{
    const struct mb_mpi_target *target = batch->target;
    mb_remote *remote =
        target->regions != NULL ? mb_mpi_regions_find(target, &run.offset, run.len) : target->data;
    if (remote != batch->remote || batch->count == RUNS_IN_A_BATCH)
        MB_TRY(submit(batch));
    batch->remote = remote;
    batch->runs[batch->count++] = run;
    return MPI_SUCCESS;
}

/* Use up len bytes of a run, and return the run in which the next byte lies. */
static struct iovec *consume(struct iovec *run, size_t len)
{
    run->iov_base = (void *)((uintptr_t)run->iov_base + len);
    run->iov_len -= len;
    return run->iov_len > 0 ? run : run + 1;
}

int mb_mpi_target_move(struct mb_mpi_target *target, bool put, const struct mb_mpi_payload *local,
                       const struct mb_mpi_payload *remote)
{
    struct mb_run room[RUNS_IN_A_BATCH];
    struct batch batch = {.target = target, .put = put, .runs = room};
    struct runs ours = {0};
    struct runs theirs = {0};
    int result = list_runs(local, &ours);
    if (result == MPI_SUCCESS)
        result = list_runs(remote, &theirs);
    struct iovec *here = ours.list;
    struct iovec *there = theirs.list;
    for (size_t left = mb_min(local->bytes, remote->bytes); result == MPI_SUCCESS && left > 0;) {
        size_t len = mb_min(here->iov_len, there->iov_len);
        result = add_run(&batch, (struct mb_run){(uintptr_t)there->iov_base, here->iov_base, len});
        here = consume(here, len);
        there = consume(there, len);
        left -= len;
    }
    if (ours.list != &ours.only)
        free(ours.list);
    if (theirs.list != &theirs.only)
        free(theirs.list);
    return result == MPI_SUCCESS ? submit(&batch) : result;
}

int mb_mpi_target_atomic(struct mb_mpi_target *target, enum mb_mpi_word word,
                         const uint64_t *expected, uint64_t operand, uint64_t *before)
{
    mb_counter *counter = target->finished;
    /* An earlier access's failure must not pass for this one's, or a lock would stay taken. */
    MB_TRY(mb_mpi_target_drain(target));
    target->issued++;
    MB_TRY(started(
        target, 1,
        expected != NULL
            ? mb_compare_swap(mb_mpi.ep, target->words, word, *expected, operand, before, counter)
            : mb_fetch_add(mb_mpi.ep, target->words, word, operand, before, counter)));
    return mb_mpi_target_drain(target);
}

int mb_mpi_target_get_list(struct mb_mpi_target *target, struct mb_mpi_region *list)
{
    target->issued++;
    MB_TRY(started(target, 1,
                   mb_get(mb_mpi.ep, target->words, MB_MPI_LIST, list, MB_MPI_LISTED * sizeof *list,
                          target->finished)));
    return mb_mpi_target_drain(target);
}

int mb_mpi_target_exclude(struct mb_mpi_target *target)
{
    for (unsigned polls = 0;; mb_mpi_idle(&polls)) {
        uint64_t held;
        MB_TRY(mb_mpi_target_atomic(target, MB_MPI_ACCUMULATE_LOCK, &(uint64_t){0}, 1, &held));
        if (!held)
            return MPI_SUCCESS;
    }
}

int mb_mpi_target_readmit(struct mb_mpi_target *target, int result)
{
    MB_TRY(mb_mpi_target_atomic(target, MB_MPI_ACCUMULATE_LOCK, NULL, UINT64_MAX, &(uint64_t){0}));
    return result;
}

int mb_mpi_targets_flush(struct mb_mpi_target *targets, int count)
{
    int first = MPI_SUCCESS;
    for (struct mb_mpi_target *target = targets; target < targets + count; target++) {
        mb_mpi_target_hold(target);
        int result = mb_mpi_target_drain(target);
        mb_mpi_target_release(target);
        first = first != MPI_SUCCESS ? first : result;
    }
    /* Stores to mapped memory, the program's own too, come before whatever it does next. */
    atomic_thread_fence(memory_order_seq_cst);
    return first;
}

void mb_mpi_window_poll(void)
{
    static _Thread_local unsigned calls;
    mb_mpi_progress();
    /* So short a wait gives the processor away only where ranks or threads share it. */
    if (++calls % POLLS_PER_PAUSE == 0)
        mb_relax(mb_mpi.ep, &(unsigned){POLLS_PER_PAUSE});
}
