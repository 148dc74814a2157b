/* Any intracommunicator may make a window, one of a single rank too (MPI 4.1, 12.2.1).
 *
 *   mpicc lone-window.c -o lone-window
 *   mpiexec -n 2 ./lone-window
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    int memory[16];
    MPI_Win win;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int code = MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    EXPECT(code == MPI_SUCCESS, "MPI_Win_create gave %d\n", code);
    if (code == MPI_SUCCESS)
        MPI_Win_free(&win);
}
