/* MPI_MIN and MPI_MAX must follow the sign of MPI_OFFSET and of MPI_UNSIGNED_LONG (MPI 4.1,
 * 6.9.2).
 *
 *   mpicc signed-extremes.c -o signed-extremes
 *   mpiexec -n 1 ./signed-extremes
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Offset negative = -1, least_offset = 1;
    unsigned long huge = (unsigned long)-1, least_long = 1;
    MPI_Reduce_local(&negative, &least_offset, 1, MPI_OFFSET, MPI_MIN);
    MPI_Reduce_local(&huge, &least_long, 1, MPI_UNSIGNED_LONG, MPI_MIN);
    printf("MPI_OFFSET: %lld, MPI_UNSIGNED_LONG: %lu\n", (long long)least_offset, least_long);
    faulty = least_offset != -1 || least_long != 1;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
