/* MPI_Parrived gives a flag for an inactive request (MPI 4.1, 4.2.2).
 *
 *   mpicc parrived-inactive.c -o parrived-inactive
 *   mpiexec -n 2 ./parrived-inactive
 *
 * Dies if the call is refused, and exits 1 if it gives no flag. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[1] = {0}, flag = 1;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Psend_init(data, 1, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Parrived(request, 0, &flag);
    printf("flag %d\n", flag);
    MPI_Request_free(&request);
    MPI_Finalize();
    return !flag;
}
