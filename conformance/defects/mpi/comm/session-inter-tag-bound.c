/* An intercommunicator that is made from groups must have the attribute MPI_TAG_UB (MPI 4.1,
 * 9.1.2).
 *
 *   mpicc session-inter-tag-bound.c -o session-inter-tag-bound
 *   mpiexec -n 2 ./session-inter-tag-bound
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
    MPI_Group all, local, remote;
    MPI_Comm inter;
    int *bound, found;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_rank(all, &rank);
    MPI_Group_incl(all, 1, &rank, &local);
    MPI_Group_excl(all, 1, &rank, &remote);
    MPI_Intercomm_create_from_groups(local, 0, remote, 0, "pair", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                     &inter);
    MPI_Comm_get_attr(inter, MPI_TAG_UB, &bound, &found);
    faulty = !found;
    MPI_Comm_free(&inter);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
    MPI_Group_free(&all);
    MPI_Session_finalize(&session);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
