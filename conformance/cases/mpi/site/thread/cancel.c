/* One thread cancels a receive while another delivers its message.
 *
 * The dangerous moment is short: the receive has been matched, but is not marked so. A long queue
 * of other receives makes the match slow, so the cancel comes to wait for the queue's lock, and is
 * woken at just that moment. On one core it then pre-empts the other thread, whatever else is
 * running. */
#include "conformance/cases/mpi/site/thread/team.h"
#include <sched.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <time.h>

enum { DELIVERS, CANCELS };
enum { TAG, OTHER_TAG };
#define LONG_QUEUE 3000

struct race {
    int source, core; /* or -1 for any core */
    int bytes;
    bool persistent;
    sem_t posted, cancelled;
    MPI_Request receive;
    long delay_ns; /* or -1 to end */
};

static void cancel_late(struct worker *w, struct race *r)
{
    prctl(PR_SET_TIMERSLACK, 1UL);
    for (;;) {
        while (sem_wait(&r->posted) != 0)
            continue;
        if (r->delay_ns < 0)
            return;
        nanosleep(&(struct timespec){.tv_nsec = r->delay_ns}, NULL);
        DO(MPI_Cancel, &r->receive);
        sem_post(&r->cancelled);
    }
}

/* Returns whether the receive was cancelled. */
static bool deliver(struct worker *w, struct race *r, char *out, char *in, int round)
{
    struct mb_payload sent = {w->seed + round, r->bytes};
    MPI_Request send, again;
    MPI_Status status;
    int cancelled = 0;
    mb_buffer_fill(out, sent);
    mb_buffer_set(in, MB_POISON, sent.len);
    if (r->persistent)
        DO(MPI_Start, &r->receive);
    else
        DO(MPI_Irecv, in, r->bytes, MPI_BYTE, r->source, TAG, w->comm, &r->receive);
    sem_post(&r->posted);
    DO(MPI_Isend, out, r->bytes, MPI_BYTE, w->rank, TAG, w->comm, &send);
    DO(MPI_Test, &send, &(int){0}, MPI_STATUS_IGNORE); /* some libraries match only in progress */
    while (sem_wait(&r->cancelled) != 0)
        continue;
    await(w, &r->receive, &status);
    DO(MPI_Test_cancelled, &status, &cancelled);
    if (cancelled) {
        /* A library that has done both may have spoilt its queues. */
        require(w, expect(w, "cancelled_and_received", "in a cancelled receive, untouched bytes:",
                          (int64_t)mb_buffer_check_value(in, MB_POISON, sent.len), r->bytes));
        DO(MPI_Irecv, in, r->bytes, MPI_BYTE, w->rank, TAG, w->comm, &again);
        await(w, &again, MPI_STATUS_IGNORE);
    }
    await(w, &send, MPI_STATUS_IGNORE);
    expect(w, "data", "right bytes:", (int64_t)mb_buffer_check(in, sent, sent.len), r->bytes);
    return cancelled != 0;
}

/* The delay follows the moment at which cancels begin to come too late, and varies round it. */
static void deliver_all(struct worker *w, struct race *r)
{
    char *out = buffer_of(w, r->bytes), *in = buffer_of(w, r->bytes);
    long typical = 30000;
    if (r->persistent)
        DO(MPI_Recv_init, in, r->bytes, MPI_BYTE, r->source, TAG, w->comm, &r->receive);
    for (int round = 0; round < rounds_of(w, 400) + 200; round++) {
        r->delay_ns = 1 + typical * (long)((w->seed + 37 * (uint64_t)round) % 64) / 32;
        bool cancelled = deliver(w, r, out, in, round);
        typical += cancelled ? typical / 4 * (typical < 200000) : -typical / 16 * (typical > 20000);
    }
    if (r->persistent)
        DO(MPI_Request_free, &r->receive);
    r->delay_ns = -1;
    sem_post(&r->posted);
}

static void race(struct worker *w)
{
    struct race *r = w->shared;
    if (r->core >= 0) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(r->core, &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    if (w->index == DELIVERS)
        deliver_all(w, r);
    if (w->index == CANCELS)
        cancel_late(w, r);
}

static void race_behind(struct mb_case *c, struct race *r, int queued)
{
    MPI_Request *queue = mb_case_scratch(c, queued * sizeof(MPI_Request));
    sem_init(&r->posted, 0, 0);
    sem_init(&r->cancelled, 0, 0);
    for (int i = 0; i < queued; i++)
        CALL(MPI_Irecv, NULL, 0, MPI_BYTE, r->source, OTHER_TAG, mb_mpi_world(), &queue[i]);
    run_team(c, race, r, false);
    for (int i = 0; i < queued; i++)
        CALL(MPI_Cancel, &queue[i]);
    mb_mpi_wait_all(c, queued, queue);
    sem_destroy(&r->posted);
    sem_destroy(&r->cancelled);
}

MB_MPI_BODY(cancel)
{
    for (int n = 0; n < 6; n++) {
        bool one_core = n % 2 == 0, wildcard = n & 2, persistent = n % 3 == 2;
        int queued = n < 4 ? LONG_QUEUE : 0;
        if (!mb_mpi_variant(c, "MPI_Cancel", "form=%s wildcard=%s count=%d shape=%s",
                            persistent ? "persistent" : "nonblocking", wildcard ? "source" : "none",
                            queued, one_core ? "one_core" : "any_core"))
            continue;
        struct race r = {.source = wildcard ? MPI_ANY_SOURCE : 0,
                         .core = one_core ? sched_getcpu() : -1,
                         .bytes = (int)mb_case_spread(c, 1, 200),
                         .persistent = persistent};
        if (mb_case_rank(c) == 0)
            race_behind(c, &r, queued);
        mb_case_barrier_still(c);
    }
}
