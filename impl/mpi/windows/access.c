/* Put and get, and the checks that every access passes. */
#include "impl/mpi/windows/window.h"

static int enter_epoch(struct mb_mpi_window *win, struct mb_mpi_target *target)
{
    if (target->lock != 0)
        return MPI_SUCCESS;
    if (target->started) {
        mb_mpi_target_hold(target);
        int result = PMPI_Wait(&target->posted, MPI_STATUS_IGNORE);
        mb_mpi_target_release(target);
        return result;
    }
    MB_TRY(MB_IN_STEP(win->fenced && !win->started && win->locks == 0,
                      "no epoch is open for an access to rank %d", (int)(target - win->targets)));
    atomic_store_explicit(&win->used_the_fence, true, memory_order_relaxed);
    return MPI_SUCCESS;
}

/* Set the payload's base to its offset in the target's window, if all its bytes lie inside. */
static int locate(const struct mb_mpi_target *target, MPI_Aint displacement,
                  struct mb_mpi_payload *remote)
{
    const struct mb_mpi_type *type = remote->type;
    MPI_Aint offset;
    MPI_Aint across;
    MPI_Aint first;
    MPI_Aint last;
    bool wraps = __builtin_mul_overflow(displacement, target->unit, &offset) ||
                 __builtin_mul_overflow(remote->count - 1, type->extent, &across) ||
                 __builtin_add_overflow(offset, type->true_lb, &first) ||
                 __builtin_add_overflow(first, across, &last);
    MPI_Aint latest = target->size - type->true_extent;
    MB_TRY(MB_REQUIRE(!wraps && first >= 0 && last >= 0 && first <= latest && last <= latest,
                      MPI_ERR_RMA_RANGE, "the access leaves the target's window of %td bytes",
                      (ptrdiff_t)target->size));
    remote->base = target->start + (uintptr_t)offset;
    return MPI_SUCCESS;
}

/* At the first access, so that a rank maps only the windows that it uses. */
static void look_for_memory(struct mb_mpi_target *target)
{
    char *data = mb_remote_address(mb_mpi.ep, target->data);
    char *words = data != NULL ? mb_remote_address(mb_mpi.ep, target->words) : NULL;
    target->looked_for = true;
    if (words == NULL)
        return;
    target->memory = data + target->start;
    target->accumulate_lock = (void *)(words + MB_MPI_ACCUMULATE_LOCK);
}

int mb_mpi_access_begin(struct mb_mpi_window *win, struct mb_mpi_destination to,
                        struct mb_mpi_target **target, struct mb_mpi_payload *remote)
{
    *target = NULL;
    /* Any address passes for the buffer until the offset is known. */
    MB_TRY(mb_mpi_payload_of(win, to.count, to.type, remote));
    if (to.rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_target_find(win, to.rank, target));
    if (remote->bytes > 0) {
        MB_TRY(MB_REQUIRE(to.displacement >= 0 || win->flavor == MPI_WIN_FLAVOR_DYNAMIC,
                          MPI_ERR_DISP, "the displacement is negative"));
        MB_TRY(locate(*target, to.displacement, remote));
    }
    MB_TRY(enter_epoch(win, *target));
    if (!mb_mpi.threaded && mb_mpi.gpu == NULL && !(*target)->looked_for)
        look_for_memory(*target);
    return (*target)->by_list ? mb_mpi_regions_update(*target, win->comm->members[to.rank])
                              : MPI_SUCCESS;
}

/* What a request waits for. */
struct awaited {
    MPI_Win win;
    struct mb_mpi_target *target;
    uint64_t issued;
};

static bool advance(struct mb_mpi_request *request)
{
    const struct awaited *awaited = request->full.state;
    /* A window that has been freed had nothing in flight. */
    if (mb_mpi_object_find(&mb_mpi_windows, awaited->win) == NULL ||
        awaited->target->drained >= awaited->issued)
        return true;
    const mb_counter *counter = awaited->target->finished;
    uint64_t finished = mb_counter_finished(counter);
    if (finished != awaited->target->issued)
        return false;
    request->full.status.MPI_ERROR = mb_mpi_target_await(awaited->target, finished);
    return true;
}

