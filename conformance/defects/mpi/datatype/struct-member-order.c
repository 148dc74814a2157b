/* The extent of a struct is rounded up once, to its alignment, so the order in which its members
 * are listed does not matter (MPI 4.1, 5.1). A wrong extent misplaces every item of an array but
 * the first.
 *
 *   mpicc struct-member-order.c -o struct-member-order
 *   mpiexec -n 1 ./struct-member-order
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

struct item {
    char flag, kind;
    double value;
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int lengths[] = {1, 1, 1};
    MPI_Aint displs[] = {offsetof(struct item, value), offsetof(struct item, kind),
                         offsetof(struct item, flag)},
             lb, extent;
    MPI_Datatype olds[] = {MPI_DOUBLE, MPI_CHAR, MPI_CHAR}, type;
    MPI_Type_create_struct(3, lengths, displs, olds, &type);
    MPI_Type_get_extent(type, &lb, &extent);
    printf("an extent of %ld, for a struct of %zu bytes\n", (long)extent, sizeof(struct item));
    MPI_Type_free(&type);
    MPI_Finalize();
    return extent != sizeof(struct item);
}
