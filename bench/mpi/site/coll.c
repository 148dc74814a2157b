/* mpi_coll. Rank 0 is the root, reductions are sums of floats, and neighbours form a ring. */
#include "bench/mpi/site/site.h"
#include "impl/util/clock.h"
#include "support/buffers.h"
#include <limits.h>

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

/* In place of an MPI code: the library has no such function. */
#define ABSENT (-1)

enum trait {
    SENDS_EACH = 1 << 0,    /* a rank that sends has a block for each peer */
    RECEIVES_EACH = 1 << 1, /* one that receives gets a block from each */
    FROM_ROOT = 1 << 2,
    TO_ROOT = 1 << 3,
    SUMS = 1 << 4,
    SKIPS_LATER = 1 << 5, /* a sum leaves out the higher ranks, */
    SKIPS_OWN = 1 << 6,   /* and the rank itself */
    NEIGHBOURS = 1 << 7,
};

struct coll {
    struct mb_bench_trial *trial;
    const struct op *op;
    enum form form;
    MPI_Comm comm;
    MPI_Request request;
    int *peers;
    int peer_count;
    char *out;
    char *in;
    size_t blocks_out;
    size_t blocks_in;
    int count; /* of type, in a block */
    MPI_Datatype type;
    /* For each peer's block: */
    int *counts;
    int *places;
    MPI_Aint *wide_places;
    MPI_Datatype *types;
    float *terms; /* room on the host for the elements of a sum */
    uint64_t timed_ns;
};

struct op {
    const char *name;
    int (*call)(struct coll *c); /* which runs it, starts it, or makes its persistent request */
    unsigned traits;
};

#define OP(Name, name, ...)                                                                        \
    static int call_##name(struct coll *c)                                                         \
    {                                                                                              \
        if (c->form == BLOCKING)                                                                   \
            return MPI_##Name(__VA_ARGS__);                                                        \
        if (c->form == NONBLOCKING)                                                                \
            return MPI_I##name(__VA_ARGS__, &c->request);                                          \
        if (MPI_##Name##_init == NULL)                                                             \
            return ABSENT;                                                                         \
        return MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &c->request);                         \
    }

#define EQUAL(buf) c->buf, c->count, c->type
#define VARYING(buf) c->buf, c->counts, c->places, c->type
#define TYPED(buf, places) c->buf, c->counts, c->places, c->types
#define SUM(count) c->out, c->in, c->count, c->type, MPI_SUM

OP(Barrier, barrier, c->comm)
OP(Bcast, bcast, c->trial->rank == 0 ? c->out : c->in, c->count, c->type, 0, c->comm)
OP(Reduce, reduce, SUM(count), 0, c->comm)
OP(Allreduce, allreduce, SUM(count), c->comm)
OP(Gather, gather, EQUAL(out), EQUAL(in), 0, c->comm)
OP(Gatherv, gatherv, EQUAL(out), VARYING(in), 0, c->comm)
OP(Scatter, scatter, EQUAL(out), EQUAL(in), 0, c->comm)
OP(Scatterv, scatterv, VARYING(out), EQUAL(in), 0, c->comm)
OP(Allgather, allgather, EQUAL(out), EQUAL(in), c->comm)
OP(Allgatherv, allgatherv, EQUAL(out), VARYING(in), c->comm)
OP(Alltoall, alltoall, EQUAL(out), EQUAL(in), c->comm)
OP(Alltoallv, alltoallv, VARYING(out), VARYING(in), c->comm)
OP(Alltoallw, alltoallw, TYPED(out, places), TYPED(in, places), c->comm)
OP(Reduce_scatter, reduce_scatter, SUM(counts), c->comm)
OP(Reduce_scatter_block, reduce_scatter_block, SUM(count), c->comm)
OP(Scan, scan, SUM(count), c->comm)
OP(Exscan, exscan, SUM(count), c->comm)
OP(Neighbor_allgather, neighbor_allgather, EQUAL(out), EQUAL(in), c->comm)
OP(Neighbor_allgatherv, neighbor_allgatherv, EQUAL(out), VARYING(in), c->comm)
OP(Neighbor_alltoall, neighbor_alltoall, EQUAL(out), EQUAL(in), c->comm)
OP(Neighbor_alltoallv, neighbor_alltoallv, VARYING(out), VARYING(in), c->comm)
OP(Neighbor_alltoallw, neighbor_alltoallw, TYPED(out, wide_places), TYPED(in, wide_places), c->comm)

