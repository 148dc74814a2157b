/* MPI_Isendrecv_replace sends what the buffer held (MPI 4.1, 3.7.2). Two ranks swap two items of
 * a vector type.
 *
 *   mpicc isendrecv-replace.c -o isendrecv-replace
 *   mpiexec -n 2 ./isendrecv-replace
 *
 * Exits 1 if an element is wrong. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, data[6], wrong = 0;
    MPI_Datatype vector;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(2, 1, 2, MPI_INT, &vector);
    MPI_Type_commit(&vector);
    for (int i = 0; i < 6; i++)
        data[i] = 10 * (rank + 1) + i;
    MPI_Isendrecv_replace(data, 2, vector, !rank, 0, !rank, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 6; i++) {
        int due = 10 * ((i % 3 == 1 ? rank : !rank) + 1) + i;
        if (data[i] != due)
            printf("rank %d has %d, not %d\n", rank, data[i], due);
        wrong |= data[i] != due;
    }
    MPI_Finalize();
    return wrong;
}
