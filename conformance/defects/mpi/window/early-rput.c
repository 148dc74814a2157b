/* When the request of MPI_Rput is complete, its buffer may be written again (MPI 4.1, 12.3.5). Here
 * the datatype is a long list.
 *
 *   mpicc early-rput.c -o early-rput
 *   mpiexec -n 2 ./early-rput
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"
#include <string.h>

#define BLOCKS 10000

static void scenario(void)
{
    static int values[3 * BLOCKS], lengths[BLOCKS], displs[BLOCKS];
    static _Alignas(64) int memory[3 * BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        lengths[i] = 1 + i % 2;
        displs[i] = 3 * i;
        values[3 * i] = 41;
    }
    MPI_Win win;
    MPI_Request request;
    MPI_Datatype list;
    MPI_Type_indexed(BLOCKS, lengths, displs, MPI_INT, &list);
    MPI_Type_commit(&list);
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Rput(values, 1, list, 1, 0, 1, list, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        memset(values, 0, sizeof values);
        MPI_Win_unlock(1, win);
    }
    MPI_Win_free(&win);
    for (int i = 0; i < BLOCKS && rank == 1; i++)
        EXPECT(memory[3 * i] == 41, "block %d has what was stored after the wait\n", i);
}