static const struct op ops[] = {
    {"barrier", call_barrier, 0},
    {"bcast", call_bcast, FROM_ROOT},
    {"reduce", call_reduce, SUMS | TO_ROOT},
    {"allreduce", call_allreduce, SUMS},
    {"gather", call_gather, RECEIVES_EACH | TO_ROOT},
    {"gatherv", call_gatherv, RECEIVES_EACH | TO_ROOT},
    {"scatter", call_scatter, SENDS_EACH | FROM_ROOT},
    {"scatterv", call_scatterv, SENDS_EACH | FROM_ROOT},
    {"allgather", call_allgather, RECEIVES_EACH},
    {"allgatherv", call_allgatherv, RECEIVES_EACH},
    {"alltoall", call_alltoall, SENDS_EACH | RECEIVES_EACH},
    {"alltoallv", call_alltoallv, SENDS_EACH | RECEIVES_EACH},
    {"alltoallw", call_alltoallw, SENDS_EACH | RECEIVES_EACH},
    {"reduce_scatter", call_reduce_scatter, SUMS | SENDS_EACH},
    {"reduce_scatter_block", call_reduce_scatter_block, SUMS | SENDS_EACH},
    {"scan", call_scan, SUMS | SKIPS_LATER},
    {"exscan", call_exscan, SUMS | SKIPS_LATER | SKIPS_OWN},
    {"neighbor_allgather", call_neighbor_allgather, NEIGHBOURS | RECEIVES_EACH},
    {"neighbor_allgatherv", call_neighbor_allgatherv, NEIGHBOURS | RECEIVES_EACH},
    {"neighbor_alltoall", call_neighbor_alltoall, NEIGHBOURS | SENDS_EACH | RECEIVES_EACH},
    {"neighbor_alltoallv", call_neighbor_alltoallv, NEIGHBOURS | SENDS_EACH | RECEIVES_EACH},
    {"neighbor_alltoallw", call_neighbor_alltoallw, NEIGHBOURS | SENDS_EACH | RECEIVES_EACH},
};

static bool has(const struct coll *c, enum trait trait)
{
    return (c->op->traits & trait) != 0;
}

/* Without the barrier, a root could run ahead, and the figure would be a rate. */
static void loop(void *self, uint64_t count)
{
    struct coll *c = self;
    struct mb_block *block = c->trial->block;
    c->timed_ns = 0;
    for (uint64_t i = 0; i < count; i++) {
        CALL(block, MPI_Barrier, MPI_COMM_WORLD);
        uint64_t began = mb_clock_ns();
        must(block, c->op->name, c->form == PERSISTENT ? MPI_Start(&c->request) : c->op->call(c));
        if (c->form != BLOCKING)
            CALL(block, MPI_Wait, &c->request, MPI_STATUS_IGNORE);
        c->timed_ns += mb_clock_ns() - began;
    }
}

/* ---- The payload ---- */

static uint64_t seed_of(const struct coll *c, uint64_t pass, int from, int to)
{
    return pass << 32 | (uint64_t)from << 16 | (has(c, SENDS_EACH) ? (uint64_t)to : 0);
}

/* A rank's term is its weight times the element's factor. Every sum of them is exact in a float. */
static unsigned weight(int rank)
{
    return 1 + (unsigned)rank % 7;
}

static unsigned factor(uint64_t pass, size_t element)
{
    return 1 + (unsigned)((element + 97 * pass) % 199);
}

static void fill(void *self, uint64_t pass)
{
    struct coll *c = self;
    const struct mb_bench_trial *trial = c->trial;
    for (size_t i = 0; has(c, SUMS) && i < c->blocks_out * (size_t)c->count; i++)
        c->terms[i] = (float)(weight(trial->rank) * factor(pass, i));
    if (has(c, SUMS))
        mb_buffer_write(c->out, c->terms, c->blocks_out * trial->bytes);
    for (size_t i = 0; !has(c, SUMS) && i < c->blocks_out; i++)
        mb_block_fill(trial->block, c->out + i * trial->bytes, 0, trial->bytes,
                      seed_of(c, pass, trial->rank, c->peers[i]));
}

static void check_sums(const struct coll *c, uint64_t pass)
{
    const struct mb_bench_trial *trial = c->trial;
    int terms = has(c, SKIPS_LATER) ? trial->rank + !has(c, SKIPS_OWN) : trial->ranks;
    unsigned weights = 0;
    for (int rank = 0; rank < terms; rank++)
        weights += weight(rank);
    size_t first = has(c, SENDS_EACH) ? (size_t)trial->rank * (size_t)c->count : 0;
    mb_buffer_read(c->in, c->terms, c->blocks_in * trial->bytes);
    for (size_t i = 0; terms > 0 && i < c->blocks_in * (size_t)c->count; i++) {
        if (c->terms[i] != (float)(weights * factor(pass, first + i)))
            mb_block_corrupt(trial->block, "rank %d got a wrong sum in element %zu of %d",
                             trial->rank, i, c->count);
    }
}

