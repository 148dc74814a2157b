/* The data of a put must fit in the target buffer, which may be longer (MPI 4.1, 12.3.1). The
 * settings make the ranks of one host use libfabric.
 *
 *   mpicc roomy-put.c -o roomy-put
 *   MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ofi mpiexec -n 2 ./roomy-put
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[4] = {0}, values[4] = {1, 2, 3, 4};
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put(values, 2, MPI_INT, 1, 0, 4, MPI_INT, win);
    MPI_Win_fence(0, win);
    EXPECT(memory[2] == 0, "a put of two ints wrote a third\n");
    MPI_Win_free(&win);
}
