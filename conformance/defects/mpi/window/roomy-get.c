/* The data of a get must fit in its buffer, which may be longer (MPI 4.1, 12.3.2).
 *
 *   mpicc roomy-get.c -o roomy-get
 *   mpiexec -n 2 ./roomy-get
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[4] = {1, 2, 3, 4}, result[4] = {0};
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Get(result, 4, MPI_INT, 1, 0, 2, MPI_INT, win);
    MPI_Win_fence(0, win);
    EXPECT(result[2] == 0, "a get of two ints brought a third\n");
    MPI_Win_free(&win);
}
