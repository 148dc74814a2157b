/* Collectives must work on an intercommunicator that a split has reordered (MPI 4.1, 7.4.2).
 *
 *   mpicc inter-split-collective.c -o inter-split-collective
 *   mpiexec -n 4 ./inter-split-collective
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
    MPI_Comm half, inter, made;
    MPI_Request request;
    int got[2], other = 1 - rank % 2;
    signal(SIGALRM, give_up);
    alarm(5);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, other, 0, &inter);
    MPI_Comm_split(inter, 0, -rank, &made);
    MPI_Iallgather(&rank, 1, MPI_INT, got, 1, MPI_INT, made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    faulty = got[0] != other + 2 || got[1] != other;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
