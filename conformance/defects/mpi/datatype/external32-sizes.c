/* In external32, MPI_LONG and MPI_UNSIGNED_LONG have 4 bytes and MPI_WCHAR has 2 (MPI 4.1, 14.5.2).
 *
 *   mpicc external32-sizes.c -o external32-sizes
 *   mpiexec -n 1 ./external32-sizes
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Aint of_long, of_wchar;
    MPI_Pack_external_size("external32", 1, MPI_LONG, &of_long);
    MPI_Pack_external_size("external32", 1, MPI_WCHAR, &of_wchar);
    printf("%ld bytes for a long, and %ld for a wide character\n", (long)of_long, (long)of_wchar);
    MPI_Finalize();
    return of_long != 4 || of_wchar != 2;
}
