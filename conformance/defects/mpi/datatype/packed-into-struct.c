/* A message that was sent as MPI_PACKED may be received with the datatype that was packed (MPI 4.1,
 * 5.2).
 *
 *   mpicc packed-into-struct.c -o packed-into-struct
 *   mpiexec -n 2 ./packed-into-struct
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

#define COUNT 10000

struct item {
    double value;
    char name[3];
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    static struct item items[COUNT];
    static char unit[sizeof items];
    int rank, lengths[] = {1, 3}, position = 0, code = MPI_SUCCESS;
    MPI_Aint displs[] = {offsetof(struct item, value), offsetof(struct item, name)};
    MPI_Datatype olds[] = {MPI_DOUBLE, MPI_CHAR}, type;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_create_struct(2, lengths, displs, olds, &type);
    MPI_Type_commit(&type);
    if (rank == 0) {
        MPI_Pack(items, COUNT, type, unit, sizeof unit, &position, MPI_COMM_WORLD);
        MPI_Send(unit, position, MPI_PACKED, 1, 0, MPI_COMM_WORLD);
    }
    if (rank == 1) {
        code = MPI_Recv(items, COUNT, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("MPI_Recv gave %d\n", code);
    }
    MPI_Finalize();
    return code != MPI_SUCCESS;
}
