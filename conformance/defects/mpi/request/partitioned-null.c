/* MPI_PROC_NULL may be any source or destination (MPI 4.1, 3.10). Here it is the peer of a
 * partitioned receive, and then of a partitioned send.
 *
 *   mpicc partitioned-null.c -o partitioned-null
 *   mpiexec -n 1 ./partitioned-null
 *
 * Dies if a call is refused, crashes or hangs. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int data[2] = {0};
    MPI_Request request;
    MPI_Init(&argc, &argv);
    alarm(10);
    MPI_Precv_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Psend_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Pready_range(0, 1, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    puts("both completed");
    MPI_Finalize();
    return 0;
}
