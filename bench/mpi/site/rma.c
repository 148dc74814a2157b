/* mpi_rma, and put and get on MPI. Rank 0 accesses the window of rank 1, or each the other's. One
 * iteration is a window of accesses, each to a place of its own, and their synchronisation. */
#include "bench/mpi/site/site.h"
#include <string.h>

/* The first of each is for a point that does not choose. */
enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP };
enum sync { FLUSH, FLUSH_LOCAL, LOCK, LOCK_ALL, FENCE, PSCW };
enum memory { CREATE, ALLOCATE, DYNAMIC };
enum metric { LATENCY, BANDWIDTH, BIBANDWIDTH };

struct rma {
    struct mb_bench_trial *trial;
    struct mb_block *block;
    enum call call;
    enum sync sync;
    enum memory memory;
    bool is_origin;
    bool is_target;
    int peer;
    MPI_Group peer_group;
    MPI_Win win;
    MPI_Aint remote; /* where the peer's exposed memory starts, in its window */
    char *exposed;
    char *operand;
    char *results;
    size_t places;
    int64_t iterations; /* since the last fill */
    int64_t compared;
    int64_t swapped;
};

static MB_INLINE void access_place(struct rma *r, size_t place)
{
    struct mb_block *block = r->block;
    size_t offset = place * r->trial->stride;
    MPI_Aint at = r->remote + (MPI_Aint)offset;
    int bytes = (int)r->trial->bytes;
    int words = bytes / (int)sizeof(int64_t);
    switch (r->call) {
    case PUT:
        CALL(block, MPI_Put, r->operand, bytes, MPI_BYTE, r->peer, at, bytes, MPI_BYTE, r->win);
        break;
    case GET:
        CALL(block, MPI_Get, r->results + offset, bytes, MPI_BYTE, r->peer, r->remote, bytes,
             MPI_BYTE, r->win);
        break;
    case ACCUMULATE:
        CALL(block, MPI_Accumulate, r->operand, words, MPI_INT64_T, r->peer, at, words, MPI_INT64_T,
             MPI_SUM, r->win);
        break;
    case GET_ACCUMULATE:
        CALL(block, MPI_Get_accumulate, r->operand, words, MPI_INT64_T, r->results + offset, words,
             MPI_INT64_T, r->peer, at, words, MPI_INT64_T, MPI_SUM, r->win);
        break;
    case FETCH_AND_OP:
        CALL(block, MPI_Fetch_and_op, r->operand, r->results, MPI_INT64_T, r->peer, at, MPI_SUM,
             r->win);
        break;
    case COMPARE_AND_SWAP:
        r->compared = r->swapped;
        r->swapped += *(int64_t *)(void *)r->operand;
        CALL(block, MPI_Compare_and_swap, &r->swapped, &r->compared, r->results, MPI_INT64_T,
             r->peer, at, r->win);
        break;
    }
}

static void access_window(struct rma *r)
{
    for (size_t place = 0; r->is_origin && place < r->trial->window; place++)
        access_place(r, place);
}

static void loop_flush(struct rma *r, uint64_t count)
{
    CALL(r->block, MPI_Win_lock, MPI_LOCK_SHARED, r->peer, 0, r->win);
    for (uint64_t i = 0; i < count; i++) {
        access_window(r);
        CALL(r->block, MPI_Win_flush, r->peer, r->win);
    }
    CALL(r->block, MPI_Win_unlock, r->peer, r->win);
}

/* Puts that are complete only locally may not overlap, so they take the places in turn. */
static void loop_flush_local(struct rma *r, uint64_t count)
{
    CALL(r->block, MPI_Win_lock, MPI_LOCK_SHARED, r->peer, 0, r->win);
    for (uint64_t i = 0, place = 0; i < count; i++) {
        access_place(r, place);
        CALL(r->block, MPI_Win_flush_local, r->peer, r->win);
        if (r->call == PUT && ++place == r->places) {
            CALL(r->block, MPI_Win_flush, r->peer, r->win);
            place = 0;
        }
    }
    CALL(r->block, MPI_Win_unlock, r->peer, r->win);
}

