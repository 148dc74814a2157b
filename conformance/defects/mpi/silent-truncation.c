/* A message that is longer than its receive should raise MPI_ERR_TRUNCATE, also if it has arrived
 * before a receive from MPI_ANY_SOURCE is posted. This program is erroneous, so MPI does not
 * require that: it is the advice to implementors in MPI 4.1, 3.2.4.
 *
 *   mpicc silent-truncation.c -o silent-truncation
 *   mpiexec -n 2 ./silent-truncation
 *
 * Exits 1 if the library reports success, and 0 if it follows the advice. */
#include <mpi.h>
#include <stdio.h>

static int is_silent(int source, const char *name)
{
    char buffer[4];
    MPI_Request request;
    MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int code = MPI_Irecv(buffer, sizeof buffer, MPI_BYTE, source, 0, MPI_COMM_WORLD, &request);
    if (code == MPI_SUCCESS)
        code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("8 B into 4 B from %s: %s\n", name, code == MPI_SUCCESS ? "MPI_SUCCESS" : "an error");
    return code == MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int rank;
    int faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2 && rank == 1; i++)
        MPI_Send("1234567", 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        faulty |= is_silent(1, "rank 1");
        faulty |= is_silent(MPI_ANY_SOURCE, "MPI_ANY_SOURCE");
    }
    MPI_Finalize();
    return faulty;
}
