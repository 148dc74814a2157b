/* When MPI_Waitsome returns MPI_ERR_IN_STATUS, the status has the error (MPI 4.1, 3.7.5). Here a
 * persistent receive is too short, which is erroneous.
 *
 *   mpicc waitsome-error.c -o waitsome-error
 *   mpiexec -n 2 ./waitsome-error
 *
 * Exits 1 if the status has none. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[2] = {1, 2}, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) {
        MPI_Send(data, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        int count, index;
        MPI_Request receive;
        MPI_Status status = {0};
        MPI_Recv_init(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &receive);
        MPI_Start(&receive);
        int code = MPI_Waitsome(1, &receive, &count, &index, &status);
        printf("it returned %d, with %d in the status\n", code, status.MPI_ERROR);
        wrong = code == MPI_SUCCESS || status.MPI_ERROR == MPI_SUCCESS;
    }
    MPI_Finalize();
    return wrong;
}
