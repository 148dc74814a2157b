/* MPI_Ialltoallv in place must cope with pairs of ranks that exchange nothing (MPI 4.1, 6.8).
 *
 *   mpicc ialltoallv-empty-block.c -o ialltoallv-empty-block
 *   mpiexec -n 4 ./ialltoallv-empty-block
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void give_up(int number)
{
    (void)!write(1, "FAIL: a hang\n", 13);
    _exit(1);
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    signal(SIGALRM, give_up);
    alarm(5);
    /* Each bit of busy is for one pair of ranks. */
    for (int busy = 0; busy < 64; busy++) {
        int data[4], counts[4], displs[4];
        MPI_Request request;
        for (int peer = 0; peer < 4; peer++) {
            int high = peer > rank ? peer : rank, pair = high * (high - 1) / 2 + peer + rank - high;
            data[peer] = 10 * rank + peer;
            counts[peer] = peer == rank || (busy >> pair & 1);
            displs[peer] = peer;
        }
        MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, MPI_INT, data, counts, displs, MPI_INT,
                       MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int peer = 0; peer < 4; peer++)
            faulty |= data[peer] != (counts[peer] ? 10 * peer + rank : 10 * rank + peer);
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
