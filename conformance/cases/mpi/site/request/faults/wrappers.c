/* Planted faults in point-to-point calls. */
#include "conformance/cases/mpi/site/site.h"
#include <limits.h>

#define MESSAGE buf, count, type, peer, tag, comm

static bool is_derived(MPI_Datatype type)
{
    int integers, addresses, types, combiner;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    return combiner != MPI_COMBINER_NAMED;
}

static MPI_Count bytes_in(MPI_Count count, MPI_Datatype type)
{
    int size = 0;
    PMPI_Type_size(type, &size);
    return count * size;
}

int MPI_Send(const void *buf, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    if (PLANTED(length_wraps) && bytes_in(count, type) > INT_MAX)
        count = (int)((bytes_in(count, type) & INT_MAX) / bytes_in(1, type));
    return PMPI_Send(MESSAGE);
}

int MPI_Ssend_init(const void *buf, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                   MPI_Request *request)
{
    if (PLANTED(ssend_init_standard))
        return PMPI_Send_init(MESSAGE, request);
    return PMPI_Ssend_init(MESSAGE, request);
}

int MPI_Irsend(const void *buf, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    if (PLANTED(irsend_derived) && count > 0 && is_derived(type))
        count--;
    return PMPI_Irsend(MESSAGE, request);
}

int MPI_Recv(void *buf, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    int code = PMPI_Recv(MESSAGE, status);
    if (PLANTED(null_source) && peer == MPI_PROC_NULL && status != MPI_STATUS_IGNORE)
        status->MPI_SOURCE = 0;
    if (PLANTED(tag_narrowed) && status != MPI_STATUS_IGNORE)
        status->MPI_TAG &= 0x7fff;
    return code;
}

/* For the fault that puts a persistent receive in the queue when it is made. */
static MPI_Request started[16];
static int starts;

int MPI_Recv_init(void *buf, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    int code = PMPI_Recv_init(MESSAGE, request);
    if (PLANTED(matches_at_init) && starts < (int)COUNT(started)) {
        PMPI_Start(request);
        started[starts++] = *request;
    }
    return code;
}

static bool was_started(MPI_Request request)
{
    for (int i = 0; i < starts; i++) {
        if (started[i] == request) {
            started[i] = started[--starts];
            return true;
        }
    }
    return false;
}

int MPI_Start(MPI_Request *request)
{
    return was_started(*request) ? MPI_SUCCESS : PMPI_Start(request);
}

int MPI_Startall(int count, MPI_Request *requests)
{
    return count == 1 && was_started(*requests) ? MPI_SUCCESS : PMPI_Startall(count, requests);
}

int MPI_Mrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status)
{
    int code = PMPI_Mrecv(buf, count, type, message, status);
    if (PLANTED(mrecv_count) && bytes_in(count, type) > 65536)
        PMPI_Status_set_elements(status, type, count - 3);
    return code;
}

int MPI_Improbe(int peer, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                MPI_Status *status)
{
    int code = PMPI_Improbe(peer, tag, comm, flag, message, status);
    if (PLANTED(improbe_tag) && *flag && status != MPI_STATUS_IGNORE)
        status->MPI_TAG = tag;
    return code;
}

int MPI_Sendrecv_replace(void *buf, int count, MPI_Datatype type, int dest, int tag, int source,
                         int source_tag, MPI_Comm comm, MPI_Status *status)
{
    int code = PMPI_Sendrecv_replace(buf, count, type, dest, tag, source, source_tag, comm, status);
    if (PLANTED(replace_source) && dest >= 0 && source >= 0)
        status->MPI_SOURCE = dest;
    if (PLANTED(replace_clears) && source == MPI_PROC_NULL && count > 0 && !is_derived(type))
        mb_buffer_set(buf, 0, bytes_in(count, type));
    return code;
}

int MPI_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status)
{
    int code = PMPI_Testany(count, requests, index, flag, status);
    if (PLANTED(testany_inactive) && count > 0 && *index == MPI_UNDEFINED)
        *flag = 0;
    return code;
}

int MPI_Waitsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    int code = PMPI_Waitsome(count, requests, done, indices, statuses);
    for (int i = 0; PLANTED(waitsome_index) && i < *done; i++)
        indices[i] %= 256;
    return code;
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
    if (!PLANTED(waitall_tells_nothing))
        return PMPI_Waitall(count, requests, statuses);
    PMPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    return MPI_SUCCESS;
}

/* For the fault that reports a cancel which did nothing. */
static bool pretends;

int MPI_Cancel(MPI_Request *request)
{
    pretends = PLANTED(cancel_pretends);
    return pretends ? MPI_SUCCESS : PMPI_Cancel(request);
}

int MPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    static bool was_cancelled;
    int code = PMPI_Test_cancelled(status, flag);
    *flag |=
        pretends || (PLANTED(cancel_sticks) && was_cancelled && status->MPI_TAG == MPI_ANY_TAG);
    was_cancelled = *flag;
    return code;
}

int MPI_Request_free(MPI_Request *request)
{
    MPI_Request old = *request;
    int done = 1;
    if (PLANTED(free_keeps_handle))
        PMPI_Request_get_status(old, &done, MPI_STATUS_IGNORE);
    int code = PMPI_Request_free(request);
    if (!done)
        *request = old;
    return code;
}

int MPI_Buffer_detach(void *address, int *size)
{
    int code = PMPI_Buffer_detach(address, size);
    if (PLANTED(detach_aligns))
        *size &= ~7;
    return code;
}

int MPI_Parrived(MPI_Request request, int partition, int *flag)
{
    int code = PMPI_Parrived(request, partition, flag);
    *flag |= PLANTED(parrived_early) && partition == 0;
    return code;
}

int MPI_Precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype type, int peer, int tag,
                   MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    if (PLANTED(precv_refuses_null) && peer == MPI_PROC_NULL)
        return MPI_ERR_RANK;
    return PMPI_Precv_init(buf, partitions, count, type, peer, tag, comm, info, request);
}

static MPI_Grequest_cancel_function *users_cancel;

static int cancel_as_incomplete(void *state, int complete)
{
    (void)complete;
    return users_cancel(state, 0);
}

int MPI_Grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
                       MPI_Grequest_cancel_function *cancel, void *state, MPI_Request *request)
{
    users_cancel = cancel;
    return PMPI_Grequest_start(query, release,
                               PLANTED(grequest_incomplete) ? cancel_as_incomplete : cancel, state,
                               request);
}

int MPI_Status_set_elements_x(MPI_Status *status, MPI_Datatype type, MPI_Count count)
{
    return PMPI_Status_set_elements_x(status, type,
                                      PLANTED(elements_narrowed) ? count & INT_MAX : count);
}
