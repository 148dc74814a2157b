/* No rank may complete MPI_Ibarrier on an intercommunicator before all of the other group have
 * entered it (MPI 4.1, 6.3 and 6.12.1).
 *
 *   mpicc inter-ibarrier.c -o inter-ibarrier
 *   mpiexec -n 4 ./inter-ibarrier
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
    MPI_Request request;
    int done = 0;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);
    /* Rank 1 stays out until the others have looked for a second. */
    if (rank != 1) {
        MPI_Ibarrier(inter, &request);
        for (double end = MPI_Wtime() + 1; !done && MPI_Wtime() < end;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    faulty = rank >= 2 && done;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Ibarrier(inter, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
