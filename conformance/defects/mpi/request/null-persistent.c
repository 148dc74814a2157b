/* A persistent request is active from MPI_Start until a call completes it (MPI 4.1, 3.9), so
 * MPI_Waitany must give its index. Here its peer is MPI_PROC_NULL.
 *
 *   mpicc null-persistent.c -o null-persistent
 *   mpiexec -n 1 ./null-persistent
 *
 * Exits 1 if the index is MPI_UNDEFINED. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int index;
    MPI_Request send;
    MPI_Init(&argc, &argv);
    MPI_Send_init(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &send);
    MPI_Start(&send);
    MPI_Waitany(1, &send, &index, MPI_STATUS_IGNORE);
    printf("index %d\n", index);
    MPI_Request_free(&send);
    MPI_Finalize();
    return index != 0;
}
