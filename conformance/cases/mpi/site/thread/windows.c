/* Windows from several threads. */
#include "conformance/cases/mpi/site/thread/team.h"

#define BLOCK 300 /* longs that are one thread's alone */
#define COUNTER (THREADS * BLOCK)
#define BYTES ((MPI_Aint)((COUNTER + 8) * sizeof(long)))
#define ADDS 100

enum { PUT, RPUT, ACCUMULATE, FETCH_AND_OP, GET_ACCUMULATE, ONE_SIDED_CALLS };

struct window {
    MPI_Win win;
    long *base;
};

struct access {
    int call;
    struct window windows[THREADS];
    unsigned char *tickets; /* how often this rank's threads fetched each value */
};

static struct window open_window(struct mb_case *c, bool allocates)
{
    struct window window = {.base = mb_case_scratch(c, BYTES)};
    if (allocates)
        CALL(MPI_Win_allocate, BYTES, (int)sizeof(long), MPI_INFO_NULL, mb_mpi_world(),
             &window.base, &window.win);
    else
        CALL(MPI_Win_create, window.base, BYTES, (int)sizeof(long), MPI_INFO_NULL, mb_mpi_world(),
             &window.win);
    CALL(MPI_Win_set_errhandler, window.win, MPI_ERRORS_RETURN);
    CALL(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, mb_case_rank(c), 0, window.win);
    window.base[COUNTER] = 0;
    CALL(MPI_Win_unlock, mb_case_rank(c), window.win);
    mb_case_barrier(c);
    return window;
}

static struct mb_payload block(const struct worker *w, int rank, int round)
{
    return (struct mb_payload){w->seed + (round * THREADS + w->index) * 2 + rank,
                               BLOCK * sizeof(long)};
}

static void expect_block(struct worker *w, const void *buf, struct mb_payload sent)
{
    expect(w, "data", "right bytes:", (int64_t)mb_buffer_check(buf, sent, sent.len),
           (int64_t)sent.len);
}

static void put_and_get(struct worker *w)
{
    const struct access *a = w->shared;
    MPI_Win win = a->windows[0].win;
    MPI_Aint at = w->index * BLOCK;
    long *out = buffer_of(w, BLOCK * sizeof(long)), *in = buffer_of(w, BLOCK * sizeof(long));
    for (int round = 0; round < rounds_of(w, 10); round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        mb_buffer_fill(out, block(w, w->rank, round));
        if (a->call == PUT)
            DO(MPI_Put, out, BLOCK, MPI_LONG, w->peer, at, BLOCK, MPI_LONG, win);
        else
            DO(MPI_Rput, out, BLOCK, MPI_LONG, w->peer, at, BLOCK, MPI_LONG, win, &request);
        await(w, &request, MPI_STATUS_IGNORE);
        DO(MPI_Win_flush, w->peer, win);
        if (a->call == PUT) {
            DO(MPI_Get, in, BLOCK, MPI_LONG, w->peer, at, BLOCK, MPI_LONG, win);
            DO(MPI_Win_flush_local, w->peer, win);
        } else {
            DO(MPI_Rget, in, BLOCK, MPI_LONG, w->peer, at, BLOCK, MPI_LONG, win, &request);
            await(w, &request, MPI_STATUS_IGNORE);
        }
        expect_block(w, in, block(w, w->rank, round));
    }
}

/* The threads of both ranks add to rank 0's counter, ten times between flushes. */
static void add_to_counter(struct worker *w)
{
    static const long one = 1;
    const struct access *a = w->shared;
    MPI_Win win = a->windows[0].win;
    int adds = rounds_of(w, ADDS);
    long *fetched = buffer_of(w, adds * sizeof(long));
    for (int i = 0; i < adds; i++) {
        if (a->call == ACCUMULATE)
            DO(MPI_Accumulate, &one, 1, MPI_LONG, 0, (MPI_Aint)COUNTER, 1, MPI_LONG, MPI_SUM, win);
        else if (a->call == FETCH_AND_OP)
            DO(MPI_Fetch_and_op, &one, &fetched[i], MPI_LONG, 0, (MPI_Aint)COUNTER, MPI_SUM, win);
        else
            DO(MPI_Get_accumulate, &one, 1, MPI_LONG, &fetched[i], 1, MPI_LONG, 0,
               (MPI_Aint)COUNTER, 1, MPI_LONG, MPI_SUM, win);
        if (i % 10 == 9 || i == adds - 1)
            DO(MPI_Win_flush, 0, win);
    }
    for (int i = 0; i < adds && a->call != ACCUMULATE; i++) {
        long value;
        mb_buffer_read(&fetched[i], &value, sizeof value);
        if (expect(w, "data.fetched",
                   "a value that the counter had:", value >= 0 && value < 2L * THREADS * adds, 1))
            __atomic_fetch_add(&a->tickets[value], 1, __ATOMIC_RELAXED);
    }
}

