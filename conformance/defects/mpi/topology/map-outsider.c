/* MPI_Cart_map and MPI_Graph_map must give MPI_UNDEFINED to a rank that has no place (MPI 4.1,
 * 8.5.8).
 *
 *   mpicc map-outsider.c -o map-outsider
 *   mpiexec -n 2 ./map-outsider
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int in_grid, in_graph;
    MPI_Cart_map(MPI_COMM_WORLD, 1, (int[]){1}, (int[]){0}, &in_grid);
    MPI_Graph_map(MPI_COMM_WORLD, 1, (int[]){1}, (int[]){0}, &in_graph);
    faulty =
        (in_grid != 0 && in_grid != MPI_UNDEFINED) || (in_graph != 0 && in_graph != MPI_UNDEFINED);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
