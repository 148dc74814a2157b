/* A reduce-scatter with an operator that does not commute must cope with a datatype that is
 * padded (MPI 4.1, 6.10).
 *
 *   mpicc reduce-scatter-padded.c -o reduce-scatter-padded
 *   mpiexec -n 2 ./reduce-scatter-padded
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

static void add(void *in, void *inout, int *len, MPI_Datatype *type)
{
    for (int i = 0; i < *len; i++)
        ((long *)inout)[3 * i + 1] += ((long *)in)[3 * i + 1];
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long mine[2][3] = {{0, 10 + rank, 0}, {0, 20 + rank, 0}}, result[3] = {0};
    MPI_Datatype middle, item;
    MPI_Op op;
    MPI_Type_create_indexed_block(1, 1, (int[]){1}, MPI_LONG, &middle);
    MPI_Type_create_resized(middle, 0, 3 * sizeof(long), &item);
    MPI_Type_commit(&item);
    MPI_Op_create(add, 0, &op);
    MPI_Reduce_scatter_block(mine, result, 1, item, op, MPI_COMM_WORLD);
    faulty = result[1] != 21 + 20 * rank;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
