/* The status of a receive from MPI_PROC_NULL has that source and MPI_ANY_TAG (MPI 4.1, 3.10).
 *
 *   mpicc null-status.c -o null-status
 *   mpiexec -n 1 ./null-status
 *
 * Exits 1 if that of MPI_Irecv or MPI_Recv_init does not. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int wrong = 0;
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 6, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv_init(NULL, 0, MPI_INT, MPI_PROC_NULL, 6, MPI_COMM_WORLD, &requests[1]);
    MPI_Start(&requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&requests[i], &status);
        printf("%s: source %d, tag %d\n", i ? "MPI_Recv_init" : "MPI_Irecv", status.MPI_SOURCE,
               status.MPI_TAG);
        wrong |= status.MPI_SOURCE != MPI_PROC_NULL || status.MPI_TAG != MPI_ANY_TAG;
    }
    MPI_Request_free(&requests[1]);
    MPI_Finalize();
    return wrong;
}
