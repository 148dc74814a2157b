/* A message that was never received should not show on a later communicator (MPI 4.1, 7.4.3).
 * The program is erroneous, and a library may refuse to free the first.
 *
 *   mpicc stale-message.c -o stale-message
 *   mpiexec -n 2 ./stale-message
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm comm;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (rank == 0)
        MPI_Send(&rank, 1, MPI_INT, 1, 0, comm);
    else
        MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Iprobe(0, 0, comm, &faulty, MPI_STATUS_IGNORE);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
