/* The ranks of a broadcast may use different datatypes with one signature, under any algorithm
 * (MPI 4.1, 6.4).
 *
 *   mpicc bcast-mixed-types.c -o bcast-mixed-types
 *   mpiexec -n 4 ./bcast-mixed-types
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void give_up(int number)
{
    (void)!write(1, "FAIL: a hang\n", 13);
    _exit(1);
}

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", 1);
    setenv("OMPI_MCA_coll_tuned_bcast_algorithm", "scatter_allgather", 1);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { N = 2048 };
    static int data[N];
    MPI_Datatype whole;
    MPI_Type_contiguous(N, MPI_INT, &whole);
    MPI_Type_commit(&whole);
    signal(SIGALRM, give_up);
    alarm(5);
    for (int i = 0; rank == 0 && i < N; i++)
        data[i] = i;
    MPI_Bcast(data, rank == 0 ? 1 : N, rank == 0 ? whole : MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < N; i++)
        faulty |= data[i] != i;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
