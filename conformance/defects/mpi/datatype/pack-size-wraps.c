/* MPI_Pack_size gives MPI_UNDEFINED for a size that no int can hold (MPI 4.1, 5.2).
 *
 *   mpicc pack-size-wraps.c -o pack-size-wraps
 *   mpiexec -n 1 ./pack-size-wraps
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int size = 0;
    MPI_Pack_size(600000000, MPI_DOUBLE, MPI_COMM_SELF, &size);
    printf("%d bytes for 600,000,000 doubles\n", size);
    MPI_Finalize();
    return size != MPI_UNDEFINED;
}
