/* Point-to-point calls. Each is one MPI call, and its status is passed on as MPI left it. */
#include "adapter.h"
#include <stdlib.h>
#include <string.h>

/* Requests that one MPI_Waitall is given. */
#define WAIT_CHUNK 256

struct mb_message {
    MPI_Message handle;
};

_Static_assert(sizeof(MPI_Request) <= sizeof(uintptr_t), "a handle is an integer or a pointer");

static inline bool is_packed(const mb_request *req)
{
    return ((uintptr_t)req & 1) != 0;
}

/* Packing costs the top bit of a pointer, which a handle may need where pointers have 32 bits. */
static inline bool can_pack(MPI_Request handle)
{
    return (MPI_Request)((uintptr_t)handle << 1 >> 1) == handle;
}

static inline bool is_send(const mb_request *req)
{
    return is_packed(req) || req->is_send;
}

static inline MPI_Request handle_of(const mb_request *req)
{
    return is_packed(req) ? (MPI_Request)((uintptr_t)req >> 1) : req->handle;
}

static inline bool may_be_cancelled(struct mb_mpi *mpi)
{
    return atomic_load_explicit(&mpi->has_cancelled, memory_order_relaxed);
}

static inline struct mb_request *take_request(struct mb_mpi *mpi, size_t room)
{
    if (mpi->threads)
        pthread_mutex_lock(&mpi->requests_lock);
    struct mb_request *request = mpi->free_requests;
    if (request != NULL) {
        mpi->free_requests = request->next_free;
    } else if ((request = malloc(sizeof *request)) != NULL) {
        request->next_made = mpi->all_requests;
        mpi->all_requests = request;
    }
    if (mpi->threads)
        pthread_mutex_unlock(&mpi->requests_lock);
    if (request != NULL) {
        request->room = room;
        request->is_send = false;
    }
    return request;
}

static inline void return_request(struct mb_mpi *mpi, struct mb_request *request)
{
    if (is_packed(request))
        return;
    if (mpi->threads)
        pthread_mutex_lock(&mpi->requests_lock);
    request->next_free = mpi->free_requests;
    mpi->free_requests = request;
    if (mpi->threads)
        pthread_mutex_unlock(&mpi->requests_lock);
}

static mb_status no_request(void)
{
    return mb_fail(MB_ERR_NOMEM, "mpi: no memory for a request");
}

static inline mb_status started(struct mb_mpi *mpi, const char *call, int code,
                                struct mb_request *request, mb_request **req)
{
    if (code != MPI_SUCCESS) {
        return_request(mpi, request);
        return mb_mpi_fail(call, code);
    }
    *req = request;
    return MB_PENDING;
}

static inline int source_of(struct mb_key key)
{
    return key.rank == MB_ANY_SOURCE ? MPI_ANY_SOURCE : key.rank;
}

static inline int tag_of(struct mb_key key)
{
    return key.tag == MB_ANY_TAG ? MPI_ANY_TAG : (int)key.tag;
}

static mb_status record_send(struct mb_mpi *mpi, MPI_Request handle, mb_request **req)
{
    struct mb_request *request = take_request(mpi, 0);
    if (request == NULL)
        return no_request();
    request->handle = handle;
    request->is_send = true;
    *req = request;
    return MB_PENDING;
}

static inline mb_status start_send(struct mb_mpi *mpi, bool synchronous, struct mb_key to,
                                   struct mb_mpi_data data, mb_request **req)
{
    MPI_Request handle;
    MPI_Comm comm = mpi->comms[to.context];
    int code = synchronous ? MB_MPI_MOVE(MPI_Issend, data.buf, data.count, data.type, to.rank,
                                         (int)to.tag, comm, &handle)
                           : MB_MPI_MOVE(MPI_Isend, data.buf, data.count, data.type, to.rank,
                                         (int)to.tag, comm, &handle);
    if (code != MPI_SUCCESS)
        return mb_mpi_fail(synchronous ? "MPI_Issend" : "MPI_Isend", code);
    if (!can_pack(handle))
        return record_send(mpi, handle, req);
    *req = (mb_request *)((uintptr_t)handle << 1 | 1);
    return MB_PENDING;
}

