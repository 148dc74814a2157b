/* The two ends may count partitions differently, and MPI_Parrived is about those of the receiver
 * (MPI 4.1, 4.2). First one of two is sent into one, and then one is sent into six.
 *
 *   mpicc parrived-uneven.c -o parrived-uneven
 *   mpiexec -n 2 ./parrived-uneven
 *
 * Exits 1 if half a partition is reported, or a whole one is not within a second. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[6] = {0}, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int whole = 0; whole < 2; whole++) {
        int sent = whole ? 1 : 2, received = whole ? 6 : 1, arrived = 0, done = 0;
        MPI_Request request;
        if (rank == 0)
            MPI_Psend_init(data, sent, 6 / sent, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &request);
        else
            MPI_Precv_init(data, received, 6 / received, MPI_INT, 0, 0, MPI_COMM_WORLD,
                           MPI_INFO_NULL, &request);
        MPI_Start(&request);
        if (rank == 0)
            MPI_Pready(0, request);
        for (double end = MPI_Wtime() + 1; !arrived && !done && MPI_Wtime() < end;) {
            if (rank == 0)
                MPI_Test(&request, &done, MPI_STATUS_IGNORE);
            else
                MPI_Parrived(request, received - 1, &arrived);
        }
        if (rank == 1)
            printf("%s sent, flag %d\n", whole ? "all" : "half", arrived);
        wrong |= rank == 1 && arrived != whole;
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0 && !whole)
            MPI_Pready(1, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    }
    MPI_Finalize();
    return wrong;
}
