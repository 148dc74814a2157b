/* The tag of MPI_Comm_create_group does not conflict with those of messages (MPI 4.1, 7.4.2). A
 * receive with the same tag is pending during the call.
 *
 *   mpicc create-group-tag.c -o create-group-tag
 *   mpiexec -n 2 ./create-group-tag
 *
 * Dies if the call hangs or fails. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, in[64], out = 7;
    MPI_Group group;
    MPI_Comm made;
    MPI_Request receive;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    alarm(10);
    MPI_Irecv(in, 64, MPI_INT, !rank, 0, MPI_COMM_WORLD, &receive);
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &made);
    MPI_Send(&out, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    printf("received %d\n", in[0]);
    MPI_Comm_free(&made);
    MPI_Group_free(&group);
    MPI_Finalize();
    return in[0] != out;
}
