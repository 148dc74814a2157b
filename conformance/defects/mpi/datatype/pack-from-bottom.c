/* MPI_Pack takes any buffer that MPI_Send takes, so MPI_BOTTOM with a datatype of addresses too
 * (MPI 4.1, 5.2).
 *
 *   mpicc pack-from-bottom.c -o pack-from-bottom
 *   mpiexec -n 1 ./pack-from-bottom
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int value = 41, length = 1, position = 0;
    char unit[64];
    MPI_Aint address;
    MPI_Datatype placed;
    MPI_Get_address(&value, &address);
    MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &placed);
    MPI_Type_commit(&placed);
    int code = MPI_Pack(MPI_BOTTOM, 1, placed, unit, sizeof unit, &position, MPI_COMM_SELF);
    printf("MPI_Pack gave %d\n", code);
    MPI_Finalize();
    return code != MPI_SUCCESS;
}
