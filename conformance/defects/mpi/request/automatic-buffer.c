/* Detaching a buffer completes its sends (MPI 4.1, 3.6), so MPI_Comm_disconnect then has nothing
 * to wait for. Here the buffer is MPI_BUFFER_AUTOMATIC.
 *
 *   mpicc automatic-buffer.c -o automatic-buffer
 *   mpiexec -n 2 ./automatic-buffer
 *
 * Dies if the call hangs. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char data[100000];
    int rank, size;
    void *space;
    MPI_Comm comm;
    MPI_Request send;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(10);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    if (rank == 0) {
        MPI_Ibsend(data, sizeof data, MPI_BYTE, 1, 0, comm, &send);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Bsend_init(data, sizeof data, MPI_BYTE, 1, 0, comm, &send);
        MPI_Start(&send);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Request_free(&send);
    }
    MPI_Barrier(comm);
    for (int i = 0; i < 2 && rank == 1; i++)
        MPI_Recv(data, sizeof data, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&space, &size);
    MPI_Comm_disconnect(&comm);
    puts("disconnected");
    MPI_Finalize();
    return 0;
}
