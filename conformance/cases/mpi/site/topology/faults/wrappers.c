/* Planted faults in topologies and neighbourhood collectives. */
#include "conformance/cases/mpi/site/faults.h"

#define MOST 128

int MPI_Dims_create(int nodes, int ndims, int dims[])
{
    bool open = ndims == 2 && dims[0] == 0 && dims[1] == 0;
    int code = PMPI_Dims_create(nodes, ndims, dims);
    if (PLANTED(rising_dims) && open && nodes > 100) {
        dims[0] = dims[1];
        dims[1] = nodes / dims[0];
    }
    if (PLANTED(rough_dims) && open && nodes == 36) {
        dims[0] = 12;
        dims[1] = 3;
    }
    return code;
}

int MPI_Cart_shift(MPI_Comm comm, int direction, int steps, int *source, int *dest)
{
    int code = PMPI_Cart_shift(comm, direction, steps, source, dest);
    if (PLANTED(one_turn) && steps < -size_of(comm))
        *dest = MPI_PROC_NULL;
    return code;
}

int MPI_Cart_create(MPI_Comm parent, int ndims, const int dims[], const int periods[], int reorder,
                    MPI_Comm *comm)
{
    int changed[MOST];
    for (int d = 0; d < ndims; d++)
        changed[d] = PLANTED(single_not_periodic) && dims[d] == 1 ? 0 : periods[d];
    return PMPI_Cart_create(parent, ndims, dims, changed, reorder, comm);
}

int MPI_Cart_sub(MPI_Comm comm, const int remain[], MPI_Comm *sub)
{
    int ndims, changed[MOST];
    PMPI_Cartdim_get(comm, &ndims);
    for (int d = 0; d < ndims; d++)
        changed[d] = remain[PLANTED(mirrored_sub) && ndims == 3 ? 2 - d : d];
    return PMPI_Cart_sub(comm, changed, sub);
}

int MPI_Graph_neighbors_count(MPI_Comm comm, int rank, int *count)
{
    int code = PMPI_Graph_neighbors_count(comm, rank, count), neighbours[MOST];
    if (PLANTED(loops_uncounted)) {
        PMPI_Graph_neighbors(comm, rank, *count, neighbours);
        for (int i = *count - 1; i >= 0; i--)
            *count -= neighbours[i] == rank;
    }
    return code;
}

int MPI_Dist_graph_neighbors(MPI_Comm comm, int most_in, int sources[], int in_weights[],
                             int most_out, int dests[], int out_weights[])
{
    int code =
        PMPI_Dist_graph_neighbors(comm, most_in, sources, in_weights, most_out, dests, out_weights);
    for (int i = 0; PLANTED(short_weights) && in_weights != MPI_UNWEIGHTED && i < most_in; i++)
        in_weights[i] = (short)in_weights[i];
    return code;
}

int MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *copy)
{
    return PLANTED(lost_topology) ? PMPI_Comm_split(comm, 0, 0, copy)
                                  : PMPI_Comm_dup_with_info(comm, info, copy);
}

int MPI_Neighbor_alltoallv(const void *send, const int send_counts[], const int send_displs[],
                           MPI_Datatype send_type, void *recv, const int counts[],
                           const int displs[], MPI_Datatype type, MPI_Comm comm)
{
    int kind, ndims = 0, dims[2], periods[2], coords[2], changed[4];
    PMPI_Topo_test(comm, &kind);
    if (PLANTED(same_side) && kind == MPI_CART)
        PMPI_Cartdim_get(comm, &ndims);
    if (ndims == 2) {
        PMPI_Cart_get(comm, 2, dims, periods, coords);
        for (int i = 0; i < 4; i++)
            changed[i] = displs[i ^ (periods[i / 2] && dims[i / 2] == 2)];
        displs = changed;
    }
    return PMPI_Neighbor_alltoallv(send, send_counts, send_displs, send_type, recv, counts, displs,
                                   type, comm);
}

int MPI_Neighbor_allgather(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                           int count, MPI_Datatype type, MPI_Comm comm)
{
    if (PLANTED(long_gather) && send_type == type && count > 4096)
        send_count = --count;
    if (PLANTED(nine_ranks) && size_of(comm) == 9)
        return MPI_SUCCESS;
    return PMPI_Neighbor_allgather(send, send_count, send_type, recv, count, type, comm);
}

int MPI_Ineighbor_allgatherv(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                             const int counts[], const int displs[], MPI_Datatype type,
                             MPI_Comm comm, MPI_Request *request)
{
    static int changed[MOST];
    int kind, in, out, weighted;
    PMPI_Topo_test(comm, &kind);
    if (PLANTED(packed_gatherv) && kind == MPI_DIST_GRAPH && size_of(comm) == 4) {
        PMPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted);
        for (int i = 1; i < in; i++)
            changed[i] = changed[i - 1] + counts[i - 1];
        displs = changed;
    }
    return PMPI_Ineighbor_allgatherv(send, send_count, send_type, recv, counts, displs, type, comm,
                                     request);
}

static const void *first_in_flight;

int MPI_Ineighbor_alltoall(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                           int count, MPI_Datatype type, MPI_Comm comm, MPI_Request *request)
{
    if (PLANTED(shared_schedule) && first_in_flight != NULL)
        send = first_in_flight;
    first_in_flight = send;
    return PMPI_Ineighbor_alltoall(send, send_count, send_type, recv, count, type, comm, request);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    first_in_flight = NULL;
    return PMPI_Test(request, done, status);
}
