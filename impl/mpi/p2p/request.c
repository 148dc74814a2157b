/* The life of a request of any kind, and progress. */
#include "impl/mpi/p2p/request.h"
#include <stdlib.h>

struct mb_mpi_table mb_mpi_requests = MB_MPI_TABLE(MB_MPI_REQUESTS, struct mb_mpi_request);

static struct mb_list tended = {&tended, &tended};

static void review_plain(void)
{
    if (!mb_mpi.threaded && !mb_mpi.framed)
        mb_mpi.plain = mb_list_empty(&tended);
}

static void stop_tending(struct mb_mpi_request *request)
{
    if (request->full.tended.next == NULL)
        return;
    mb_list_remove(&request->full.tended);
    request->full.tended.next = NULL;
    review_plain();
}

struct mb_mpi_request *mb_mpi_request_of(struct mb_mpi_comm *comm,
                                         const struct mb_mpi_request_ops *ops, size_t state_bytes)
{
    struct mb_mpi_request *request = mb_mpi_request_new(comm, MB_MPI_OTHER);
    if (request == NULL)
        return NULL;
    if (state_bytes > 0 && (request->full.state = calloc(1, state_bytes)) == NULL) {
        mb_mpi_request_free(request);
        return NULL;
    }
    request->full.ops = ops;
    return request;
}

int mb_mpi_request_free(struct mb_mpi_request *request)
{
    const struct mb_mpi_request_ops *ops = request->full.ops;
    int result = ops != NULL && ops->free != NULL ? ops->free(request) : MPI_SUCCESS;
    for (size_t i = 0; i < request->full.part_count; i++)
        mb_mpi_request_free(request->full.parts[i]);
    if (request->full.payload.type != NULL)
        mb_mpi_type_drop(request->full.payload.type);
    if (request->full.share != NULL)
        mb_mpi_buffer_release(request->full.share);
    if (request->full.state != NULL)
        free(request->full.state);
    memset(&request->full, 0, sizeof request->full);
    mb_mpi_comm_drop(request->comm);
    mb_mpi_object_delete(&mb_mpi_requests, &request->object);
    return result;
}

static int start_parts(struct mb_mpi_request *request)
{
    struct mb_mpi_request *const *parts = request->full.parts;
    size_t started = 0;
    int result = MPI_SUCCESS;
    while (started < request->full.part_count &&
           (result = mb_mpi_request_start(parts[started])) == MPI_SUCCESS)
        started++;
    for (size_t i = 0; result != MPI_SUCCESS && i < started; i++) {
        mb_mpi_transfer_cancel(parts[i]);
        mb_mpi_request_await(parts[i]);
    }
    return result;
}

static bool advance_parts(struct mb_mpi_request *request)
{
    int result = MPI_SUCCESS;
    for (size_t i = 0; i < request->full.part_count; i++) {
        if (!mb_mpi_request_advance(request->full.parts[i]))
            return false;
        if (result == MPI_SUCCESS)
            result = request->full.parts[i]->full.status.MPI_ERROR;
    }
    if (request->full.halves[0] != NULL)
        request->full.status =
            request->full.halves[request->full.halves[0]->task == MB_MPI_SEND]->full.status;
    request->full.status.MPI_ERROR = result;
    return true;
}

const struct mb_mpi_request_ops mb_mpi_all_parts = {.start = start_parts, .advance = advance_parts};

