/* Asked for fewer neighbours than there are, MPI_Dist_graph_neighbors must give the first ones
 * (MPI 4.1, 8.5.5).
 *
 *   mpicc first-neighbours.c -o first-neighbours
 *   mpiexec -n 1 ./first-neighbours
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int ends[2] = {0, 0}, weights[2] = {1, 1}, source = -1, destination = -1;
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, ends, weights, 2, ends, weights,
                                   MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors(graph, 1, &source, &weights[0], 1, &destination, &weights[1]);
    faulty = source != 0 || destination != 0;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
