/* The cases, rules and planted faults of site/topology/. */
#include "conformance/cases/mpi/declare.h"

MB_RULES(
    MB_MPI_RULE(topology, dims, "8.5.2", "1.0",
                "MPI_Dims_create keeps the given dimensions, and fills the rest in falling order "
                "with factors of which none could be moved to bring them closer."),
    MB_MPI_ADVISORY(topology, closest_dims, "8.5.2", "1.0",
                    "No grid has its dimensions closer to each other than that of "
                    "MPI_Dims_create."),
    MB_MPI_RULE(topology, cartesian, "8.5.1, §8.5.5 and §8.5.6", "1.0",
                "A Cartesian communicator numbers its grid in row-major order, and wraps round in "
                "its periodic dimensions only."),
    MB_MPI_RULE(topology, subgrids, "8.5.7", "1.0",
                "MPI_Cart_sub gives each rank the subgrid that it lies in, with the kept "
                "dimensions and their periods."),
    MB_MPI_RULE(topology, graphs, "8.5.3 and §8.5.5", "1.0",
                "A graph communicator reports the edges that it was given, in order."),
    MB_MPI_RULE(topology, distributed_graphs, "8.5.4 and §8.5.5", "2.2",
                "A distributed graph reports each rank's edges and weights, whoever named them, "
                "and always in one order."),
    MB_MPI_RULE(topology, copies, "7.4.2", "1.0",
                "A duplicate has its parent's topology, and a communicator that is split or "
                "created from it has none."),
    MB_MPI_RULE(topology, neighbours, "8.6 to §8.8", "3.0",
                "In every form, a neighbourhood collective fills each block from its own edge, "
                "even where a neighbour is repeated, and changes nothing else."),
    MB_MPI_RULE(topology, outstanding, "8.7 and §8.8", "3.0",
                "Neighbourhood collectives that overlap in time are not confused with each "
                "other."))

MB_MPI_CASE(topology, dims, .rule = "mpi_topology.dims")
MB_MPI_CASE(topology, closest_dims, .rule = "mpi_topology.closest_dims")
MB_MPI_CASE(topology, cartesian, .rule = "mpi_topology.cartesian", .ranks = 9)
MB_MPI_CASE(topology, subgrids, .rule = "mpi_topology.subgrids", .ranks = 9)
MB_MPI_CASE(topology, graphs, .rule = "mpi_topology.graphs", .ranks = 4)
MB_MPI_CASE(topology, distributed_graphs, .rule = "mpi_topology.distributed_graphs", .ranks = 4)
MB_MPI_CASE(topology, copies, .rule = "mpi_topology.copies")
MB_MPI_CASE(topology, neighbours, .rule = "mpi_topology.neighbours")
MB_MPI_CASE(topology, neighbours_of_four, .rule = "mpi_topology.neighbours", .ranks = 4)
MB_MPI_CASE(topology, neighbours_of_nine, .rule = "mpi_topology.neighbours", .ranks = 9)
MB_MPI_CASE(topology, outstanding, .rule = "mpi_topology.outstanding")

#define FAULT(id, cases, sentence) MB_MPI_FAULT(topology, id, cases, sentence)

static struct mb_fault faults[] = {
    FAULT(rising_dims, "mpi_topology/dims",
          "MPI_Dims_create puts the lesser of two dimensions first above 100 nodes"),
    FAULT(rough_dims, "mpi_topology/dims,mpi_topology/closest_dims",
          "MPI_Dims_create makes 12 by 3 of 36 nodes"),
    FAULT(one_turn, "mpi_topology/cartesian", "MPI_Cart_shift wraps backwards only once"),
    FAULT(single_not_periodic, "mpi_topology/cartesian",
          "MPI_Cart_create takes a dimension of 1 for not periodic"),
    FAULT(mirrored_sub, "mpi_topology/subgrids",
          "MPI_Cart_sub reads three dimensions in the opposite order"),
    FAULT(loops_uncounted, "mpi_topology/graphs",
          "MPI_Graph_neighbors_count leaves out a rank's edges to itself"),
    FAULT(short_weights, "mpi_topology/distributed_graphs",
          "a distributed graph keeps 16 bits of an incoming edge's weight"),
    FAULT(lost_topology, "mpi_topology/copies", "MPI_Comm_dup_with_info leaves out the topology"),
    FAULT(same_side, "mpi_topology/neighbours",
          "MPI_Neighbor_alltoallv swaps the two blocks of a periodic dimension of 2"),
    FAULT(long_gather, "mpi_topology/neighbours",
          "MPI_Neighbor_allgather of over 4,096 elements leaves out the last"),
    FAULT(packed_gatherv, "mpi_topology/neighbours_of_four",
          "MPI_Ineighbor_allgatherv on a distributed graph of four ignores its displacements"),
    FAULT(nine_ranks, "mpi_topology/neighbours_of_nine",
          "MPI_Neighbor_allgather on nine ranks does nothing"),
    FAULT(shared_schedule, "mpi_topology/outstanding",
          "MPI_Ineighbor_alltoall sends from the buffer of one that is still in flight"),
};
MB_FAULTS(faults)
