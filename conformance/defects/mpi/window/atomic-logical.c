/* MPI_LXOR of two true values is false, and MPI_Fetch_and_op gives the value from before (MPI 4.1,
 * 6.9.2 and 12.3.4).
 *
 *   mpicc atomic-logical.c -o atomic-logical
 *   mpiexec -n 2 ./atomic-logical
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[8] = {0x40}, operand = 2, fetched = 0x40;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Fetch_and_op(&operand, &fetched, MPI_INT, 1, 0, MPI_LXOR, win);
    MPI_Win_fence(0, win);
    EXPECT(fetched == 0x40, "fetched %#x\n", fetched);
    EXPECT(rank == 0 || *memory == 0, "the window holds %#x\n", *memory);
    MPI_Win_free(&win);
}
