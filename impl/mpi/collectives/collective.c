#include "impl/mpi/collectives/collective.h"
#include <stdlib.h>

/* Turn a reduce-scatter's list of counts into two plain buffers, and its shares in bytes. */
static int share_out(const struct mb_mpi_comm *comm, struct mb_mpi_collective_call *call,
                     struct mb_mpi_collective *collective)
{
    struct mb_mpi_type *type;
    MB_TRY(mb_mpi_type_find(call->recv.type, &type));
    MB_TRY(MB_REQUIRE(call->recv.counts != NULL, MPI_ERR_ARG, "the list of counts is NULL"));
    collective->shares = malloc((size_t)comm->group->size * sizeof *collective->shares);
    MB_TRY(MB_ALLOCATED(collective->shares));
    for (int rank = 0; rank < comm->group->size; rank++) {
        MPI_Count count = mb_mpi_operand_count(&call->recv, rank);
        MB_TRY(MB_REQUIRE(count >= 0 &&
                              !__builtin_add_overflow(call->send.count, count, &call->send.count),
                          MPI_ERR_COUNT, "count %d is negative or too large", rank));
        collective->shares[rank] = (size_t)count * (size_t)type->size;
    }
    call->recv.count = call->send.buf == MPI_IN_PLACE
                           ? call->send.count
                           : mb_mpi_operand_count(&call->recv, comm->rank);
    return MPI_SUCCESS;
}

static size_t own_bytes(const struct mb_mpi_coll_buffer *side, const struct mb_mpi_comm *comm)
{
    return side->bytes != NULL ? side->bytes[comm->rank] : side->block_bytes;
}

static int open_sides(const struct mb_mpi_comm *comm, const struct mb_mpi_collective_call *call,
                      struct mb_mpi_collective *collective)
{
    const struct mb_mpi_shape *shape = &mb_mpi_shapes[call->kind];
    int send_blocks = mb_mpi_blocks_of(shape->send, comm, call->root);
    int recv_blocks = mb_mpi_blocks_of(shape->recv, comm, call->root);
    bool scatters = shape->send == MB_MPI_ALL_AT_ROOT;
    bool in_place = send_blocks > 0 && recv_blocks > 0 &&
                    (scatters ? call->recv.buf : call->send.buf) == MPI_IN_PLACE;
    if (in_place && call->kind == MB_COLL_REDUCE_SCATTER)
        recv_blocks = comm->size;
    if (in_place)
        *(scatters ? &recv_blocks : &send_blocks) = 0;
    /* The first rank of an exclusive scan gets nothing, and need give no buffer. */
    if (call->kind == MB_COLL_EXSCAN && comm->rank == 0 && !in_place)
        recv_blocks = 0;
    if (send_blocks > 0)
        MB_TRY(mb_mpi_coll_buffer_open(&call->send, send_blocks, &collective->send));
    if (recv_blocks > 0)
        MB_TRY(mb_mpi_coll_buffer_open(&call->recv, recv_blocks, &collective->recv));

    size_t sent = own_bytes(&collective->send, comm);
    size_t wanted = own_bytes(&collective->recv, comm);
    bool both = send_blocks > 0 && recv_blocks > 0;
    MB_TRY(MB_REQUIRE(!both || sent == wanted || call->kind == MB_COLL_REDUCE_SCATTERV,
                      MPI_ERR_TRUNCATE, "this rank sends itself %zu bytes, and expects %zu", sent,
                      wanted));
    MB_TRY(MB_REQUIRE(!both || sent == 0 || call->send.listed || call->recv.listed ||
                          collective->send.address != collective->recv.address,
                      MPI_ERR_BUFFER, "the two buffers are the same: use MPI_IN_PLACE"));
    struct mb_coll_desc *desc = &collective->desc;
    desc->size = sizeof *desc;
    desc->kind = call->kind;
    desc->root = call->root;
    desc->send = in_place && !scatters ? MB_IN_PLACE : collective->send.address;
    desc->recv = in_place && scatters ? MB_IN_PLACE : collective->recv.address;
    desc->bytes = send_blocks > 0 ? sent : wanted;
    desc->reduction = (struct mb_reduction){0};
    desc->send_bytes = collective->send.bytes;
    desc->send_offsets = collective->send.offsets;
    desc->recv_bytes = collective->shares != NULL ? collective->shares : collective->recv.bytes;
    desc->recv_offsets = collective->recv.offsets;
    return MPI_SUCCESS;
}

static int prepare(const struct mb_mpi_comm *comm, const struct mb_mpi_collective_call *call,
                   struct mb_mpi_collective *collective)
{
    const struct mb_mpi_shape *shape = &mb_mpi_shapes[call->kind];
    struct mb_mpi_collective_call shared;
    bool across = comm->remote != NULL && call->kind != MB_COLL_BARRIER;
    MB_TRY(MB_REQUIRE(!shape->rooted || (call->root >= 0 && call->root < comm->size) ||
                          (across && (call->root == MPI_ROOT || call->root == MPI_PROC_NULL)),
                      MPI_ERR_ROOT, "there is no rank %d in a communicator of %d", call->root,
                      comm->size));
    if (call->kind == MB_COLL_REDUCE_SCATTERV) {
        shared = *call;
        MB_TRY(share_out(comm, &shared, collective));
        call = &shared;
    }
    MB_TRY(across ? mb_mpi_open_across(comm, call, collective)
                  : open_sides(comm, call, collective));
    collective->reads_only = call->kind == MB_COLL_BCAST && !across && comm->rank == call->root;
    if (!shape->reduces || (shape->rooted && call->root == MPI_PROC_NULL))
        return MPI_SUCCESS;
    struct mb_mpi_type *type;
    MB_TRY(mb_mpi_type_find(call->send.type, &type));
    return mb_mpi_op_bind(call->op, type, &collective->binding, &collective->desc.reduction);
}

