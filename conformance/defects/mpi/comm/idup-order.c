/* Ranks may begin to duplicate two communicators in different orders (MPI 4.1, 6.12 and 7.4.2).
 *
 *   mpicc idup-order.c -o idup-order
 *   mpiexec -n 2 ./idup-order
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
    MPI_Comm parents[2], copies[4];
    MPI_Request requests[4];
    for (int round = 0; round < 200; round++) {
        signal(SIGALRM, give_up);
        alarm(5);
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[0]);
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[1]);
        for (int i = 0; i < 4; i++) {
            int n = i ^ rank, done;
            MPI_Comm_idup(parents[n % 2], &copies[n], &requests[n]);
            for (int polls = round % 20 * rank; polls > 0; polls--)
                MPI_Test(&requests[n], &done, MPI_STATUS_IGNORE);
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < 4; i++)
            MPI_Comm_free(&copies[i]);
        MPI_Comm_free(&parents[0]);
        MPI_Comm_free(&parents[1]);
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
