/* MPI_Isendrecv completes with the status of its receive (MPI 4.1, 3.7.2).
 *
 *   mpicc isendrecv-status.c -o isendrecv-status
 *   mpiexec -n 2 ./isendrecv-status
 *
 * Exits 1 if the source, the tag or the count is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, out[3] = {1, 2, 3}, in[8], count;
    MPI_Request request;
    MPI_Status status = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Isendrecv(out, 3, MPI_INT, !rank, 5, in, 8, MPI_INT, !rank, 5, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    printf("source %d, tag %d, count %d\n", status.MPI_SOURCE, status.MPI_TAG, count);
    MPI_Finalize();
    return status.MPI_SOURCE != !rank || status.MPI_TAG != 5 || count != 3;
}
