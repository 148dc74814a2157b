/* MPI_Get_elements counts the elements of a message that ends inside an item (MPI 4.1, 5.1.11).
 * Here the item is a share of a cyclic distribution whose last block is cut short.
 *
 *   mpicc darray-elements.c -o darray-elements
 *   mpiexec -n 1 ./darray-elements
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int size = 9, distrib = MPI_DISTRIBUTE_CYCLIC, darg = 5, grid = 2;
    int sent[6] = {0}, received[2 * 9], elements = 0;
    MPI_Datatype array;
    MPI_Status status;
    MPI_Type_create_darray(2, 1, 1, &size, &distrib, &darg, &grid, MPI_ORDER_C, MPI_INT, &array);
    MPI_Type_commit(&array);
    MPI_Sendrecv(sent, 6, MPI_INT, 0, 0, received, 2, array, 0, 0, MPI_COMM_SELF, &status);
    MPI_Get_elements(&status, array, &elements);
    printf("%d elements; 6 is right\n", elements);
    MPI_Finalize();
    return elements != 6;
}
