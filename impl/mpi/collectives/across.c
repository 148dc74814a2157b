/* Collectives on an intercommunicator. Each is one alltoallv over both groups, with empty blocks
 * within a group. For a reduction, a rank collects the other group's operands and combines them. */
#include "impl/mpi/collectives/collective.h"
#include "impl/mpi/datatypes/device.h"
#include <stdlib.h>

/* The blocks for one direction of the alltoallv. */
struct lists {
    size_t *bytes;
    ptrdiff_t *offsets;
};

/* only is a rank of the remote group, or negative for all of them. */
static void list_blocks(const struct mb_mpi_comm *comm, const struct mb_mpi_coll_buffer *side,
                        bool one_each, int only, struct lists lists)
{
    for (int rank = 0; rank < comm->size; rank++) {
        int place = comm->everyone->place_of[comm->members[rank]];
        if (only >= 0 && rank != only)
            continue;
        lists.bytes[place] = side->bytes != NULL ? side->bytes[rank] : side->block_bytes;
        lists.offsets[place] = side->bytes != NULL ? side->offsets[rank]
                               : one_each          ? (ptrdiff_t)((size_t)rank * side->block_bytes)
                                                   : 0;
    }
}

/* Make room for the operands, and find the part of them that this rank's result comes from. */
static int expect_operands(const struct mb_mpi_comm *comm,
                           const struct mb_mpi_collective_call *call,
                           struct mb_mpi_collective *collective, struct mb_mpi_coll_buffer *landing)
{
    size_t bytes =
        (call->kind == MB_COLL_REDUCE ? &collective->recv : &collective->send)->block_bytes;
    struct mb_mpi_operands *operands = collective->operands =
        malloc(sizeof *operands + (size_t)comm->size * bytes);
    MB_TRY(MB_ALLOCATED(operands));
    *operands = (struct mb_mpi_operands){bytes, 0, comm->size};
    for (int rank = 0; rank < comm->rank; rank++) {
        if (call->kind == MB_COLL_REDUCE_SCATTER)
            operands->offset += collective->recv.block_bytes;
        else if (call->kind == MB_COLL_REDUCE_SCATTERV)
            operands->offset += collective->shares[rank];
    }
    *landing = (struct mb_mpi_coll_buffer){.address = operands->data, .block_bytes = bytes};
    return MPI_SUCCESS;
}

int mb_mpi_open_across(const struct mb_mpi_comm *comm, const struct mb_mpi_collective_call *call,
                       struct mb_mpi_collective *collective)
{
    const struct mb_mpi_shape *shape = &mb_mpi_shapes[call->kind];
    MB_TRY(MB_REQUIRE(call->kind != MB_COLL_SCAN && call->kind != MB_COLL_EXSCAN, MPI_ERR_COMM,
                      "an intercommunicator has no scans"));
    size_t everyone = (size_t)comm->everyone->size;
    size_t *room = collective->lists = calloc(4 * everyone, sizeof *room);
    MB_TRY(MB_ALLOCATED(room));
    struct lists out = {room, (ptrdiff_t *)(room + everyone)};
    struct lists in = {room + 2 * everyone, (ptrdiff_t *)(room + 3 * everyone)};
    int only = shape->rooted ? call->root : -1;
    bool root_sends = call->kind == MB_COLL_BCAST || shape->send == MB_MPI_ALL_AT_ROOT;
    bool takes_part = !shape->rooted || call->root != MPI_PROC_NULL;
    bool sends = !shape->rooted || (call->root == MPI_ROOT) == root_sends;
    if (takes_part && sends) {
        bool one_each = mb_mpi_one_each(shape->send) && !shape->reduces;
        int blocks = call->kind == MB_COLL_REDUCE_SCATTER ? comm->group->size
                     : one_each                           ? comm->size
                                                          : 1;
        MB_TRY(mb_mpi_coll_buffer_open(call->kind == MB_COLL_BCAST ? &call->recv : &call->send,
                                       blocks, &collective->send));
        if (call->kind == MB_COLL_REDUCE_SCATTER)
            collective->send.block_bytes *= (size_t)blocks;
        list_blocks(comm, &collective->send, one_each, only, out);
    }
    struct mb_mpi_coll_buffer landing = {0};
    if (takes_part && (!shape->rooted || !sends)) {
        bool one_each = mb_mpi_one_each(shape->recv);
        MB_TRY(mb_mpi_coll_buffer_open(&call->recv, one_each ? comm->size : 1, &collective->recv));
        landing = collective->recv;
        if (shape->reduces)
            MB_TRY(expect_operands(comm, call, collective, &landing));
        list_blocks(comm, &landing, one_each || shape->reduces, only, in);
    }
    collective->desc = (struct mb_coll_desc){.size = sizeof collective->desc,
                                             .kind = MB_COLL_ALLTOALLV,
                                             .send = collective->send.address,
                                             .recv = landing.address,
                                             .send_bytes = out.bytes,
                                             .send_offsets = out.offsets,
                                             .recv_bytes = in.bytes,
                                             .recv_offsets = in.offsets};
    return MPI_SUCCESS;
}

int mb_mpi_combine_across(const struct mb_mpi_collective *collective)
{
    size_t bytes = collective->recv.block_bytes;
    struct mb_mpi_operands *operands = collective->operands;
    char *last =
        operands->data + (size_t)(operands->count - 1) * operands->bytes + operands->offset;
    if (bytes == 0)
        return MPI_SUCCESS;
    for (int before = 1; before < operands->count; before++)
        MB_TRY(mb_mpi_class_of(mb_reduce_local(
            &collective->desc.reduction, last - (size_t)before * operands->bytes, last, bytes)));
    mb_mpi_copy(collective->recv.address, last, bytes);
    return MPI_SUCCESS;
}
