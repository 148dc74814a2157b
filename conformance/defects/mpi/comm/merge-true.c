/* MPI_Intercomm_merge must take any number but 0 for true (MPI 4.1, 2.6.3 and 7.6.2).
 *
 *   mpicc merge-true.c -o merge-true
 *   mpiexec -n 2 ./merge-true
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
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 1, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 1 ? 1 : 0, 0, &inter);
    MPI_Comm merged;
    int ranks[2], mine;
    signal(SIGALRM, give_up);
    alarm(5);
    MPI_Intercomm_merge(inter, 1 + rank, &merged);
    MPI_Comm_rank(merged, &mine);
    MPI_Allgather(&mine, 1, MPI_INT, ranks, 1, MPI_INT, MPI_COMM_WORLD);
    faulty = ranks[0] == ranks[1];
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
