/* An accumulate may take a vector of MPI_SHORT_INT (MPI 4.1, 12.3.4).
 *
 *   mpicc short-int-vector.c -o short-int-vector
 *   mpiexec -n 2 ./short-int-vector
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

struct pair {
    short value;
    int index;
};

static void scenario(void)
{
    struct pair *memory, operands[8];
    MPI_Win win;
    MPI_Datatype spaced;
    MPI_Type_vector(4, 1, 2, MPI_SHORT_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_allocate_shared(sizeof operands, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                            &win);
    for (int i = 0; i < 8; i++) {
        memory[i] = (struct pair){0, 0};
        operands[i] = (struct pair){(short)(i + 1), 1000003 * i};
    }
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Accumulate(operands, 1, spaced, 1, 0, 1, spaced, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 8 && rank == 1; i += 2)
        EXPECT(memory[i].value == i + 1 && memory[i].index == 1000003 * i, "pair %d is wrong\n", i);
    MPI_Win_free(&win);
}
