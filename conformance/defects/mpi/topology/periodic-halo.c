/* On a periodic dimension of 2, a non-blocking neighbourhood all-to-all must fill each side's
 * block with what was sent towards it (MPI 4.1, 8.6.2).
 *
 *   mpicc periodic-halo.c -o periodic-halo
 *   mpiexec -n 2 ./periodic-halo
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { DOWN, UP };
    int out[2] = {DOWN, UP}, in[2];
    MPI_Comm ring;
    MPI_Request request;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
    MPI_Ineighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    faulty = in[0] != UP || in[1] != DOWN;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
