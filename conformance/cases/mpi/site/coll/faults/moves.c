/* Planted faults in barriers, and in collectives that move data. */
#include "conformance/cases/mpi/site/faults.h"

#define MOST_RANKS 64

static int bytes_of(MPI_Datatype type)
{
    int size;
    PMPI_Type_size(type, &size);
    return size;
}

int MPI_Barrier(MPI_Comm comm)
{
    return PLANTED(early_exit) && size_of(comm) == 2 ? MPI_SUCCESS : PMPI_Barrier(comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    if (PLANTED(blocking_start))
        PMPI_Barrier(comm);
    if (PLANTED(stray_message) && rank_in(comm) == 0)
        PMPI_Send(NULL, 0, MPI_BYTE, 1, 7, comm);
    return PMPI_Ibarrier(comm, request);
}

int MPI_Bcast(void *buf, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    bool cut = PLANTED(long_broadcast) && count * bytes_of(type) >= 4096;
    return PMPI_Bcast(buf, count - cut, type, root, comm);
}

static struct {
    void *buf;
    int count, root;
    MPI_Datatype type;
    MPI_Comm comm;
    MPI_Request *request;
} put_off;

int MPI_Ibcast(void *buf, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    if (!PLANTED(late_type))
        return PMPI_Ibcast(buf, count, type, root, comm, request);
    put_off = (__typeof__(put_off)){buf, count, root, type, comm, request};
    return MPI_SUCCESS;
}

/* The broadcast that was put off finds only a size where its type was. */
int MPI_Type_free(MPI_Datatype *type)
{
    if (put_off.request != NULL) {
        PMPI_Ibcast(put_off.buf, put_off.count * bytes_of(put_off.type), MPI_BYTE, put_off.root,
                    put_off.comm, put_off.request);
        put_off.request = NULL;
    }
    return PMPI_Type_free(type);
}

int MPI_Gather(const void *send, int send_count, MPI_Datatype send_type, void *recv, int recv_count,
               MPI_Datatype recv_type, int root, MPI_Comm comm)
{
    if (PLANTED(checks_ignored_type) && recv_type == MPI_DATATYPE_NULL)
        return MPI_ERR_TYPE;
    return PMPI_Gather(send, send_count, send_type, recv, recv_count, recv_type, root, comm);
}

int MPI_Igather(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                int recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm,
                MPI_Request *request)
{
    if (PLANTED(char_gather) && recv_type == MPI_CHAR)
        send_count = recv_count = 0;
    return PMPI_Igather(send, send_count, send_type, recv, recv_count, recv_type, root, comm,
                        request);
}

int MPI_Gatherv(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                const int counts[], const int displs[], MPI_Datatype recv_type, int root,
                MPI_Comm comm)
{
    int changed[MOST_RANKS], last = size_of(comm) - 1;
    if (PLANTED(packed_gatherv) && rank_in(comm) == root && last < MOST_RANKS) {
        for (int i = 0; i <= last; i++)
            changed[i] = i == 0 ? 0 : changed[i - 1] + counts[i - 1];
        if (displs[0] >= 0 && displs[last] > 0)
            displs = changed;
    }
    return PMPI_Gatherv(send, send_count, send_type, recv, counts, displs, recv_type, root, comm);
}

int MPI_Scatter(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                int recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm)
{
    if (PLANTED(flat_scatter)) {
        MPI_Aint lb, extent;
        PMPI_Type_get_extent(send_type, &lb, &extent);
        if (lb == 0 && extent == bytes_of(send_type)) {
            send_count *= (int)extent;
            send_type = MPI_BYTE;
        }
    }
    return PMPI_Scatter(send, send_count, send_type, recv, recv_count, recv_type, root, comm);
}

int MPI_Allgather(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                  int recv_count, MPI_Datatype recv_type, MPI_Comm comm)
{
    bool planted = PLANTED(five_ranks) && size_of(comm) == 5;
    if (planted)
        PMPI_Comm_split(comm, 0, rank_in(comm) == 0 ? 1 : 2 * rank_in(comm) - 2, &comm);
    int code = PMPI_Allgather(send, send_count, send_type, recv, recv_count, recv_type, comm);
    if (planted)
        PMPI_Comm_free(&comm);
    return code;
}

int MPI_Allgatherv(const void *send, int send_count, MPI_Datatype send_type, void *recv,
                   const int counts[], const int displs[], MPI_Datatype recv_type, MPI_Comm comm)
{
    int changed[MOST_RANKS];
    if (PLANTED(narrow_displacements) && size_of(comm) <= MOST_RANKS && recv_type == MPI_INT) {
        for (int i = 0; i < size_of(comm); i++)
            changed[i] = (int)((unsigned)displs[i] * 4) / 4;
        displs = changed;
    }
    return PMPI_Allgatherv(send, send_count, send_type, recv, counts, displs, recv_type, comm);
}
