/* MPI_Ireduce with a user's operator must cope with a datatype whose data begins after its
 * address, at any root (MPI 4.1, 6.12.7).
 *
 *   mpicc ireduce-lower-bound.c -o ireduce-lower-bound
 *   mpiexec -n 3 ./ireduce-lower-bound
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

enum { ITEMS = 600, SHIFT = 4096 };

static void add(void *in, void *inout, int *len, MPI_Datatype *type)
{
    for (int i = SHIFT; i < SHIFT + *len; i++)
        ((long *)inout)[i] += ((long *)in)[i];
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static long mine[SHIFT + ITEMS], sum[SHIFT + ITEMS];
    MPI_Datatype item;
    MPI_Op op;
    MPI_Type_create_indexed_block(1, 1, (int[]){SHIFT}, MPI_LONG, &item);
    MPI_Type_commit(&item);
    MPI_Op_create(add, 1, &op);

    for (int round = 0; round < 12; round++) {
        MPI_Request request;
        int root = round % 3;
        for (int i = 0; i < ITEMS; i++)
            mine[SHIFT + i] = sum[SHIFT + i] = i;
        MPI_Ireduce(rank == root && round % 2 ? MPI_IN_PLACE : mine, sum, ITEMS, item, op, root,
                    MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; rank == root && i < ITEMS; i++)
            faulty |= sum[SHIFT + i] != 3L * i;
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
