/* A reduction may have a count of 0 (MPI 4.1, 6.9.1). Here its operator is the user's, and does
 * not commute.
 *
 *   mpicc empty-allreduce.c -o empty-allreduce
 *   mpiexec -n 2 ./empty-allreduce
 *
 * Dies if the call aborts. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

static void keep(void *in, void *inout, int *len, MPI_Datatype *type)
{
}

int main(int argc, char **argv)
{
    uint64_t out = 1, in;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Op_create(keep, 0, &op);
    MPI_Allreduce(&out, &in, 0, MPI_UINT64_T, op, MPI_COMM_WORLD);
    puts("it returned");
    MPI_Op_free(&op);
    MPI_Finalize();
    return 0;
}
