/* A persistent reduction must outlive the handle of its operator (MPI 4.1, 2.5.1).
 *
 *   mpicc persistent-freed-op.c -o persistent-freed-op
 *   mpiexec -n 2 ./persistent-freed-op
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

static void add(void *in, void *inout, int *len, MPI_Datatype *type)
{
    *(int *)inout += *(int *)in;
}

static void multiply(void *in, void *inout, int *len, MPI_Datatype *type)
{
    *(int *)inout *= *(int *)in;
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int mine = 5 + rank, sum = 0;
    MPI_Op op, other;
    MPI_Request request;
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce_init(&mine, &sum, 1, MPI_INT, op, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Op_free(&op);
    MPI_Op_create(multiply, 1, &other);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    faulty = sum != 11;
    MPI_Request_free(&request);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
