/* After MPI_Status_set_elements, MPI_Get_elements gives the same number (MPI 4.1, 13.3). Here
 * the datatype has three elements.
 *
 *   mpicc set-elements.c -o set-elements
 *   mpiexec -n 1 ./set-elements
 *
 * Exits 1 if it gives another. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int elements;
    MPI_Datatype three;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(3, MPI_INT, &three);
    MPI_Type_commit(&three);
    MPI_Status_set_elements(&status, three, 6);
    MPI_Get_elements(&status, three, &elements);
    printf("6 elements were set, and %d are read\n", elements);
    MPI_Type_free(&three);
    MPI_Finalize();
    return elements != 6;
}
