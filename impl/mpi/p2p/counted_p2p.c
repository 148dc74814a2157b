/* The calls that send and receive. The five commonest have a short path for plain arguments. */
#include "impl/mpi/counted.h"
#include "impl/mpi/p2p/request.h"

#define TRANSFER(peer) (&(struct mb_mpi_transfer){buf, count, type, peer, tag, comm})

static MB_NOINLINE int transfer(const struct mb_mpi_transfer *what, enum mb_mpi_task task,
                                enum mb_mpi_mode mode, enum mb_mpi_form form, MPI_Status *status,
                                MPI_Request *handle)
{
    struct mb_mpi_request *request;
    MB_TRY(mb_mpi_transfer_prepare(what, task, mode, &request));
    request->full.persistent = form == MB_MPI_PERSISTENT;
    return form == MB_MPI_BLOCKING ? mb_mpi_request_run(request, status)
                                   : mb_mpi_request_issue(request, handle);
}

/* The communicator, if the stack can take these arguments as they are. */
static MB_INLINE struct mb_mpi_comm *plain(const void *buf, mb_count count, MPI_Datatype type,
                                           int peer, int tag, MPI_Comm handle, bool wildcards,
                                           size_t *bytes)
{
    struct mb_mpi_comm *comm = mb_mpi_comm_lookup(handle);
    bool fits = mb_mpi.plain && comm != NULL && mb_mpi_plain_bytes(buf, count, type, bytes) &&
                ((unsigned)peer < (unsigned)comm->size || (wildcards && peer == MPI_ANY_SOURCE)) &&
                ((unsigned)tag <= (unsigned)mb_mpi.tag_ub || (wildcards && tag == MPI_ANY_TAG));
    return MB_LIKELY(fits) ? comm : NULL;
}

MB_MPI_COUNTED(Send, const void *buf, mb_count count, MPI_Datatype type, int dest, int tag,
               MPI_Comm comm)
{
    size_t bytes = 0;
    const struct mb_mpi_comm *on = plain(buf, count, type, dest, tag, comm, false, &bytes);
    if (MB_UNLIKELY(on == NULL))
        return MB_RAISE(comm, transfer(TRANSFER(dest), MB_MPI_SEND, MB_MPI_STANDARD,
                                       MB_MPI_BLOCKING, NULL, NULL));
    struct mb_key to = mb_key_of(on->context, on->members[dest], (uint64_t)tag);
    return MB_RAISE(comm, mb_mpi_class_of(mb_send_wait(mb_mpi.ep, to, buf, bytes)));
}

MB_MPI_COUNTED(Recv, void *buf, mb_count count, MPI_Datatype type, int source, int tag,
               MPI_Comm comm, MPI_Status *status)
{
    size_t bytes = 0;
    const struct mb_mpi_comm *on = plain(buf, count, type, source, tag, comm, true, &bytes);
    if (MB_UNLIKELY(on == NULL))
        return MB_RAISE(comm, transfer(TRANSFER(source), MB_MPI_RECEIVE, MB_MPI_STANDARD,
                                       MB_MPI_BLOCKING, status, NULL));
    struct mb_key from = mb_mpi_key(on, source, tag);
    if (status == MPI_STATUS_IGNORE)
        return MB_RAISE(comm, mb_mpi_class_of(mb_recv_wait(mb_mpi.ep, from, buf, bytes, NULL)));
    struct mb_envelope envelope;
    mb_status result = mb_recv_wait(mb_mpi.ep, from, buf, bytes, &envelope);
    return MB_RAISE(comm, mb_mpi_status_from_plain(on, result, &envelope, status));
}

MB_MPI_COUNTED(Isend, const void *buf, mb_count count, MPI_Datatype type, int dest, int tag,
               MPI_Comm comm, MPI_Request *handle)
{
    size_t bytes = 0;
    struct mb_mpi_comm *on = plain(buf, count, type, dest, tag, comm, false, &bytes);
    if (MB_UNLIKELY(on == NULL || handle == NULL || mb_mpi_requests.free == NULL))
        return MB_RAISE(comm, transfer(TRANSFER(dest), MB_MPI_SEND, MB_MPI_STANDARD,
                                       MB_MPI_IMMEDIATE, NULL, handle));
    mb_request *inner;
    struct mb_key to = mb_key_of(on->context, on->members[dest], (uint64_t)tag);
    *handle = MB_MPI_SENT;
    mb_status status = mb_mpi.send(mb_mpi.ep, to, buf, bytes, &inner);
    if (MB_LIKELY(status == MB_OK))
        return MPI_SUCCESS;
    if (status != MB_PENDING)
        return MB_RAISE(mb_mpi_comm_handle(on), mb_mpi_class_of(status));
    struct mb_mpi_request *request = mb_mpi_request_new_plain(on, MB_MPI_SEND);
    request->inner = inner;
    *handle = MB_MPI_HANDLE(MPI_Request, request);
    return MPI_SUCCESS;
}

