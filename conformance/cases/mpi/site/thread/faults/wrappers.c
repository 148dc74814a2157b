/* Planted faults that need several threads. */
#include "conformance/cases/mpi/site/site.h"
#include <stdatomic.h>
#include <unistd.h>

static bool in_other_thread(void)
{
    int is_main = 1;
    PMPI_Is_thread_main(&is_main);
    return !is_main;
}

/* Let other threads run in the middle of something that should have been atomic. */
static void dawdle(void)
{
    usleep(200);
}

int MPI_Is_thread_main(int *flag)
{
    int code = PMPI_Is_thread_main(flag);
    *flag |= PLANTED(all_main);
    return code;
}

int MPI_Recv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    static MPI_Status last;
    int code = PMPI_Recv(buf, count, type, source, tag, comm, status);
    if (PLANTED(shared_status) && status != MPI_STATUS_IGNORE) {
        last = *status;
        dawdle();
        *status = last;
    }
    return code;
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    if (!PLANTED(probe_then_match))
        return PMPI_Mprobe(source, tag, comm, message, status);
    static atomic_int calls;
    if (calls++ % 400 >= 40)
        return PMPI_Mprobe(source, tag, comm, message, status);
    PMPI_Probe(source, tag, comm, status);
    dawdle();
    return PMPI_Mprobe(source, tag, comm, message, MPI_STATUS_IGNORE);
}

int MPI_Testsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    int code = PMPI_Testsome(count, requests, done, indices, statuses);
    if (PLANTED(testsome_status) && *done > 1 && in_other_thread())
        statuses[0] = statuses[1];
    return code;
}

int MPI_Waitsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses)
{
    if (PLANTED(spurious_wakeup) && in_other_thread())
        return PMPI_Testsome(count, requests, done, indices, statuses);
    return PMPI_Waitsome(count, requests, done, indices, statuses);
}

int MPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    static atomic_int late;
    int code = PMPI_Test_cancelled(status, flag);
    if (PLANTED(cancel_after_match) && !*flag && ++late % 20 == 0)
        *flag = 1;
    return code;
}

int MPI_Parrived(MPI_Request request, int partition, int *flag)
{
    int code = PMPI_Parrived(request, partition, flag);
    *flag |= PLANTED(parrived_early) && in_other_thread();
    return code;
}

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    static int first;
    int code = PMPI_Allreduce(out, in, count, type, op, comm);
    if (PLANTED(shared_scratch) && type == MPI_INT && count > 0) {
        static atomic_int calls;
        int earlier = first;
        first = *(int *)in;
        if (++calls % 5 == 0)
            *(int *)in = earlier;
    }
    return code;
}

/* A duplicate that is handed out twice, and so is never freed. */
static _Atomic(MPI_Comm) reused;
static atomic_bool has_reused;

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *made)
{
    int code = PMPI_Comm_split(comm, color, key, made);
    if (!PLANTED(shared_context) || color > 1 || !in_other_thread())
        return code;
    if (color == 0) {
        reused = *made;
        has_reused = true;
        return code;
    }
    while (!atomic_exchange(&has_reused, false))
        dawdle();
    *made = reused;
    return code;
}

int MPI_Comm_free(MPI_Comm *comm)
{
    if (!PLANTED(shared_context) || !in_other_thread())
        return PMPI_Comm_free(comm);
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int MPI_Type_vector(int count, int length, int stride, MPI_Datatype old, MPI_Datatype *made)
{
    static atomic_int shared, calls;
    if (PLANTED(shared_stride) && ++calls < 200) {
        shared = stride;
        dawdle();
        stride = shared;
    }
    return PMPI_Type_vector(count, length, stride, old, made);
}

int MPI_Comm_set_attr(MPI_Comm comm, int key, void *value)
{
    static _Atomic(void *) shared;
    static atomic_int calls;
    if (PLANTED(shared_attribute) && ++calls < 200) {
        shared = value;
        dawdle();
        value = shared;
    }
    return PMPI_Comm_set_attr(comm, key, value);
}

int MPI_Fetch_and_op(const void *in, void *out, MPI_Datatype type, int rank, MPI_Aint at, MPI_Op op,
                     MPI_Win win)
{
    static atomic_int calls;
    if (PLANTED(lost_update) && ++calls % 10 == 0)
        op = MPI_NO_OP;
    return PMPI_Fetch_and_op(in, out, type, rank, at, op, win);
}

int MPI_Put(const void *buf, int count, MPI_Datatype type, int rank, MPI_Aint at, int target_count,
            MPI_Datatype target_type, MPI_Win win)
{
    static atomic_int calls;
    if (PLANTED(lost_put) && in_other_thread() && ++calls % 7 == 0)
        return MPI_SUCCESS;
    return PMPI_Put(buf, count, type, rank, at, target_count, target_type, win);
}
