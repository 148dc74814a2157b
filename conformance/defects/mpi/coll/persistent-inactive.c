/* MPI_Test must find a persistent collective complete before its first start (MPI 4.1, 3.7.3 and
 * 6.13).
 *
 *   mpicc persistent-inactive.c -o persistent-inactive
 *   mpiexec -n 1 ./persistent-inactive
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Request request;
    int done = 0;
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    faulty = !done;
    MPI_Request_free(&request);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