MB_MPI_COUNTED(Irecv, void *buf, mb_count count, MPI_Datatype type, int source, int tag,
               MPI_Comm comm, MPI_Request *handle)
{
    size_t bytes = 0;
    struct mb_mpi_comm *on = plain(buf, count, type, source, tag, comm, true, &bytes);
    if (MB_UNLIKELY(on == NULL || handle == NULL || mb_mpi_requests.free == NULL))
        return MB_RAISE(comm, transfer(TRANSFER(source), MB_MPI_RECEIVE, MB_MPI_STANDARD,
                                       MB_MPI_IMMEDIATE, NULL, handle));
    struct mb_key from = mb_mpi_key(on, source, tag);
    struct mb_mpi_request *request = mb_mpi_request_new_plain(on, MB_MPI_RECEIVE);
    mb_status status = mb_mpi.recv(mb_mpi.ep, from, buf, bytes, &request->inner);
    if (MB_LIKELY(status == MB_PENDING)) {
        *handle = MB_MPI_HANDLE(MPI_Request, request);
        return MPI_SUCCESS;
    }
    MPI_Comm owner = mb_mpi_comm_handle(request->comm);
    mb_mpi_request_free_plain(request);
    return MB_RAISE(owner, mb_mpi_class_of(status));
}

MB_MPI_COUNTED(Recv_init, void *buf, mb_count count, MPI_Datatype type, int source, int tag,
               MPI_Comm comm, MPI_Request *handle)
{
    return MB_RAISE(comm, transfer(TRANSFER(source), MB_MPI_RECEIVE, MB_MPI_STANDARD,
                                   MB_MPI_PERSISTENT, NULL, handle));
}

#define BLOCKING_SEND(name, mode)                                                                  \
    MB_MPI_COUNTED(name, const void *buf, mb_count count, MPI_Datatype type, int dest, int tag,    \
                   MPI_Comm comm)                                                                  \
    {                                                                                              \
        return MB_RAISE(comm,                                                                      \
                        transfer(TRANSFER(dest), MB_MPI_SEND, mode, MB_MPI_BLOCKING, NULL, NULL)); \
    }
#define REQUESTED_SEND(name, mode, form)                                                           \
    MB_MPI_COUNTED(name, const void *buf, mb_count count, MPI_Datatype type, int dest, int tag,    \
                   MPI_Comm comm, MPI_Request *handle)                                             \
    {                                                                                              \
        return MB_RAISE(comm, transfer(TRANSFER(dest), MB_MPI_SEND, mode, form, NULL, handle));    \
    }

/* A ready send is a standard one, as the standard allows. */
BLOCKING_SEND(Rsend, MB_MPI_STANDARD)
BLOCKING_SEND(Ssend, MB_MPI_SYNCHRONOUS)
BLOCKING_SEND(Bsend, MB_MPI_BUFFERED)
REQUESTED_SEND(Irsend, MB_MPI_STANDARD, MB_MPI_IMMEDIATE)
REQUESTED_SEND(Issend, MB_MPI_SYNCHRONOUS, MB_MPI_IMMEDIATE)
REQUESTED_SEND(Ibsend, MB_MPI_BUFFERED, MB_MPI_IMMEDIATE)
REQUESTED_SEND(Send_init, MB_MPI_STANDARD, MB_MPI_PERSISTENT)
REQUESTED_SEND(Rsend_init, MB_MPI_STANDARD, MB_MPI_PERSISTENT)
REQUESTED_SEND(Ssend_init, MB_MPI_SYNCHRONOUS, MB_MPI_PERSISTENT)
REQUESTED_SEND(Bsend_init, MB_MPI_BUFFERED, MB_MPI_PERSISTENT)

