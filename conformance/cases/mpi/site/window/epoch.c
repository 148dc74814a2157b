/* The steps of an epoch, for each way to synchronize. */
#include "conformance/cases/mpi/site/window/window.h"

/* clang-format off */
const char *const sync_names[] = {
    "fence", "fence_assert",
    "post", "post_test", "post_nocheck",
    "lock", "lock_nocheck", "lock_shared", "lock_all", "lock_all_nocheck",
    "flush", "flush_all", "flush_local", "flush_local_all",
};
/* clang-format on */

void local_begin(struct mb_case *c, const struct window *w, enum sync sync)
{
    if (is_passive(sync))
        CALL(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, w->rank, sync == LOCK_NOCHECK ? MPI_MODE_NOCHECK : 0,
             w->win);
}

void local_end(struct mb_case *c, const struct window *w, enum sync sync)
{
    if (is_passive(sync))
        CALL(MPI_Win_unlock, w->rank, w->win);
}

void window_store(struct mb_case *c, const struct window *w, enum sync sync, size_t offset,
                  const void *from, size_t len)
{
    if (len == 0)
        return;
    local_begin(c, w, sync);
    mb_buffer_move(w->base + offset, from, len);
    local_end(c, w, sync);
}

void window_load(struct mb_case *c, const struct window *w, enum sync sync, size_t offset, void *to,
                 size_t len)
{
    local_begin(c, w, sync);
    mb_buffer_move(to, w->base + offset, len);
    local_end(c, w, sync);
}

static MPI_Group group_of(struct mb_case *c, const struct window *w, struct ranks ranks)
{
    MPI_Group all, some = MPI_GROUP_EMPTY;
    if (ranks.count == 0)
        return some;
    CALL(MPI_Win_get_group, w->win, &all);
    CALL(MPI_Group_incl, all, ranks.count, ranks.list, &some);
    CALL(MPI_Group_free, &all);
    return some;
}

static void post_and_start(struct mb_case *c, const struct epoch *e)
{
    int nocheck = e->sync == POST_NOCHECK ? MPI_MODE_NOCHECK : 0;
    MPI_Group origins = group_of(c, e->w, e->origins), targets = group_of(c, e->w, e->targets);
    CALL(MPI_Win_post, origins, nocheck | (nocheck && e->read_only ? MPI_MODE_NOPUT : 0),
         e->w->win);
    if (e->origins.count > 0)
        CALL(MPI_Group_free, &origins);
    if (e->sync == POST_TEST && e->origins.count > 0) {
        int over = 0;
        CALL(MPI_Win_test, e->w->win, &over);
        mb_case_require(c, mb_case_expect(c, "early_test", !over, "an epoch that is still open",
                                          "MPI_Win_test ended it before any origin had started"));
    }
    if (e->sync != POST)
        mb_case_barrier(c);
    CALL(MPI_Win_start, targets, nocheck, e->w->win);
    if (e->targets.count > 0)
        CALL(MPI_Group_free, &targets);
}

void epoch_open(struct mb_case *c, const struct epoch *e)
{
    MPI_Win win = e->w->win;
    int nocheck = e->sync == LOCK_NOCHECK || e->sync == LOCK_ALL_NOCHECK ? MPI_MODE_NOCHECK : 0;
    if (is_passive(e->sync))
        mb_case_barrier(c);
    if (e->sync == FENCE)
        CALL(MPI_Win_fence, 0, win);
    else if (e->sync == FENCE_ASSERT)
        CALL(MPI_Win_fence, MPI_MODE_NOPRECEDE | (e->read_only ? MPI_MODE_NOPUT : 0), win);
    else if (!is_passive(e->sync))
        post_and_start(c, e);
    else if (e->sync >= LOCK_ALL)
        CALL(MPI_Win_lock_all, nocheck, win);
    else
        for (int i = 0; i < e->targets.count; i++)
            CALL(MPI_Win_lock, e->sync == LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE,
                 e->targets.list[i], nocheck, win);
}

static void complete_at(struct mb_case *c, const struct epoch *e, int target)
{
    if (e->sync == FLUSH)
        CALL(MPI_Win_flush, target, e->w->win);
    else if (e->sync == FLUSH_LOCAL)
        CALL(MPI_Win_flush_local, target, e->w->win);
    else
        CALL(MPI_Win_unlock, target, e->w->win);
}

void epoch_complete(struct mb_case *c, const struct epoch *e)
{
    MPI_Win win = e->w->win;
    switch (e->sync) {
    case FENCE: CALL(MPI_Win_fence, 0, win); break;
    case FENCE_ASSERT:
        CALL(MPI_Win_fence, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, win);
        break;
    case POST:
    case POST_TEST:
    case POST_NOCHECK: CALL(MPI_Win_complete, win); break;
    case LOCK_ALL:
    case LOCK_ALL_NOCHECK: CALL(MPI_Win_unlock_all, win); break;
    case FLUSH_ALL: CALL(MPI_Win_flush_all, win); break;
    case FLUSH_LOCAL_ALL: CALL(MPI_Win_flush_local_all, win); break;
    default:
        for (int i = 0; i < e->targets.count; i++)
            complete_at(c, e, e->targets.list[i]);
    }
}

/* The window is read while the epoch is still open, so that only the flush has completed it. */
static bool stays_open(enum sync sync)
{
    return sync == FLUSH || sync == FLUSH_ALL;
}

void epoch_settle(struct mb_case *c, const struct epoch *e)
{
    MPI_Win win = e->w->win;
    struct mb_spin spin = {.check = "MPI_Win_test", .what = "an exposure epoch to end"};
    if (e->sync == POST || e->sync == POST_NOCHECK)
        CALL(MPI_Win_wait, win);
    for (int over = e->sync != POST_TEST; !over; mb_case_spin(c, &spin))
        POLL(MPI_Win_test, win, &over);
    if (e->sync == FLUSH_LOCAL || e->sync == FLUSH_LOCAL_ALL)
        CALL(MPI_Win_unlock_all, win);
    if (is_passive(e->sync))
        mb_case_barrier(c);
    if (stays_open(e->sync))
        CALL(MPI_Win_sync, win);
    else
        local_begin(c, e->w, e->sync);
}

void epoch_close(struct mb_case *c, const struct epoch *e)
{
    if (stays_open(e->sync))
        CALL(MPI_Win_unlock_all, e->w->win);
    else
        local_end(c, e->w, e->sync);
}
