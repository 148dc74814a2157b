/* Once a partitioned send has completed, its buffer may be changed (MPI 4.1, 4.2.2). Each
 * request is started four times, with the number of the round in its partitions.
 *
 *   mpicc partitioned-early.c -o partitioned-early
 *   mpiexec -n 2 ./partitioned-early
 *
 * Exits 1 if a receive gets another number, and 0 if none does in 10 s. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    enum { PARTITIONS = 3, COUNT = 13000 };
    static int data[PARTITIONS][COUNT];
    int rank, round = 0, goes_on = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (double end = MPI_Wtime() + 10; goes_on;) {
        MPI_Request request;
        if (rank == 0)
            MPI_Psend_init(data, PARTITIONS, COUNT, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &request);
        else
            MPI_Precv_init(data, PARTITIONS, COUNT, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &request);
        do {
            MPI_Start(&request);
            if (++round % 2 == 0)
                MPI_Barrier(MPI_COMM_WORLD);
            for (int i = PARTITIONS - 1; i >= 0 && rank == 0; i--) {
                data[i][0] = round;
                MPI_Pready(i, request);
            }
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            for (int i = 0; i < PARTITIONS; i++) {
                if (data[i][0] != round) {
                    fprintf(stderr, "round %d has the data of round %d\n", round, data[i][0]);
                    MPI_Abort(MPI_COMM_WORLD, 1);
                }
            }
        } while (round % 4 != 0);
        MPI_Request_free(&request);
        goes_on = MPI_Wtime() < end;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    puts("every round was right");
    MPI_Finalize();
    return 0;
}
