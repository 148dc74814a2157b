/* MPI_Request_get_status leaves a request active, so a later MPI_Wait gives the same status (MPI
 * 4.1, 3.7.6). Here it is a persistent receive.
 *
 *   mpicc get-status-persistent.c -o get-status-persistent
 *   mpiexec -n 1 ./get-status-persistent
 *
 * Exits 1 if either status is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int in, out = 1;
    MPI_Request receive;
    MPI_Status peeked, waited;
    MPI_Init(&argc, &argv);
    MPI_Recv_init(&in, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, &receive);
    MPI_Start(&receive);
    MPI_Send(&out, 1, MPI_INT, 0, 5, MPI_COMM_WORLD);
    for (int done = 0; !done;)
        MPI_Request_get_status(receive, &done, &peeked);
    MPI_Wait(&receive, &waited);
    printf("tag %d, and then %d\n", peeked.MPI_TAG, waited.MPI_TAG);
    MPI_Request_free(&receive);
    MPI_Finalize();
    return peeked.MPI_TAG != 5 || waited.MPI_TAG != 5;
}
