/* Preloaded over an MPI library, this gives it room for so many requests at once. $LIMITED says
 * what a start does beyond that:
 *   memory  fails with MPI_ERR_NO_MEM
 *   other   fails with MPI_ERR_OTHER
 *   loses   as memory, but it also drops the first send after that
 *   stuck   as memory, and so does every later start
 *   early   fails with MPI_ERR_OTHER, and there is room for only a few */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static int pending;
static bool refused, dropped;

static bool is(const char *manner)
{
    const char *chosen = getenv("LIMITED");
    return chosen != NULL && strcmp(chosen, manner) == 0;
}

static int take_room(void)
{
    if (pending < (is("early") ? 20 : 150) && !(refused && is("stuck"))) {
        pending++;
        return MPI_SUCCESS;
    }
    refused = true;
    return is("other") || is("early") ? MPI_ERR_OTHER : MPI_ERR_NO_MEM;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    int code = take_room();
    if (code != MPI_SUCCESS)
        return code;
    if (refused && !dropped && is("loses")) {
        dropped = true;
        dest = MPI_PROC_NULL;
    }
    return PMPI_Isend(buf, count, type, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    int code = take_room();
    return code == MPI_SUCCESS ? PMPI_Irecv(buf, count, type, source, tag, comm, request) : code;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    int code = PMPI_Test(request, flag, status);
    pending -= *flag != 0 && pending > 0;
    return code;
}
