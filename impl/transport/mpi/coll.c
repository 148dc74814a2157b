/* The MPI library's own collectives, for the native engine. Each is one call of the library. */
#include "adapter.h"
#include <matchbench/coll_offload.h>
#include <stdlib.h>
#include <string.h>

struct group {
    MPI_Comm comm;
};

/* A descriptor in MPI's terms. */
struct terms {
    const void *send;
    void *recv;
    int count;
    MPI_Datatype type;
    MPI_Op op;
};

static mb_status available(void *self)
{
    (void)self;
    return MB_OK;
}

static int make_communicator(const struct mb_mpi *mpi, const struct mb_members *members,
                             MPI_Comm *comm)
{
    MPI_Group world;
    MPI_Group chosen;
    /* MPICH 4.0 crashes below unless the parent itself has been asked for its group. */
    int code = MPI_Comm_group(mpi->own, &world);
    if (code != MPI_SUCCESS)
        return code;
    code = MPI_Group_incl(world, members->runtime.ranks, members->ranks, &chosen);
    MPI_Group_free(&world);
    if (code != MPI_SUCCESS)
        return code;
    /* Some libraries match this tag with point-to-point ones, and the adapter waits on tag 0. */
    code = MPI_Comm_create_group(mpi->own, chosen, 1 + (int)members->context, comm);
    MPI_Group_free(&chosen);
    return code == MPI_SUCCESS ? MPI_Comm_set_errhandler(*comm, MPI_ERRORS_RETURN) : code;
}

static mb_status open_group(void *self, const struct mb_members *members, void **out)
{
    MPI_Comm comm = MPI_COMM_NULL;
    mb_status status =
        mb_mpi_check("MPI_Comm_create_group", make_communicator(self, members, &comm));
    if (status != MB_OK)
        return status;
    struct group *group = malloc(sizeof *group);
    if (group == NULL) {
        MPI_Comm_free(&comm);
        return mb_fail(MB_ERR_NOMEM, "mpi: no memory for a group");
    }
    group->comm = comm;
    *out = group;
    return MB_OK;
}

static void close_group(void *opened)
{
    struct group *group = opened;
    MPI_Comm_free(&group->comm);
    free(group);
}

static bool reduces(enum mb_coll_kind kind)
{
    return kind == MB_COLL_REDUCE || kind == MB_COLL_ALLREDUCE || kind == MB_COLL_REDUCE_SCATTER;
}

static size_t count_of(const struct mb_coll_desc *desc)
{
    if (desc->kind == MB_COLL_BARRIER)
        return 0;
    return reduces(desc->kind) ? desc->bytes / mb_type_size(desc->reduction.type) : desc->bytes;
}

static mb_status check(void *group, const struct mb_coll_desc *desc)
{
    (void)group;
    if (count_of(desc) > INT_MAX)
        return mb_fail(MB_ERR_UNSUPPORTED, "mpi: a count of %zu does not fit an int",
                       count_of(desc));
    return MB_OK;
}

static struct terms terms_of(const struct mb_coll_desc *desc)
{
    struct terms terms = {desc->send == MB_IN_PLACE ? MPI_IN_PLACE : desc->send,
                          desc->recv == MB_IN_PLACE ? MPI_IN_PLACE : desc->recv,
                          (int)count_of(desc), MPI_BYTE, MPI_OP_NULL};
    if (reduces(desc->kind)) {
        /* These handles are not constants in every library. */
        const MPI_Datatype types[] = {MPI_INT8_T,  MPI_UINT8_T,  MPI_INT16_T, MPI_UINT16_T,
                                      MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T, MPI_UINT64_T,
                                      MPI_FLOAT,   MPI_DOUBLE};
        const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                              MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
        terms.type = types[desc->reduction.type];
        terms.op = ops[desc->reduction.op];
    }
    return terms;
}

/* The blocking call if request is NULL, and otherwise its non-blocking twin. */
#define EITHER(blocking, twin, ...)                                                                \
    (request == NULL ? mb_mpi_check(#blocking, blocking(__VA_ARGS__, comm))                        \
                     : mb_mpi_check(#twin, twin(__VA_ARGS__, comm, request)))
#define BLOCKS t.send, t.count, t.type, t.recv, t.count, t.type
#define OPERANDS t.send, t.recv, t.count, t.type, t.op

static mb_status call(MPI_Comm comm, const struct mb_coll_desc *desc, MPI_Request *request)
{
    struct terms t = terms_of(desc);
    switch (desc->kind) {
    case MB_COLL_BCAST: return EITHER(MPI_Bcast, MPI_Ibcast, t.recv, t.count, t.type, desc->root);
    case MB_COLL_REDUCE: return EITHER(MPI_Reduce, MPI_Ireduce, OPERANDS, desc->root);
    case MB_COLL_ALLREDUCE: return EITHER(MPI_Allreduce, MPI_Iallreduce, OPERANDS);
    case MB_COLL_GATHER: return EITHER(MPI_Gather, MPI_Igather, BLOCKS, desc->root);
    case MB_COLL_SCATTER: return EITHER(MPI_Scatter, MPI_Iscatter, BLOCKS, desc->root);
    case MB_COLL_ALLGATHER: return EITHER(MPI_Allgather, MPI_Iallgather, BLOCKS);
    case MB_COLL_ALLTOALL: return EITHER(MPI_Alltoall, MPI_Ialltoall, BLOCKS);
    case MB_COLL_REDUCE_SCATTER:
        return EITHER(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, OPERANDS);
    default:
        return request == NULL ? mb_mpi_check("MPI_Barrier", MPI_Barrier(comm))
                               : mb_mpi_check("MPI_Ibarrier", MPI_Ibarrier(comm, request));
    }
}

static mb_status run(void *group, const struct mb_coll_desc *desc)
{
    return call(((struct group *)group)->comm, desc, NULL);
}

/* A request's handle travels in the bytes of the engine's pointer. */
_Static_assert(sizeof(MPI_Request) <= sizeof(void *), "an MPI request must fit a pointer");

static mb_status post(void *group, const struct mb_coll_desc *desc, void **request)
{
    MPI_Request handle = MPI_REQUEST_NULL;
    mb_status status = call(((struct group *)group)->comm, desc, &handle);
    memcpy((void *)request, &handle, sizeof handle);
    return status == MB_OK ? MB_PENDING : status;
}

static mb_status test(void *group, void *request)
{
    (void)group;
    MPI_Request handle;
    memcpy(&handle, (const void *)&request, sizeof handle);
    int finished = 0;
    mb_status status = mb_mpi_check("MPI_Test", MPI_Test(&handle, &finished, MPI_STATUS_IGNORE));
    return status == MB_OK && !finished ? MB_PENDING : status;
}

const void *mb_mpi_extension(void *self, const char *name)
{
    static const struct mb_native_ops native = {
        .base = {sizeof native, available, open_group, close_group},
        .check = check,
        .post = post,
        .test = test,
        .run = run,
    };
    const struct mb_mpi *mpi = self;
    if (strcmp(name, "mpi.init_ns") == 0)
        return &mpi->init_ns;
    if (strcmp(name, "mpi.crowded") == 0)
        return &mpi->crowded;
    return strcmp(name, MB_NATIVE_EXTENSION) == 0 ? (const void *)&native : mb_mpi_describe(name);
}
