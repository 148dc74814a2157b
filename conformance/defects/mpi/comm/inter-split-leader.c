/* MPI_Comm_split on an intercommunicator must work when a group's first rank takes no part (MPI
 * 4.1, 7.4.2).
 *
 *   mpicc inter-split-leader.c -o inter-split-leader
 *   mpiexec -n 3 ./inter-split-leader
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
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);

    MPI_Comm made;
    int got = -1;
    signal(SIGALRM, give_up);
    alarm(5);
    MPI_Comm_split(inter, rank == 0 ? MPI_UNDEFINED : 0, 0, &made);
    if (rank != 0) {
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, 0, 0, made, MPI_STATUS_IGNORE);
        faulty = got != 3 - rank;
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
