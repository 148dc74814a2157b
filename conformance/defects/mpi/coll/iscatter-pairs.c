/* MPI_Iscatter must deliver all of a block of MPI_LONG_INT (MPI 4.1, 6.12.4).
 *
 *   mpicc iscatter-pairs.c -o iscatter-pairs
 *   mpiexec -n 2 ./iscatter-pairs
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { MOST = 4096 };
    static struct {
        long value;
        int index;
    } all[2 * MOST], mine[MOST];
    for (int count = 1; count <= MOST && !faulty; count += count / 4 + 1) {
        MPI_Request request;
        for (int i = 0; i < 2 * count; i++)
            all[i].value = all[i].index = count + i;
        MPI_Iscatter(all, count, MPI_LONG_INT, rank == 1 ? MPI_IN_PLACE : mine, count, MPI_LONG_INT,
                     1, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; rank == 0 && i < count; i++)
            faulty |= mine[i].value != count + i || mine[i].index != count + i;
        MPI_Allreduce(MPI_IN_PLACE, &faulty, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
        if (faulty)
            printf("wrong at %d pairs\n", count);
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
