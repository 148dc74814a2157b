/* MPI_MODE_NOCHECK speaks of one epoch (MPI 4.1, 12.5.5), so a later lock without it is released by
 * its unlock.
 *
 *   mpicc lock-after-nocheck.c -o lock-after-nocheck
 *   mpiexec -n 2 ./lock-after-nocheck
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    int *memory;
    MPI_Win win;
    MPI_Win_allocate(64, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    for (int epoch = 0; epoch < 3 && rank == 0; epoch++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, epoch == 0 ? MPI_MODE_NOCHECK : 0, win);
        MPI_Win_unlock(1, win);
    }
    MPI_Win_free(&win);
}
