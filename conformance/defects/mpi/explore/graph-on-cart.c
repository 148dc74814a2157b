/* A graph topology may be made from any intracommunicator (MPI 4.1, 8.5.4). Here that one is
 * Cartesian.
 *
 *   mpicc graph-on-cart.c -o graph-on-cart
 *   mpiexec -n 2 ./graph-on-cart
 *
 * Dies if the neighbourhood collective fails, and exits 1 if it is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, in = -1;
    MPI_Comm cart, graph;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int peer = !rank, weight = 1;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &cart);
    MPI_Dist_graph_create_adjacent(cart, 1, &peer, &weight, 1, &peer, &weight, MPI_INFO_NULL, 0,
                                   &graph);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, &in, 1, MPI_INT, graph);
    printf("rank %d got %d\n", rank, in);
    MPI_Comm_free(&graph);
    MPI_Comm_free(&cart);
    MPI_Finalize();
    return in != peer;
}
