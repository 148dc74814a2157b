/* The life of a request of any kind, and progress. */
#include "impl/mpi/p2p/request.h"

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

void mb_mpi_request_free(struct mb_mpi_request *request)
{
    for (size_t i = 0; i < MB_COUNT(request->full.halves); i++) {
        if (request->full.halves[i] != NULL)
            mb_mpi_request_free(request->full.halves[i]);
    }
    if (request->full.payload.type != NULL)
        mb_mpi_type_drop(request->full.payload.type);
    if (request->full.collective != NULL)
        mb_mpi_collective_free(request->full.collective);
    if (request->full.buffered > 0)
        mb_mpi_buffer_release(request->full.buffered);
    memset(&request->full, 0, sizeof request->full);
    mb_mpi_comm_drop(request->comm);
    mb_mpi_object_delete(&mb_mpi_requests, &request->object);
}

/* The receive is posted first, so that the peer's message finds it. */
static int start_halves(struct mb_mpi_request *request)
{
    struct mb_mpi_request *receive = request->full.halves[0];
    struct mb_mpi_request *send = request->full.halves[1];
    /* When they share a buffer, the send must take its copy before anything can arrive. */
    struct mb_mpi_request *first = send->full.copy_first ? send : receive;
    MB_TRY(mb_mpi_request_start(first));
    int result = mb_mpi_request_start(first == send ? receive : send);
    if (result != MPI_SUCCESS) {
        mb_mpi_transfer_cancel(first);
        mb_mpi_request_await(first);
    }
    return result;
}

int mb_mpi_request_start(struct mb_mpi_request *request)
{
    mb_mpi_status_fill(&request->full.status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    request->full.status.MPI_ERROR = MPI_SUCCESS;
    request->stage = MB_MPI_ACTIVE;
    int result = request->task == MB_MPI_COLLECTIVE         ? mb_mpi_collective_start(request)
                 : request->task == MB_MPI_SEND_AND_RECEIVE ? start_halves(request)
                                                            : mb_mpi_transfer_start(request);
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

static bool advance_halves(struct mb_mpi_request *request)
{
    struct mb_mpi_request *const *halves = request->full.halves;
    if (!mb_mpi_request_advance(halves[0]) || !mb_mpi_request_advance(halves[1]))
        return false;
    request->full.status = halves[0]->full.status;
    if (request->full.status.MPI_ERROR == MPI_SUCCESS)
        request->full.status.MPI_ERROR = halves[1]->full.status.MPI_ERROR;
    return true;
}

bool mb_mpi_request_advance(struct mb_mpi_request *request)
{
    mb_mpi_lock();
    if (request->stage == MB_MPI_ACTIVE &&
        (request->task == MB_MPI_COLLECTIVE         ? mb_mpi_collective_advance(request)
         : request->task == MB_MPI_SEND_AND_RECEIVE ? advance_halves(request)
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

int mb_mpi_request_report(const struct mb_mpi_request *request, MPI_Status *status)
{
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