MB_MPI_COUNTED(Mrecv, void *buf, mb_count count, MPI_Datatype type, MPI_Message *message,
               MPI_Status *status)
{
    struct mb_mpi_request *request;
    MPI_Comm comm = NULL;
    int result = mb_mpi_message_prepare(buf, count, type, message, &comm, &request);
    return MB_RAISE(comm, result == MPI_SUCCESS ? mb_mpi_request_run(request, status) : result);
}

MB_MPI_COUNTED(Imrecv, void *buf, mb_count count, MPI_Datatype type, MPI_Message *message,
               MPI_Request *handle)
{
    struct mb_mpi_request *request;
    MPI_Comm comm = NULL;
    MB_CHECK(NULL, MB_GIVEN(handle));
    int result = mb_mpi_message_prepare(buf, count, type, message, &comm, &request);
    return MB_RAISE(comm, result == MPI_SUCCESS ? mb_mpi_request_issue(request, handle) : result);
}

static int send_and_receive(const struct mb_mpi_transfer *send, const struct mb_mpi_transfer *recv,
                            enum mb_mpi_form form, MPI_Status *status, MPI_Request *handle)
{
    struct mb_mpi_comm *comm;
    MB_TRY(mb_mpi_comm_find(send->comm, &comm));
    struct mb_mpi_request *both = mb_mpi_request_of(comm, &mb_mpi_all_parts, 0);
    MB_TRY(MB_ALLOCATED(both));
    /* The receive is posted first, so that the peer's message finds it. But when they share a
     * buffer, the send must take its copy before anything can arrive. */
    bool shared = send->buf == recv->buf;
    both->full.parts = both->full.halves;
    for (size_t i = 0; i < MB_COUNT(both->full.halves); i++, both->full.part_count++) {
        bool sends = (i == 0) == shared;
        int result = mb_mpi_transfer_prepare_on(
            comm, sends ? send : recv, sends ? MB_MPI_SEND : MB_MPI_RECEIVE, &both->full.halves[i]);
        if (result != MPI_SUCCESS) {
            mb_mpi_request_free(both);
            return result;
        }
    }
    both->full.halves[0]->full.copy_first = shared;
    return form == MB_MPI_BLOCKING ? mb_mpi_request_run(both, status)
                                   : mb_mpi_request_issue(both, handle);
}

/* False unless both halves are plain. The send only starts, so two ranks may wait for each other.
 */
static MB_INLINE bool exchange_plain(const struct mb_mpi_transfer *send,
                                     const struct mb_mpi_transfer *recv, MPI_Status *status,
                                     int *result)
{
    size_t sent = 0;
    size_t room = 0;
    const struct mb_mpi_comm *on = plain(send->buf, (mb_count)send->count, send->type, send->peer,
                                         send->tag, send->comm, false, &sent);
    if (on == NULL || send->buf == recv->buf ||
        plain(recv->buf, (mb_count)recv->count, recv->type, recv->peer, recv->tag, recv->comm, true,
              &room) == NULL)
        return false;
    mb_request *sending = NULL;
    mb_status sends =
        mb_mpi.send(mb_mpi.ep, mb_mpi_key(on, send->peer, send->tag), send->buf, sent, &sending);
    *result = MPI_SUCCESS;
    if (MB_LIKELY(sends >= MB_OK)) {
        struct mb_envelope envelope;
        mb_status ending = mb_recv_wait(mb_mpi.ep, mb_mpi_key(on, recv->peer, recv->tag),
                                        (void *)recv->buf, room, &envelope);
        *result = mb_mpi_status_from_plain(on, ending, &envelope, status);
    }
    if (sends == MB_PENDING)
        sends = mb_wait(mb_mpi.ep, sending, NULL);
    if (*result == MPI_SUCCESS)
        *result = mb_mpi_class_of(sends);
    return true;
}

