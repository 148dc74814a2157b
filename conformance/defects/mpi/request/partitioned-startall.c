/* MPI_Startall acts as MPI_Start on each request (MPI 4.1, 3.9). Here they are three partitioned
 * sends.
 *
 *   mpicc partitioned-startall.c -o partitioned-startall
 *   mpiexec -n 2 ./partitioned-startall
 *
 * Dies if the call hangs. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, data[3] = {0};
    MPI_Request requests[3];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(10);
    for (int i = 0; i < 3; i++) {
        if (rank == 0)
            MPI_Psend_init(&data[i], 1, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
        else
            MPI_Precv_init(&data[i], 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
    }
    MPI_Startall(3, requests);
    puts("MPI_Startall returned");
    for (int i = 0; i < 3 && rank == 0; i++)
        MPI_Pready(0, requests[i]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
    MPI_Finalize();
    return 0;
}
