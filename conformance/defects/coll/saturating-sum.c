/* MPI_SUM of unsigned integers should wrap as C does. Here the same operands give 44 in a short
 * array and 255 in a long one, whose vector instructions saturate.
 *
 *   mpicc saturating-sum.c -o saturating-sum
 *   mpiexec -n 2 ./saturating-sum
 *
 * Exits 1 on a faulty library, and 0 on a sound one. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { LONG = 256 };

int main(int argc, char **argv)
{
    int rank;
    int faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int count = 1; count <= LONG; count *= LONG) {
        uint8_t bytes[LONG];
        uint16_t words[LONG];
        for (int i = 0; i < count; i++) {
            bytes[i] = rank < 2 ? 150 : 0;
            words[i] = rank < 2 ? 40000 : 0;
        }
        MPI_Allreduce(MPI_IN_PLACE, bytes, count, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_UINT16_T, MPI_SUM, MPI_COMM_WORLD);
        faulty |= bytes[0] != (uint8_t)300 || words[0] != (uint16_t)80000;
        if (rank == 0)
            printf("%d elements: 150 + 150 = %d, 40000 + 40000 = %d\n", count, bytes[0], words[0]);
    }
    if (rank == 0)
        puts(faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
