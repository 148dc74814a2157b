/* An accumulate of MPI_DOUBLE_INT acts on each pair of an array, whose extent is more than its size
 * (MPI 4.1, 6.9.4 and 12.3.4).
 *
 *   mpicc padded-pairs.c -o padded-pairs
 *   mpiexec -n 2 ./padded-pairs
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

struct pair {
    double value;
    int index;
};

static void scenario(void)
{
    static struct pair memory[40], operands[40];
    for (int i = 0; i < 40; i++)
        operands[i] = (struct pair){i + 1, i};
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Accumulate(operands, 40, MPI_DOUBLE_INT, 1, 0, 40, MPI_DOUBLE_INT, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 40 && rank == 1; i++)
        EXPECT(memory[i].value == i + 1 && memory[i].index == i, "pair %d is wrong\n", i);
    MPI_Win_free(&win);
}
