/* A distributed array may be made of any datatype, one with no elements too (MPI 4.1, 5.1.4).
 *
 *   mpicc darray-of-empty.c -o darray-of-empty
 *   mpiexec -n 1 ./darray-of-empty
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int size = 4, distrib = MPI_DISTRIBUTE_BLOCK, darg = MPI_DISTRIBUTE_DFLT_DARG, grid = 1;
    MPI_Datatype empty, array;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    int code =
        MPI_Type_create_darray(1, 0, 1, &size, &distrib, &darg, &grid, MPI_ORDER_C, empty, &array);
    printf("MPI_Type_create_darray gave %d\n", code);
    MPI_Finalize();
    return code != MPI_SUCCESS;
}
