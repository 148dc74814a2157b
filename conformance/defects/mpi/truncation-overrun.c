/* A receive that is shorter than its message should not write beyond its buffer. This program is
 * erroneous, so MPI does not require that: MPI 4.1 advises it in 3.2.4 and 2.8.
 *
 *   mpicc truncation-overrun.c -o truncation-overrun
 *   mpiexec -n 2 ./truncation-overrun
 *
 * Exits 1 if the library writes beyond the buffer, and 0 if it follows the advice. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST = 1 << 20 };

static char buffer[LARGEST];

/* Receive size bytes into half the room, and count the bytes that changed beyond it. */
static int overrun(int size)
{
    memset(buffer, 0, sizeof buffer);
    MPI_Recv(buffer, size / 2, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int changed = 0;
    for (int i = size / 2; i < LARGEST; i++)
        changed += buffer[i] != 0;
    printf("%d B into %d B: %d B written beyond the buffer\n", size, size / 2, changed);
    return changed;
}

int main(int argc, char **argv)
{
    int rank;
    int faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    memset(buffer, 1, sizeof buffer);
    for (int size = 1024; size <= LARGEST; size *= 4) {
        if (rank == 0)
            faulty |= overrun(size) > 0;
        else if (rank == 1)
            MPI_Send(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return faulty;
}
