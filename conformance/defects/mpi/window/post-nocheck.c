/* MPI_Win_wait returns once the origins have completed their epoch (MPI 4.1, 12.5.2), also if it
 * was posted with MPI_MODE_NOCHECK.
 *
 *   mpicc post-nocheck.c -o post-nocheck
 *   mpiexec -n 2 ./post-nocheck
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    int *memory, peer = 1 - rank;
    MPI_Win win;
    MPI_Group all, other;
    MPI_Win_allocate_shared(64, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &peer, &other);
    for (int epoch = 1; epoch <= 4; epoch++) {
        MPI_Win_post(other, MPI_MODE_NOCHECK, win);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_start(other, MPI_MODE_NOCHECK, win);
        if (rank == 0)
            usleep(100000);
        MPI_Put(&epoch, 1, MPI_INT, peer, 0, 1, MPI_INT, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        EXPECT(*memory == epoch, "after epoch %d the window holds %d\n", epoch, *memory);
    }
    MPI_Win_free(&win);
}
