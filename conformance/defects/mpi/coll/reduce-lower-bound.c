/* MPI_Reduce with a user's operator must cope with a datatype whose data begins after its
 * address, at any root (MPI 4.1, 6.9.5).
 *
 *   mpicc reduce-lower-bound.c -o reduce-lower-bound
 *   mpiexec -n 2 ./reduce-lower-bound
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

enum { ITEMS = 600, SHIFT = 16 };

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

    for (int i = 0; i < ITEMS; i++)
        mine[SHIFT + i] = i;
    for (int count = 1; count <= ITEMS; count *= 2) {
        MPI_Reduce(mine, sum, count, item, op, 1, MPI_COMM_WORLD);
        for (int i = 0; rank == 1 && i < count; i++)
            faulty |= sum[SHIFT + i] != 2L * i;
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
