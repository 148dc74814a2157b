/* MPI_Group_translate_ranks must give MPI_PROC_NULL for MPI_PROC_NULL, in an empty group too
 * (MPI 4.1, 7.3.1).
 *
 *   mpicc translate-null.c -o translate-null
 *   mpiexec -n 1 ./translate-null
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Group group;
    int seen;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Group_translate_ranks(group, 1, (int[]){MPI_PROC_NULL}, MPI_GROUP_EMPTY, &seen);
    faulty = seen != MPI_PROC_NULL;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
