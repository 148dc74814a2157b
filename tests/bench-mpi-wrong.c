/* Preloaded, this makes a call or two of each MPI benchmark deliver wrong data. */
#include <mpi.h>
#include <stddef.h>
#include <string.h>

static char elsewhere[4096];

int MPI_Gather(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
               MPI_Datatype in_type, int root, MPI_Comm comm)
{
    return PMPI_Gather(out, out_count - 1, out_type, in, in_count - 1, in_type, root, comm);
}

int MPI_Scan(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    return PMPI_Scan(out, in, count - 1, type, op, comm);
}

int MPI_Get(void *buf, int count, MPI_Datatype type, int rank, MPI_Aint at, int far_count,
            MPI_Datatype far_type, MPI_Win win)
{
    return PMPI_Get(buf, count - 1, type, rank, at, far_count - 1, far_type, win);
}

int MPI_Fetch_and_op(const void *operand, void *before, MPI_Datatype type, int rank, MPI_Aint at,
                     MPI_Op op, MPI_Win win)
{
    (void)op;
    return PMPI_Fetch_and_op(operand, before, type, rank, at, MPI_REPLACE, win);
}

/* A persistent send keeps the bytes of its first start, so only a check of new ones finds it. */
static const void *unread;
static size_t unread_bytes;

int MPI_Send_init(const void *buf, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    unread = buf;
    unread_bytes = (size_t)count;
    return PMPI_Send_init(elsewhere, count, type, to, tag, comm, request);
}

int MPI_Startall(int count, MPI_Request requests[])
{
    if (unread != NULL)
        memcpy(elsewhere, unread, unread_bytes);
    unread = NULL;
    return PMPI_Startall(count, requests);
}

int MPI_Precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype type, int from, int tag,
                   MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return PMPI_Precv_init(partitions == 8 ? elsewhere : buf, partitions, count, type, from, tag,
                           comm, info, request);
}

int MPI_Type_create_indexed_block(int count, int length, const int places[], MPI_Datatype old,
                                  MPI_Datatype *type)
{
    return PMPI_Type_create_indexed_block(count - 1, length, places, old, type);
}

int MPI_Neighbor_alltoallw(const void *out, const int out_counts[], const MPI_Aint out_places[],
                           const MPI_Datatype out_types[], void *in, const int in_counts[],
                           const MPI_Aint in_places[], const MPI_Datatype in_types[], MPI_Comm comm)
{
    (void)out_counts, (void)in_counts;
    const int none[6] = {0};
    return PMPI_Neighbor_alltoallw(out, none, out_places, out_types, in, none, in_places, in_types,
                                   comm);
}
