/* If MPI_Cart_sub keeps no dimension, each rank must get a grid of none (MPI 4.1, 8.5.7).
 *
 *   mpicc empty-subgrid.c -o empty-subgrid
 *   mpiexec -n 2 ./empty-subgrid
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm grid, point;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){0}, &point);
    faulty = point == MPI_COMM_NULL;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
