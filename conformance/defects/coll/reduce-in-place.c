/* MPI_Reduce with MPI_IN_PLACE crashes at a root other than rank 0, once the data is above 2 KiB.
 *
 *   mpicc -o reduce-in-place reduce-in-place.c
 *   mpiexec -n 2 ./reduce-in-place
 *
 * MPICH 4.0.2 dies of SIGSEGV. A sound library exits 0. MPI 4.1 section 6.9.1 allows MPI_IN_PLACE
 * at any root. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 2050 };

int main(int argc, char **argv)
{
    static int numbers[COUNT];
    int rank = 0;
    int size = 0;
    int wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int root = size - 1;
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i;
    if (rank == root) {
        MPI_Reduce(MPI_IN_PLACE, numbers, COUNT, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);
        for (int i = 0; i < COUNT; i++)
            wrong += numbers[i] != i * size;
        printf("%d of %d sums are wrong\n", wrong, COUNT);
    } else {
        MPI_Reduce(numbers, NULL, COUNT, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return wrong != 0;
}
