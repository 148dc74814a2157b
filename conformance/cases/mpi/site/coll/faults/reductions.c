/* Planted faults in reductions. */
#include "conformance/cases/mpi/site/faults.h"

#define MOST_REQUESTS 16

static bool is_displaced(MPI_Datatype type)
{
    MPI_Aint lb, extent;
    PMPI_Type_get_true_extent(type, &lb, &extent);
    return lb != 0;
}

int MPI_Reduce(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm)
{
    count -= PLANTED(displaced_reduce) && is_displaced(type);
    return PMPI_Reduce(send, recv, count, type, op, root, comm);
}

int MPI_Reduce_scatter_block(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm)
{
    if (PLANTED(displaced_reduce_scatter) && is_displaced(type))
        return MPI_SUCCESS;
    return PMPI_Reduce_scatter_block(send, recv, count, type, op, comm);
}

int MPI_Reduce_local(const void *in, void *inout, int count, MPI_Datatype type, MPI_Op op)
{
    if (PLANTED(vector_remainder) && op == MPI_BXOR && count > 64)
        count -= count % 4;
    return PMPI_Reduce_local(in, inout, count, type, op);
}

int MPI_Ireduce(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op, int root,
                MPI_Comm comm, MPI_Request *request)
{
    if (PLANTED(signed_maximum) && type == MPI_UNSIGNED_SHORT)
        type = MPI_SHORT;
    return PMPI_Ireduce(send, recv, count, type, op, root, comm, request);
}

int MPI_Scan(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    count -= PLANTED(displaced_scan) && is_displaced(type);
    if (!PLANTED(reordered_scan))
        return PMPI_Scan(send, recv, count, type, op, comm);
    PMPI_Comm_split(comm, 0, rank_in(MPI_COMM_WORLD), &comm);
    int code = PMPI_Scan(send, recv, count, type, op, comm);
    PMPI_Comm_free(&comm);
    return code;
}

int MPI_Exscan(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int size;
    PMPI_Comm_size(comm, &size);
    bool inclusive = PLANTED(inclusive_exscan) && size == 4;
    return (inclusive ? PMPI_Scan : PMPI_Exscan)(send, recv, count, type, op, comm);
}

int MPI_Iexscan(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op,
                MPI_Comm comm, MPI_Request *request)
{
    if (PLANTED(third_operand) && op == MPI_MAX)
        op = MPI_MIN;
    return PMPI_Iexscan(send, recv, count, type, op, comm, request);
}

int MPI_Allreduce(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    int size, inter;
    PMPI_Comm_size(comm, &size);
    PMPI_Comm_test_inter(comm, &inter);
    count -= PLANTED(displaced_allreduce) && is_displaced(type);
    bool reversed = PLANTED(assumes_commuting) && !inter;
    if (reversed)
        PMPI_Comm_split(comm, 0, size - rank_in(comm), &comm);
    int code = PMPI_Allreduce(send, recv, count, type, op,
                              PLANTED(own_group) && inter ? MPI_COMM_SELF : comm);
    if (reversed)
        PMPI_Comm_free(&comm);
    if (PLANTED(own_rounding) && op == MPI_SUM && count > 0 && rank_in(comm) == size - 1) {
        if (type == MPI_FLOAT)
            *(float *)recv *= 1 + 0x1p-23F;
        else if (type == MPI_DOUBLE)
            *(double *)recv *= 1 + 0x1p-52;
    }
    return code;
}

#if MPI_VERSION >= 4
/* The persistent allreduces of the latest variant, in the order of their making. */
static struct {
    MPI_Request request;
    const void *send;
    void *recv;
    int count;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Comm comm;
    int starts;
} made[MOST_REQUESTS];
static int made_count;

int MPI_Allreduce_init(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op,
                       MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    int code = PMPI_Allreduce_init(send, recv, count, type, op, comm, info, request);
    if (made_count < MOST_REQUESTS)
        made[made_count++] = (__typeof__(*made)){*request, send, recv, count, type, op, comm, 0};
    return code;
}

int MPI_Request_free(MPI_Request *request)
{
    made_count = 0;
    return PMPI_Request_free(request);
}

/* A request that is left inactive seems complete. */
int MPI_Start(MPI_Request *request)
{
    for (__typeof__(*made) *m = made; m < made + made_count; m++) {
        if (m->request != *request)
            continue;
        if (PLANTED(stale_restart) && ++m->starts == 3)
            return MPI_SUCCESS;
        if (PLANTED(matched_by_start))
            return PMPI_Allreduce(m->send, m->recv, m->count, m->type, m->op, m->comm);
    }
    return PMPI_Start(request);
}

int MPI_Startall(int count, MPI_Request requests[])
{
    int code = MPI_SUCCESS;
    for (int i = 0; i < count && code == MPI_SUCCESS; i++)
        code = MPI_Start(&requests[i]);
    return code;
}
#endif
