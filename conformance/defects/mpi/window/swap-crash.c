/* MPI_Compare_and_swap takes any integer type, one of 8 bytes too (MPI 4.1, 12.3.4.4).
 *
 *   mpicc swap-crash.c -o swap-crash
 *   mpiexec -n 2 ./swap-crash
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    long long *memory, wanted = 11, next = 22, old = 11;
    MPI_Win win;
    MPI_Win_allocate(64, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    *memory = 11;
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Compare_and_swap(&next, &wanted, &old, MPI_LONG_LONG, 1, 0, win);
    MPI_Win_fence(0, win);
    EXPECT(old == 11 && (rank == 0 || *memory == 22), "fetched %lld, and left %lld\n", old,
           *memory);
    MPI_Win_free(&win);
}
