/* Neighbourhood collectives: a receive and a send for each edge, in a context of their own.
 * Messages between two ranks match in order, so only persistent collectives need different tags. */
#include "impl/mpi/collectives/collective.h"
#include "impl/mpi/topologies/topology.h"

static int add_edges(struct mb_mpi_request *request, const struct mb_mpi_collective_call *call,
                     bool outgoing, int tag)
{
    struct mb_mpi_comm *comm = request->comm;
    const struct mb_mpi_operand *operand = outgoing ? &call->send : &call->recv;
    bool one_block =
        outgoing && (call->kind == MB_COLL_ALLGATHER || call->kind == MB_COLL_ALLGATHERV);
    /* Both neighbours along a short periodic dimension are one rank, and what it sends downwards
     * comes from above. */
    int turn = !outgoing && comm->topology->kind == MPI_CART;
    for (int i = 0; i < mb_mpi_degree(comm, outgoing); i++) {
        struct mb_mpi_transfer transfer = {.peer = mb_mpi_neighbour(comm, outgoing, i ^ turn),
                                           .tag = tag};
        if (transfer.peer == MPI_PROC_NULL)
            continue;
        struct mb_mpi_request **part = &request->full.parts[request->full.part_count];
        MB_TRY(mb_mpi_operand_block(operand, one_block ? 0 : i ^ turn, &transfer));
        MB_TRY(mb_mpi_transfer_prepare_on(comm, &transfer, outgoing ? MB_MPI_SEND : MB_MPI_RECEIVE,
                                          part));
        (*part)->full.key.context += MB_MPI_FOR_NEIGHBOURS;
        request->full.part_count++;
    }
    return MPI_SUCCESS;
}

int mb_mpi_neighbour_collective(const struct mb_mpi_collective_call *call, struct mb_mpi_comm *comm,
                                enum mb_mpi_form form, MPI_Request *out)
{
    MB_TRY(
        MB_REQUIRE(comm->topology != NULL, MPI_ERR_TOPOLOGY, "the communicator has no topology"));
    size_t edges = (size_t)mb_mpi_degree(comm, false) + (size_t)mb_mpi_degree(comm, true);
    struct mb_mpi_request *request =
        mb_mpi_request_of(comm, &mb_mpi_all_parts, edges * sizeof(struct mb_mpi_request *));
    MB_TRY(MB_ALLOCATED(request));
    request->full.parts = request->full.state;
    request->full.persistent = form == MB_MPI_PERSISTENT;
    int tag = request->full.persistent ? 1 + (int)(comm->unordered++ % (uint32_t)mb_mpi.tag_ub) : 0;
    int result = add_edges(request, call, false, tag);
    if (result == MPI_SUCCESS)
        result = add_edges(request, call, true, tag);
    if (result != MPI_SUCCESS) {
        mb_mpi_request_free(request);
        return result;
    }
    return form == MB_MPI_BLOCKING ? mb_mpi_request_run(request, MPI_STATUS_IGNORE)
                                   : mb_mpi_request_issue(request, out);
}
