/* MPI_Cancel may be called on an active persistent send, although that is deprecated (MPI 4.1,
 * 3.8.4).
 *
 *   mpicc cancel-persistent-send.c -o cancel-persistent-send
 *   mpiexec -n 2 ./cancel-persistent-send
 *
 * Dies if the call crashes. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static char data[200000], space[2 * sizeof data];
    int rank, cancelled = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Buffer_attach(space, sizeof space);
    for (int buffered = 0; buffered < 2; buffered++) {
        MPI_Request request;
        MPI_Status status;
        if (rank == 0) {
            (buffered ? MPI_Bsend_init : MPI_Send_init)(data, sizeof data, MPI_BYTE, 1, 0,
                                                        MPI_COMM_WORLD, &request);
            MPI_Start(&request);
            MPI_Cancel(&request);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 1)
            MPI_Irecv(data, sizeof data, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        if (rank == 0) {
            MPI_Wait(&request, &status);
            MPI_Test_cancelled(&status, &cancelled);
            MPI_Request_free(&request);
        }
        if (cancelled)
            MPI_Send(data, sizeof data, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        if (rank == 1)
            MPI_Wait(&request, &status);
    }
    puts("both sends ended");
    MPI_Finalize();
    return 0;
}