static void loop_lock(struct rma *r, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        CALL(r->block, MPI_Win_lock, MPI_LOCK_SHARED, r->peer, 0, r->win);
        access_window(r);
        CALL(r->block, MPI_Win_unlock, r->peer, r->win);
    }
}

static void loop_lock_all(struct rma *r, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        CALL(r->block, MPI_Win_lock_all, 0, r->win);
        access_window(r);
        CALL(r->block, MPI_Win_unlock_all, r->win);
    }
}

/* Each fence ends an epoch and begins the next. */
static void loop_fence(struct rma *r, uint64_t count)
{
    CALL(r->block, MPI_Win_fence, 0, r->win);
    for (uint64_t left = count; left > 0; left--) {
        access_window(r);
        CALL(r->block, MPI_Win_fence, left == 1 ? MPI_MODE_NOSUCCEED : 0, r->win);
    }
}

static void loop_pscw(struct rma *r, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        if (r->is_target)
            CALL(r->block, MPI_Win_post, r->peer_group, 0, r->win);
        if (r->is_origin) {
            CALL(r->block, MPI_Win_start, r->peer_group, 0, r->win);
            access_window(r);
            CALL(r->block, MPI_Win_complete, r->win);
        }
        if (r->is_target)
            CALL(r->block, MPI_Win_wait, r->win);
    }
}

/* A passive target waits in the barrier, where its library can serve the accesses. */
static void loop(void *self, uint64_t count)
{
    static void (*const loops[])(struct rma *, uint64_t) = {
        loop_flush, loop_flush_local, loop_lock, loop_lock_all, loop_fence, loop_pscw,
    };
    struct rma *r = self;
    if (r->is_origin || r->sync == FENCE || r->sync == PSCW)
        loops[r->sync](r, count);
    r->iterations += (int64_t)count;
    CALL(r->block, MPI_Barrier, MPI_COMM_WORLD);
}

/* ---- The payload ---- */

static int64_t addend(uint64_t pass, size_t word)
{
    return (int64_t)(1 + pass + 2 * word);
}

static void fill(void *self, uint64_t pass)
{
    struct rma *r = self;
    const struct mb_bench_trial *trial = r->trial;
    r->iterations = r->swapped = 0;
    if (r->call == PUT)
        mb_block_fill(r->block, r->operand, 0, trial->bytes, 2 * pass + (uint64_t)trial->rank);
    for (size_t i = 0; r->call >= ACCUMULATE && i < trial->bytes / sizeof(int64_t); i++)
        ((int64_t *)(void *)r->operand)[i] = addend(pass, i);
    if (!r->is_target)
        return;
    CALL(r->block, MPI_Win_lock, MPI_LOCK_EXCLUSIVE, trial->rank, 0, r->win);
    if (r->call == GET)
        mb_block_fill(r->block, r->exposed, 0, trial->bytes, 2 * pass + (uint64_t)trial->rank);
    else
        memset(r->exposed, 0, r->places * trial->stride);
    CALL(r->block, MPI_Win_unlock, trial->rank, r->win);
}

/* Each place holds the peer's bytes, or else the sums of so many accesses. */
static void check_places(const struct rma *r, const char *memory, uint64_t pass, int64_t accesses)
{
    const struct mb_bench_trial *trial = r->trial;
    for (size_t place = 0; place < trial->window; place++) {
        const char *at = memory + place * trial->stride;
        if (r->call < ACCUMULATE)
            mb_block_check(r->block, at, 0, trial->bytes, 2 * pass + (uint64_t)r->peer);
        for (size_t i = 0; r->call >= ACCUMULATE && i < trial->bytes / sizeof(int64_t); i++) {
            long long seen = ((const int64_t *)(const void *)at)[i];
            long long right = accesses * addend(pass, i);
            if (seen != right)
                mb_block_corrupt(r->block, "rank %d has %lld in word %zu, and not %lld",
                                 trial->rank, seen, i, right);
        }
    }
}

static bool fetches(const struct rma *r)
{
    return r->call != PUT && r->call != ACCUMULATE;
}

