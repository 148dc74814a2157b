/* In MPI_Neighbor_alltoall, repeated edges of a graph must match in order (MPI 4.1, 8.6.2).
 *
 *   mpicc repeated-edges.c -o repeated-edges
 *   mpiexec -n 2 ./repeated-edges
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int peers[2] = {1 - rank, 1 - rank}, out[2] = {0, 1}, in[2];
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, peers, MPI_UNWEIGHTED, 2, peers,
                                   MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, graph);
    faulty = in[0] != 0 || in[1] != 1;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
