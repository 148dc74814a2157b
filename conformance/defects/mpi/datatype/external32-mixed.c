/* MPI_Pack_external_size takes any datatype: a predefined pair, or a struct of several types (MPI
 * 4.1, 5.3).
 *
 *   mpicc external32-mixed.c -o external32-mixed
 *   mpiexec -n 1 ./external32-mixed
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int lengths[] = {1, 1};
    MPI_Aint displs[] = {0, 8}, of_pair = -1, of_struct = -1;
    MPI_Datatype olds[] = {MPI_DOUBLE, MPI_INT}, type;
    MPI_Pack_external_size("external32", 1, MPI_DOUBLE_INT, &of_pair);
    printf("%ld bytes for MPI_DOUBLE_INT; 12 is right\n", (long)of_pair);
    fflush(stdout);
    MPI_Type_create_struct(2, lengths, displs, olds, &type);
    MPI_Type_commit(&type);
    MPI_Pack_external_size("external32", 1, type, &of_struct);
    printf("%ld bytes for a struct of the same\n", (long)of_struct);
    MPI_Finalize();
    return of_pair != 12 || of_struct != 12;
}