/* The result's buffer is packed too, as it may hold input, or have blocks that stay as they are. */
static void pack(const struct mb_mpi_collective *collective)
{
    if (collective->send.packed != NULL)
        mb_mpi_coll_buffer_pack(&collective->send);
    if (collective->recv.packed != NULL)
        mb_mpi_coll_buffer_pack(&collective->recv);
}

static int unpack(const struct mb_mpi_collective *collective, int result)
{
    MB_TRY(result);
    if (collective->operands != NULL)
        MB_TRY(mb_mpi_combine_across(collective));
    MB_TRY(MB_REQUIRE(collective->binding.result == MPI_SUCCESS, collective->binding.result,
                      "there was no memory to apply the operator"));
    if (collective->recv.packed != NULL && !collective->reads_only)
        mb_mpi_coll_buffer_unpack(&collective->recv);
    return MPI_SUCCESS;
}

static void close_sides(struct mb_mpi_collective *collective)
{
    mb_mpi_coll_buffer_close(&collective->send);
    mb_mpi_coll_buffer_close(&collective->recv);
    if (collective->shares != NULL)
        free(collective->shares);
    if (collective->lists != NULL) {
        free(collective->lists);
        free(collective->operands);
    }
}

int mb_mpi_run_collective(struct mb_mpi_comm *comm, const struct mb_coll_desc *desc)
{
    if (mb_mpi.plain)
        return mb_mpi_class_of(mb_coll_run(comm->collectives, desc));
    mb_coll *running = NULL;
    mb_status status = mb_coll_post(comm->collectives, desc, &running);
    for (unsigned polls = 0; status == MB_PENDING; status = mb_coll_test(running))
        mb_mpi_idle(&polls);
    return mb_mpi_class_of(status);
}

static int start(struct mb_mpi_request *request)
{
    struct mb_mpi_collective *collective = request->full.state;
    pack(collective);
    return mb_mpi_class_of(
        request->full.persistent
            ? mb_coll_start(collective->running)
            : mb_coll_post(request->comm->collectives, &collective->desc, &collective->running));
}

static bool advance(struct mb_mpi_request *request)
{
    struct mb_mpi_collective *collective = request->full.state;
    if (mb_coll_inspect(collective->running) == MB_PENDING)
        return false;
    mb_status status = mb_coll_wait(collective->running);
    if (!request->full.persistent)
        collective->running = NULL;
    request->full.status.MPI_ERROR = unpack(collective, mb_mpi_class_of(status));
    return true;
}

static int release(struct mb_mpi_request *request)
{
    struct mb_mpi_collective *collective = request->full.state;
    mb_coll_free(collective->running);
    close_sides(collective);
    return MPI_SUCCESS;
}

static const struct mb_mpi_request_ops ops = {.start = start, .advance = advance, .free = release};

static int prepare_request(const struct mb_mpi_collective_call *call,
                           struct mb_mpi_request *request)
{
    struct mb_mpi_collective *collective = request->full.state;
    MB_TRY(prepare(request->comm, call, collective));
    if (!request->full.persistent)
        return MPI_SUCCESS;
    return mb_mpi_class_of(
        mb_coll_init(request->comm->collectives, &collective->desc, &collective->running));
}

/* Member by member, as a compiler clears all of it with an instruction that is slow to start. */
static void clear(struct mb_mpi_collective *collective)
{
    memset(&collective->send, 0, offsetof(struct mb_mpi_coll_buffer, whole));
    memset(&collective->recv, 0, offsetof(struct mb_mpi_coll_buffer, whole));
    collective->binding.result = MPI_SUCCESS;
    collective->shares = collective->lists = NULL;
    collective->operands = NULL;
}

int mb_mpi_collective(const struct mb_mpi_collective_call *call, MPI_Comm handle,
                      enum mb_mpi_form form, MPI_Request *out)
{
    struct mb_mpi_comm *comm;
    MB_TRY(mb_mpi_comm_find(handle, &comm));
    if (call->neighbours)
        return mb_mpi_neighbour_collective(call, comm, form, out);
    if (form == MB_MPI_BLOCKING) {
        struct mb_mpi_collective collective;
        clear(&collective);
        int result = prepare(comm, call, &collective);
        if (result == MPI_SUCCESS) {
            pack(&collective);
            result = unpack(&collective, mb_mpi_run_collective(comm, &collective.desc));
        }
        close_sides(&collective);
        return result;
    }
    struct mb_mpi_request *request =
        mb_mpi_request_of(comm, &ops, sizeof(struct mb_mpi_collective));
    MB_TRY(MB_ALLOCATED(request));
    request->full.persistent = form == MB_MPI_PERSISTENT;
    int result = prepare_request(call, request);
    if (result == MPI_SUCCESS)
        return mb_mpi_request_issue(request, out);
    mb_mpi_request_free(request);
    return result;
}

static const struct mb_mpi_collective_call barrier = {.kind = MB_COLL_BARRIER};

MB_MPI_CALL(Barrier, MPI_Comm handle)
{
    static const struct mb_coll_desc desc = {.size = sizeof desc, .kind = MB_COLL_BARRIER};
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_run_collective(comm, &desc));
}

MB_MPI_CALL(Ibarrier, MPI_Comm comm, MPI_Request *request)
{
    return MB_RAISE(comm, mb_mpi_collective(&barrier, comm, MB_MPI_IMMEDIATE, request));
}

MB_MPI_CALL(Barrier_init, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    MB_CHECK(comm, mb_mpi_info_check(info));
    return MB_RAISE(comm, mb_mpi_collective(&barrier, comm, MB_MPI_PERSISTENT, request));
}
