/* A send whose request is freed while it is active still delivers its message (MPI 4.1, 3.7.3).
 * Its communicator may be freed meanwhile (7.4.3).
 *
 *   mpicc freed-send.c -o freed-send
 *   mpiexec -n 2 ./freed-send
 *
 * Dies if the library crashes, and exits 1 if a message is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    enum { MESSAGES = 12, COUNT = 18000 };
    static int data[MESSAGES][COUNT];
    int rank, wrong = 0;
    MPI_Request request;
    MPI_Comm comm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < MESSAGES && rank == 0; i++) {
        data[i][COUNT - 1] = i + 1;
        MPI_Isend(data[i], COUNT, MPI_INT, 1, 0, comm, &request);
        MPI_Request_free(&request);
    }
    MPI_Barrier(comm);
    for (int i = 0; i < MESSAGES && rank == 1; i++) {
        MPI_Recv(data[i], COUNT, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        wrong |= data[i][COUNT - 1] != i + 1;
    }
    MPI_Comm_free(&comm);
    MPI_Barrier(MPI_COMM_WORLD);
    puts(wrong ? "a message is wrong" : "no message is wrong");
    MPI_Finalize();
    return wrong;
}
