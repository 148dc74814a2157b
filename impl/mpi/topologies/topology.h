/* The topologies of communicators. Ranks are never reordered. */
#ifndef MB_MPI_TOPOLOGIES_TOPOLOGY_H
#define MB_MPI_TOPOLOGIES_TOPOLOGY_H

#include "impl/mpi/communicators/comm.h"

/* Two lists of numbers, each with a second list of its length:
 *
 *   kind             list 0                   list 1
 *   MPI_CART         sizes, and periods       -
 *   MPI_GRAPH        index                    edges
 *   MPI_DIST_GRAPH   sources, and weights     destinations, and weights */
struct mb_mpi_topology {
    int kind;
    bool weighted;
    int lengths[2];
    int numbers[];
};

static inline int *mb_mpi_topology_list(struct mb_mpi_topology *topology, int which)
{
    return topology->numbers + (which == 0 ? 0 : 2 * (size_t)topology->lengths[0]);
}

static inline int *mb_mpi_topology_second(struct mb_mpi_topology *topology, int which)
{
    return mb_mpi_topology_list(topology, which) + topology->lengths[which];
}

/* Zeroed lists, or NULL with no memory. */
struct mb_mpi_topology *mb_mpi_topology_new(int kind, int first_length, int second_length);
int mb_mpi_topology_copy(const struct mb_mpi_comm *from, struct mb_mpi_comm *to);

/* Split parent, and give the new communicator the topology, which is taken in any case. */
int mb_mpi_topology_attach(struct mb_mpi_comm *parent, int color, struct mb_mpi_topology *topology,
                           MPI_Comm *out);

/* Find a communicator that has this kind of topology. */
int mb_mpi_topology_find(MPI_Comm handle, int kind, struct mb_mpi_comm **comm);

/* The ranks that the caller hears from, or sends to, in a neighbourhood collective. */
int mb_mpi_degree(const struct mb_mpi_comm *comm, bool outgoing);
int mb_mpi_neighbour(const struct mb_mpi_comm *comm, bool outgoing, int place);

/* The rank so far along a dimension of a grid, or MPI_PROC_NULL. */
int mb_mpi_grid_neighbour(const struct mb_mpi_comm *comm, int dimension, long long distance);

/* Where a node's edges start in a graph; they end where the next node's start. */
static inline int mb_mpi_first_edge(const struct mb_mpi_topology *graph, int node)
{
    return node > 0 ? graph->numbers[node - 1] : 0;
}

#endif