#define SENDRECV(name, form, last, status, handle)                                                 \
    MB_MPI_COUNTED(name, const void *send, mb_count send_count, MPI_Datatype send_type, int dest,  \
                   int send_tag, void *recv, mb_count recv_count, MPI_Datatype recv_type,          \
                   int source, int recv_tag, MPI_Comm comm, last)                                  \
    {                                                                                              \
        struct mb_mpi_transfer out = {send, send_count, send_type, dest, send_tag, comm};          \
        struct mb_mpi_transfer in = {recv, recv_count, recv_type, source, recv_tag, comm};         \
        int result;                                                                                \
        if ((form) != MB_MPI_BLOCKING || !exchange_plain(&out, &in, status, &result))              \
            result = send_and_receive(&out, &in, form, status, handle);                            \
        return MB_RAISE(comm, result);                                                             \
    }                                                                                              \
    MB_MPI_COUNTED(name##_replace, void *buf, mb_count count, MPI_Datatype type, int dest,         \
                   int send_tag, int source, int recv_tag, MPI_Comm comm, last)                    \
    {                                                                                              \
        struct mb_mpi_transfer out = {buf, count, type, dest, send_tag, comm};                     \
        struct mb_mpi_transfer in = {buf, count, type, source, recv_tag, comm};                    \
        return MB_RAISE(comm, send_and_receive(&out, &in, form, status, handle));                  \
    }

SENDRECV(Sendrecv, MB_MPI_BLOCKING, MPI_Status *status, status, NULL)
SENDRECV(Isendrecv, MB_MPI_IMMEDIATE, MPI_Request *handle, NULL, handle)

static int detach(int kind, void *owner, void *buffer, mb_count *size)
{
    MPI_Count whole = 0;
    MB_TRY(MB_GIVEN(buffer));
    MB_TRY(MB_GIVEN(size));
    MB_TRY(mb_mpi_buffer_detach(kind, owner, buffer, &whole));
    *size = mb_count_or_undefined(whole);
    return MPI_SUCCESS;
}

MB_MPI_COUNTED(Buffer_attach, void *buffer, mb_count size)
{
    return MB_RAISE(NULL, mb_mpi_buffer_attach(0, NULL, buffer, size));
}

MB_MPI_COUNTED(Buffer_detach, void *buffer, mb_count *size)
{
    return MB_RAISE(NULL, detach(0, NULL, buffer, size));
}

#define BUFFER_CALLS(prefix, kind)                                                                 \
    MB_MPI_COUNTED(prefix##_attach_buffer, MPI_##prefix owner, void *buffer, mb_count size)        \
    {                                                                                              \
        return MB_RAISE(owner, mb_mpi_buffer_attach(kind, owner, buffer, size));                   \
    }                                                                                              \
    MB_MPI_COUNTED(prefix##_detach_buffer, MPI_##prefix owner, void *buffer, mb_count *size)       \
    {                                                                                              \
        return MB_RAISE(owner, detach(kind, owner, buffer, size));                                 \
    }

BUFFER_CALLS(Comm, MB_MPI_COMMS)
BUFFER_CALLS(Session, MB_MPI_SESSIONS)

static int count_in(const MPI_Status *status, MPI_Datatype handle, bool basic, mb_count *count)
{
    struct mb_mpi_type *type;
    MB_TRY(MB_GIVEN(status));
    MB_TRY(mb_mpi_type_find(handle, &type));
    MB_TRY(MB_GIVEN(count));
    MPI_Count bytes = mb_mpi_status_bytes(status);
    if (basic || type->size == 0)
        *count = mb_count_or_undefined(mb_mpi_elements_in(type, bytes));
    else
        *count = mb_count_or_undefined(bytes % type->size == 0 ? bytes / type->size : -1);
    return MPI_SUCCESS;
}

MB_MPI_COUNTED(Get_count, const MPI_Status *status, MPI_Datatype type, mb_count *count)
{
    return MB_RAISE(NULL, count_in(status, type, false, count));
}

MB_MPI_COUNTED(Get_elements, const MPI_Status *status, MPI_Datatype type, mb_count *count)
{
    return MB_RAISE(NULL, count_in(status, type, true, count));
}

MB_MPI_COUNTED(Status_set_elements, MPI_Status *status, MPI_Datatype handle, mb_count count)
{
    struct mb_mpi_type *type;
    MB_CHECK(NULL, MB_GIVEN(status));
    MB_CHECK(NULL, mb_mpi_type_find(handle, &type));
    MB_CHECK(NULL, MB_REQUIRE(count >= 0, MPI_ERR_COUNT, "the count is negative"));
    mb_mpi_status_set_bytes(status, type->size > 0 ? mb_mpi_bytes_of(type, count) : 0);
    return MPI_SUCCESS;
}
