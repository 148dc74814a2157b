/* Sends and receives of any datatype and mode, on any target. */
#include "impl/mpi/p2p/request.h"
#include <stdlib.h>

/* Data in shorter runs than this, on average, is packed and not listed in an iovec. */
enum { SHORTEST_LISTED_RUN = 256 };

/* What the stack is given: a vector or a list if one is set, and else one buffer. */
struct bytes {
    void *buf;
    size_t len;
    const struct iovec *iov;
    size_t count;
    const struct mb_vector *vector;
};

static size_t frame_size(void)
{
    return mb_mpi.framed ? sizeof(uint64_t) : 0;
}

int mb_mpi_status_from(const struct mb_mpi_comm *comm, mb_status result,
                       const struct mb_envelope *envelope, MPI_Status *status)
{
    if (result == MB_OK || result == MB_ERR_TRUNCATED) {
        bool known = envelope->source >= 0 && envelope->source < mb_mpi_world.size;
        mb_mpi_status_fill(status, known ? comm->place_of[envelope->source] : MPI_ANY_SOURCE,
                           (int)envelope->tag,
                           envelope->length - mb_min(envelope->length, frame_size()));
        return mb_mpi_class_of(result);
    }
    mb_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (result != MB_ERR_CANCELLED)
        return mb_mpi_class_of(result);
    if (status != MPI_STATUS_IGNORE)
        MB_MPI_CANCELLED(status) = 1;
    return MPI_SUCCESS;
}

int mb_mpi_check_envelope(const struct mb_mpi_comm *comm, int peer, int tag, bool wildcards)
{
    MB_TRY(MB_REQUIRE((peer >= 0 && peer < comm->size) || peer == MPI_PROC_NULL ||
                          (wildcards && peer == MPI_ANY_SOURCE),
                      MPI_ERR_RANK, "there is no rank %d in a communicator of %d", peer,
                      comm->size));
    return MB_REQUIRE((tag >= 0 && tag <= mb_mpi.tag_ub) || (wildcards && tag == MPI_ANY_TAG),
                      MPI_ERR_TAG, "tag %d is not from 0 to %d", tag, mb_mpi.tag_ub);
}

int mb_mpi_transfer_prepare_on(struct mb_mpi_comm *comm, const struct mb_mpi_transfer *transfer,
                               enum mb_mpi_task task, struct mb_mpi_request **out)
{
    struct mb_mpi_payload payload;
    MB_TRY(mb_mpi_check_envelope(comm, transfer->peer, transfer->tag, task == MB_MPI_RECEIVE));
    /* Programs pass no buffer to MPI_PROC_NULL, and a null datatype with no data. */
    MB_TRY(mb_mpi_payload_of(
        transfer->buf, transfer->peer == MPI_PROC_NULL && transfer->count > 0 ? 0 : transfer->count,
        transfer->count == 0 && transfer->type == MPI_DATATYPE_NULL ? MPI_BYTE : transfer->type,
        &payload));
    struct mb_mpi_request *request = mb_mpi_request_new(comm, task);
    MB_TRY(MB_ALLOCATED(request));
    mb_mpi_type_hold(payload.type);
    request->full.payload = payload;
    if (transfer->peer == MPI_PROC_NULL)
        request->full.key.rank = MPI_PROC_NULL;
    else
        request->full.key = mb_mpi_key(comm, transfer->peer, transfer->tag);
    *out = request;
    return MPI_SUCCESS;
}

int mb_mpi_transfer_prepare(const struct mb_mpi_transfer *transfer, enum mb_mpi_task task,
                            enum mb_mpi_mode mode, struct mb_mpi_request **request)
{
    struct mb_mpi_comm *comm;
    MB_TRY(mb_mpi_comm_find(transfer->comm, &comm));
    MB_TRY(mb_mpi_transfer_prepare_on(comm, transfer, task, request));
    (*request)->full.mode = mode;
    return MPI_SUCCESS;
}

