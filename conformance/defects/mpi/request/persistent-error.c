/* A call that completes a failed request reports the error (MPI 4.1, 3.7.5), and leaves a
 * persistent request allocated (3.9). Here a persistent receive is too short, which is
 * erroneous.
 *
 *   mpicc persistent-error.c -o persistent-error
 *   mpiexec -n 2 ./persistent-error
 *
 * Exits 1 if the error is hidden or the request is freed. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[2] = {1, 2}, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int all = 0; all < 2 && rank == 0; all++)
        MPI_Send(data, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
    for (int all = 0; all < 2 && rank == 1; all++) {
        MPI_Request receive;
        MPI_Status status;
        MPI_Probe(0, 0, MPI_COMM_WORLD, &status);
        MPI_Recv_init(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &receive);
        MPI_Start(&receive);
        int code = all ? MPI_Waitall(1, &receive, &status) : MPI_Wait(&receive, &status);
        printf("%s gave %s, and %s the request\n", all ? "MPI_Waitall" : "MPI_Wait",
               code == MPI_SUCCESS ? "success" : "an error",
               receive == MPI_REQUEST_NULL ? "freed" : "kept");
        wrong |= code == MPI_SUCCESS || receive == MPI_REQUEST_NULL;
        if (receive != MPI_REQUEST_NULL)
            MPI_Request_free(&receive);
    }
    MPI_Finalize();
    return wrong;
}
