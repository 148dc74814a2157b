/* A member with no elements adds nothing to a struct's type map, so it moves no bound (MPI 4.1,
 * 5.1.2 and 5.1.8).
 *
 *   mpicc empty-member-bounds.c -o empty-member-bounds
 *   mpiexec -n 1 ./empty-member-bounds
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int lengths[] = {1, 1};
    MPI_Aint displs[] = {0, 40}, lb, extent, true_extent;
    MPI_Datatype olds[] = {MPI_INT, MPI_DATATYPE_NULL}, type;
    MPI_Type_contiguous(0, MPI_INT, &olds[1]);
    MPI_Type_create_struct(2, lengths, displs, olds, &type);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent(type, &lb, &true_extent);
    printf("one int has an extent of %ld and a true extent of %ld\n", (long)extent,
           (long)true_extent);
    MPI_Finalize();
    return extent != sizeof(int) || true_extent != sizeof(int);
}
