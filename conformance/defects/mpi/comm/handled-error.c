/* A call that fails should return its error after the program's handler has run (MPI 4.1, 9.3.1
 * and 9.4).
 *
 *   mpicc handled-error.c -o handled-error
 *   mpiexec -n 1 ./handled-error
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

static void ignore(MPI_Comm *comm, int *code, ...)
{
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(ignore, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    faulty = MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD) == MPI_SUCCESS;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
