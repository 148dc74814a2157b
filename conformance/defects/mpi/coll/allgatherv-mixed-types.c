/* The ranks of a long MPI_Allgatherv may receive by different datatypes with one signature (MPI
 * 4.1, 6.7).
 *
 *   mpicc allgatherv-mixed-types.c -o allgatherv-mixed-types
 *   mpiexec -n 3 ./allgatherv-mixed-types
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
    enum { N = 60000 };
    static int mine[N], all[3 * N];
    int n = rank == 1 ? N / 6 : N;
    MPI_Datatype six;
    MPI_Type_contiguous(6, MPI_INT, &six);
    MPI_Type_commit(&six);
    signal(SIGALRM, give_up);
    alarm(5);
    for (int i = 0; i < N; i++)
        mine[i] = rank * N + i;
    MPI_Allgatherv(mine, N, MPI_INT, all, (int[]){n, n, n}, (int[]){0, n, 2 * n},
                   rank == 1 ? six : MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < 3 * N; i++)
        faulty |= all[i] != i;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