static inline mb_status start_recv(struct mb_mpi *mpi, struct mb_key from, struct mb_mpi_data data,
                                   mb_request **req)
{
    struct mb_request *request = take_request(mpi, data.bytes);
    if (request == NULL)
        return no_request();
    int code = MB_MPI_MOVE(MPI_Irecv, data.buf, data.count, data.type, source_of(from),
                           tag_of(from), mpi->comms[from.context], &request->handle);
    return started(mpi, "MPI_Irecv", code, request, req);
}

static mb_status start_message_recv(struct mb_mpi *mpi, mb_message *message,
                                    struct mb_mpi_data data, mb_request **req)
{
    struct mb_request *request = take_request(mpi, data.bytes);
    if (request == NULL)
        return no_request();
    int code = MB_MPI_MOVE(MPI_Imrecv, data.buf, data.count, data.type, &message->handle,
                           &request->handle);
    free(message);
    return started(mpi, "MPI_Imrecv", code, request, req);
}

static mb_status op_send(void *self, struct mb_key to, const void *buf, size_t len,
                         mb_request **req)
{
    return start_send(self, false, to, mb_mpi_buffer(buf, len), req);
}

static mb_status op_ssend(void *self, struct mb_key to, const void *buf, size_t len,
                          mb_request **req)
{
    return start_send(self, true, to, mb_mpi_buffer(buf, len), req);
}

static mb_status op_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **req)
{
    return start_recv(self, from, mb_mpi_buffer(buf, len), req);
}

static mb_status op_message_recv(void *self, mb_message *message, void *buf, size_t len,
                                 mb_request **req)
{
    return start_message_recv(self, message, mb_mpi_buffer(buf, len), req);
}

static mb_status op_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                          mb_request **req)
{
    struct mb_mpi_data data;
    mb_status status = mb_mpi_list(iov, count, &data);
    return status != MB_OK ? status
                           : mb_mpi_drop_list(&data, start_send(self, false, to, data, req));
}

static mb_status op_ssendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                           mb_request **req)
{
    struct mb_mpi_data data;
    mb_status status = mb_mpi_list(iov, count, &data);
    return status != MB_OK ? status
                           : mb_mpi_drop_list(&data, start_send(self, true, to, data, req));
}

static mb_status op_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                          mb_request **req)
{
    struct mb_mpi_data data;
    mb_status status = mb_mpi_list(iov, count, &data);
    return status != MB_OK ? status : mb_mpi_drop_list(&data, start_recv(self, from, data, req));
}

static mb_status op_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                                  size_t count, mb_request **req)
{
    struct mb_mpi_data data;
    mb_status status = mb_mpi_list(iov, count, &data);
    return status != MB_OK ? status
                           : mb_mpi_drop_list(&data, start_message_recv(self, message, data, req));
}

/* A field that the library leaves unset must not look right. */
static inline MPI_Status *poisoned(MPI_Status *status)
{
    return memset(status, 0x5a, sizeof *status);
}

static void read_status(const MPI_Status *status, struct mb_envelope *envelope)
{
    mb_mpi_count count = 0;
    MB_MPI_LARGE(MPI_Get_count)(status, MPI_BYTE, &count);
    envelope->source = status->MPI_SOURCE;
    envelope->tag = (uint64_t)status->MPI_TAG;
    envelope->length = envelope->full_length = (size_t)count;
    envelope->error = MB_OK;
}

/* Filling in a status takes time, so the library is given one only if it will be read. With
 * threads, another may make the first cancel during the call. */
static inline bool needs_status(struct mb_mpi *mpi, const struct mb_envelope *envelope)
{
    return envelope != NULL || mpi->threads || may_be_cancelled(mpi);
}

/* The result of an operation that has ended with this code and status. */
static inline mb_status outcome(struct mb_mpi *mpi, const char *call, int code,
                                const struct mb_request *request, const MPI_Status *status,
                                struct mb_envelope *envelope)
{
    mb_status result = mb_mpi_check(call, code);
    int cancelled = 0;
    if (may_be_cancelled(mpi) && result == MB_OK)
        MPI_Test_cancelled(status, &cancelled);
    if (cancelled)
        result = mb_fail(MB_ERR_CANCELLED, "mpi: the request was cancelled");
    if (envelope == NULL)
        return result;
    if (!is_send(request) && (result == MB_OK || result == MB_ERR_TRUNCATED))
        read_status(status, envelope);
    /* MPI does not say which length a truncation reports. One beyond the buffer is the whole. */
    if (!is_send(request) && result == MB_ERR_TRUNCATED) {
        if (envelope->length > request->room)
            envelope->length = request->room;
        else
            envelope->full_length = MB_LENGTH_UNKNOWN;
    }
    return envelope->error = result;
}

