/* The data of an accumulate must fit in the target buffer, and what it fetches in the result
 * buffer. Either may be longer (MPI 4.1, 12.3.4).
 *
 *   mpicc roomy-accumulate.c -o roomy-accumulate
 *   mpiexec -n 2 ./roomy-accumulate
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[200] = {0}, operands[200], result[200];
    for (int i = 0; i < 200; i++)
        operands[i] = result[i] = 7;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Accumulate(operands, 8, MPI_INT, 1, 0, 100, MPI_INT, MPI_REPLACE, win);
    MPI_Win_fence(0, win);
    for (int i = 8; i < 100; i++)
        EXPECT(memory[i] == 0, "an accumulate of 8 ints changed int %d\n", i);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Get_accumulate(operands, 8, MPI_INT, result, 100, MPI_INT, 1, 100, 8, MPI_INT, MPI_SUM,
                           win);
    MPI_Win_fence(0, win);
    for (int i = 8; i < 100; i++)
        EXPECT(result[i] == 7, "a fetch of 8 ints wrote int %d\n", i);
    MPI_Win_free(&win);
}
