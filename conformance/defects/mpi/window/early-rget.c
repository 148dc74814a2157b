/* When the request of MPI_Rget is complete, the data is in its buffer (MPI 4.1, 12.3.5). Here the
 * target's datatype has gaps.
 *
 *   mpicc early-rget.c -o early-rget
 *   mpiexec -n 2 ./early-rget
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    int *memory, result[2] = {0};
    MPI_Win win;
    MPI_Request request;
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_allocate(64, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (int i = 0; i < 4; i++)
        memory[i] = i + 1;
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Rget(result, 2, MPI_INT, 1, 0, 1, spaced, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT(result[0] == 1 && result[1] == 3, "got %d and %d\n", result[0], result[1]);
        MPI_Win_unlock(1, win);
    }
    MPI_Win_free(&win);
}
