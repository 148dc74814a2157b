/* MPI_PROC_NULL may be any source or destination (MPI 4.1, 3.10). Here it is both in
 * MPI_Isendrecv.
 *
 *   mpicc isendrecv-null.c -o isendrecv-null
 *   mpiexec -n 1 ./isendrecv-null
 *
 * Dies if the call crashes or hangs. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int out = 1, in;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    alarm(10);
    MPI_Isendrecv(&out, 1, MPI_INT, MPI_PROC_NULL, 0, &in, 1, MPI_INT, MPI_PROC_NULL, 0,
                  MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    puts("it completed");
    MPI_Finalize();
    return 0;
}