static void check(void *self, uint64_t pass)
{
    struct coll *c = self;
    const struct mb_bench_trial *trial = c->trial;
    if (has(c, SUMS))
        check_sums(c, pass);
    for (size_t i = 0; !has(c, SUMS) && i < c->blocks_in; i++)
        mb_block_check(trial->block, c->in + i * trial->bytes, 0, trial->bytes,
                       seed_of(c, pass, c->peers[i], trial->rank));
}

/* ---- Opening and closing ---- */

static void find_peers(struct coll *c)
{
    const struct mb_bench_trial *trial = c->trial;
    c->peers = mb_block_memory(trial->block, (size_t)trial->ranks * sizeof *c->peers);
    if (has(c, NEIGHBOURS)) {
        c->peers[0] = (trial->rank + trial->ranks - 1) % trial->ranks;
        c->peers[1] = (trial->rank + 1) % trial->ranks;
        c->peer_count = trial->ranks > 2 ? 2 : 1;
        c->comm = connect_neighbours(trial->block, c->peers, c->peer_count);
        return;
    }
    for (; c->peer_count < trial->ranks; c->peer_count++)
        c->peers[c->peer_count] = c->peer_count;
}

static void lay_out(struct coll *c)
{
    struct mb_block *block = c->trial->block;
    size_t bytes = c->trial->bytes;
    size_t peers = (size_t)c->peer_count;
    bool is_root = c->trial->rank == 0;
    bool receives = c->op->call == call_bcast ? !is_root : is_root || !has(c, TO_ROOT);
    if (is_root || !has(c, FROM_ROOT))
        c->blocks_out = has(c, SENDS_EACH) ? peers : 1;
    if (receives)
        c->blocks_in = has(c, RECEIVES_EACH) ? peers : 1;
    c->out = mb_block_buffer(block, c->blocks_out * bytes);
    c->in = mb_block_buffer(block, c->blocks_in * bytes);
    c->terms =
        mb_block_memory(block, has(c, SUMS) ? mb_max(c->blocks_out, c->blocks_in) * bytes : 0);
    c->type = has(c, SUMS) ? MPI_FLOAT : MPI_BYTE;
    c->count = (int)(has(c, SUMS) ? bytes / sizeof(float) : bytes);
    c->counts = mb_block_memory(block, peers * sizeof *c->counts);
    c->places = mb_block_memory(block, peers * sizeof *c->places);
    c->wide_places = mb_block_memory(block, peers * sizeof *c->wide_places);
    c->types = mb_block_memory(block, peers * sizeof *c->types);
    for (size_t i = 0; i < peers; i++) {
        c->counts[i] = c->count;
        c->wide_places[i] = (MPI_Aint)(i * bytes);
        c->places[i] = (int)c->wide_places[i];
        c->types[i] = c->type;
    }
}

static void close_coll(void *self)
{
    struct coll *c = self;
    if (c->request != MPI_REQUEST_NULL)
        CALL(c->trial->block, MPI_Request_free, &c->request);
    if (c->comm != MPI_COMM_WORLD)
        CALL(c->trial->block, MPI_Comm_free, &c->comm);
}

static bool open_coll(struct mb_bench_trial *trial)
{
    static const char *const forms[] = {"blocking", "nonblocking", "persistent"};
    struct mb_block *block = trial->block;
    struct coll *c = mb_block_memory(block, sizeof *c);
    *c = (struct coll){trial, ops, CHOICE(block, "form", forms), MPI_COMM_WORLD, MPI_REQUEST_NULL};
    while (!mb_block_is(block, "op", c->op->name)) {
        if (++c->op == ops + MB_COUNT(ops))
            mb_block_fail(block, "there is no such operation to measure");
    }
    find_peers(c);
    if (has(c, SENDS_EACH | RECEIVES_EACH) && (size_t)c->peer_count * trial->bytes > INT_MAX) {
        mb_block_skip(block, "the blocks of all ranks together make 2 GiB or more");
        close_coll(c);
        return false;
    }
    lay_out(c);
    int code = c->form == PERSISTENT ? c->op->call(c) : MPI_SUCCESS;
    if (code == ABSENT) {
        mb_block_skip(block, "the library has no persistent collectives");
        close_coll(c);
        return false;
    }
    must(block, c->op->name, code);
    trial->self = c;
    trial->loop = loop;
    trial->fill = fill;
    trial->check = check;
    trial->close = close_coll;
    trial->timed_ns = &c->timed_ns;
    return true;
}

mb_bench_trial_open_fn *const mb_bench_trial_entry = open_coll;
