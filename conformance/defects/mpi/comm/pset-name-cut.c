/* Given too little room, MPI_Session_get_nth_pset must end the name with a null, and tell the
 * room that it needs (MPI 4.1, 11.3.3).
 *
 *   mpicc pset-name-cut.c -o pset-name-cut
 *   mpiexec -n 1 ./pset-name-cut
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Session session;
    char name[8] = "#######";
    int needed = 0, len = 4;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &needed, name);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &len, name);
    printf("'%s', length %d of %d\n", name, len, needed);
    faulty = name[3] != '\0' || len != needed;
    MPI_Session_finalize(&session);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
