/* After MPI_Comm_create on an intercommunicator, the remote group must have the order that its
 * members gave it (MPI 4.1, 7.4.2).
 *
 *   mpicc inter-create-order.c -o inter-create-order
 *   mpiexec -n 4 ./inter-create-order
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &inter);

    MPI_Comm made;
    MPI_Group group, reversed, remote, world;
    int first;
    MPI_Comm_group(inter, &group);
    MPI_Group_incl(group, 2, (int[]){1, 0}, &reversed);
    MPI_Comm_create(inter, reversed, &made);
    MPI_Comm_remote_group(made, &remote);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(remote, 1, (int[]){0}, world, &first);
    faulty = first != (rank < 2 ? 3 : 1);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
