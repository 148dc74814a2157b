/* MPI_Error_class must map a class that the program has added onto itself (MPI 4.1, 9.4 and
 * 9.5.1).
 *
 *   mpicc added-class.c -o added-class
 *   mpiexec -n 1 ./added-class
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int added, seen;
    MPI_Add_error_class(&added);
    MPI_Error_class(added, &seen);
    faulty = seen != added;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
