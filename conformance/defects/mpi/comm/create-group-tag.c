/* The tag of MPI_Comm_create_group must not conflict with those of messages (MPI 4.1, 7.4.2).
 *
 *   mpicc create-group-tag.c -o create-group-tag
 *   mpiexec -n 2 ./create-group-tag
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
    MPI_Group group;
    MPI_Comm made;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    int sent = 100, got = 0;
    MPI_Request request;
    signal(SIGALRM, give_up);
    alarm(5);
    MPI_Irecv(&got, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, &request);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 7, &made);
    MPI_Send(&sent, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    faulty = got != sent;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
