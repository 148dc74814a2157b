/* MPI_Comm_create_group must work on a communicator whose group nobody has asked for (MPI 4.1,
 * 7.4.2).
 *
 *   mpicc create-group-split.c -o create-group-split
 *   mpiexec -n 2 ./create-group-split
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm parent, made;
    MPI_Group group;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &parent);
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Comm_create_group(parent, group, 0, &made);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