static int stage_listed(struct mb_mpi_request *request, size_t runs, struct bytes *bytes)
{
    struct iovec *iov = request->full.iov = malloc((runs + 1) * sizeof *iov);
    MB_TRY(MB_ALLOCATED(iov));
    iov[0] = (struct iovec){&request->full.frame, frame_size()};
    size_t count = mb_mpi_payload_list(&request->full.payload, iov + 1);
    *bytes = (struct bytes){.iov = iov + !mb_mpi.framed, .count = count + mb_mpi.framed};
    return MPI_SUCCESS;
}

/* The stack then packs one packet while the receiver unpacks another. Between hosts, a send that is
 * packed whole takes fewer operations of the link. */
static bool goes_as_vector(struct mb_mpi_request *request, const struct mb_attr *attr)
{
    mb_ep *ep = mb_mpi.ep;
    bool suits = request->task == MB_MPI_RECEIVE
                     ? request->full.message == NULL
                     : request->full.mode == MB_MPI_STANDARD &&
                           mb_ep_host(ep, request->full.key.rank) == mb_ep_host(ep, mb_ep_rank(ep));
    return suits && attr->family == MB_FAMILY_REFERENCE &&
           mb_mpi_payload_vector(&request->full.payload, &request->full.vector);
}

static int stage(struct mb_mpi_request *request, struct bytes *bytes)
{
    const struct mb_mpi_payload *payload = &request->full.payload;
    const struct mb_attr *attr = mb_ep_attr(mb_mpi.ep);
    bool solid = mb_mpi_payload_solid(payload);
    double runs = solid ? 1 : (double)payload->count * payload->type->runs;
    if (!request->full.copy_first) {
        *bytes = (struct bytes){.buf = mb_mpi_payload_start(payload), .len = payload->bytes};
        if (solid && !mb_mpi.framed)
            return MPI_SUCCESS;
        if (goes_as_vector(request, attr)) {
            bytes->vector = &request->full.vector;
            return MPI_SUCCESS;
        }
        if ((attr->capabilities & MB_CAP_IOVEC) && runs < (double)attr->max_iov &&
            runs * SHORTEST_LISTED_RUN <= (double)payload->bytes)
            return stage_listed(request, (size_t)runs, bytes);
    }
    char *packed = request->full.packed = malloc(sizeof request->full.frame + payload->bytes);
    MB_TRY(MB_ALLOCATED(packed));
    memcpy(packed, &request->full.frame, sizeof request->full.frame);
    if (request->task == MB_MPI_SEND)
        mb_mpi_payload_pack(payload, packed + frame_size());
    *bytes = (struct bytes){.buf = packed, .len = frame_size() + payload->bytes};
    return MPI_SUCCESS;
}

static void unstage(struct mb_mpi_request *request)
{
    free(request->full.packed);
    free(request->full.iov);
    request->full.packed = NULL;
    request->full.iov = NULL;
}

static mb_status post_once(enum mb_mpi_task task, bool synchronous, mb_message *message,
                           struct mb_key key, struct bytes bytes, mb_request **inner)
{
    mb_ep *ep = mb_mpi.ep;
    if (bytes.vector != NULL)
        return (task == MB_MPI_RECEIVE ? mb_recv_vector : mb_send_vector)(ep, key, bytes.vector,
                                                                          inner);
    if (message != NULL)
        return bytes.iov != NULL ? mb_message_recvv(ep, message, bytes.iov, bytes.count, inner)
                                 : mb_message_recv(ep, message, bytes.buf, bytes.len, inner);
    if (task == MB_MPI_RECEIVE)
        return bytes.iov != NULL ? mb_recvv(ep, key, bytes.iov, bytes.count, inner)
                                 : mb_recv(ep, key, bytes.buf, bytes.len, inner);
    return bytes.iov != NULL
               ? (synchronous ? mb_ssendv : mb_sendv)(ep, key, bytes.iov, bytes.count, inner)
               : (synchronous ? mb_ssend : mb_send)(ep, key, bytes.buf, bytes.len, inner);
}

