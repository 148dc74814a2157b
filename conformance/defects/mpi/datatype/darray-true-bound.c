/* The true lower bound of a datatype is the least displacement of its elements (MPI 4.1, 5.1.8).
 * Here a rank's whole share of a cyclic distribution is one block that is cut short.
 *
 *   mpicc darray-true-bound.c -o darray-true-bound
 *   mpiexec -n 1 ./darray-true-bound
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int size = 3, distrib = MPI_DISTRIBUTE_CYCLIC, darg = 4, grid = 2, displ = 1;
    MPI_Aint lb, extent;
    MPI_Datatype second, array;
    MPI_Type_create_indexed_block(1, 1, &displ, MPI_INT, &second);
    MPI_Type_create_darray(2, 0, 1, &size, &distrib, &darg, &grid, MPI_ORDER_C, second, &array);
    MPI_Type_get_true_extent(array, &lb, &extent);
    printf("a true lower bound of %ld; %zu is right\n", (long)lb, sizeof(int));
    MPI_Finalize();
    return lb != sizeof(int);
}
