/* Blocks of MPI_C_LONG_DOUBLE_COMPLEX are received into a vector (MPI 4.1, 5.1.11). The message is
 * so long that a fragment ends inside an element of 32 bytes.
 *
 *   mpicc wide-element-split.c -o wide-element-split
 *   mpiexec -n 2 ./wide-element-split
 *
 * Exits 1, or crashes, if the defect shows. */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>

#define BLOCKS 1000

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static long double complex values[2 * 7 * BLOCKS];
    int rank, wrong = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Datatype seven, block, spaced;
    MPI_Type_contiguous(7, MPI_C_LONG_DOUBLE_COMPLEX, &seven);
    MPI_Type_create_resized(seven, 0, 8 * sizeof *values, &block);
    MPI_Type_vector(7 * BLOCKS, 1, 2, MPI_C_LONG_DOUBLE_COMPLEX, &spaced);
    MPI_Type_commit(&block);
    MPI_Type_commit(&spaced);
    for (int i = 0; i < 7 * BLOCKS && rank == 0; i++)
        values[i + i / 7] = i;
    if (rank == 0)
        MPI_Send(values, BLOCKS, block, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) {
        MPI_Recv(values, 1, spaced, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < 7 * BLOCKS; i++)
            wrong += values[2 * i] != i;
        printf("%d values are wrong\n", wrong);
    }
    MPI_Finalize();
    return wrong != 0;
}
