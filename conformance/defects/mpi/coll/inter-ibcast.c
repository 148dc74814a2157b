/* Non-blocking collectives on an intercommunicator must still match after one in which a rank
 * passed MPI_PROC_NULL (MPI 4.1, 6.2.3 and 6.12).
 *
 *   mpicc inter-ibcast.c -o inter-ibcast
 *   mpiexec -n 4 ./inter-ibcast
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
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

    signal(SIGALRM, give_up);
    alarm(5);
    for (int from = 0; from < 8; from++) {
        int sender = from % 4, value = rank == sender ? 100 + from : -1;
        bool facing = rank / 2 != sender / 2;
        MPI_Request request;
        MPI_Ibcast(&value, 1, MPI_INT,
                   facing           ? sender % 2
                   : rank == sender ? MPI_ROOT
                                    : MPI_PROC_NULL,
                   inter, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (facing && value != 100 + from) {
            printf("from rank %d: %d\n", sender, value);
            faulty = 1;
        }
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