static mb_status post_when_room(enum mb_mpi_task task, bool synchronous, mb_message *message,
                                struct mb_key key, struct bytes bytes, mb_request **inner)
{
    mb_status status;
    unsigned polls = 0;
    while ((status = post_once(task, synchronous, message, key, bytes, inner)) == MB_ERR_AGAIN) {
        mb_progress(mb_mpi.ep);
        mb_relax(mb_mpi.ep, &polls);
    }
    return status;
}

/* *inner stays NULL if a send is over at once. */
static int post(enum mb_mpi_task task, bool synchronous, mb_message *message, struct mb_key key,
                struct bytes bytes, mb_request **inner)
{
    return mb_mpi_class_of(post_when_room(task, synchronous, message, key, bytes, inner));
}

static mb_status send_when_room(mb_ep *ep, struct mb_key to, const void *buf, size_t len,
                                mb_request **inner)
{
    mb_status status = mb_send(ep, to, buf, len, inner);
    return status != MB_ERR_AGAIN ? status
                                  : post_when_room(MB_MPI_SEND, false, NULL, to,
                                                   (struct bytes){(void *)buf, len}, inner);
}

static mb_status receive_when_room(mb_ep *ep, struct mb_key from, void *buf, size_t len,
                                   mb_request **inner)
{
    mb_status status = mb_recv(ep, from, buf, len, inner);
    return status != MB_ERR_AGAIN
               ? status
               : post_when_room(MB_MPI_RECEIVE, false, NULL, from, (struct bytes){buf, len}, inner);
}

/* The reference stack queues whatever it cannot send yet. */
void mb_mpi_transfers_open(void)
{
    bool has_room = mb_ep_attr(mb_mpi.ep)->family == MB_FAMILY_REFERENCE;
    mb_mpi.send = has_room ? mb_send : send_when_room;
    mb_mpi.recv = has_room ? mb_recv : receive_when_room;
}

int mb_mpi_exchange(struct mb_key key, void *buf, size_t len, bool send)
{
    mb_request *inner = NULL;
    MB_TRY(post(send ? MB_MPI_SEND : MB_MPI_RECEIVE, false, NULL, key,
                (struct bytes){.buf = buf, .len = len}, &inner));
    mb_status status = MB_OK;
    unsigned polls = 0;
    while (inner != NULL && (status = mb_test(mb_mpi.ep, inner, NULL)) == MB_PENDING)
        mb_mpi_idle(&polls);
    return mb_mpi_class_of(status);
}

static struct mb_key ack_key(int rank, uint64_t frame)
{
    return mb_key_of(MB_MPI_ACK_CONTEXT, rank, frame % mb_ep_attr(mb_mpi.ep)->max_tag);
}

static int acknowledge(struct mb_mpi_comm *comm, int rank, uint64_t frame)
{
    struct mb_mpi_request *ack = mb_mpi_request_new(comm, MB_MPI_SEND);
    MB_TRY(MB_ALLOCATED(ack));
    int result =
        post(MB_MPI_SEND, false, NULL, ack_key(rank, frame), (struct bytes){0}, &ack->inner);
    ack->stage = ack->inner != NULL ? MB_MPI_ACTIVE : MB_MPI_FINISHED;
    ack->full.orphan = true;
    mb_mpi_request_tend(ack);
    return result;
}

static int begin(struct mb_mpi_request *request)
{
    static _Atomic uint64_t frames;
    bool synchronous = request->full.mode == MB_MPI_SYNCHRONOUS;
    struct mb_key key = request->full.key;
    struct bytes bytes;
    request->full.frame = synchronous && mb_mpi.framed ? ++frames : 0;
    int result = stage(request, &bytes);
    if (result == MPI_SUCCESS)
        result = post(request->task, synchronous && !mb_mpi.framed, request->full.message, key,
                      bytes, &request->inner);
    if (result != MPI_SUCCESS) {
        unstage(request);
        return result;
    }
    /* The message is on its way, so a failure here is reported when the request ends. */
    if (synchronous && mb_mpi.framed)
        request->full.status.MPI_ERROR =
            post(MB_MPI_RECEIVE, false, NULL, ack_key(key.rank, request->full.frame),
                 (struct bytes){0}, &request->full.ack);
    if (request->task == MB_MPI_RECEIVE && mb_mpi.framed)
        mb_mpi_request_tend(request);
    return MPI_SUCCESS;
}

