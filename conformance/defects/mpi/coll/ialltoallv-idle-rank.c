/* Non-blocking collectives must still match after an MPI_Ialltoallv in place in which one rank
 * had no data (MPI 4.1, 6.12).
 *
 *   mpicc ialltoallv-idle-rank.c -o ialltoallv-idle-rank
 *   mpiexec -n 2 ./ialltoallv-idle-rank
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
    int data[2] = {0}, counts[2] = {rank == 0, 0}, displs[2] = {0, 1};
    MPI_Request request;
    signal(SIGALRM, give_up);
    alarm(5);
    MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, MPI_INT, data, counts, displs, MPI_INT, MPI_COMM_WORLD,
                   &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