static mb_status op_test(void *self, mb_request *req, struct mb_envelope *envelope)
{
    MPI_Status status;
    int done = 0;
    MPI_Request handle = handle_of(req);
    int code = MPI_Test(&handle, &done,
                        needs_status(self, envelope) ? poisoned(&status) : MPI_STATUS_IGNORE);
    if (code == MPI_SUCCESS && !done)
        return MB_PENDING;
    mb_status result = outcome(self, "MPI_Test", code, req, &status, envelope);
    return_request(self, req);
    return result;
}

static mb_status op_inspect(void *self, mb_request *req, struct mb_envelope *envelope)
{
    MPI_Status status;
    int done = 0;
    int code = MPI_Request_get_status(handle_of(req), &done, poisoned(&status));
    if (code == MPI_SUCCESS && !done)
        return MB_PENDING;
    return outcome(self, "MPI_Request_get_status", code, req, &status, envelope);
}

static mb_status op_wait(void *self, mb_request *req, struct mb_envelope *envelope)
{
    MPI_Status status;
    MPI_Request handle = handle_of(req);
    int code =
        MPI_Wait(&handle, needs_status(self, envelope) ? poisoned(&status) : MPI_STATUS_IGNORE);
    mb_status result = outcome(self, "MPI_Wait", code, req, &status, envelope);
    return_request(self, req);
    return result;
}

/* After an error, MPI does not say here which request failed, and may leave others pending. */
static mb_status wait_chunk_without_statuses(struct mb_mpi *mpi, mb_request *const *reqs,
                                             size_t count)
{
    MPI_Request handles[WAIT_CHUNK];
    for (size_t i = 0; i < count; i++)
        handles[i] = reqs[i] != NULL ? handle_of(reqs[i]) : MPI_REQUEST_NULL;
    /* Through a variable, since GCC takes MPICH's constant for an array with no room. */
    MPI_Status *volatile none = MPI_STATUSES_IGNORE;
    int code = MPI_Waitall((int)count, handles, none);
    for (size_t i = 0; i < count; i++) {
        if (code != MPI_SUCCESS)
            MPI_Wait(&handles[i], MPI_STATUS_IGNORE);
        if (reqs[i] != NULL)
            return_request(mpi, reqs[i]);
    }
    return mb_mpi_check("MPI_Waitall", code);
}

static mb_status wait_chunk(struct mb_mpi *mpi, mb_request *const *reqs, size_t count,
                            struct mb_envelope *envelopes)
{
    MPI_Request handles[WAIT_CHUNK];
    MPI_Status statuses[WAIT_CHUNK];
    for (size_t i = 0; i < count; i++) {
        handles[i] = reqs[i] != NULL ? handle_of(reqs[i]) : MPI_REQUEST_NULL;
        if (envelopes != NULL)
            poisoned(&statuses[i]);
    }
    int whole = MPI_Waitall((int)count, handles, statuses);
    int kind = MPI_SUCCESS;
    if (whole != MPI_SUCCESS)
        MPI_Error_class(whole, &kind);
    mb_status first = MB_OK;
    for (size_t i = 0; i < count; i++) {
        if (reqs[i] == NULL)
            continue;
        int code = kind == MPI_ERR_IN_STATUS ? statuses[i].MPI_ERROR : whole;
        if (code == MPI_ERR_PENDING)
            code = MPI_Wait(&handles[i], poisoned(&statuses[i]));
        mb_status result = outcome(mpi, "MPI_Waitall", code, reqs[i], &statuses[i],
                                   envelopes != NULL ? &envelopes[i] : NULL);
        return_request(mpi, reqs[i]);
        if (first == MB_OK)
            first = result;
    }
    return first;
}

