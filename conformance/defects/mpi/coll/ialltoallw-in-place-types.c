/* MPI_Ialltoallw in place must use each block's own datatype (MPI 4.1, 6.8).
 *
 *   mpicc ialltoallw-in-place-types.c -o ialltoallw-in-place-types
 *   mpiexec -n 3 ./ialltoallw-in-place-types
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long data[3];
    int counts[3], displs[3];
    MPI_Datatype types[3];
    MPI_Request request;
    for (int peer = 0; peer < 3; peer++) {
        bool bytes = rank + peer == 2;
        data[peer] = 0x0101010101010101 * (10 * rank + peer);
        counts[peer] = bytes ? sizeof(long) : 1;
        displs[peer] = peer * (int)sizeof(long);
        types[peer] = bytes ? MPI_BYTE : MPI_LONG;
    }
    MPI_Ialltoallw(MPI_IN_PLACE, NULL, NULL, NULL, data, counts, displs, types, MPI_COMM_WORLD,
                   &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int peer = 0; peer < 3; peer++)
        faulty |= data[peer] != 0x0101010101010101 * (10 * peer + rank);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
