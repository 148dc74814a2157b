/* Each start of a persistent send takes what its buffer holds then (MPI 4.1, 3.9). A long
 * buffered send is started twice, with different contents.
 *
 *   mpicc bsend-restart.c -o bsend-restart
 *   mpiexec -n 2 ./bsend-restart
 *
 * Exits 1 if a message is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static int data[20000];
    static char space[3 * sizeof data];
    int rank, wrong = 0;
    MPI_Request send;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Buffer_attach(space, sizeof space);
    MPI_Bsend_init(data, 20000, MPI_INT, 1, 0, MPI_COMM_WORLD, &send);
    for (int round = 1; round <= 2; round++) {
        if (rank == 0) {
            data[0] = round;
            MPI_Start(&send);
            MPI_Wait(&send, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(data, 20000, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            printf("message %d begins with %d\n", round, data[0]);
            wrong |= data[0] != round;
        }
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Request_free(&send);
    MPI_Finalize();
    return wrong;
}
