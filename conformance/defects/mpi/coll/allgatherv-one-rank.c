/* MPI_Allgatherv on one rank must follow its displacement (MPI 4.1, 6.7).
 *
 *   mpicc allgatherv-one-rank.c -o allgatherv-one-rank
 *   mpiexec -n 1 ./allgatherv-one-rank
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int mine = 7, all[2] = {0};
    MPI_Allgatherv(&mine, 1, MPI_INT, all, (int[]){1}, (int[]){1}, MPI_INT, MPI_COMM_WORLD);
    faulty = all[0] != 0 || all[1] != mine;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
