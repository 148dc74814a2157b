/* MPI_Reduce must work at a root that has no other rank on its host (MPI 4.1, 6.9.1). The
 * setting makes MPICH treat the even and the odd ranks as two hosts.
 *
 *   mpicc reduce-lone-root.c -o reduce-lone-root
 *   MPIR_CVAR_NUM_CLIQUES=2 mpiexec -n 4 ./reduce-lone-root
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { COUNT = 1024 };
    static int ones[COUNT], sums[COUNT];
    MPI_Comm three;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 2, rank, &three);
    for (int i = 0; i < COUNT; i++) {
        ones[i] = 1;
        sums[i] = -100;
    }
    MPI_Reduce(ones, sums, COUNT, MPI_INT, MPI_SUM, 0, three);
    for (int i = 0; rank == 0 && i < COUNT; i++)
        faulty |= sums[i] != 3;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
