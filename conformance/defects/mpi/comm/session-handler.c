/* A session must have the error handler that MPI_Session_init was given (MPI 4.1, 9.3 and
 * 11.3.1).
 *
 *   mpicc session-handler.c -o session-handler
 *   mpiexec -n 1 ./session-handler
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

static int calls;

static void count(MPI_Session *session, int *code, ...)
{
    calls++;
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Session session;
    MPI_Errhandler handler;
    MPI_Session_create_errhandler(count, &handler);
    MPI_Session_init(MPI_INFO_NULL, handler, &session);
    MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
    faulty = calls != 1;
    MPI_Session_finalize(&session);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
