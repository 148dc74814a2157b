/* MPI_MAX compares unsigned integers without a sign (MPI 4.1, 6.9.2 and 12.3.4).
 *
 *   mpicc atomic-unsigned.c -o atomic-unsigned
 *   mpiexec -n 2 ./atomic-unsigned
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) unsigned memory[8] = {1}, operand = 0x80000000, fetched = 1;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Fetch_and_op(&operand, &fetched, MPI_UNSIGNED, 1, 0, MPI_MAX, win);
    MPI_Win_fence(0, win);
    EXPECT(fetched == 1, "fetched %#x\n", fetched);
    EXPECT(rank == 0 || *memory == 0x80000000, "the window holds %#x\n", *memory);
    MPI_Win_free(&win);
}
