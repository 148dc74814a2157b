/* MPI_Info_get must cut a value that does not fit (MPI 4.1, 16.3).
 *
 *   mpicc info-get-cut.c -o info-get-cut
 *   mpiexec -n 1 ./info-get-cut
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
    MPI_Info info;
    char value[4];
    int found;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", "abcdef");
    MPI_Info_get(info, "key", 3, value, &found);
    faulty = !found || strcmp(value, "abc") != 0;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
