/* MPI_SUM adds both parts of a complex number (MPI 4.1, 6.9.2 and 12.3.4).
 *
 *   mpicc atomic-complex.c -o atomic-complex
 *   mpiexec -n 2 ./atomic-complex
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"
#include <complex.h>

static void scenario(void)
{
    _Alignas(64) float complex memory[8] = {1 + 2 * I}, operand = 3 + 4 * I, fetched;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Fetch_and_op(&operand, &fetched, MPI_C_FLOAT_COMPLEX, 1, 0, MPI_SUM, win);
    MPI_Win_fence(0, win);
    EXPECT(rank == 0 || *memory == 4 + 6 * I, "the sum is %g + %gi\n", creal(*memory),
           cimag(*memory));
    MPI_Win_free(&win);
}
