/* A buffered send needs no more space than MPI_Pack_size plus MPI_BSEND_OVERHEAD (MPI 4.1,
 * 3.6.1). Five messages of an odd length are given just that, at an address from malloc.
 *
 *   mpicc bsend-space.c -o bsend-space
 *   mpiexec -n 2 ./bsend-space
 *
 * Exits 1 if a send is refused. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    enum { MESSAGES = 5, LENGTH = 100003 };
    static char data[LENGTH];
    int rank, size, sent = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Pack_size(LENGTH, MPI_BYTE, MPI_COMM_WORLD, &size);
    size = MESSAGES * (size + MPI_BSEND_OVERHEAD);
    MPI_Buffer_attach(malloc(size), size);
    for (int i = 0; i < MESSAGES && rank == 0; i++)
        sent += MPI_Bsend(data, LENGTH, MPI_BYTE, 1, 0, MPI_COMM_WORLD) == MPI_SUCCESS;
    MPI_Bcast(&sent, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < sent && rank == 1; i++)
        MPI_Recv(data, LENGTH, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    fprintf(stderr, "%d of %d messages fitted\n", sent, MESSAGES);
    if (sent != MESSAGES)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Finalize();
    return 0;
}
