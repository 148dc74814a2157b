/* Collectives: from a call's arguments to one of the stack's, which works on plain bytes. */
#ifndef MB_MPI_COLLECTIVE_H
#define MB_MPI_COLLECTIVE_H

#include "impl/mpi/collectives/op.h"
#include "impl/mpi/p2p/request.h"

/* The arguments that describe one buffer. */
struct mb_mpi_operand {
    const void *buf;
    MPI_Count count; /* in each block */
    MPI_Datatype type;
    bool listed;       /* the blocks differ, as these say: */
    bool large_counts; /* MPI_Count, and not int */
    bool large_displs; /* MPI_Aint, and not int */
    const void *counts;
    const void *displs;        /* in extents, or in bytes with types */
    const MPI_Datatype *types; /* or NULL */
};

struct mb_mpi_collective_call {
    enum mb_coll_kind kind;
    bool neighbours; /* the blocks are for the edges of the topology */
    int root;
    MPI_Op op;
    struct mb_mpi_operand send;
    struct mb_mpi_operand recv;
};

int mb_mpi_collective(const struct mb_mpi_collective_call *call, MPI_Comm comm,
                      enum mb_mpi_form form, MPI_Request *request);

/* One buffer of a collective, as the stack sees it: in place if it is solid, or else packed. */
struct mb_mpi_coll_buffer {
    void *address;
    size_t block_bytes; /* of an operand that is not listed */
    size_t *bytes;      /* these two for each block of one that is */
    ptrdiff_t *offsets;
    struct mb_mpi_payload *payloads; /* &whole, one for each block, or NULL if they are plain */
    int payload_count;
    char *packed;
    struct mb_mpi_payload whole;
};

int mb_mpi_coll_buffer_open_in_full(const struct mb_mpi_operand *operand, int blocks,
                                    struct mb_mpi_coll_buffer *side);
void mb_mpi_coll_buffer_close_in_full(struct mb_mpi_coll_buffer *side);

/* side is zeroed up to whole, and must be closed even if this fails. */
static inline int mb_mpi_coll_buffer_open(const struct mb_mpi_operand *operand, int blocks,
                                          struct mb_mpi_coll_buffer *side)
{
    if (operand->listed ||
        !mb_mpi_plain_bytes(operand->buf, operand->count, operand->type, &side->block_bytes))
        return mb_mpi_coll_buffer_open_in_full(operand, blocks, side);
    side->address = side->block_bytes > 0 ? (void *)operand->buf : NULL;
    return MPI_SUCCESS;
}

static inline void mb_mpi_coll_buffer_close(struct mb_mpi_coll_buffer *side)
{
    if (side->payloads != NULL || side->bytes != NULL)
        mb_mpi_coll_buffer_close_in_full(side);
}

/* Copy between the program's buffer and the packed one. */
void mb_mpi_coll_buffer_pack(const struct mb_mpi_coll_buffer *side);
void mb_mpi_coll_buffer_unpack(const struct mb_mpi_coll_buffer *side);

MPI_Count mb_mpi_operand_count(const struct mb_mpi_operand *operand, int block);

/* The buffer, count and datatype of one block. */
int mb_mpi_operand_block(const struct mb_mpi_operand *operand, int block,
                         struct mb_mpi_transfer *transfer);

/* How many blocks a buffer has, and on which ranks. */
enum mb_mpi_use { MB_MPI_UNUSED, MB_MPI_ONE, MB_MPI_ALL, MB_MPI_ONE_AT_ROOT, MB_MPI_ALL_AT_ROOT };

static inline bool mb_mpi_one_each(enum mb_mpi_use use)
{
    return use == MB_MPI_ALL || use == MB_MPI_ALL_AT_ROOT;
}

struct mb_mpi_shape {
    enum mb_mpi_use send;
    enum mb_mpi_use recv;
    bool rooted;
    bool reduces;
};

/* For each kind of collective. */
static const struct mb_mpi_shape mb_mpi_shapes[] = {
    [MB_COLL_BARRIER] = {MB_MPI_UNUSED, MB_MPI_UNUSED, false, false},
    [MB_COLL_BCAST] = {MB_MPI_UNUSED, MB_MPI_ONE, true, false},
    [MB_COLL_REDUCE] = {MB_MPI_ONE, MB_MPI_ONE_AT_ROOT, true, true},
    [MB_COLL_ALLREDUCE] = {MB_MPI_ONE, MB_MPI_ONE, false, true},
    [MB_COLL_GATHER] = {MB_MPI_ONE, MB_MPI_ALL_AT_ROOT, true, false},
    [MB_COLL_SCATTER] = {MB_MPI_ALL_AT_ROOT, MB_MPI_ONE, true, false},
    [MB_COLL_ALLGATHER] = {MB_MPI_ONE, MB_MPI_ALL, false, false},
    [MB_COLL_ALLTOALL] = {MB_MPI_ALL, MB_MPI_ALL, false, false},
    [MB_COLL_REDUCE_SCATTER] = {MB_MPI_ALL, MB_MPI_ONE, false, true},
    [MB_COLL_SCAN] = {MB_MPI_ONE, MB_MPI_ONE, false, true},
    [MB_COLL_EXSCAN] = {MB_MPI_ONE, MB_MPI_ONE, false, true},
    [MB_COLL_GATHERV] = {MB_MPI_ONE, MB_MPI_ALL_AT_ROOT, true, false},
    [MB_COLL_SCATTERV] = {MB_MPI_ALL_AT_ROOT, MB_MPI_ONE, true, false},
    [MB_COLL_ALLGATHERV] = {MB_MPI_ONE, MB_MPI_ALL, false, false},
    [MB_COLL_ALLTOALLV] = {MB_MPI_ALL, MB_MPI_ALL, false, false},
    [MB_COLL_REDUCE_SCATTERV] = {MB_MPI_ONE, MB_MPI_ONE, false, true},
};

static inline int mb_mpi_blocks_of(enum mb_mpi_use use, const struct mb_mpi_comm *comm, int root)
{
    if (use == MB_MPI_UNUSED ||
        ((use == MB_MPI_ONE_AT_ROOT || use == MB_MPI_ALL_AT_ROOT) && comm->rank != root))
        return 0;
    return use == MB_MPI_ONE || use == MB_MPI_ONE_AT_ROOT ? 1 : comm->size;
}

/* What a reduction on an intercommunicator collects. */
struct mb_mpi_operands {
    size_t bytes;  /* from each rank of the remote group */
    size_t offset; /* in those, of the part that this rank's result comes from */
    int count;
    _Alignas(max_align_t) char data[];
};

struct mb_mpi_collective {
    struct mb_coll_desc desc;
    struct mb_mpi_coll_buffer send;
    struct mb_mpi_coll_buffer recv;
    struct mb_mpi_binding binding;
    bool reads_only; /* the root of a broadcast, whose buffer may be constant */
    size_t *shares;  /* of a reduce-scatter with a count for each rank */
    size_t *lists;   /* on an intercommunicator, those of desc */
    struct mb_mpi_operands *operands;
    mb_coll *running;
};

/* On an intercommunicator: open the buffers and fill in desc; afterwards, reduce the operands. */
int mb_mpi_open_across(const struct mb_mpi_comm *comm, const struct mb_mpi_collective_call *call,
                       struct mb_mpi_collective *collective);
int mb_mpi_combine_across(const struct mb_mpi_collective *collective);

int mb_mpi_neighbour_collective(const struct mb_mpi_collective_call *call, struct mb_mpi_comm *comm,
                                enum mb_mpi_form form, MPI_Request *request);

#endif
