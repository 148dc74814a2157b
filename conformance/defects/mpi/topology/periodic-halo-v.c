/* On a periodic dimension of 2, MPI_Neighbor_alltoallv must fill each side's block with what was
 * sent towards it (MPI 4.1, 8.6.2).
 *
 *   mpicc periodic-halo-v.c -o periodic-halo-v
 *   mpiexec -n 2 ./periodic-halo-v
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
    int out[2] = {DOWN, UP}, in[2], counts[2] = {1, 1}, displs[2] = {0, 1};
    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoallv(out, counts, displs, MPI_INT, in, counts, displs, MPI_INT, ring);
    faulty = in[0] != UP || in[1] != DOWN;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
