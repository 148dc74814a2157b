/* A receive may have a datatype with no elements (MPI 4.1, 5.1.11). The setting sends messages
 * between the ranks of one host through the network module, which is UCX here.
 *
 *   mpicc receive-empty.c -o receive-empty
 *   MPIR_CVAR_NOLOCAL=1 mpiexec -n 2 ./receive-empty
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, buffer[4] = {0};
    MPI_Datatype empty, padded;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_create_resized(empty, -8, 12, &padded);
    MPI_Type_commit(&padded);
    MPI_Sendrecv(buffer, 0, MPI_INT, 1 - rank, 0, &buffer[2], 1, padded, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("rank %d received nothing, as is right\n", rank);
    MPI_Finalize();
    return 0;
}