static int give_request(struct mb_mpi_window *win, struct mb_mpi_target *target,
                        MPI_Request *handle)
{
    static const struct mb_mpi_request_ops ops = {.advance = advance};
    struct mb_mpi_request *request = mb_mpi_request_of(win->comm, &ops, sizeof(struct awaited));
    MB_TRY(MB_ALLOCATED(request));
    *(struct awaited *)request->full.state =
        (struct awaited){MB_MPI_HANDLE(MPI_Win, win), target, target->issued};
    request->full.owner = MB_MPI_HANDLE(MPI_Win, win);
    return mb_mpi_request_issue(request, handle);
}

static MB_NOINLINE int move_in_full(struct mb_mpi_window *win, bool put, const void *buf,
                                    MPI_Count count, MPI_Datatype type,
                                    struct mb_mpi_destination to, MPI_Request *request)
{
    struct mb_mpi_payload local;
    struct mb_mpi_payload remote;
    struct mb_mpi_target *target;
    MB_TRY(mb_mpi_payload_of(buf, count, type, &local));
    MB_TRY(mb_mpi_access_begin(win, to, &target, &remote));
    if (target == NULL)
        return request != NULL ? mb_mpi_give_finished(request) : MPI_SUCCESS;
    MB_TRY(put ? mb_mpi_check_fit(&local, &remote) : mb_mpi_check_fit(&remote, &local));
    mb_mpi_target_hold(target);
    int result = mb_mpi_target_move(target, put, &local, &remote);
    mb_mpi_target_release(target);
    return result == MPI_SUCCESS && request != NULL ? give_request(win, target, request) : result;
}

/* request is NULL in the calls that give none. */
static MB_INLINE int move(struct mb_mpi_window *win, bool put, const void *buf, MPI_Count count,
                          MPI_Datatype type, struct mb_mpi_destination to, MPI_Request *request)
{
    size_t bytes = 0;
    char *there = mb_mpi_access_plain(win, to, buf, count, type, &bytes);
    if (there == NULL)
        return move_in_full(win, put, buf, count, type, to, request);
    memmove(put ? there : (void *)buf, put ? buf : there, bytes);
    return request != NULL ? mb_mpi_give_finished(request) : MPI_SUCCESS;
}

#define CALLS(name, requesting_name, put, buffer_t, count_t)                                       \
    MB_MPI_CALL(name, buffer_t buf, count_t count, MPI_Datatype type, int rank,                    \
                MPI_Aint displacement, count_t target_count, MPI_Datatype target_type,             \
                MPI_Win handle)                                                                    \
    {                                                                                              \
        struct mb_mpi_destination to = {rank, displacement, target_count, target_type};            \
        MB_ON_WINDOW(handle, move(win, put, buf, count, type, to, NULL));                          \
    }                                                                                              \
    MB_MPI_CALL(requesting_name, buffer_t buf, count_t count, MPI_Datatype type, int rank,         \
                MPI_Aint displacement, count_t target_count, MPI_Datatype target_type,             \
                MPI_Win handle, MPI_Request *request)                                              \
    {                                                                                              \
        struct mb_mpi_destination to = {rank, displacement, target_count, target_type};            \
        MB_CHECK(handle, MB_GIVEN(request));                                                       \
        MB_ON_WINDOW(handle, move(win, put, buf, count, type, to, request));                       \
    }

CALLS(Put, Rput, true, const void *, int)
CALLS(Put_c, Rput_c, true, const void *, MPI_Count)
CALLS(Get, Rget, false, void *, int)
CALLS(Get_c, Rget_c, false, void *, MPI_Count)
