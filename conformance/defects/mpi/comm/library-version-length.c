/* The length that MPI_Get_library_version gives must leave out the terminating null (MPI 4.1,
 * 9.1.1).
 *
 *   mpicc library-version-length.c -o library-version-length
 *   mpiexec -n 1 ./library-version-length
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int len;
    MPI_Get_library_version(text, &len);
    faulty = len != (int)strlen(text);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
