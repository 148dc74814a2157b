/* The ranks of MPI_Gatherv on an intercommunicator may use different datatypes with one
 * signature (MPI 4.1, 6.5).
 *
 *   mpicc inter-mixed-types.c -o inter-mixed-types
 *   mpiexec -n 4 ./inter-mixed-types
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);

    int mine[2] = {2 * rank, 2 * rank + 1}, all[4] = {0};
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    int root = rank == 2 ? MPI_ROOT : rank == 3 ? MPI_PROC_NULL : 0;
    MPI_Gatherv(mine, rank == 1 ? 1 : 2, rank == 1 ? pair : MPI_INT, all, (int[]){2, 2},
                (int[]){0, 2}, MPI_INT, root, inter);
    for (int i = 0; rank == 2 && i < 4; i++)
        faulty |= all[i] != i;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
