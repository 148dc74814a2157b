/* Sessions before, during and after MPI_COMM_WORLD's life. With an argument, the world is first. */
#include "check.h"

static void work_in_a_session(void)
{
    MPI_Session session;
    MPI_Group all, first, rest;
    MPI_Comm comm;
    void *buffer = NULL;
    int got = -1;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    CHECK(MPI_Group_from_session_pset(session, "mpi://NONE", &all) == MPI_ERR_ARG);
    CHECK(MPI_Group_from_session_pset(session, "mpi://world", &all) == MPI_SUCCESS);
    MPI_Group_rank(all, &rank);
    MPI_Group_size(all, &size);
    MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(&rank, 1, MPI_INT, size - 1 - rank, 0, comm);
    MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    CHECK(got == size - 1 - rank);
    MPI_Session_detach_buffer(session, &buffer, &got);
    MPI_Comm_disconnect(&comm);

    MPI_Group_incl(all, 1, (int[]){0}, &first);
    MPI_Group_difference(all, first, &rest);
    MPI_Intercomm_create_from_groups(rank == 0 ? first : rest, 0, rank == 0 ? rest : first, 0,
                                     "across", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Allreduce(&(int){1}, &got, 1, MPI_INT, MPI_SUM, comm);
    CHECK(got == (rank == 0 ? size - 1 : 1));
    MPI_Comm_free(&comm);
    MPI_Group_free(&all);
    MPI_Group_free(&first);
    MPI_Group_free(&rest);
    CHECK(MPI_Session_finalize(&session) == MPI_SUCCESS && session == MPI_SESSION_NULL);
}

static int keys_of_environment(int argc, char **argv)
{
    MPI_Info info;
    int keys = 0;
    MPI_Info_create_env(argc, argv, &info);
    MPI_Info_get_nkeys(info, &keys);
    MPI_Info_free(&info);
    return keys;
}

int main(int argc, char **argv)
{
    int keys = keys_of_environment(argc, argv);
    if (argc == 1)
        work_in_a_session();
    run_tests(argc == 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
              (void (*const[])(void)){work_in_a_session, NULL});
    work_in_a_session();
    CHECK(keys > 0 && keys_of_environment(argc, argv) == keys);
    return 0;
}
