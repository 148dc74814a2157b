/* A message that is longer than its receive must raise MPI_ERR_TRUNCATE (MPI 4.1, 3.2.4), also if
 * it has arrived before a receive from MPI_ANY_SOURCE is posted.
 *
 *   mpicc silent-truncation.c -o silent-truncation
 *   mpiexec -n 2 ./silent-truncation
 *
 * Exits 1 on a faulty library, and 0 on a sound one. */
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