static void judge_counter(struct mb_case *c, const struct access *a, int total)
{
    unsigned char *all = mb_case_scratch(c, 2 * (size_t)total);
    int wrong = 0;
    mb_case_allgather(c, a->tickets, total, all);
    for (int i = 0; i < total && a->call != ACCUMULATE; i++)
        wrong += all[i] + all[total + i] != 1;
    mb_case_expect_equal(c, "data.fetched", "values not fetched just once:", wrong, 0);
    if (mb_case_rank(c) != 0)
        return;
    CALL(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, 0, 0, a->windows[0].win);
    mb_case_expect_equal(c, "data.sum", "the sum", a->windows[0].base[COUNTER], total);
    CALL(MPI_Win_unlock, 0, a->windows[0].win);
}

MB_MPI_BODY(shared_window)
{
    static const char *const calls[] = {"MPI_Put", "MPI_Rput", "MPI_Accumulate", "MPI_Fetch_and_op",
                                        "MPI_Get_accumulate"};
    for (int n = 0; n < 2 * ONE_SIDED_CALLS; n++) {
        if (!mb_mpi_variant(c, calls[n / 2], "flavor=%s sync=lock_all",
                            n % 2 ? "allocate" : "create"))
            continue;
        int total = 2 * THREADS * scaled(c, ADDS);
        struct access a = {n / 2, {open_window(c, n % 2)}, mb_case_scratch(c, total)};
        CALL(MPI_Win_lock_all, 0, a.windows[0].win);
        run_team(c, a.call < ACCUMULATE ? put_and_get : add_to_counter, &a, false);
        CALL(MPI_Win_unlock_all, a.windows[0].win);
        mb_case_barrier(c);
        if (a.call >= ACCUMULATE)
            judge_counter(c, &a, total);
        CALL(MPI_Win_free, &a.windows[0].win);
    }
}

enum { FENCE, LOCK };

static void use_own_window(struct worker *w)
{
    const struct access *a = w->shared;
    struct window window = a->windows[w->index];
    long *buf = buffer_of(w, BLOCK * sizeof(long));
    for (int round = 0; round < rounds_of(w, 4); round++) {
        mb_buffer_fill(buf, block(w, w->rank, round));
        if (a->call == FENCE)
            DO(MPI_Win_fence, 0, window.win);
        else
            DO(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, w->peer, 0, window.win);
        DO(MPI_Put, buf, BLOCK, MPI_LONG, w->peer, (MPI_Aint)0, BLOCK, MPI_LONG, window.win);
        if (a->call == FENCE) {
            DO(MPI_Win_fence, MPI_MODE_NOSUCCEED, window.win);
            expect_block(w, window.base, block(w, w->peer, round));
            continue;
        }
        DO(MPI_Win_unlock, w->peer, window.win);
        mb_buffer_set(buf, MB_POISON, BLOCK * sizeof(long));
        DO(MPI_Win_lock, MPI_LOCK_SHARED, w->peer, 0, window.win);
        DO(MPI_Get, buf, BLOCK, MPI_LONG, w->peer, (MPI_Aint)0, BLOCK, MPI_LONG, window.win);
        DO(MPI_Win_unlock, w->peer, window.win);
        expect_block(w, buf, block(w, w->rank, round));
    }
}

MB_MPI_BODY(own_windows)
{
    for (int n = 0; n < 4; n++) {
        struct access a = {.call = n / 2};
        if (!mb_mpi_variant(c, "MPI_Put", "flavor=%s sync=%s", n % 2 ? "allocate" : "create",
                            a.call == FENCE ? "fence" : "lock"))
            continue;
        for (int i = 0; i < THREADS; i++)
            a.windows[i] = open_window(c, n % 2);
        run_team(c, use_own_window, &a, false);
        for (int i = 0; i < THREADS; i++)
            CALL(MPI_Win_free, &a.windows[i].win);
    }
}
