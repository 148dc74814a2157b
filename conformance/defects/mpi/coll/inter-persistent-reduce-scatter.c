/* A persistent reduce-scatter on an intercommunicator must give new sums at each start (MPI 4.1,
 * 6.13.9).
 *
 *   mpicc inter-persistent-reduce-scatter.c -o inter-persistent-reduce-scatter
 *   mpiexec -n 4 ./inter-persistent-reduce-scatter
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);

    int mine[2], sum = 0;
    MPI_Request request;
    MPI_Reduce_scatter_block_init(mine, &sum, 1, MPI_INT, MPI_SUM, inter, MPI_INFO_NULL, &request);
    for (int round = 1; round <= 3; round++) {
        mine[0] = round;
        mine[1] = 10 * round;
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        faulty |= sum != 2 * mine[rank % 2];
    }
    MPI_Request_free(&request);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
