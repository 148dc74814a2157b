/* MPI_Iallgatherv on one rank must follow its displacement (MPI 4.1, 6.12.5).
 *
 *   mpicc iallgatherv-one-rank.c -o iallgatherv-one-rank
 *   mpiexec -n 1 ./iallgatherv-one-rank
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { MOST = 1 << 18 };
    static int mine[MOST], all[MOST + 1];
    for (int count = 1; count <= MOST && !faulty; count *= 2) {
        MPI_Request request;
        mine[0] = count;
        MPI_Iallgatherv(mine, count, MPI_INT, all, &count, (int[]){1}, MPI_INT, MPI_COMM_WORLD,
                        &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if ((faulty = all[1] != count))
            printf("%d ints are misplaced\n", count);
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
