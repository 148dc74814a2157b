/* MPI_SHORT_INT has no element in the two bytes after its short, so a fetch leaves those alone (MPI
 * 4.1, 6.9.4 and 12.3.4).
 *
 *   mpicc short-int-hole.c -o short-int-hole
 *   mpiexec -n 2 ./short-int-hole
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

struct pair {
    short value, between;
    int index;
};

static void scenario(void)
{
    struct pair *memory, operand = {1, 2, 3}, fetched = {0, 41, 0};
    MPI_Win win;
    MPI_Win_allocate_shared(64, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    *memory = (struct pair){4, 5, 6};
    MPI_Win_fence(0, win);
    MPI_Fetch_and_op(&operand, &fetched, MPI_SHORT_INT, 1 - rank, 0, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    EXPECT(fetched.between == 41, "the bytes between the two became %d\n", fetched.between);
    MPI_Win_free(&win);
}
