/* A datatype lasts until MPI_Type_free (MPI 4.1, 5.1.9). One is used in MPI_Isendrecv, and freed
 * afterwards.
 *
 *   mpicc isendrecv-type.c -o isendrecv-type
 *   mpiexec -n 2 ./isendrecv-type
 *
 * Dies if the library has released the type already. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, out[4] = {1, 2, 3, 4}, in[4];
    MPI_Datatype type;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Isendrecv(out, 1, type, !rank, 0, in, 2, MPI_INT, !rank, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    puts("the type was freed");
    MPI_Finalize();
    return 0;
}
