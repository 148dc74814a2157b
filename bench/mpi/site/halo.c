/* mpi_halo. Each rank has a cube of doubles in a periodic grid, with one layer of ghost cells round
 * it. Axis 0 varies fastest in memory, and has the most ranks, so the faces that are hardest to
 * pack always go to another rank. Side s is on axis s / 2, and s ^ 1 is opposite it. */
#include "bench/mpi/site/site.h"
#include <string.h>

enum exchange { HAND, DATATYPE, NEIGHBOR };
enum { AXES = 3, SIDES = 6 };

/* A layer of edge by edge cells. */
struct face {
    size_t first;
    size_t along; /* between the cells of a row */
    size_t across;
    MPI_Datatype type;
    double *packed;
};

struct halo {
    struct mb_bench_trial *trial;
    enum exchange exchange;
    size_t edge;
    double *before; /* an address before the cells, since a collective's two buffers must differ */
    double *cells;
    int neighbours[SIDES];
    struct face inner[SIDES];
    struct face ghost[SIDES];
    /* For the collective, in which all the faces for one rank are one block: */
    MPI_Comm graph;
    int peer_count;
    MPI_Datatype sent[SIDES];
    MPI_Datatype received[SIDES];
};

static MB_INLINE void copy_face(const struct halo *h, const struct face *face, bool packs)
{
    const size_t edge = h->edge;
    const size_t along = face->along;
    for (size_t row = 0; row < edge; row++) {
        double *cells = h->cells + face->first + row * face->across;
        double *packed = face->packed + row * edge;
        if (along == 1)
            memcpy(packs ? packed : cells, packs ? cells : packed, edge * sizeof *cells);
        for (size_t i = 0; along != 1 && i < edge; i++)
            *(packs ? &packed[i] : &cells[i * along]) = packs ? cells[i * along] : packed[i];
    }
}

/* A message's tag is the side that it leaves by. */
static void exchange_messages(const struct halo *h)
{
    struct mb_block *block = h->trial->block;
    bool by_hand = h->exchange == HAND;
    int count = by_hand ? (int)(h->edge * h->edge) : 1;
    MPI_Request requests[2 * SIDES];
    for (int side = 0; side < SIDES; side++) {
        const struct face *face = &h->ghost[side];
        CALL(block, MPI_Irecv, by_hand ? face->packed : h->cells, count,
             by_hand ? MPI_DOUBLE : face->type, h->neighbours[side], side ^ 1, MPI_COMM_WORLD,
             &requests[side]);
    }
    for (int side = 0; side < SIDES; side++) {
        const struct face *face = &h->inner[side];
        if (by_hand)
            copy_face(h, face, true);
        CALL(block, MPI_Isend, by_hand ? face->packed : h->cells, count,
             by_hand ? MPI_DOUBLE : face->type, h->neighbours[side], side, MPI_COMM_WORLD,
             &requests[SIDES + side]);
    }
    CALL(block, MPI_Waitall, 2 * SIDES, requests, MPI_STATUSES_IGNORE);
    for (int side = 0; by_hand && side < SIDES; side++)
        copy_face(h, &h->ghost[side], false);
}

static void loop(void *self, uint64_t count)
{
    static const int ones[SIDES] = {1, 1, 1, 1, 1, 1};
    static const MPI_Aint zeros[SIDES];
    const struct halo *h = self;
    MPI_Aint to_cells[SIDES];
    for (int i = 0; i < SIDES; i++)
        to_cells[i] = (char *)h->cells - (char *)h->before;
    for (uint64_t i = 0; i < count; i++) {
        if (h->exchange == NEIGHBOR)
            CALL(h->trial->block, MPI_Neighbor_alltoallw, h->before, ones, to_cells, h->sent,
                 h->cells, ones, zeros, h->received, h->graph);
        else
            exchange_messages(h);
    }
}

/* ---- The payload ---- */

static size_t cell_of(const struct halo *h, const struct face *face, size_t index)
{
    return face->first + index / h->edge * face->across + index % h->edge * face->along;
}

static double value_at(uint64_t pass, int rank, size_t cell)
{
    return (double)((uint64_t)cell << 20 | (uint64_t)rank << 1 | pass);
}

static void fill(void *self, uint64_t pass)
{
    const struct halo *h = self;
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < h->edge * h->edge; i++) {
            size_t cell = cell_of(h, &h->inner[side], i);
            h->cells[cell] = value_at(pass, h->trial->rank, cell);
        }
    }
}

static void check(void *self, uint64_t pass)
{
    const struct halo *h = self;
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < h->edge * h->edge; i++) {
            if (h->cells[cell_of(h, &h->ghost[side], i)] !=
                value_at(pass, h->neighbours[side], cell_of(h, &h->inner[side ^ 1], i)))
                mb_block_corrupt(h->trial->block, "rank %d got a wrong ghost cell from rank %d",
                                 h->trial->rank, h->neighbours[side]);
        }
    }
}

