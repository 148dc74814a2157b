/* MPI_Comm_split must order any keys, on an intercommunicator too (MPI 4.1, 7.4.2).
 *
 *   mpicc split-extreme-keys.c -o split-extreme-keys
 *   mpiexec -n 4 ./split-extreme-keys
 *
 * Exits 0 only on a sound library. */
#include <limits.h>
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
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);

    const int keys[] = {INT_MAX, INT_MIN, 1 << 16, -1};
    signal(SIGALRM, give_up);
    alarm(5);
    for (int one = 0; one < 4; one++) {
        for (int other = 0; other < 4; other++) {
            MPI_Comm made;
            int mine = rank % 2, theirs = -1, place;
            MPI_Comm_split(inter, 0, keys[mine ? other : one], &made);
            MPI_Comm_rank(made, &place);
            MPI_Sendrecv(&mine, 1, MPI_INT, place, 0, &theirs, 1, MPI_INT, place, 0, made,
                         MPI_STATUS_IGNORE);
            faulty |= place != (mine ^ (keys[other] < keys[one])) || theirs != mine;
            MPI_Comm_free(&made);
        }
    }
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
