/* MPI_Get_accumulate gives the values from before (MPI 4.1, 12.3.4.2). The first call here has a
 * derived datatype, and the second over 4 KiB.
 *
 *   mpicc fetch-integers.c -o fetch-integers
 *   mpiexec -n 2 ./fetch-integers
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

#define COUNT 1100

static void scenario(void)
{
    static _Alignas(64) int memory[COUNT], operands[COUNT], few[8], many[COUNT];
    for (int i = 0; i < COUNT; i++)
        memory[i] = i + 1;
    MPI_Win win;
    MPI_Datatype spaced;
    MPI_Type_vector(4, 2, 3, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Get_accumulate(operands, 8, MPI_INT, few, 8, MPI_INT, 1 - rank, 0, 1, spaced, MPI_SUM, win);
    MPI_Get_accumulate(operands, COUNT, MPI_INT, many, COUNT, MPI_INT, 1 - rank, 0, COUNT, MPI_INT,
                       MPI_SUM, win);
    MPI_Win_fence(0, win);
    EXPECT(few[2] == 4, "the vector's third int is %d, not 4\n", few[2]);
    EXPECT(many[2] == 3, "the array's third int is %d, not 3\n", many[2]);
    MPI_Win_free(&win);
}
