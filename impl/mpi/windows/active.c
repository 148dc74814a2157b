/* Synchronisation with an active target: fence, and post, start, complete and wait. The ranks tell
 * each other with empty messages on the window's own communicator. */
#include "impl/mpi/windows/window.h"
#include <stdlib.h>

enum { TAG_POSTED, TAG_COMPLETED };

int mb_mpi_window_check_idle(const struct mb_mpi_window *win, bool but_locks)
{
    MB_TRY(MB_IN_STEP(!win->used_the_fence, "accesses since the last fence await the next"));
    MB_TRY(MB_IN_STEP(!win->started, "MPI_Win_start has not been completed"));
    return MB_IN_STEP(!win->locked_all && (but_locks || win->locks == 0), "the window is locked");
}

static int fence(struct mb_mpi_window *win, int assertions)
{
    MB_TRY(mb_mpi_check_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT |
                                                   MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED));
    win->used_the_fence = false;
    MB_TRY(mb_mpi_window_check_idle(win, false));
    MB_TRY(MB_IN_STEP(win->exposure == NULL, "MPI_Win_post has not been waited for"));
    win->fenced = !(assertions & MPI_MODE_NOSUCCEED);
    /* A rank whose accesses have failed still lets the others go on. */
    int result = mb_mpi_targets_flush(win->targets, win->comm->size);
    MB_TRY(PMPI_Barrier(mb_mpi_comm_handle(win->comm)));
    return result;
}

MB_MPI_CALL(Win_fence, int assertions, MPI_Win handle)
{
    MB_ON_WINDOW(handle, fence(win, assertions));
}

static int find_subgroup(const struct mb_mpi_window *win, MPI_Group handle,
                         struct mb_mpi_group **group)
{
    MB_TRY(mb_mpi_group_find(handle, group));
    for (int i = 0; i < (*group)->size; i++)
        MB_TRY(MB_REQUIRE(win->comm->place_of[(*group)->members[i]] != MPI_UNDEFINED, MPI_ERR_GROUP,
                          "the group has a member that the window lacks"));
    return MPI_SUCCESS;
}

static int post(struct mb_mpi_window *win, MPI_Group origins, int assertions)
{
    MPI_Comm comm = mb_mpi_comm_handle(win->comm);
    struct mb_mpi_group *group;
    MB_TRY(
        mb_mpi_check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT));
    MB_TRY(find_subgroup(win, origins, &group));
    MB_TRY(MB_IN_STEP(win->exposure == NULL, "MPI_Win_post has not been waited for"));
    win->exposure = calloc(2 * (size_t)group->size + 1, sizeof(MPI_Request));
    MB_TRY(MB_ALLOCATED(win->exposure));
    win->exposure_count = 0;
    for (int i = 0; i < group->size; i++) {
        int origin = win->comm->place_of[group->members[i]];
        MB_TRY(PMPI_Isend(NULL, 0, MPI_BYTE, origin, TAG_POSTED, comm,
                          &win->exposure[win->exposure_count]));
        MB_TRY(PMPI_Irecv(NULL, 0, MPI_BYTE, origin, TAG_COMPLETED, comm,
                          &win->exposure[++win->exposure_count]));
        win->exposure_count++;
    }
    return MPI_SUCCESS;
}

MB_MPI_CALL(Win_post, MPI_Group origins, int assertions, MPI_Win handle)
{
    MB_ON_WINDOW(handle, post(win, origins, assertions));
}

/* It is the first access to a target, or else the completion, that waits for its post. */
static int start(struct mb_mpi_window *win, MPI_Group targets, int assertions)
{
    struct mb_mpi_group *group;
    MB_TRY(mb_mpi_check_assertions(assertions, MPI_MODE_NOCHECK));
    MB_TRY(find_subgroup(win, targets, &group));
    MB_TRY(mb_mpi_window_check_idle(win, false));
    win->started = true;
    for (int i = 0; i < group->size; i++) {
        int rank = win->comm->place_of[group->members[i]];
        MB_TRY(PMPI_Irecv(NULL, 0, MPI_BYTE, rank, TAG_POSTED, mb_mpi_comm_handle(win->comm),
                          &win->targets[rank].posted));
        win->targets[rank].started = true;
    }
    return MPI_SUCCESS;
}

MB_MPI_CALL(Win_start, MPI_Group targets, int assertions, MPI_Win handle)
{
    MB_ON_WINDOW(handle, start(win, targets, assertions));
}

static int complete_at(struct mb_mpi_window *win, int rank)
{
    struct mb_mpi_target *target = &win->targets[rank];
    target->started = false;
    MB_TRY(PMPI_Wait(&target->posted, MPI_STATUS_IGNORE));
    int result = mb_mpi_targets_flush(target, 1);
    MB_TRY(PMPI_Send(NULL, 0, MPI_BYTE, rank, TAG_COMPLETED, mb_mpi_comm_handle(win->comm)));
    return result;
}

static int complete(struct mb_mpi_window *win)
{
    MB_TRY(MB_IN_STEP(win->started, "there has been no MPI_Win_start"));
    win->started = false;
    int first = MPI_SUCCESS;
    for (int rank = 0; rank < win->comm->size; rank++) {
        int result = win->targets[rank].started ? complete_at(win, rank) : MPI_SUCCESS;
        first = first != MPI_SUCCESS ? first : result;
    }
    return first;
}

MB_MPI_CALL(Win_complete, MPI_Win handle)
{
    MB_ON_WINDOW(handle, complete(win));
}

static int end_exposure(struct mb_mpi_window *win, bool wait, int *over)
{
    MB_TRY(MB_IN_STEP(win->exposure != NULL, "there has been no MPI_Win_post"));
    MB_TRY(mb_mpi_answer(over, 1));
    mb_mpi_window_poll();
    for (; win->exposure_count > 0; win->exposure_count--) {
        MPI_Request *last = &win->exposure[win->exposure_count - 1];
        MB_TRY(wait ? PMPI_Wait(last, MPI_STATUS_IGNORE)
                    : PMPI_Test(last, over, MPI_STATUS_IGNORE));
        if (!*over)
            return MPI_SUCCESS;
    }
    free(win->exposure);
    win->exposure = NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Win_wait, MPI_Win handle)
{
    MB_ON_WINDOW(handle, end_exposure(win, true, &(int){0}));
}

MB_MPI_CALL(Win_test, MPI_Win handle, int *over)
{
    MB_ON_WINDOW(handle, end_exposure(win, false, over));
}
