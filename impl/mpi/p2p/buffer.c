/* A buffer's size limits what may be in flight, as the standard's model does, but the copies
 * themselves are made in the library's own memory. */
#include "impl/mpi/environment/session.h"
#include "impl/mpi/p2p/request.h"
#include <stdlib.h>

struct mb_mpi_share {
    struct mb_list in_buffer;
    struct mb_mpi_buffer *buffer;
    size_t bytes;
    uint64_t number;
};

/* It ends when the first so many messages have left. */
struct flush {
    const struct mb_mpi_buffer *buffer;
    uint64_t messages;
};

static struct mb_mpi_buffer process_buffer;

static int find(int kind, void *owner, struct mb_mpi_buffer **buffer)
{
    struct mb_mpi_extras *extras;
    *buffer = &process_buffer;
    if (kind == 0)
        return MB_RUNNING();
    MB_TRY(mb_mpi_extras_find(kind, owner, &extras));
    *buffer = kind == MB_MPI_COMMS ? &MB_CONTAINER(extras, struct mb_mpi_comm, extras)->buffer
                                   : &MB_CONTAINER(extras, struct mb_mpi_session, extras)->buffer;
    return MPI_SUCCESS;
}

int mb_mpi_buffer_attach(int kind, void *owner, void *address, MPI_Count size)
{
    struct mb_mpi_buffer *buffer;
    MB_TRY(find(kind, owner, &buffer));
    size = address == MPI_BUFFER_AUTOMATIC ? 0 : size;
    MB_TRY(MB_REQUIRE(size >= 0, MPI_ERR_ARG, "the size is negative"));
    MB_TRY(MB_REQUIRE(address != NULL || size == 0, MPI_ERR_BUFFER, "the buffer is NULL"));
    MB_TRY(MB_REQUIRE(!buffer->attached, MPI_ERR_BUFFER, "a buffer is attached already"));
    mb_mpi_lock();
    buffer->attached = true;
    buffer->address = address;
    buffer->size = size;
    mb_list_init(&buffer->shares);
    mb_mpi_unlock();
    return MPI_SUCCESS;
}

static bool is_flushed(struct mb_mpi_request *request)
{
    const struct flush *flush = request->full.state;
    return flush->buffer->used == 0 ||
           MB_CONTAINER(flush->buffer->shares.next, struct mb_mpi_share, in_buffer)->number >=
               flush->messages;
}

/* With no place for a request, wait. */
static int flush(int kind, void *owner, MPI_Request *handle)
{
    static const struct mb_mpi_request_ops ops = {.advance = is_flushed};
    struct mb_mpi_buffer *buffer;
    MB_TRY(find(kind, owner, &buffer));
    struct mb_mpi_request *request =
        mb_mpi_request_of(kind == MB_MPI_COMMS ? mb_mpi_comm_lookup(owner) : &mb_mpi_self, &ops,
                          sizeof(struct flush));
    MB_TRY(MB_ALLOCATED(request));
    mb_mpi_lock();
    *(struct flush *)request->full.state = (struct flush){buffer, buffer->messages};
    mb_mpi_unlock();
    return handle != NULL ? mb_mpi_request_issue(request, handle)
                          : mb_mpi_request_run(request, MPI_STATUS_IGNORE);
}

int mb_mpi_buffer_detach(int kind, void *owner, void **address, MPI_Count *size)
{
    struct mb_mpi_buffer *buffer;
    MB_TRY(find(kind, owner, &buffer));
    mb_mpi_lock();
    *address = buffer->address;
    *size = buffer->size;
    buffer->attached = false;
    buffer->address = NULL;
    buffer->size = 0;
    mb_mpi_unlock();
    return flush(kind, owner, NULL);
}

MB_MPI_CALL(Buffer_flush, void)
{
    return MB_RAISE(NULL, flush(0, NULL, NULL));
}

MB_MPI_CALL(Buffer_iflush, MPI_Request *request)
{
    MB_CHECK(NULL, MB_GIVEN(request));
    return MB_RAISE(NULL, flush(0, NULL, request));
}

#define FLUSH_CALLS(prefix, kind)                                                                  \
    MB_MPI_CALL(prefix##_flush_buffer, MPI_##prefix owner)                                         \
    {                                                                                              \
        return MB_RAISE(owner, flush(kind, owner, NULL));                                          \
    }                                                                                              \
    MB_MPI_CALL(prefix##_iflush_buffer, MPI_##prefix owner, MPI_Request *request)                  \
    {                                                                                              \
        MB_CHECK(owner, MB_GIVEN(request));                                                        \
        return MB_RAISE(owner, flush(kind, owner, request));                                       \
    }

FLUSH_CALLS(Comm, MB_MPI_COMMS)
FLUSH_CALLS(Session, MB_MPI_SESSIONS)

static bool take(struct mb_mpi_comm *comm, struct mb_mpi_share *share)
{
    mb_mpi_lock();
    struct mb_mpi_session *session = mb_mpi_object_find(&mb_mpi_sessions, comm->group->session);
    struct mb_mpi_buffer *buffer = comm->buffer.attached                         ? &comm->buffer
                                   : session != NULL && session->buffer.attached ? &session->buffer
                                                                                 : &process_buffer;
    bool fits = buffer->address == MPI_BUFFER_AUTOMATIC ||
                share->bytes + buffer->used <= (size_t)buffer->size;
    if (fits) {
        share->buffer = buffer;
        share->number = buffer->messages++;
        buffer->used += share->bytes;
        mb_list_append(&buffer->shares, &share->in_buffer);
    }
    mb_mpi_unlock();
    return fits;
}

int mb_mpi_buffer_reserve(struct mb_mpi_comm *comm, size_t bytes, struct mb_mpi_share **out)
{
    struct mb_mpi_share *share = malloc(sizeof *share);
    MB_TRY(MB_ALLOCATED(share));
    share->bytes = bytes + MPI_BSEND_OVERHEAD;
    if (!take(comm, share)) {
        mb_mpi_progress();
        if (!take(comm, share)) {
            free(share);
            return mb_mpi_fault(MPI_ERR_BUFFER,
                                "the attached buffer has no room for %zu bytes and their overhead",
                                bytes);
        }
    }
    *out = share;
    return MPI_SUCCESS;
}

void mb_mpi_buffer_release(struct mb_mpi_share *share)
{
    mb_mpi_lock();
    share->buffer->used -= share->bytes;
    mb_list_remove(&share->in_buffer);
    mb_mpi_unlock();
    free(share);
}
