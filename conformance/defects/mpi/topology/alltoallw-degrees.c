/* MPI_Neighbor_alltoallw must work on a rank with more sources than destinations (MPI 4.1,
 * 8.6.2).
 *
 *   mpicc alltoallw-degrees.c -o alltoallw-degrees
 *   mpiexec -n 2 ./alltoallw-degrees
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void give_up(int number)
{
    (void)!write(1, "FAIL: a hang\n", 13);
    _exit(1);
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int peer = 1 - rank, one = 1, out = 77, in = 0;
    MPI_Aint start = 0;
    MPI_Datatype type = MPI_INT;
    MPI_Comm graph;
    signal(SIGALRM, give_up);
    alarm(5);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank == 1, &peer, MPI_UNWEIGHTED, rank == 0,
                                   &peer, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoallw(&out, &one, &start, &type, &in, &one, &start, &type, graph);
    faulty = in != 77 * rank;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