/* ---- Opening and closing ---- */

static struct face make_face(const struct halo *h, int axis, size_t layer)
{
    struct mb_block *block = h->trial->block;
    const size_t width = h->edge + 2;
    const size_t strides[AXES] = {1, width, width * width};
    struct face face = {.along = strides[axis == 0], .across = strides[axis == 2 ? 1 : 2]};
    face.first = layer * strides[axis] + face.along + face.across;
    face.packed = mb_block_memory(block, h->edge * h->edge * sizeof *face.packed);
    int whole[AXES], part[AXES], start[AXES];
    for (int i = 0; i < AXES; i++) {
        whole[i] = (int)width;
        part[i] = i == axis ? 1 : (int)h->edge;
        start[i] = i == axis ? (int)layer : 1;
    }
    CALL(block, MPI_Type_create_subarray, AXES, whole, part, start, MPI_ORDER_FORTRAN, MPI_DOUBLE,
         &face.type);
    CALL(block, MPI_Type_commit, &face.type);
    return face;
}

static void find_neighbours(struct halo *h)
{
    struct mb_block *block = h->trial->block;
    int ranks_along[AXES] = {0};
    MPI_Comm grid;
    CALL(block, MPI_Dims_create, h->trial->ranks, AXES, ranks_along);
    CALL(block, MPI_Cart_create, MPI_COMM_WORLD, AXES, ranks_along, (int[AXES]){1, 1, 1}, 0, &grid);
    for (int side = 0; side < SIDES; side += 2)
        CALL(block, MPI_Cart_shift, grid, side / 2, 1, &h->neighbours[side],
             &h->neighbours[side + 1]);
    CALL(block, MPI_Comm_free, &grid);
}

/* One type for the faces towards peer. Ghosts are in the order of the sides that it sends from. */
static MPI_Datatype join_faces(const struct halo *h, int peer, bool ghosts)
{
    int lengths[SIDES] = {1, 1, 1, 1, 1, 1};
    MPI_Aint offsets[SIDES] = {0};
    MPI_Datatype types[SIDES];
    int count = 0;
    for (int i = 0; i < SIDES; i++) {
        int side = ghosts ? i ^ 1 : i;
        if (h->neighbours[side] == peer)
            types[count++] = ghosts ? h->ghost[side].type : h->inner[side].type;
    }
    MPI_Datatype joined;
    CALL(h->trial->block, MPI_Type_create_struct, count, lengths, offsets, types, &joined);
    CALL(h->trial->block, MPI_Type_commit, &joined);
    return joined;
}

static void make_graph(struct halo *h)
{
    int peers[SIDES] = {0};
    for (int side = 0; side < SIDES; side++) {
        int peer = h->neighbours[side];
        int at = 0;
        while (at < h->peer_count && peers[at] != peer)
            at++;
        if (at < h->peer_count)
            continue;
        peers[h->peer_count++] = peer;
        h->sent[at] = join_faces(h, peer, false);
        h->received[at] = join_faces(h, peer, true);
    }
    h->graph = connect_neighbours(h->trial->block, peers, h->peer_count);
}

static void close_halo(void *self)
{
    struct halo *h = self;
    struct mb_block *block = h->trial->block;
    for (int i = 0; i < h->peer_count; i++) {
        CALL(block, MPI_Type_free, &h->sent[i]);
        CALL(block, MPI_Type_free, &h->received[i]);
    }
    for (int side = 0; side < SIDES; side++) {
        CALL(block, MPI_Type_free, &h->inner[side].type);
        CALL(block, MPI_Type_free, &h->ghost[side].type);
    }
    if (h->exchange == NEIGHBOR)
        CALL(block, MPI_Comm_free, &h->graph);
}

static bool open_halo(struct mb_bench_trial *trial)
{
    static const char *const exchanges[] = {"hand", "datatype", "neighbor"};
    struct mb_block *block = trial->block;
    struct halo *h = mb_block_memory(block, sizeof *h);
    *h = (struct halo){trial, CHOICE(block, "exchange", exchanges), mb_block_number(block, "edge")};
    size_t width = h->edge + 2;
    h->before = mb_block_memory(block, MB_CACHE_LINE + width * width * width * sizeof *h->cells);
    h->cells = h->before + MB_CACHE_LINE / sizeof *h->cells;
    for (int side = 0; side < SIDES; side++) {
        h->inner[side] = make_face(h, side / 2, side % 2 == 0 ? 1 : h->edge);
        h->ghost[side] = make_face(h, side / 2, side % 2 == 0 ? 0 : h->edge + 1);
    }
    find_neighbours(h);
    if (h->exchange == NEIGHBOR)
        make_graph(h);
    trial->self = h;
    trial->loop = loop;
    trial->fill = fill;
    trial->check = check;
    trial->close = close_halo;
    return true;
}

mb_bench_trial_open_fn *const mb_bench_trial_entry = open_halo;
