/* A message fits a receive with the same count and datatype (MPI 4.1, 3.3.1). Here it is a long
 * buffered send of structs of two types. To use UCX on one host, set MPIR_CVAR_NOLOCAL=1
 * MPIR_CVAR_CH4_NETMOD=ucx UCX_TLS=self,tcp.
 *
 *   mpicc bsend-struct.c -o bsend-struct
 *   mpiexec -n 2 ./bsend-struct
 *
 * Dies if the receive fails. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    enum { COUNT = 858 };
    static char data[24 * COUNT + 64], space[2 * sizeof data];
    int rank;
    MPI_Datatype type;
    MPI_Message message;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){36, 16},
                           (MPI_Datatype[]){MPI_INT, MPI_LONG_LONG}, &type);
    MPI_Type_commit(&type);
    MPI_Buffer_attach(space, sizeof space);
    if (rank == 0) {
        MPI_Bsend(data, COUNT, type, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(data, COUNT, type, &message, MPI_STATUS_IGNORE);
        puts("it fitted");
    }
    MPI_Type_free(&type);
    MPI_Finalize();
    return 0;
}
