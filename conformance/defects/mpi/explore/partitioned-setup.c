/* Partitioned operations involve only their two ends (MPI 4.1, 4.2). Here the third rank makes
 * none.
 *
 *   mpicc partitioned-setup.c -o partitioned-setup
 *   mpiexec -n 3 ./partitioned-setup
 *
 * Dies if the transfer hangs. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, data[1] = {0};
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(10);
    if (rank == 0)
        MPI_Psend_init(data, 1, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    if (rank == 1)
        MPI_Precv_init(data, 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    if (rank < 2) {
        MPI_Start(&request);
        if (rank == 0)
            MPI_Pready(0, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
        puts("it completed");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
