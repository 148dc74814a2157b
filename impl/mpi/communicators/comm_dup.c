/* Duplicating a communicator. The copy is made at once, and gets contexts when the vote ends. */
#include "impl/mpi/p2p/request.h"
#include "impl/mpi/topologies/topology.h"

struct duplication {
    struct mb_mpi_comm *copy; /* with a reference */
    struct mb_mpi_vote vote;
    mb_coll *round; /* unordered, as the program's later collectives may come between two rounds */
};

static void discard(struct mb_mpi_comm *copy)
{
    mb_mpi_attributes_delete(MB_MPI_COMMS, mb_mpi_comm_handle(copy), &copy->extras);
    mb_mpi_comm_destroy(copy);
}

static int copy_of(MPI_Comm handle, MPI_Info info, MPI_Comm *out, struct mb_mpi_comm **parent,
                   struct mb_mpi_comm **copy)
{
    MB_TRY(mb_mpi_comm_find(handle, parent));
    MB_TRY(mb_mpi_info_check(info));
    MB_TRY(MB_GIVEN(out));
    *out = MPI_COMM_NULL;
    MB_TRY(mb_mpi_comm_new(mb_mpi_heritage_of(*parent), mb_mpi_ranks_of((*parent)->group),
                           mb_mpi_ranks_of((*parent)->remote), copy));
    int result = mb_mpi_topology_copy(*parent, *copy);
    if (result != MPI_SUCCESS)
        discard(*copy);
    return result;
}

static int duplicate(MPI_Comm handle, MPI_Info info, MPI_Comm *out)
{
    struct mb_mpi_comm *parent;
    struct mb_mpi_comm *copy;
    uint32_t context;
    MB_TRY(copy_of(handle, info, out, &parent, &copy));
    int result = mb_mpi_context_agree(parent, &context);
    if (result == MPI_SUCCESS)
        result = mb_mpi_comm_open(copy, context);
    if (result == MPI_SUCCESS)
        result = mb_mpi_attributes_copy(MB_MPI_COMMS, handle, &copy->extras);
    if (result == MPI_SUCCESS)
        *out = mb_mpi_comm_handle(copy);
    else
        discard(copy);
    return result;
}

MB_MPI_CALL(Comm_dup, MPI_Comm comm, MPI_Comm *out)
{
    return MB_RAISE(comm, duplicate(comm, MPI_INFO_NULL, out));
}

MB_MPI_CALL(Comm_dup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *out)
{
    return MB_RAISE(comm, duplicate(comm, info, out));
}

static void next_round(struct duplication *dup)
{
    mb_mpi_vote_cast(&dup->vote);
    mb_coll_start(dup->round);
}

/* Other members wait for each round, whatever call this one is in. */
static int start(struct mb_mpi_request *request)
{
    struct duplication *dup = request->full.state;
    struct mb_coll_desc desc = mb_mpi_vote_desc(&dup->vote);
    struct mb_mpi_comm *parent = request->comm;
    dup->vote.seed = (uint64_t)parent->context << 32 | parent->unordered++;
    MB_TRY(mb_mpi_class_of(mb_coll_init(parent->collectives, &desc, &dup->round)));
    MB_TRY(mb_mpi_attributes_copy(MB_MPI_COMMS, mb_mpi_comm_handle(parent), &dup->copy->extras));
    next_round(dup);
    mb_mpi_request_tend(request);
    return MPI_SUCCESS;
}

static bool advance(struct mb_mpi_request *request)
{
    struct duplication *dup = request->full.state;
    if (mb_coll_inspect(dup->round) == MB_PENDING)
        return false;
    int result = mb_mpi_vote_count(&dup->vote, mb_mpi_class_of(mb_coll_wait(dup->round)));
    if (result == MPI_SUCCESS && dup->vote.context == 0) {
        next_round(dup);
        return false;
    }
    request->full.status.MPI_ERROR =
        result == MPI_SUCCESS ? mb_mpi_comm_open(dup->copy, dup->vote.context) : result;
    return true;
}

static int release(struct mb_mpi_request *request)
{
    struct duplication *dup = request->full.state;
    mb_coll_free(dup->round);
    mb_mpi_comm_drop(dup->copy);
    return MPI_SUCCESS;
}

static int duplicate_later(MPI_Comm handle, MPI_Info info, MPI_Comm *out, MPI_Request *issued)
{
    static const struct mb_mpi_request_ops ops = {
        .start = start, .advance = advance, .free = release};
    struct mb_mpi_comm *parent;
    struct mb_mpi_comm *copy;
    MB_TRY(copy_of(handle, info, out, &parent, &copy));
    struct mb_mpi_request *request = mb_mpi_request_of(parent, &ops, sizeof(struct duplication));
    int result = MB_ALLOCATED(request);
    if (result == MPI_SUCCESS) {
        mb_mpi_object_count(&copy->object, 0, 1);
        ((struct duplication *)request->full.state)->copy = copy;
        result = mb_mpi_request_issue(request, issued);
    }
    if (result == MPI_SUCCESS)
        *out = mb_mpi_comm_handle(copy);
    else
        discard(copy);
    return result;
}

MB_MPI_CALL(Comm_idup, MPI_Comm comm, MPI_Comm *out, MPI_Request *request)
{
    return MB_RAISE(comm, duplicate_later(comm, MPI_INFO_NULL, out, request));
}

MB_MPI_CALL(Comm_idup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *out, MPI_Request *request)
{
    return MB_RAISE(comm, duplicate_later(comm, info, out, request));
}
