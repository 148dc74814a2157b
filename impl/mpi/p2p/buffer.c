/* The buffer for buffered sends. Its size limits what may be in flight, as the standard's model
 * does, but the copies themselves are made in the library's own memory. */
#include "impl/mpi/p2p/request.h"

static struct {
    bool attached;
    void *address;
    MPI_Count size;
    size_t used;
} buffer;

int mb_mpi_buffer_attach(void *address, MPI_Count size)
{
    MB_TRY(MB_RUNNING());
    size = address == MPI_BUFFER_AUTOMATIC ? 0 : size;
    MB_TRY(MB_REQUIRE(size >= 0, MPI_ERR_ARG, "the size is negative"));
    MB_TRY(MB_REQUIRE(address != NULL || size == 0, MPI_ERR_BUFFER, "the buffer is NULL"));
    MB_TRY(MB_REQUIRE(!buffer.attached, MPI_ERR_BUFFER, "a buffer is attached already"));
    buffer.attached = true;
    buffer.address = address;
    buffer.size = size;
    return MPI_SUCCESS;
}

static bool is_empty(void)
{
    mb_mpi_lock();
    bool empty = buffer.used == 0;
    mb_mpi_unlock();
    return empty;
}

MB_MPI_CALL(Buffer_flush, void)
{
    MB_CHECK(NULL, MB_RUNNING());
    for (unsigned polls = 0; !is_empty();)
        mb_mpi_idle(&polls);
    return MPI_SUCCESS;
}

void mb_mpi_buffer_detach(void **address, MPI_Count *size)
{
    *address = buffer.address;
    *size = buffer.size;
    buffer.attached = false;
    buffer.address = NULL;
    buffer.size = 0;
}

static bool take(size_t share)
{
    mb_mpi_lock();
    bool fits =
        buffer.address == MPI_BUFFER_AUTOMATIC || share <= (size_t)buffer.size - buffer.used;
    buffer.used += fits ? share : 0;
    mb_mpi_unlock();
    return fits;
}

int mb_mpi_buffer_reserve(size_t bytes, size_t *share)
{
    size_t needed = bytes + MPI_BSEND_OVERHEAD;
    if (!take(needed)) {
        mb_mpi_progress();
        MB_TRY(MB_REQUIRE(take(needed), MPI_ERR_BUFFER,
                          "the attached buffer has no room for %zu bytes and their overhead",
                          bytes));
    }
    *share = needed;
    return MPI_SUCCESS;
}

void mb_mpi_buffer_release(size_t share)
{
    mb_mpi_lock();
    buffer.used -= share;
    mb_mpi_unlock();
}
