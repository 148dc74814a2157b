/* What only our library promises: no crash on a stale handle, and no pretending. */
#include "check.h"

static void stale_handles_and_absent_calls_are_errors(void)
{
    MPI_Comm comm;
    MPI_Win win;
    MPI_Request request = (MPI_Request)&comm;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    CHECK(MPI_Barrier(stale) == MPI_ERR_COMM);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_ERR_REQUEST);
    CHECK(MPI_Send(&rank, 1, (MPI_Datatype)WORLD, 0, 0, WORLD) == MPI_ERR_TYPE);
    CHECK(MPI_Bsend(&rank, 1, MPI_INT, 0, 0, WORLD) == MPI_ERR_BUFFER);
    CHECK(MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win) == MPI_ERR_UNSUPPORTED_OPERATION);
}

static int barriers;

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

static void a_profiler_sees_the_programs_calls_and_no_others(void)
{
    MPI_Comm copy;
    int before = barriers;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
    CHECK(barriers == before + 1);
}

MB_UNIT_MAIN(MPI_THREAD_SINGLE, stale_handles_and_absent_calls_are_errors,
             a_profiler_sees_the_programs_calls_and_no_others)
