/* MPI_MAX compares an unsigned long without a sign, and an MPI_Offset with one (MPI 4.1, 6.9.2 and
 * 12.3.4).
 *
 *   mpicc accumulate-signs.c -o accumulate-signs
 *   mpiexec -n 2 ./accumulate-signs
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

struct numbers {
    unsigned long longs[2];
    MPI_Offset offsets[2];
};

static void scenario(void)
{
    struct numbers *memory, operands = {{~0UL, ~0UL}, {-1, -1}};
    MPI_Win win;
    MPI_Win_allocate_shared(sizeof *memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    *memory = (struct numbers){{1, 1}, {1, 1}};
    MPI_Win_fence(0, win);
    if (rank == 0) {
        MPI_Accumulate(operands.longs, 2, MPI_UNSIGNED_LONG, 1, 0, 2, MPI_UNSIGNED_LONG, MPI_MAX,
                       win);
        MPI_Accumulate(operands.offsets, 2, MPI_OFFSET, 1, sizeof operands.longs, 2, MPI_OFFSET,
                       MPI_MAX, win);
    }
    MPI_Win_fence(0, win);
    EXPECT(rank == 0 || *memory->longs == ~0UL, "the greatest unsigned long is %lu\n",
           *memory->longs);
    EXPECT(*memory->offsets == 1, "the greatest offset is %lld\n", (long long)*memory->offsets);
    MPI_Win_free(&win);
}
