/* The calls on requests: start, cancel, free, and the test and wait family. */
#include "impl/mpi/p2p/request.h"

enum { MOST_PLAIN = 256 };

enum how { WAIT, TEST, LOOK };
enum standing { IDLE, RUNNING, OVER };

/* One call on a list of requests. */
struct call {
    enum how how;
    int count;
    MPI_Request *handles;
    void *owner; /* of the first request that failed */
};

static struct mb_mpi_request *lookup(MPI_Request handle)
{
    return mb_mpi_object_find(&mb_mpi_requests, handle);
}

int mb_mpi_request_find(const MPI_Request *handle, struct mb_mpi_request **request)
{
    MB_TRY(MB_RUNNING());
    MB_TRY(MB_GIVEN(handle));
    *request = lookup(*handle);
    return MB_REQUIRE(*request != NULL, MPI_ERR_REQUEST, "the request is null, freed or not one");
}

static MB_INLINE int check_list(const struct call *call)
{
    MB_TRY(MB_RUNNING());
    MB_TRY(MB_REQUIRE(call->count >= 0, MPI_ERR_COUNT, "the count is negative"));
    MB_TRY(MB_REQUIRE(call->count == 0 || call->handles != NULL, MPI_ERR_ARG, "the list is NULL"));
    for (int i = 0; i < call->count; i++) {
        MPI_Request handle = call->handles[i];
        MB_TRY(MB_REQUIRE(handle == MB_MPI_SENT || handle == MPI_REQUEST_NULL || lookup(handle),
                          MPI_ERR_REQUEST, "request %d is freed or not one", i));
    }
    return MPI_SUCCESS;
}

static enum standing standing_of(MPI_Request handle)
{
    struct mb_mpi_request *request = lookup(handle);
    if (request == NULL)
        return handle == MB_MPI_SENT ? OVER : IDLE;
    if (!mb_mpi_request_advance(request))
        return RUNNING;
    return request->stage == MB_MPI_INACTIVE ? IDLE : OVER;
}

