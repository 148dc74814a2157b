/* An epoch may hold any number of calls of MPI_Rget (MPI 4.1, 12.3.5).
 *
 *   mpicc many-rgets.c -o many-rgets
 *   OMPI_MCA_osc=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any mpiexec -n 2
 * ./many-rgets
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

#define GETS 1000

static void scenario(void)
{
    int *memory, results[GETS];
    MPI_Request requests[GETS];
    MPI_Win win;
    MPI_Alloc_mem(sizeof results, MPI_INFO_NULL, &memory);
    for (int i = 0; i < GETS; i++)
        memory[i] = i;
    MPI_Win_create(memory, sizeof results, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, win);
    for (int i = 0; i < GETS; i++)
        MPI_Rget(&results[i], 1, MPI_INT, 1 - rank, i, 1, MPI_INT, win, &requests[i]);
    for (int i = 0; i < GETS; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        EXPECT(results[i] == i, "get %d gave %d\n", i, results[i]);
    }
    MPI_Win_unlock(1 - rank, win);
    MPI_Win_free(&win);
    MPI_Free_mem(memory);
}