static void check(void *self, uint64_t pass)
{
    struct rma *r = self;
    if (r->is_origin && fetches(r))
        check_places(r, r->results, pass, r->iterations - 1);
    if (!r->is_target || r->call == GET)
        return;
    CALL(r->block, MPI_Win_lock, MPI_LOCK_EXCLUSIVE, r->trial->rank, 0, r->win);
    check_places(r, r->exposed, pass, r->iterations);
    CALL(r->block, MPI_Win_unlock, r->trial->rank, r->win);
}

/* ---- Opening and closing ---- */

static int make_window(struct rma *r, MPI_Aint size)
{
    if (r->memory == ALLOCATE)
        return MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &r->exposed, &r->win);
    r->exposed = mb_block_memory(r->block, (size_t)size);
    if (r->memory == DYNAMIC)
        return MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &r->win);
    return MPI_Win_create(r->exposed, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &r->win);
}

/* A library may have no windows of some kind, or none on some network. */
static bool open_window(struct rma *r)
{
    size_t places = r->is_target && r->call != GET ? r->places : 1;
    MPI_Aint size = (MPI_Aint)(places * r->trial->stride);
    int code = make_window(r, size);
    int refusals = code != MPI_SUCCESS;
    CALL(r->block, MPI_Allreduce, MPI_IN_PLACE, &refusals, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (refusals == r->trial->ranks) {
        char text[MPI_MAX_ERROR_STRING];
        mb_block_skip(r->block, "the library makes no such window here: %s",
                      error_text(code, text));
        return false;
    }
    must(r->block, "making a window", code);
    CALL(r->block, MPI_Win_set_errhandler, r->win, MPI_ERRORS_RETURN);
    if (r->memory == DYNAMIC) {
        CALL(r->block, MPI_Win_attach, r->win, r->exposed, size);
        CALL(r->block, MPI_Get_address, r->exposed, &r->remote);
        CALL(r->block, MPI_Sendrecv_replace, &r->remote, 1, MPI_AINT, r->peer, 0, r->peer, 0,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Group both;
    CALL(r->block, MPI_Win_get_group, r->win, &both);
    CALL(r->block, MPI_Group_incl, both, 1, &r->peer, &r->peer_group);
    CALL(r->block, MPI_Group_free, &both);
    return true;
}

static void close_rma(void *self)
{
    struct rma *r = self;
    if (r->memory == DYNAMIC)
        CALL(r->block, MPI_Win_detach, r->win, r->exposed);
    CALL(r->block, MPI_Group_free, &r->peer_group);
    CALL(r->block, MPI_Win_free, &r->win);
}

static bool open_rma(struct mb_bench_trial *trial)
{
    static const char *const calls[] = {
        "put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap",
    };
    static const char *const syncs[] = {"flush",    "flush_local", "lock",
                                        "lock_all", "fence",       "pscw"};
    static const char *const memories[] = {"create", "allocate", "dynamic"};
    static const char *const metrics[] = {"latency", "bandwidth", "bibandwidth"};
    struct mb_block *block = trial->block;
    enum metric metric = CHOICE(block, "metric", metrics);
    struct rma *r = mb_block_memory(block, sizeof *r);
    *r = (struct rma){
        .trial = trial,
        .block = block,
        .call = strcmp(trial->bench, "get") == 0 ? GET : CHOICE(block, "call", calls),
        .sync = CHOICE(block, "sync", syncs),
        .memory = CHOICE(block, "memory", memories),
        .is_origin = trial->rank == 0 || metric == BIBANDWIDTH,
        .is_target = trial->rank == 1 || metric == BIBANDWIDTH,
        .peer = 1 - trial->rank,
    };
    if (metric != LATENCY) {
        trial->window = trial->most_window;
        trial->moved = trial->window * trial->bytes * (metric == BIBANDWIDTH ? 2 : 1);
    }
    r->places = r->call == PUT && r->sync == FLUSH_LOCAL ? trial->most_window : trial->window;
    r->operand = mb_block_memory(block, trial->bytes);
    r->results = mb_block_memory(block, r->is_origin && fetches(r) ? r->places * trial->stride : 0);
    trial->self = r;
    trial->loop = loop;
    trial->fill = fill;
    trial->check = check;
    trial->close = close_rma;
    return open_window(r);
}

mb_bench_trial_open_fn *const mb_bench_trial_entry = open_rma;
