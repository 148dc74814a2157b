/* A merged intercommunicator must inherit its error handler (MPI 4.1, 7.6.2).
 *
 *   mpicc merge-handler.c -o merge-handler
 *   mpiexec -n 2 ./merge-handler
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
    MPI_Comm_split(MPI_COMM_WORLD, rank / 1, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 1 ? 1 : 0, 0, &inter);
    MPI_Comm merged;
    MPI_Errhandler handler;
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    MPI_Intercomm_merge(inter, rank, &merged);
    MPI_Comm_get_errhandler(merged, &handler);
    faulty = handler != MPI_ERRORS_RETURN;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