static MB_INLINE void empty_status(MPI_Status *status)
{
    mb_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

static void blame(struct call *call, const struct mb_mpi_request *request, int result)
{
    if (MB_UNLIKELY(result != MPI_SUCCESS) && call->owner == NULL)
        call->owner = mb_mpi_request_owner(request);
}

static MB_NOINLINE int conclude_in_full(struct call *call, MPI_Request *handle,
                                        struct mb_mpi_request *request, MPI_Status *status)
{
    mb_mpi_request_await(request);
    if (request->stage == MB_MPI_INACTIVE) {
        empty_status(status);
        return MPI_SUCCESS;
    }
    int result = mb_mpi_request_report(request, status);
    blame(call, request, result);
    if (call->how == LOOK)
        return result;
    request->stage = MB_MPI_INACTIVE;
    if (!request->full.persistent) {
        int freed = mb_mpi_request_free(request);
        result = result != MPI_SUCCESS ? result : freed;
        *handle = MPI_REQUEST_NULL;
    }
    return result;
}

/* Report and free a plain request whose inner one has ended. With no status, envelope is unused. */
static MB_INLINE int retire_plain(struct call *call, struct mb_mpi_request *request,
                                  mb_status ending, const struct mb_envelope *envelope,
                                  MPI_Status *status)
{
    int result = MPI_SUCCESS;
    if (request->task == MB_MPI_SEND && ending == MB_OK)
        mb_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    else if (status != MPI_STATUS_IGNORE)
        result = mb_mpi_status_from_plain(request->comm, ending, envelope, status);
    else if (ending != MB_ERR_CANCELLED)
        result = mb_mpi_class_of(ending);
    blame(call, request, result);
    mb_mpi_request_free_plain(request);
    return result;
}

static MB_INLINE int conclude_plain(struct call *call, struct mb_mpi_request *request,
                                    MPI_Status *status)
{
    struct mb_envelope envelope;
    mb_status ending =
        mb_wait(mb_mpi.ep, request->inner, status != MPI_STATUS_IGNORE ? &envelope : NULL);
    return retire_plain(call, request, ending, &envelope, status);
}

/* Wait for one request, report it, and unless the call only looks, free it or make it inactive. */
static MB_INLINE int conclude(struct call *call, int index, MPI_Status *status)
{
    MPI_Request *handle = &call->handles[index];
    struct mb_mpi_request *request = *handle == MB_MPI_SENT ? NULL : lookup(*handle);
    if (request != NULL && !(mb_mpi.plain && request->plain))
        return conclude_in_full(call, handle, request, status);
    if (request == NULL && *handle != MB_MPI_SENT)
        empty_status(status);
    else if (request == NULL)
        mb_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (call->how != LOOK)
        *handle = MPI_REQUEST_NULL;
    return request != NULL ? conclude_plain(call, request, status) : MPI_SUCCESS;
}

/* Count in the result of one of several. MPI_ERROR is written only once one has failed, then in
 * all. */
static MB_INLINE int add_result(int result, MPI_Status *statuses, int place, int so_far)
{
    if (MB_LIKELY(result == MPI_SUCCESS && so_far == MPI_SUCCESS))
        return MPI_SUCCESS;
    for (int i = 0; statuses != NULL && so_far == MPI_SUCCESS && i < place; i++)
        statuses[i].MPI_ERROR = MPI_SUCCESS;
    if (statuses != NULL)
        statuses[place].MPI_ERROR = result;
    return MPI_ERR_IN_STATUS;
}

static MB_INLINE int conclude_listed(struct call *call, int index, MPI_Status *statuses, int place,
                                     int so_far)
{
    int result = conclude(call, index, statuses != NULL ? &statuses[place] : NULL);
    return add_result(result, statuses, place, so_far);
}

/* Find the plain request of each handle, or NULL for a send that is over. Each is marked as not
 * plain, so that one that is listed twice is noticed. False, with none marked, for any other list.
 */
static MB_INLINE bool list_plain(const struct call *call, struct mb_mpi_request **requests,
                                 mb_request **inners)
{
    const MPI_Request *handles = call->handles;
    for (int i = 0, count = call->count; i < count; i++) {
        struct mb_mpi_request *request = handles[i] == MB_MPI_SENT ? NULL : lookup(handles[i]);
        if (MB_UNLIKELY(request != NULL ? !request->plain : handles[i] != MB_MPI_SENT)) {
            while (i-- > 0) {
                if (requests[i] != NULL)
                    requests[i]->plain = true;
            }
            return false;
        }
        requests[i] = request;
        inners[i] = request != NULL ? request->inner : NULL;
        if (request != NULL)
            request->plain = false;
    }
    return true;
}

static MB_INLINE int retire_listed(struct call *call, struct mb_mpi_request *const *requests,
                                   const struct mb_envelope *envelopes, MPI_Status *statuses,
                                   bool ended_well)
{
    MPI_Request *handles = call->handles;
    int so_far = MPI_SUCCESS;
    for (int i = 0, count = call->count; i < count; i++) {
        MPI_Status *status = statuses != NULL ? &statuses[i] : NULL;
        int ending = MPI_SUCCESS;
        if (requests[i] != NULL)
            ending = retire_plain(call, requests[i], ended_well ? MB_OK : envelopes[i].error,
                                  &envelopes[i], status);
        else
            mb_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
        handles[i] = MPI_REQUEST_NULL;
        so_far = add_result(ending, statuses, i, so_far);
    }
    return so_far;
}

/* Wait for a list of plain requests in one call of the stack. False if it is not one. */
static bool wait_all_plain(struct call *call, MPI_Status *statuses, int *result)
{
    struct mb_mpi_request *requests[MOST_PLAIN];
    mb_request *inners[MOST_PLAIN];
    struct mb_envelope envelopes[MOST_PLAIN];
    int count = call->count;
    if (!mb_mpi.plain || count <= 0 || count > MOST_PLAIN || call->handles == NULL ||
        !list_plain(call, requests, inners))
        return false;
    /* Each call is a loop of its own, with no test of what is constant in it. */
    if (MB_UNLIKELY(mb_wait_all(mb_mpi.ep, inners, (size_t)count, envelopes) != MB_OK))
        *result = retire_listed(call, requests, envelopes, statuses, false);
    else if (statuses != NULL)
        *result = retire_listed(call, requests, envelopes, statuses, true);
    else
        *result = retire_listed(call, requests, envelopes, NULL, true);
    return true;
}

/* Whether every request is over. A call that waits finds that out by waiting. */
static int all_over(const struct call *call, int *flag)
{
    MB_TRY(mb_mpi_answer(flag, 1));
    mb_mpi_progress();
    for (int i = 0; *flag && i < call->count; i++)
        *flag = standing_of(call->handles[i]) != RUNNING;
    return MPI_SUCCESS;
}

static MB_INLINE int one(struct call *call, int *flag, MPI_Status *status)
{
    MB_TRY(check_list(call));
    if (call->how != WAIT)
        MB_TRY(all_over(call, flag));
    return call->how == WAIT || *flag ? conclude(call, 0, status) : MPI_SUCCESS;
}

static MB_INLINE int all(struct call *call, int *flag, MPI_Status *statuses)
{
    int result = MPI_SUCCESS;
    if (call->how == WAIT && wait_all_plain(call, statuses, &result))
        return result;
    MB_TRY(check_list(call));
    if (call->how != WAIT)
        MB_TRY(all_over(call, flag));
    for (int i = 0; (call->how == WAIT || *flag) && i < call->count; i++)
        result = conclude_listed(call, i, statuses, i, result);
    return result;
}

/* Find up to room requests that are over. Returns how many, or MPI_UNDEFINED if none is active. */
static int find_over(const struct call *call, int room, int *indices)
{
    unsigned polls = 0;
    mb_mpi_progress();
    for (;; mb_mpi_idle(&polls)) {
        int found = 0;
        bool active = false;
        for (int i = 0; i < call->count && found < room; i++) {
            enum standing standing = standing_of(call->handles[i]);
            active = active || standing != IDLE;
            if (standing == OVER)
                indices[found++] = i;
        }
        if (!active || found > 0 || call->how != WAIT)
            return active ? found : MPI_UNDEFINED;
    }
}

static int any(struct call *call, int *index, int *flag, MPI_Status *status)
{
    MB_TRY(check_list(call));
    MB_TRY(MB_GIVEN(flag));
    MB_TRY(mb_mpi_answer(index, MPI_UNDEFINED));
    int found = find_over(call, 1, index);
    *flag = found != 0;
    if (found == MPI_UNDEFINED)
        empty_status(status);
    return found == 1 ? conclude(call, *index, status) : MPI_SUCCESS;
}

static int some(struct call *call, int *done, int *indices, MPI_Status *statuses)
{
    MB_TRY(check_list(call));
    MB_TRY(MB_GIVEN(done));
    MB_TRY(MB_REQUIRE(call->count == 0 || indices != NULL, MPI_ERR_ARG, "'indices' is NULL"));
    *done = find_over(call, call->count, indices);
    int result = MPI_SUCCESS;
    for (int i = 0; i < *done && i < call->count; i++)
        result = conclude_listed(call, indices[i], statuses, i, result);
    return result;
}

/* The body of a call: work is an expression in `call`. A call that looks writes no handle. */
#define ON_REQUESTS(how, count, handles, work)                                                     \
    struct call call = {how, count, (MPI_Request *)(handles), NULL};                               \
    int result = (work);                                                                           \
    return MB_RAISE(call.owner, result)

MB_MPI_CALL(Wait, MPI_Request *request, MPI_Status *status)
{
    ON_REQUESTS(WAIT, 1, request, one(&call, NULL, status));
}

MB_MPI_CALL(Test, MPI_Request *request, int *flag, MPI_Status *status)
{
    ON_REQUESTS(TEST, 1, request, one(&call, flag, status));
}

MB_MPI_CALL(Request_get_status, MPI_Request request, int *flag, MPI_Status *status)
{
    ON_REQUESTS(LOOK, 1, &request, one(&call, flag, status));
}

MB_MPI_CALL(Waitall, int count, MPI_Request requests[], MPI_Status *statuses)
{
    ON_REQUESTS(WAIT, count, requests, all(&call, NULL, statuses));
}

MB_MPI_CALL(Testall, int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    ON_REQUESTS(TEST, count, requests, all(&call, flag, statuses));
}

MB_MPI_CALL(Request_get_status_all, int count, const MPI_Request requests[], int *flag,
            MPI_Status *statuses)
{
    ON_REQUESTS(LOOK, count, requests, all(&call, flag, statuses));
}

MB_MPI_CALL(Waitany, int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    ON_REQUESTS(WAIT, count, requests, any(&call, index, &(int){0}, status));
}

MB_MPI_CALL(Testany, int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    ON_REQUESTS(TEST, count, requests, any(&call, index, flag, status));
}

MB_MPI_CALL(Request_get_status_any, int count, const MPI_Request requests[], int *index, int *flag,
            MPI_Status *status)
{
    ON_REQUESTS(LOOK, count, requests, any(&call, index, flag, status));
}

MB_MPI_CALL(Waitsome, int count, MPI_Request requests[], int *done, int indices[],
            MPI_Status *statuses)
{
    ON_REQUESTS(WAIT, count, requests, some(&call, done, indices, statuses));
}

MB_MPI_CALL(Testsome, int count, MPI_Request requests[], int *done, int indices[],
            MPI_Status *statuses)
{
    ON_REQUESTS(TEST, count, requests, some(&call, done, indices, statuses));
}

MB_MPI_CALL(Request_get_status_some, int count, const MPI_Request requests[], int *done,
            int indices[], MPI_Status *statuses)
{
    ON_REQUESTS(LOOK, count, requests, some(&call, done, indices, statuses));
}

MB_MPI_CALL(Start, MPI_Request *handle)
{
    struct mb_mpi_request *request;
    MB_CHECK(NULL, mb_mpi_request_find(handle, &request));
    MPI_Comm comm = mb_mpi_comm_handle(request->comm);
    MB_CHECK(comm, MB_REQUIRE(request->full.persistent && request->stage == MB_MPI_INACTIVE,
                              MPI_ERR_REQUEST, "the request is active, or not persistent"));
    return MB_RAISE(comm, mb_mpi_request_start(request));
}

MB_MPI_CALL(Startall, int count, MPI_Request requests[])
{
    MB_CHECK(NULL, check_list(&(struct call){.count = count, .handles = requests}));
    for (int i = 0; i < count; i++)
        MB_TRY(PMPI_Start(&requests[i]));
    return MPI_SUCCESS;
}

MB_MPI_CALL(Cancel, MPI_Request *handle)
{
    struct mb_mpi_request *request;
    if (handle != NULL && *handle == MB_MPI_SENT)
        return MPI_SUCCESS;
    MB_CHECK(NULL, mb_mpi_request_find(handle, &request));
    void *owner = mb_mpi_request_owner(request);
    const struct mb_mpi_request_ops *ops = request->full.ops;
    MB_CHECK(owner, MB_REQUIRE(ops == NULL || ops->cancel != NULL, MPI_ERR_REQUEST,
                               "this kind of request cannot be cancelled"));
    return MB_RAISE(owner, ops != NULL ? ops->cancel(request) : mb_mpi_transfer_cancel(request));
}

MB_MPI_CALL(Request_free, MPI_Request *handle)
{
    struct mb_mpi_request *request = NULL;
    if (handle == NULL || *handle != MB_MPI_SENT)
        MB_CHECK(NULL, mb_mpi_request_find(handle, &request));
    *handle = MPI_REQUEST_NULL;
    return MB_RAISE(NULL, request != NULL ? mb_mpi_request_let_go(request) : MPI_SUCCESS);
}
