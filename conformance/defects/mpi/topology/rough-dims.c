/* MPI_Dims_create should make its dimensions as close to each other as possible (MPI 4.1,
 * 8.5.2).
 *
 *   mpicc rough-dims.c -o rough-dims
 *   mpiexec -n 1 ./rough-dims
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int dims[2] = {0, 0};
    MPI_Dims_create(72, 2, dims);
    printf("%d by %d\n", dims[0], dims[1]);
    faulty = dims[0] != 9;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
