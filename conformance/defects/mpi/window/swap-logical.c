/* MPI_Compare_and_swap takes the logical types, and so MPI_LOGICAL (MPI 4.1, 12.3.4.4).
 *
 *   mpicc swap-logical.c -o swap-logical
 *   mpiexec -n 2 ./swap-logical
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[16] = {0}, wanted = 0, next = 1, old;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    int code = MPI_Compare_and_swap(&next, &wanted, &old, MPI_LOGICAL, 1 - rank, 0, win);
    EXPECT(code == MPI_SUCCESS, "MPI_Compare_and_swap gave %d\n", code);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}
