/* Any test or wait call may complete a partitioned request (MPI 4.1, 4.2.2). Here it is
 * MPI_Testall.
 *
 *   mpicc partitioned-testall.c -o partitioned-testall
 *   mpiexec -n 2 ./partitioned-testall
 *
 * Dies if the call reports an error. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[1] = {0};
    MPI_Request request;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Psend_init(data, 1, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    for (int done = 0; !done;)
        MPI_Testall(1, &request, &done, &status);
    puts("it completed");
    MPI_Request_free(&request);
    MPI_Finalize();
    return 0;
}
