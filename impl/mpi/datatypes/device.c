#include "impl/mpi/datatypes/device.h"
#include <stdio.h>
#include <string.h>

static void must(mb_status status)
{
    if (status == MB_OK)
        return;
    fprintf(stderr, "matchbench MPI, rank %d: %s\n", mb_mpi_world.rank, mb_last_error());
    PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_OTHER);
}

/* A datatype of absolute addresses may join memory of several kinds. Any other lies in one
 * allocation. */
bool mb_mpi_payload_on_device(const struct mb_mpi_payload *payload)
{
    return mb_mpi.gpu != NULL && (mb_mpi_type_is_absolute(payload->type) ||
                                  mb_gpu_holds(mb_mpi.gpu, mb_mpi_payload_start(payload)));
}

void mb_mpi_device_begin(const struct mb_vector *vector, void *packed, bool pack)
{
    struct mb_cursor cursor = mb_cursor_of_vector(vector);
    if (mb_gpu_holds(mb_mpi.gpu, vector->base) || mb_gpu_holds(mb_mpi.gpu, packed))
        must(mb_gpu_begin_pack(mb_mpi.gpu, &cursor, packed, vector->count * vector->block, pack));
    else if (pack)
        mb_cursor_read(&cursor, packed, vector->count * vector->block);
    else
        mb_cursor_write(&cursor, packed, vector->count * vector->block);
}

void mb_mpi_device_finish(void)
{
    must(mb_gpu_finish(mb_mpi.gpu));
}

void mb_mpi_copy(void *to, const void *from, size_t len)
{
    if (mb_gpu_holds(mb_mpi.gpu, to) || mb_gpu_holds(mb_mpi.gpu, from))
        must(mb_gpu_copy(mb_mpi.gpu, to, from, len));
    else
        memcpy(to, from, len);
}

static int takes(enum mb_memory_kind kind)
{
    return mb_mpi.ep != NULL && (mb_ep_attr(mb_mpi.ep)->memory_kinds & MB_KIND(kind)) != 0;
}

int MPIX_Query_cuda_support(void)
{
    return takes(MB_MEMORY_CUDA);
}

int MPIX_Query_rocm_support(void)
{
    return takes(MB_MEMORY_ROCM);
}
