/* An allreduce with a user's operator must cope with a datatype whose data begins before its
 * address (MPI 4.1, 6.9.5).
 *
 *   mpicc allreduce-lower-bound.c -o allreduce-lower-bound
 *   mpiexec -n 2 ./allreduce-lower-bound
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

enum { ITEMS = 600, BEFORE = 16 };

static void add(void *in, void *inout, int *len, MPI_Datatype *type)
{
    for (int i = -BEFORE; i < *len - BEFORE; i++)
        ((long *)inout)[i] += ((long *)in)[i];
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static long mine[BEFORE + ITEMS], sum[BEFORE + ITEMS];
    MPI_Datatype item;
    MPI_Op op;
    MPI_Type_create_indexed_block(1, 1, (int[]){-BEFORE}, MPI_LONG, &item);
    MPI_Type_commit(&item);
    MPI_Op_create(add, 1, &op);
    for (int i = 0; i < ITEMS; i++)
        mine[i] = i;
    for (int round = 0; round < 10; round++)
        MPI_Allreduce(mine + BEFORE, sum + BEFORE, ITEMS, item, op, MPI_COMM_WORLD);
    for (int i = 0; i < ITEMS; i++)
        faulty |= sum[i] != 2 * i;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
