/* What the kinds of topology share. */
#include "impl/mpi/topologies/topology.h"
#include <stdlib.h>
#include <string.h>

static size_t bytes_of(int first_length, int second_length)
{
    return sizeof(struct mb_mpi_topology) +
           2 * ((size_t)first_length + (size_t)second_length) * sizeof(int);
}

struct mb_mpi_topology *mb_mpi_topology_new(int kind, int first_length, int second_length)
{
    struct mb_mpi_topology *topology = calloc(1, bytes_of(first_length, second_length));
    if (topology != NULL)
        *topology = (struct mb_mpi_topology){kind, false, {first_length, second_length}};
    return topology;
}

int mb_mpi_topology_copy(const struct mb_mpi_comm *from, struct mb_mpi_comm *to)
{
    if (from->topology == NULL)
        return MPI_SUCCESS;
    size_t bytes = bytes_of(from->topology->lengths[0], from->topology->lengths[1]);
    to->topology = malloc(bytes);
    MB_TRY(MB_ALLOCATED(to->topology));
    memcpy(to->topology, from->topology, bytes);
    return MPI_SUCCESS;
}

int mb_mpi_topology_attach(struct mb_mpi_comm *parent, int color, struct mb_mpi_topology *topology,
                           MPI_Comm *out)
{
    struct mb_mpi_comm *made = NULL;
    int result = mb_mpi_comm_split(parent, color, 0, &made);
    if (made != NULL)
        made->topology = topology;
    else
        free(topology);
    *out = mb_mpi_comm_handle(made);
    return result;
}

static int kind_of(const struct mb_mpi_comm *comm)
{
    return comm->topology != NULL ? comm->topology->kind : MPI_UNDEFINED;
}

int mb_mpi_topology_find(MPI_Comm handle, int kind, struct mb_mpi_comm **comm)
{
    MB_TRY(mb_mpi_comm_find(handle, comm));
    return MB_REQUIRE(kind_of(*comm) == kind, MPI_ERR_TOPOLOGY,
                      "the communicator lacks the topology that this call is for");
}

MB_MPI_CALL(Topo_test, MPI_Comm handle, int *kind)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(kind, kind_of(comm)));
}

int mb_mpi_degree(const struct mb_mpi_comm *comm, bool outgoing)
{
    const struct mb_mpi_topology *topology = comm->topology;
    if (topology->kind == MPI_GRAPH)
        return mb_mpi_first_edge(topology, comm->rank + 1) -
               mb_mpi_first_edge(topology, comm->rank);
    return topology->kind == MPI_CART ? 2 * topology->lengths[0] : topology->lengths[outgoing];
}

int mb_mpi_neighbour(const struct mb_mpi_comm *comm, bool outgoing, int place)
{
    struct mb_mpi_topology *topology = comm->topology;
    if (topology->kind == MPI_CART)
        return mb_mpi_grid_neighbour(comm, place / 2, place % 2 == 0 ? -1 : 1);
    if (topology->kind == MPI_GRAPH)
        return mb_mpi_topology_list(topology, 1)[mb_mpi_first_edge(topology, comm->rank) + place];
    return mb_mpi_topology_list(topology, outgoing)[place];
}
