/* MPI_Ialltoallw in place must cope with pairs of ranks that exchange nothing (MPI 4.1, 6.8).
 *
 *   mpicc ialltoallw-empty-block.c -o ialltoallw-empty-block
 *   mpiexec -n 3 ./ialltoallw-empty-block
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
    for (int idle = 0; idle < 3; idle++) {
        /* Only the two ranks other than idle exchange a block. */
        int data[3], counts[3], displs[3];
        MPI_Datatype types[3];
        MPI_Request request;
        for (int peer = 0; peer < 3; peer++) {
            data[peer] = 10 * rank + peer;
            counts[peer] = peer == rank || (peer != idle && rank != idle);
            displs[peer] = peer * sizeof(int);
            types[peer] = MPI_INT;
        }
        MPI_Ialltoallw(MPI_IN_PLACE, NULL, NULL, NULL, data, counts, displs, types, MPI_COMM_WORLD,
                       &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int peer = 0; peer < 3; peer++)
            faulty |= data[peer] != (counts[peer] ? 10 * peer + rank : 10 * rank + peer);
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
