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
    bool listed; /* the blocks differ, as these say: */
    bool large;  /* they hold MPI_Count and MPI_Aint, and not int */
    const void *counts;
    const void *displs;        /* in extents, or in bytes with types */
    const MPI_Datatype *types; /* or NULL */
};

struct mb_mpi_collective_call {
    enum mb_coll_kind kind;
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
    struct mb_mpi_payload whole;
    struct mb_mpi_payload *payloads; /* &whole, or one for each block */
    int payload_count;
    char *packed;
};

/* side is zeroed, and must be closed even if this fails. */
int mb_mpi_coll_buffer_open(const struct mb_mpi_operand *operand, int blocks,
                            struct mb_mpi_coll_buffer *side);
void mb_mpi_coll_buffer_close(struct mb_mpi_coll_buffer *side);

/* Copy between the program's buffer and the packed one, if there is one. */
void mb_mpi_coll_buffer_pack(const struct mb_mpi_coll_buffer *side);
void mb_mpi_coll_buffer_unpack(const struct mb_mpi_coll_buffer *side);

MPI_Count mb_mpi_operand_count(const struct mb_mpi_operand *operand, int block);

#endif
