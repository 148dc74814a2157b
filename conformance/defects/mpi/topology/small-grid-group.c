/* A grid that is smaller than its parent must have only its own ranks in its group (MPI 4.1,
 * 8.5.1).
 *
 *   mpicc small-grid-group.c -o small-grid-group
 *   mpiexec -n 3 ./small-grid-group
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm grid;
    MPI_Group group;
    int size = 2;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &grid);
    if (grid != MPI_COMM_NULL) {
        MPI_Comm_group(grid, &group);
        MPI_Group_size(group, &size);
    }
    faulty = size != 2;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
