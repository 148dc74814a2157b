/* MPI_Comm_create_group must copy no attribute (MPI 4.1, 7.4.2).
 *
 *   mpicc create-group-attributes.c -o create-group-attributes
 *   mpiexec -n 1 ./create-group-attributes
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Group group;
    MPI_Comm made;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    int key;
    void *value;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &key);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &made);
    MPI_Comm_get_attr(made, key, &value, &faulty);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
