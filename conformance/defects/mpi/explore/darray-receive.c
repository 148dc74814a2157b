/* A receive may have any datatype whose signature fits (MPI 4.1, 5.1.11). Here it is a cyclic
 * distribution with less than one block. To use libfabric on one host, set MPIR_CVAR_NOLOCAL=1
 * MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp.
 *
 *   mpicc darray-receive.c -o darray-receive
 *   mpiexec -n 2 ./darray-receive
 *
 * Dies if the receive fails, and exits 1 if it is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[8] = {0};
    MPI_Datatype share;
    MPI_Request receive;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_create_darray(2, 1, 2, (int[]){1, 3},
                           (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC}, (int[]){4, 2},
                           (int[]){1, 2}, MPI_ORDER_FORTRAN, MPI_INT, &share);
    MPI_Type_commit(&share);
    MPI_Irecv(data, 1, share, !rank, 0, MPI_COMM_WORLD, &receive);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&(int){7}, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    printf("received %d\n", data[2]);
    MPI_Type_free(&share);
    MPI_Finalize();
    return data[2] != 7;
}
