/* Planted faults for the generator. The first show only when one call overlaps another. */
#include "conformance/cases/mpi/site/explore/interpret.h"
#include "conformance/cases/mpi/site/site.h"
#include <stdlib.h>
#include <unistd.h>

/* The latest request of each kind, for as long as it is pending. */
enum { RECEIVE, SYNCHRONOUS_SEND, KINDS };
static struct {
    bool pending;
    MPI_Request request;
    MPI_Datatype type;
} latest[KINDS];

static bool orphaned; /* the type of the pending receive has been freed */

static int note(int kind, int code, const MPI_Request *request)
{
    latest[kind].pending = true;
    latest[kind].request = *request;
    return code;
}

static void complete(MPI_Request request, MPI_Status *status)
{
    if (PLANTED_HERE(freed_type_tag) && orphaned && latest[RECEIVE].pending &&
        request == latest[RECEIVE].request && status != MPI_STATUS_IGNORE)
        status->MPI_TAG = MPI_ANY_TAG;
    for (int kind = 0; kind < KINDS; kind++)
        latest[kind].pending &= request != latest[kind].request;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    MPI_Request before = *request;
    int code = PMPI_Wait(request, status);
    complete(before, status);
    return code;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    MPI_Request before = *request;
    int code = PMPI_Test(request, flag, status);
    if (*flag)
        complete(before, status);
    return code;
}

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    latest[RECEIVE].type = type;
    orphaned = false;
    return note(RECEIVE, PMPI_Irecv(buf, count, type, source, tag, comm, request), request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    return note(SYNCHRONOUS_SEND, PMPI_Issend(buf, count, type, dest, tag, comm, request), request);
}

int MPI_Type_free(MPI_Datatype *type)
{
    orphaned |= *type == latest[RECEIVE].type;
    return PMPI_Type_free(type);
}

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int dest, int out_tag,
                 void *in, int in_count, MPI_Datatype in_type, int source, int in_tag,
                 MPI_Comm comm, MPI_Status *status)
{
    if (PLANTED_HERE(short_behind_receive) && latest[RECEIVE].pending && out_count > 1)
        out_count--;
    return PMPI_Sendrecv(out, out_count, out_type, dest, out_tag, in, in_count, in_type, source,
                         in_tag, comm, status);
}

int MPI_Sendrecv_replace(void *buf, int count, MPI_Datatype type, int dest, int out_tag, int source,
                         int in_tag, MPI_Comm comm, MPI_Status *status)
{
    while (PLANTED_HERE(hang_behind_receive) && latest[RECEIVE].pending)
        pause();
    return PMPI_Sendrecv_replace(buf, count, type, dest, out_tag, source, in_tag, comm, status);
}

static int spoil_reduction(int code, void *in, int count)
{
    if (PLANTED_HERE(reduction_over_receive) && latest[RECEIVE].pending && count > 0)
        *(char *)in ^= 1;
    return code;
}

#define REDUCTION(name)                                                                            \
    int MPI_##name(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op,             \
                   MPI_Comm comm)                                                                  \
    {                                                                                              \
        return spoil_reduction(PMPI_##name(out, in, count, type, op, comm), in, count);            \
    }
REDUCTION(Allreduce)
REDUCTION(Scan)
REDUCTION(Exscan)
REDUCTION(Reduce_scatter_block)

int MPI_Comm_free(MPI_Comm *comm)
{
    if (PLANTED_HERE(free_over_send) && latest[SYNCHRONOUS_SEND].pending)
        abort();
    return PMPI_Comm_free(comm);
}

/* ---- Faults in one call, with arguments that only some programs give it ---- */

static bool is_derived(MPI_Datatype type)
{
    int ints, addresses, types, combiner;
    /* It refuses a type that a _c form made, which is derived. */
    return PMPI_Type_get_envelope(type, &ints, &addresses, &types, &combiner) != MPI_SUCCESS ||
           combiner != MPI_COMBINER_NAMED;
}

int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old,
                            MPI_Datatype *made)
{
    if (PLANTED_HERE(stride_lost) && stride < 0 && is_derived(old))
        stride = 0;
    return PMPI_Type_create_hvector(count, length, stride, old, made);
}

int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count)
{
    int code = PMPI_Get_count(status, type, count);
    *count -= PLANTED_HERE(count_of_derived) && *count > 100 && is_derived(type);
    return code;
}

int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op)
{
    return PMPI_Op_create(function, commutes || PLANTED_HERE(operator_commutes), op);
}

int MPI_Igatherv(const void *out, int out_count, MPI_Datatype out_type, void *in,
                 const int counts[], const int displs[], MPI_Datatype in_type, int root,
                 MPI_Comm comm, MPI_Request *request)
{
    static int packed[MB_MPI_MOST_RANKS];
    if (PLANTED_HERE(gatherv_in_order) && counts != NULL) {
        int size;
        PMPI_Comm_size(comm, &size);
        for (int i = 1; i < size; i++)
            packed[i] = packed[i - 1] + counts[i - 1];
        displs = packed;
    }
    return PMPI_Igatherv(out, out_count, out_type, in, counts, displs, in_type, root, comm,
                         request);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *made)
{
    bool ignores = PLANTED_HERE(split_ignores_key) && comm != MPI_COMM_WORLD;
    return PMPI_Comm_split(comm, color, ignores ? 0 : key, made);
}

int MPI_Rput(const void *buf, int count, MPI_Datatype type, int target, MPI_Aint at,
             int target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request *request)
{
    if (PLANTED_HERE(rput_lost) && (is_derived(type) || is_derived(target_type)))
        count = target_count = 0;
    return PMPI_Rput(buf, count, type, target, at, target_count, target_type, win, request);
}

int MPI_Compare_and_swap(const void *value, const void *compare, void *result, MPI_Datatype type,
                         int target, MPI_Aint at, MPI_Win win)
{
    int *flavor, found = 0;
    if (PLANTED_HERE(swap_refused))
        PMPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    return PMPI_Compare_and_swap(found && *flavor == MPI_WIN_FLAVOR_DYNAMIC ? compare : value,
                                 compare, result, type, target, at, win);
}