static mb_status op_wait_all(void *self, mb_request *const *reqs, size_t count,
                             struct mb_envelope *envelopes)
{
    mb_status first = MB_OK;
    for (size_t at = 0; at < count; at += WAIT_CHUNK) {
        size_t chunk = count - at < WAIT_CHUNK ? count - at : WAIT_CHUNK;
        mb_status result =
            needs_status(self, envelopes)
                ? wait_chunk(self, reqs + at, chunk, envelopes != NULL ? envelopes + at : NULL)
                : wait_chunk_without_statuses(self, reqs + at, chunk);
        if (first == MB_OK)
            first = result;
    }
    return first;
}

static mb_status op_send_wait(void *self, struct mb_key to, const void *buf, size_t len)
{
    struct mb_mpi *mpi = self;
    int code = MB_MPI_MOVE(MPI_Send, buf, (mb_mpi_count)len, MPI_BYTE, to.rank, (int)to.tag,
                           mpi->comms[to.context]);
    return mb_mpi_check("MPI_Send", code);
}

static mb_status op_recv_wait(void *self, struct mb_key from, void *buf, size_t len,
                              struct mb_envelope *envelope)
{
    struct mb_mpi *mpi = self;
    MPI_Status status;
    int code = MB_MPI_MOVE(MPI_Recv, buf, (mb_mpi_count)len, MPI_BYTE, source_of(from),
                           tag_of(from), mpi->comms[from.context],
                           envelope != NULL ? poisoned(&status) : MPI_STATUS_IGNORE);
    if (envelope == NULL)
        return mb_mpi_check("MPI_Recv", code);
    return outcome(self, "MPI_Recv", code, &(struct mb_request){.room = len}, &status, envelope);
}

static mb_status op_cancel(void *self, mb_request *req)
{
    struct mb_mpi *mpi = self;
    MPI_Request handle = handle_of(req);
    atomic_store(&mpi->has_cancelled, true);
    return mb_mpi_check("MPI_Cancel", MPI_Cancel(&handle));
}

static mb_status op_probe(void *self, struct mb_key from, struct mb_envelope *envelope)
{
    struct mb_mpi *mpi = self;
    MPI_Status status;
    int hit = 0;
    int code = MPI_Iprobe(source_of(from), tag_of(from), mpi->comms[from.context], &hit,
                          poisoned(&status));
    if (code != MPI_SUCCESS)
        return mb_mpi_fail("MPI_Iprobe", code);
    if (hit && envelope != NULL)
        read_status(&status, envelope);
    return hit ? MB_OK : MB_NO_MATCH;
}

static mb_status op_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                          mb_message **message)
{
    struct mb_mpi *mpi = self;
    struct mb_message *claimed = malloc(sizeof *claimed);
    if (claimed == NULL)
        return mb_fail(MB_ERR_NOMEM, "mpi: no memory for a claimed message");
    MPI_Status status;
    int hit = 0;
    int code = MPI_Improbe(source_of(from), tag_of(from), mpi->comms[from.context], &hit,
                           &claimed->handle, poisoned(&status));
    if (code != MPI_SUCCESS || !hit) {
        free(claimed);
        return code != MPI_SUCCESS ? mb_mpi_fail("MPI_Improbe", code) : MB_NO_MATCH;
    }
    if (envelope != NULL)
        read_status(&status, envelope);
    *message = claimed;
    return MB_OK;
}

static const struct mb_matcher_ops ops = {
    .size = sizeof ops,
    .open = mb_mpi_open,
    .close = mb_mpi_close,
    .progress = mb_mpi_progress,
    .send = op_send,
    .ssend = op_ssend,
    .sendv = op_sendv,
    .ssendv = op_ssendv,
    .recv = op_recv,
    .recvv = op_recvv,
    .test = op_test,
    .inspect = op_inspect,
    .cancel = op_cancel,
    .probe = op_probe,
    .claim = op_claim,
    .message_recv = op_message_recv,
    .message_recvv = op_message_recvv,
    .wait = op_wait,
    .wait_all = op_wait_all,
    .send_wait = op_send_wait,
    .recv_wait = op_recv_wait,
    .extension = mb_mpi_extension,
};

const struct mb_transport mb_transport_entry = {
    .size = sizeof mb_transport_entry,
    .abi = MB_TRANSPORT_ABI,
    .name = "mpi",
    .matcher = &ops,
};