int mb_mpi_request_start(struct mb_mpi_request *request)
{
    const struct mb_mpi_request_ops *ops = request->full.ops;
    mb_mpi_status_fill(&request->full.status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    request->full.status.MPI_ERROR = MPI_SUCCESS;
    request->stage = MB_MPI_ACTIVE;
    int result = ops == NULL          ? mb_mpi_transfer_start(request)
                 : ops->start != NULL ? ops->start(request)
                                      : MPI_SUCCESS;
    if (result != MPI_SUCCESS)
        request->stage = MB_MPI_INACTIVE;
    return result;
}

int mb_mpi_request_issue(struct mb_mpi_request *request, MPI_Request *handle)
{
    int result = MB_GIVEN(handle);
    if (result == MPI_SUCCESS && !request->full.persistent)
        result = mb_mpi_request_start(request);
    if (result == MPI_SUCCESS)
        *handle = MB_MPI_HANDLE(MPI_Request, request);
    else
        mb_mpi_request_free(request);
    return result;
}

int mb_mpi_request_run(struct mb_mpi_request *request, MPI_Status *status)
{
    int result = mb_mpi_request_start(request);
    if (result == MPI_SUCCESS) {
        mb_mpi_request_await(request);
        result = mb_mpi_request_report(request, status);
    }
    mb_mpi_request_free(request);
    return result;
}

bool mb_mpi_request_advance(struct mb_mpi_request *request)
{
    mb_mpi_lock();
    if (request->stage == MB_MPI_ACTIVE &&
        (request->full.ops != NULL ? request->full.ops->advance(request)
                                   : mb_mpi_transfer_advance(request))) {
        request->stage = MB_MPI_FINISHED;
        request->plain = false;
        stop_tending(request);
    }
    bool over = request->stage != MB_MPI_ACTIVE;
    mb_mpi_unlock();
    return over;
}

void mb_mpi_request_await(struct mb_mpi_request *request)
{
    for (unsigned polls = 0; !mb_mpi_request_advance(request);)
        mb_mpi_idle(&polls);
}

int mb_mpi_request_report(struct mb_mpi_request *request, MPI_Status *status)
{
    if (request->full.ops != NULL && request->full.ops->query != NULL)
        request->full.ops->query(request);
    if (status != MPI_STATUS_IGNORE) {
        int untouched = status->MPI_ERROR;
        *status = request->full.status;
        status->MPI_ERROR = untouched;
    }
    return request->full.status.MPI_ERROR;
}

void mb_mpi_request_tend(struct mb_mpi_request *request)
{
    mb_mpi_lock();
    if (request->stage != MB_MPI_ACTIVE && request->full.orphan) {
        mb_mpi_request_free(request);
    } else if (request->stage == MB_MPI_ACTIVE && request->full.tended.next == NULL) {
        request->plain = false;
        mb_list_append(&tended, &request->full.tended);
        review_plain();
    }
    mb_mpi_unlock();
}

int mb_mpi_request_let_go(struct mb_mpi_request *request)
{
    mb_mpi_lock();
    request->object.held = 0;
    bool over = mb_mpi_request_advance(request);
    request->full.orphan = !over;
    if (!over)
        mb_mpi_request_tend(request);
    mb_mpi_unlock();
    return over ? mb_mpi_request_free(request) : MPI_SUCCESS;
}

static bool has_orphans(const void *handle)
{
    bool found = false;
    mb_mpi_lock();
    MB_LIST_EACH (node, &tended) {
        const struct mb_mpi_request *request =
            MB_CONTAINER(node, struct mb_mpi_request, full.tended);
        found |= request->full.orphan && request->task == MB_MPI_SEND &&
                 (mb_mpi_comm_handle(request->comm) == handle ||
                  request->comm->group->session == handle);
    }
    mb_mpi_unlock();
    return found;
}

void mb_mpi_await_orphans(const void *handle)
{
    for (unsigned polls = 0; has_orphans(handle);)
        mb_mpi_idle(&polls);
}

unsigned mb_mpi_progress(void)
{
    unsigned events = mb_progress(mb_mpi.ep);
    if (mb_mpi.plain)
        return events;
    mb_mpi_lock();
    /* Advancing one request can finish others, so each is moved back before it is looked at. */
    struct mb_list waiting;
    mb_list_append(&tended, &waiting);
    mb_list_remove(&tended);
    mb_list_init(&tended);
    while (!mb_list_empty(&waiting)) {
        struct mb_mpi_request *request =
            MB_CONTAINER(waiting.next, struct mb_mpi_request, full.tended);
        mb_list_remove(&request->full.tended);
        mb_list_append(&tended, &request->full.tended);
        if (!mb_mpi_request_advance(request))
            continue;
        events++;
        if (request->full.orphan)
            mb_mpi_request_free(request);
    }
    review_plain();
    mb_mpi_unlock();
    return events;
}

void mb_mpi_idle(unsigned *polls)
{
    if (mb_mpi_progress() != 0)
        *polls = 0;
    else
        mb_relax(mb_mpi.ep, polls);
}
