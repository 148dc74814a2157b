/* A communicator from MPI_Comm_create should inherit its parent's error handler (MPI 4.1,
 * 9.3.1).
 *
 *   mpicc create-handler.c -o create-handler
 *   mpiexec -n 1 ./create-handler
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
    MPI_Comm made;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Errhandler handler;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_create(MPI_COMM_WORLD, group, &made);
    MPI_Comm_get_errhandler(made, &handler);
    faulty = handler != MPI_ERRORS_RETURN;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
