/* MPI_Dist_graph_create must return when a rank names an edge of its own (MPI 4.1, 8.5.4).
 *
 *   mpicc graph-loop.c -o graph-loop
 *   mpiexec -n 2 ./graph-loop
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
    MPI_Comm graph;
    signal(SIGALRM, give_up);
    alarm(5);
    MPI_Dist_graph_create(MPI_COMM_WORLD, rank == 0, (int[]){0}, (int[]){2}, (int[]){0, 1},
                          MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
