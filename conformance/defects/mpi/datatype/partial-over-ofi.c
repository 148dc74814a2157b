/* A message may end inside an item of the receive buffer (MPI 4.1, 5.1.11). The settings send
 * messages between the ranks of one host through libfabric.
 *
 *   mpicc partial-over-ofi.c -o partial-over-ofi
 *   MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ofi mpiexec -n 2 ./partial-over-ofi
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int rank, size = 7, distrib = MPI_DISTRIBUTE_CYCLIC, darg = 5, grid = 2, wrong = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    short sent[8] = {1, 2}, received[16] = {0};
    MPI_Datatype share;
    MPI_Request request;
    MPI_Type_create_darray(2, 1, 1, &size, &distrib, &darg, &grid, MPI_ORDER_C, MPI_SHORT, &share);
    MPI_Type_commit(&share);
    MPI_Isend(sent, 2, MPI_SHORT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Probe(1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int code = MPI_Recv(received, 1, share, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    wrong = code != MPI_SUCCESS || received[6] != 2;
    printf("MPI_Recv gave %d, and a last element of %d\n", code, received[6]);
    MPI_Finalize();
    return wrong;
}
