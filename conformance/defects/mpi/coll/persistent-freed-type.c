/* A persistent collective must outlive the handle of its datatype (MPI 4.1, 2.5.1).
 *
 *   mpicc persistent-freed-type.c -o persistent-freed-type
 *   mpiexec -n 2 ./persistent-freed-type
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int data[3] = {rank + 5, rank, rank + 7};
    MPI_Datatype ends, other;
    MPI_Request request;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Bcast_init(data, 1, ends, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Type_free(&ends);
    MPI_Type_contiguous(2, MPI_INT, &other);
    MPI_Type_commit(&other);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    faulty = data[0] != 5 || data[1] != rank || data[2] != 7;
    MPI_Request_free(&request);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
