/* An accumulate may take any datatype whose elements are of one predefined type (MPI 4.1, 12.3.4).
 * Here it is a share of a cyclic distribution that is less than one block.
 *
 *   mpicc accumulate-darray.c -o accumulate-darray
 *   mpiexec -n 2 ./accumulate-darray
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[16] = {0}, operands[] = {1, 2, 3, 4};
    int size = 9, distrib = MPI_DISTRIBUTE_CYCLIC, darg = 5, grid = 2;
    MPI_Datatype share;
    MPI_Type_create_darray(2, 1, 1, &size, &distrib, &darg, &grid, MPI_ORDER_C, MPI_INT, &share);
    MPI_Type_commit(&share);
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    int code = MPI_Accumulate(operands, 4, MPI_INT, 1 - rank, 0, 1, share, MPI_SUM, win);
    MPI_Win_fence(0, win);
    EXPECT(code == MPI_SUCCESS && memory[8] == 4, "code %d, and a sum of %d\n", code, memory[8]);
    MPI_Win_free(&win);
}
