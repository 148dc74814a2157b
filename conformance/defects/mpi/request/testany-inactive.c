/* With no active request, MPI_Testany returns an empty status (MPI 4.1, 3.7.5).
 *
 *   mpicc testany-inactive.c -o testany-inactive
 *   mpiexec -n 1 ./testany-inactive
 *
 * Exits 1 if the status is not empty. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int index, flag;
    MPI_Request inactive;
    MPI_Status status = {.MPI_SOURCE = 77, .MPI_TAG = 77};
    MPI_Init(&argc, &argv);
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &inactive);
    MPI_Testany(1, &inactive, &index, &flag, &status);
    printf("flag %d, source %d, tag %d\n", flag, status.MPI_SOURCE, status.MPI_TAG);
    MPI_Request_free(&inactive);
    MPI_Finalize();
    return status.MPI_SOURCE != MPI_ANY_SOURCE || status.MPI_TAG != MPI_ANY_TAG;
}
