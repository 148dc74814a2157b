/* Each start of a persistent collective takes what its buffers hold then (MPI 4.1, 6.13). Here
 * it is MPI_Scatter_init.
 *
 *   mpicc scatter-restart.c -o scatter-restart
 *   mpiexec -n 2 ./scatter-restart
 *
 * Exits 1 if a rank gets another value. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, out[2], in, wrong = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Scatter_init(out, 1, MPI_INT, &in, 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 1; round <= 2; round++) {
        out[0] = out[1] = round;
        in = 0;
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (in != round)
            printf("rank %d got %d in round %d\n", rank, in, round);
        wrong |= in != round;
    }
    MPI_Request_free(&request);
    MPI_Finalize();
    return wrong;
}
