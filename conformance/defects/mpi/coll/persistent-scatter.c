/* A persistent scatter must deliver at each start (MPI 4.1, 6.13.4).
 *
 *   mpicc persistent-scatter.c -o persistent-scatter
 *   mpiexec -n 2 ./persistent-scatter
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int all[2], mine = -1;
    MPI_Request request;
    MPI_Scatter_init(all, 1, MPI_INT, &mine, 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &request);
    for (int round = 0; round < 3; round++) {
        all[0] = 10 * round;
        all[1] = 10 * round + 1;
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        faulty |= mine != 10 * round + rank;
    }
    MPI_Request_free(&request);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
