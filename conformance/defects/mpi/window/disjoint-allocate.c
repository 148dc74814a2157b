/* Two disjoint communicators may each allocate a window at the same time (MPI 4.1, 12.2.2).
 *
 *   mpicc disjoint-allocate.c -o disjoint-allocate
 *   mpiexec -n 4 ./disjoint-allocate
 *
 * Exits 1 if a window is refused or holds the other group's data, and 0 if not. It is a race. */
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 300 };

int main(void)
{
    int rank, *base;
    MPI_Comm half;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Comm_set_errhandler(half, MPI_ERRORS_RETURN);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (MPI_Win_allocate(sizeof *base, 1, MPI_INFO_NULL, half, &base, &win) != MPI_SUCCESS) {
            printf("rank %d got no window in round %d\n", rank, round);
            fflush(stdout);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
        *base = rank;
        MPI_Barrier(MPI_COMM_WORLD);
        if (*base != rank) {
            printf("rank %d has %d in its window in round %d\n", rank, *base, round);
            fflush(stdout);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
        MPI_Win_free(&win);
    }
    MPI_Finalize();
    return 0;
}
