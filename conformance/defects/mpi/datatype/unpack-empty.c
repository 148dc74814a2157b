/* MPI_Unpack takes any datatype, one with no elements too (MPI 4.1, 5.2).
 *
 *   mpicc unpack-empty.c -o unpack-empty
 *   mpiexec -n 1 ./unpack-empty
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    char unit[4] = "", out[4];
    int position = 0;
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Unpack(unit, sizeof unit, &position, out, 1, empty, MPI_COMM_SELF);
    printf("MPI_Unpack moved on by %d bytes\n", position);
    MPI_Type_free(&empty);
    MPI_Finalize();
    return position != 0;
}
