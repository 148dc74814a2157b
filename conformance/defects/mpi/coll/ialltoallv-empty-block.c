/* MPI_Ialltoallv in place must cope with pairs of ranks that exchange nothing (MPI 4.1, 6.8).
 *
 *   mpicc ialltoallv-empty-block.c -o ialltoallv-empty-block
 *   mpiexec -n 4 ./ialltoallv-empty-block
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { N = 20000 };
    static int data[4][N];
    /* Each bit of busy is for one pair of ranks. */
    for (int busy = 0; busy < 64; busy++) {
        int counts[4], displs[4];
        MPI_Request request;
        for (int peer = 0; peer < 4; peer++) {
            int high = peer > rank ? peer : rank, pair = high * (high - 1) / 2 + peer + rank - high;
            counts[peer] = peer == rank || (busy >> pair & 1) ? N : 0;
            displs[peer] = peer * N;
            for (int i = 0; i < N; i++)
                data[peer][i] = 10 * rank + peer;
        }
        MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, MPI_INT, data, counts, displs, MPI_INT,
                       MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int peer = 0; peer < 4; peer++)
            for (int i = 0; i < counts[peer]; i++)
                faulty |= data[peer][i] != 10 * peer + rank;
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
