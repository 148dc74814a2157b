/* The receive buffer of MPI_Exscan is not significant on rank 0 (MPI 4.1, 6.11.2).
 *
 *   mpicc exscan-null.c -o exscan-null
 *   mpiexec -n 2 ./exscan-null
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int mine = 5, before = 0;
    MPI_Exscan(&mine, rank == 0 ? NULL : &before, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    faulty = before != 5 * rank;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
