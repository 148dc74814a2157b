/* When the request of MPI_Rget is complete, the data is in its buffer (MPI 4.1, 12.3.5). The
 * settings make the ranks of one host use libfabric.
 *
 *   mpicc rget-over-ofi.c -o rget-over-ofi
 *   MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ofi mpiexec -n 2 ./rget-over-ofi
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    int size = 10, subsize = 8, start = 1;
    long *memory, result[20] = {0};
    MPI_Win win;
    MPI_Request request;
    MPI_Datatype inside;
    MPI_Type_create_subarray(1, &size, &subsize, &start, MPI_ORDER_C, MPI_LONG, &inside);
    MPI_Type_commit(&inside);
    MPI_Win_allocate(16 * sizeof *memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                     &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (int i = 0; i < 16; i++)
        memory[i] = i + 1;
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, win);
    MPI_Rget(result, 2, inside, 1 - rank, 0, 16, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(result[1] == 1 && result[11] == 9, "got %ld and %ld\n", result[1], result[11]);
    MPI_Win_unlock(1 - rank, win);
    EXPECT(result[1] == 1 && result[11] == 9, "after the unlock, %ld and %ld\n", result[1],
           result[11]);
    MPI_Win_free(&win);
}
