/* The collectives that take counts, each in its blocking, non-blocking and persistent form. */
#include "impl/mpi/collectives/collective.h"
#include "impl/mpi/counted.h"

/* The common case, if it is one: the stack can take a blocking call's buffers as they are. This
 * folds to a few tests for each kind. */
static MB_INLINE bool run_plain(const struct mb_mpi_collective_call *call, MPI_Comm handle,
                                mb_status *status)
{
    const struct mb_mpi_shape *shape = &mb_mpi_shapes[call->kind];
    const struct mb_mpi_operand *send = &call->send;
    const struct mb_mpi_operand *recv = &call->recv;
    const struct mb_mpi_comm *comm = mb_mpi_comm_lookup(handle);
    if (call->kind >= MB_COLL_GATHERV || call->neighbours || !mb_mpi.plain || comm == NULL ||
        comm->remote != NULL || (unsigned)call->root >= (unsigned)comm->size)
        return false;
    bool in_place = call->kind == MB_COLL_ALLREDUCE && send->buf == MPI_IN_PLACE;
    bool sends = mb_mpi_blocks_of(shape->send, comm, call->root) > 0 && !in_place;
    bool receives = mb_mpi_blocks_of(shape->recv, comm, call->root) > 0;
    size_t sent = 0;
    size_t wanted = 0;
    struct mb_coll_desc desc;
    desc.reduction = (struct mb_reduction){0};
    if ((sends && !mb_mpi_plain_bytes(send->buf, send->count, send->type, &sent)) ||
        (receives && !mb_mpi_plain_bytes(recv->buf, recv->count, recv->type, &wanted)) ||
        (sends && receives && (sent != wanted || send->buf == recv->buf)) || (sent | wanted) == 0 ||
        (shape->reduces &&
         !mb_mpi_op_built_in(call->op, mb_mpi_type_lookup(send->type), &desc.reduction)))
        return false;
    desc.size = sizeof desc;
    desc.kind = call->kind;
    desc.root = call->root;
    desc.send = in_place ? MB_IN_PLACE : sends ? send->buf : NULL;
    desc.recv = receives ? (void *)recv->buf : NULL;
    desc.bytes = sends ? sent : wanted;
    desc.send_bytes = desc.recv_bytes = NULL;
    desc.send_offsets = desc.recv_offsets = NULL;
    *status = mb_coll_run(comm->collectives, &desc);
    return true;
}

/* Member by member, as a compiler clears a long struct with an instruction that is slow to start.
 */
#define DESCRIBE(of_kind, ...)                                                                     \
    struct mb_mpi_collective_call call;                                                            \
    call.kind = (of_kind), call.neighbours = false, call.root = 0, call.op = NULL;                 \
    OPERAND(send, 0), OPERAND(recv, 0), __VA_ARGS__
#define OPERAND(side, ...)                                                                         \
    call.side = (struct mb_mpi_operand)                                                            \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* What follows the parameters is the kind, and then assignments to `call`. */
#define COLLECTIVE(name, immediate, parameters, ...)                                               \
    MB_MPI_COUNTED(name, MB_UNPARENTHESISED parameters, MPI_Comm comm)                             \
    {                                                                                              \
        DESCRIBE(__VA_ARGS__);                                                                     \
        mb_status status = MB_OK;                                                                  \
        return MB_RAISE(comm, run_plain(&call, comm, &status)                                      \
                                  ? mb_mpi_class_of(status)                                        \
                                  : mb_mpi_collective(&call, comm, MB_MPI_BLOCKING, NULL));        \
    }                                                                                              \
    MB_MPI_COUNTED(immediate, MB_UNPARENTHESISED parameters, MPI_Comm comm, MPI_Request *request)  \
    {                                                                                              \
        DESCRIBE(__VA_ARGS__);                                                                     \
        return MB_RAISE(comm, mb_mpi_collective(&call, comm, MB_MPI_IMMEDIATE, request));          \
    }                                                                                              \
    MB_MPI_COUNTED(name##_init, MB_UNPARENTHESISED parameters, MPI_Comm comm, MPI_Info info,       \
                   MPI_Request *request)                                                           \
    {                                                                                              \
        DESCRIBE(__VA_ARGS__);                                                                     \
        MB_CHECK(comm, mb_mpi_info_check(info));                                                   \
        return MB_RAISE(comm, mb_mpi_collective(&call, comm, MB_MPI_PERSISTENT, request));         \
    }

/* The parameters that describe a buffer, and the operand that they make. */
#define EVEN(side) void *(side), mb_count side##_count, MPI_Datatype side##_type
#define EVEN_OPERAND(side) OPERAND(side, .buf = (side), .count = side##_count, .type = side##_type)
#define LISTS(side) void *(side), const mb_count side##_counts[], const mb_displ side##_displs[]
#define LISTED(side) LISTS(side), MPI_Datatype side##_type
#define TYPED(side) LISTS(side), const MPI_Datatype side##_types[]
#define ADDRESSED(side)                                                                            \
    void *(side), const mb_count side##_counts[], const MPI_Aint side##_displs[],                  \
        const MPI_Datatype side##_types[]
