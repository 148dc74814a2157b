/* A put lands so many units past the base of the target's window, wherever that is (MPI 4.1,
 * 12.3.1).
 *
 *   mpicc unaligned-base.c -o unaligned-base
 *   mpiexec -n 2 ./unaligned-base
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[32] = {0}, value = 41;
    MPI_Win win;
    MPI_Win_create(&memory[17], 16, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 32 && rank == 1; i++)
        EXPECT(memory[i] == (i == 17 ? 41 : 0), "the int at displacement %d is %d\n", i - 17,
               memory[i]);
    MPI_Win_free(&win);
}
