/* Generalised requests, whose work is the program's own. */
#include "impl/mpi/p2p/request.h"

struct generalised {
    MPI_Grequest_query_function *on_query;
    MPI_Grequest_free_function *on_free;
    MPI_Grequest_cancel_function *on_cancel;
    void *state;
    bool complete;
};

static int checked(int result)
{
    return MB_REQUIRE(result == MPI_SUCCESS, result, "a generalised request's function failed");
}

static bool advance(struct mb_mpi_request *request)
{
    return ((const struct generalised *)request->full.state)->complete;
}

static void query(struct mb_mpi_request *request)
{
    const struct generalised *work = request->full.state;
    if (work->on_query != NULL)
        request->full.status.MPI_ERROR =
            checked(work->on_query(work->state, &request->full.status));
}

static int cancel(struct mb_mpi_request *request)
{
    const struct generalised *work = request->full.state;
    bool complete = mb_mpi_request_advance(request);
    return work->on_cancel != NULL ? checked(work->on_cancel(work->state, complete)) : MPI_SUCCESS;
}

static int release(struct mb_mpi_request *request)
{
    const struct generalised *work = request->full.state;
    return work->on_free != NULL ? checked(work->on_free(work->state)) : MPI_SUCCESS;
}

static const struct mb_mpi_request_ops ops = {NULL, advance, query, cancel, release};

MB_MPI_CALL(Grequest_start, MPI_Grequest_query_function *on_query,
            MPI_Grequest_free_function *on_free, MPI_Grequest_cancel_function *on_cancel,
            void *state, MPI_Request *handle)
{
    MB_CHECK(NULL, MB_RUNNING());
    MB_CHECK(NULL, MB_GIVEN(handle));
    struct mb_mpi_request *request =
        mb_mpi_request_of(&mb_mpi_self, &ops, sizeof(struct generalised));
    MB_CHECK(NULL, MB_ALLOCATED(request));
    *(struct generalised *)request->full.state =
        (struct generalised){on_query, on_free, on_cancel, state, false};
    request->full.owner = MPI_COMM_NULL;
    return MB_RAISE(NULL, mb_mpi_request_issue(request, handle));
}

/* The program may have freed the request already, and then this ends it. */
MB_MPI_CALL(Grequest_complete, MPI_Request handle)
{
    MB_CHECK(NULL, MB_RUNNING());
    mb_mpi_lock();
    struct mb_mpi_request *request = (void *)mb_mpi_object_at(&mb_mpi_requests, (uintptr_t)handle);
    bool known =
        request != NULL && request->object.handle == (uintptr_t)handle && request->full.ops == &ops;
    bool orphan = known && request->full.orphan;
    if (known) {
        ((struct generalised *)request->full.state)->complete = true;
        mb_mpi_request_advance(request);
    }
    mb_mpi_unlock();
    MB_CHECK(NULL, MB_REQUIRE(known, MPI_ERR_REQUEST, "this is not a generalised request"));
    return MB_RAISE(NULL, orphan ? mb_mpi_request_free(request) : MPI_SUCCESS);
}