#define LISTS_OPERAND(side, ...)                                                                   \
    OPERAND(side, .buf = (side), .listed = true, .large_counts = MB_MPI_IS_LARGE,                  \
            .large_displs = sizeof *side##_displs > sizeof(int), .counts = side##_counts,          \
            .displs = side##_displs, __VA_ARGS__)
#define LISTED_OPERAND(side) LISTS_OPERAND(side, .type = side##_type)
#define TYPED_OPERAND(side) LISTS_OPERAND(side, .types = side##_types)
#define REDUCED const void *send, void *recv, mb_count count, MPI_Datatype type, MPI_Op op
#define REDUCED_OPERANDS                                                                           \
    call.op = op, OPERAND(send, .buf = send, .count = count, .type = type),                        \
    OPERAND(recv, .buf = recv, .count = count, .type = type)

/* clang-format off */
COLLECTIVE(Bcast, Ibcast, (EVEN(recv), int root),
           MB_COLL_BCAST, call.root = root, EVEN_OPERAND(recv))
COLLECTIVE(Gather, Igather, (const EVEN(send), EVEN(recv), int root),
           MB_COLL_GATHER, call.root = root, EVEN_OPERAND(send), EVEN_OPERAND(recv))
COLLECTIVE(Gatherv, Igatherv, (const EVEN(send), LISTED(recv), int root),
           MB_COLL_GATHERV, call.root = root, EVEN_OPERAND(send), LISTED_OPERAND(recv))
COLLECTIVE(Scatter, Iscatter, (const EVEN(send), EVEN(recv), int root),
           MB_COLL_SCATTER, call.root = root, EVEN_OPERAND(send), EVEN_OPERAND(recv))
COLLECTIVE(Scatterv, Iscatterv, (const LISTED(send), EVEN(recv), int root),
           MB_COLL_SCATTERV, call.root = root, LISTED_OPERAND(send), EVEN_OPERAND(recv))
COLLECTIVE(Allgather, Iallgather, (const EVEN(send), EVEN(recv)),
           MB_COLL_ALLGATHER, EVEN_OPERAND(send), EVEN_OPERAND(recv))
COLLECTIVE(Allgatherv, Iallgatherv, (const EVEN(send), LISTED(recv)),
           MB_COLL_ALLGATHERV, EVEN_OPERAND(send), LISTED_OPERAND(recv))
COLLECTIVE(Alltoall, Ialltoall, (const EVEN(send), EVEN(recv)),
           MB_COLL_ALLTOALL, EVEN_OPERAND(send), EVEN_OPERAND(recv))
COLLECTIVE(Alltoallv, Ialltoallv, (const LISTED(send), LISTED(recv)),
           MB_COLL_ALLTOALLV, LISTED_OPERAND(send), LISTED_OPERAND(recv))
COLLECTIVE(Alltoallw, Ialltoallw, (const TYPED(send), TYPED(recv)),
           MB_COLL_ALLTOALLV, TYPED_OPERAND(send), TYPED_OPERAND(recv))
COLLECTIVE(Reduce, Ireduce, (REDUCED, int root),
           MB_COLL_REDUCE, call.root = root, REDUCED_OPERANDS)
COLLECTIVE(Allreduce, Iallreduce, (REDUCED), MB_COLL_ALLREDUCE, REDUCED_OPERANDS)
COLLECTIVE(Scan, Iscan, (REDUCED), MB_COLL_SCAN, REDUCED_OPERANDS)
COLLECTIVE(Exscan, Iexscan, (REDUCED), MB_COLL_EXSCAN, REDUCED_OPERANDS)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, (REDUCED),
           MB_COLL_REDUCE_SCATTER, REDUCED_OPERANDS)
COLLECTIVE(Reduce_scatter, Ireduce_scatter,
           (const void *send, void *recv, const mb_count counts[], MPI_Datatype type, MPI_Op op),
           MB_COLL_REDUCE_SCATTERV, call.op = op, OPERAND(send, .buf = send, .type = type),
           OPERAND(recv, .buf = recv, .type = type, .large_counts = MB_MPI_IS_LARGE,
                   .counts = counts))

#define NEIGHBOURHOOD(name, parameters, ...)                                                       \
    COLLECTIVE(Neighbor_##name, Ineighbor_##name, parameters, __VA_ARGS__, call.neighbours = true)

NEIGHBOURHOOD(allgather, (const EVEN(send), EVEN(recv)),
              MB_COLL_ALLGATHER, EVEN_OPERAND(send), EVEN_OPERAND(recv))
NEIGHBOURHOOD(allgatherv, (const EVEN(send), LISTED(recv)),
              MB_COLL_ALLGATHERV, EVEN_OPERAND(send), LISTED_OPERAND(recv))
NEIGHBOURHOOD(alltoall, (const EVEN(send), EVEN(recv)),
              MB_COLL_ALLTOALL, EVEN_OPERAND(send), EVEN_OPERAND(recv))
NEIGHBOURHOOD(alltoallv, (const LISTED(send), LISTED(recv)),
              MB_COLL_ALLTOALLV, LISTED_OPERAND(send), LISTED_OPERAND(recv))
NEIGHBOURHOOD(alltoallw, (const ADDRESSED(send), ADDRESSED(recv)),
              MB_COLL_ALLTOALLV, TYPED_OPERAND(send), TYPED_OPERAND(recv))
/* clang-format on */

MB_MPI_COUNTED(Reduce_local, const void *in, void *inout, mb_count count, MPI_Datatype type,
               MPI_Op op)
{
    return MB_RAISE(NULL, mb_mpi_reduce_local(in, inout, count, type, op));
}