/* An orphan sends a copy, and the program's request is over at once. */
static int begin_buffered(const struct mb_mpi_request *request)
{
    struct mb_mpi_request *copy = mb_mpi_request_new(request->comm, MB_MPI_SEND);
    MB_TRY(MB_ALLOCATED(copy));
    mb_mpi_type_hold(request->full.payload.type);
    copy->full.payload = request->full.payload;
    copy->full.key = request->full.key;
    copy->full.copy_first = copy->full.orphan = true;
    int result = mb_mpi_buffer_reserve(copy->comm, copy->full.payload.bytes, &copy->full.share);
    if (result == MPI_SUCCESS)
        result = mb_mpi_request_start(copy);
    mb_mpi_request_advance(copy);
    mb_mpi_request_tend(copy);
    return result;
}

int mb_mpi_transfer_start(struct mb_mpi_request *request)
{
    if (request->full.key.rank != MPI_PROC_NULL)
        return request->full.mode == MB_MPI_BUFFERED ? begin_buffered(request) : begin(request);
    if (request->task == MB_MPI_RECEIVE)
        request->full.status.MPI_SOURCE = MPI_PROC_NULL;
    return MPI_SUCCESS;
}

static int finish_receive(struct mb_mpi_request *request, mb_status result,
                          const struct mb_envelope *envelope)
{
    int class = mb_mpi_status_from(request->comm, result, envelope, &request->full.status);
    if (result != MB_OK && result != MB_ERR_TRUNCATED)
        return class;
    const char *packed = request->full.packed;
    if (packed != NULL) {
        memcpy(&request->full.frame, packed, frame_size());
        mb_mpi_payload_unpack(&request->full.payload, packed + frame_size(),
                              (size_t)mb_mpi_status_bytes(&request->full.status));
    }
    if (request->full.frame != 0)
        MB_TRY(acknowledge(request->comm, envelope->source, request->full.frame));
    return class;
}

/* Free *inner if it has finished, and return MB_PENDING if not. */
static mb_status collect(mb_request **inner, struct mb_envelope *envelope)
{
    mb_status result = mb_inspect(mb_mpi.ep, *inner, NULL);
    if (result != MB_PENDING && (result = mb_test(mb_mpi.ep, *inner, envelope)) != MB_PENDING)
        *inner = NULL;
    return result;
}

bool mb_mpi_transfer_advance(struct mb_mpi_request *request)
{
    MPI_Status *status = &request->full.status;
    struct mb_envelope envelope = {0};
    if (request->inner != NULL) {
        mb_status result = collect(&request->inner, &envelope);
        if (result == MB_PENDING)
            return false;
        if (request->task == MB_MPI_RECEIVE)
            status->MPI_ERROR = finish_receive(request, result, &envelope);
        else if (result != MB_OK)
            status->MPI_ERROR = mb_mpi_status_from(request->comm, result, &envelope, status);
        else
            mb_mpi_status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
        if (result != MB_OK && request->full.ack != NULL)
            mb_cancel(mb_mpi.ep, request->full.ack);
    }
    if (request->full.ack != NULL) {
        mb_status result = collect(&request->full.ack, NULL);
        if (result == MB_PENDING)
            return false;
        if (result != MB_OK && result != MB_ERR_CANCELLED)
            status->MPI_ERROR = mb_mpi_class_of(result);
    }
    unstage(request);
    return true;
}

int mb_mpi_transfer_cancel(struct mb_mpi_request *request)
{
    mb_mpi_lock();
    mb_status status = request->inner != NULL ? mb_cancel(mb_mpi.ep, request->inner) : MB_OK;
    mb_mpi_unlock();
    return mb_mpi_class_of(status);
}
