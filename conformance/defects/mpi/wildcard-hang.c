/* A receive from MPI_ANY_SOURCE must get a message that has already arrived (MPI 4.1, 3.2.4 and
 * 3.7.4). MPIR_CVAR_NOLOCAL makes MPICH use its network path on one host.
 *
 *   mpicc wildcard-hang.c -o wildcard-hang
 *   MPIR_CVAR_NOLOCAL=1 mpiexec -n 2 ./wildcard-hang
 *
 * Exits 1 if a receive is still pending after 5 s, and 0 if all complete. */
#include <mpi.h>
#include <stdio.h>

#ifndef TIMEOUT_SECONDS
#define TIMEOUT_SECONDS 5
#endif

enum { MESSAGES = 3, UNUSED_TAG = 99 };

static void receive_all(void)
{
    int values[MESSAGES], done = 0;
    MPI_Request requests[MESSAGES];
    for (double start = MPI_Wtime(); MPI_Wtime() - start < 0.3;)
        MPI_Iprobe(1, UNUSED_TAG, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                  &requests[i]);
    for (int i = 0; i < MESSAGES; i++) {
        done = 0;
        for (double start = MPI_Wtime(); !done && MPI_Wtime() - start < TIMEOUT_SECONDS;)
            MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
        printf("receive %d %s\n", i, done ? "completed" : "is still pending");
        fflush(stdout);
        if (!done)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < MESSAGES && rank == 1; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (rank == 0)
        receive_all();
    MPI_Finalize();
    return 0;
}
