/* MPI_BOR acts on all 64 bits of a long long (MPI 4.1, 6.9.2 and 12.3.4).
 *
 *   mpicc atomic-bitwise.c -o atomic-bitwise
 *   mpiexec -n 2 ./atomic-bitwise
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) long long memory[8] = {0x1100000011}, operand = 0x2200000022,
                           fetched = 0x1100000011;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Fetch_and_op(&operand, &fetched, MPI_LONG_LONG, 1, 0, MPI_BOR, win);
    MPI_Win_fence(0, win);
    EXPECT(fetched == 0x1100000011, "fetched %#llx\n", fetched);
    EXPECT(rank == 0 || *memory == 0x3300000033, "the window holds %#llx\n", *memory);
    MPI_Win_free(&win);
}
