/* Partitions lie one after another, each of so many extents of the datatype (MPI 4.1, 4.2). Here
 * the datatype is an int with a gap behind it.
 *
 *   mpicc partitioned-extent.c -o partitioned-extent
 *   mpiexec -n 2 ./partitioned-extent
 *
 * Exits 1 if an element is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[4] = {0};
    MPI_Datatype spaced;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    for (int i = 0; i < 4 && rank == 0; i++)
        data[i] = i + 1;
    if (rank == 0)
        MPI_Psend_init(data, 2, 1, spaced, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(data, 2, 1, spaced, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready_range(0, 1, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        printf("%d %d %d %d, where 1 0 3 0 is right\n", data[0], data[1], data[2], data[3]);
    MPI_Request_free(&request);
    MPI_Type_free(&spaced);
    MPI_Finalize();
    return rank == 1 && (data[0] != 1 || data[1] != 0 || data[2] != 3 || data[3] != 0);
}
