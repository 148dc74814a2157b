/* MPI_Alltoallv in place must cope with a long block of MPI_LONG_INT (MPI 4.1, 6.8).
 *
 *   mpicc alltoallv-pairs.c -o alltoallv-pairs
 *   mpiexec -n 2 ./alltoallv-pairs
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { N = 1000 };
    static struct {
        long value;
        int index;
    } all[2 * N];
    for (int i = 0; i < 2 * N; i++)
        all[i].value = all[i].index = rank;
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_LONG_INT, all, (int[]){N, N}, (int[]){0, N},
                  MPI_LONG_INT, MPI_COMM_WORLD);
    for (int i = 0; i < 2 * N; i++)
        faulty |= all[i].value != i / N || all[i].index != i / N;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
