/* A long MPI_Reduce_scatter in place must cope with a block that is longer than those before it
 * (MPI 4.1, 6.10.2).
 *
 *   mpicc reduce-scatter-overlap.c -o reduce-scatter-overlap
 *   mpiexec -n 2 ./reduce-scatter-overlap
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { SHORT = 1000, LONG = 300000 };
    static int data[SHORT + LONG];
    for (int i = 0; i < SHORT + LONG; i++)
        data[i] = i;
    MPI_Reduce_scatter(MPI_IN_PLACE, data, (int[]){SHORT, LONG}, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < (rank == 0 ? SHORT : LONG); i++)
        faulty |= data[i] != 2 * (i + rank * SHORT);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
