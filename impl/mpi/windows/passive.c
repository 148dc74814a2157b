/* Synchronisation with a passive target: locks and flushes.
 *
 * A lock is a word that counts its readers and the writers that wait, and has a bit for the writer
 * that holds it. Readers stand back for a waiting writer, so that they cannot starve it. They do so
 * only for a while, since the reader that keeps the writer out may be waiting for one of them. */
#include "impl/mpi/windows/window.h"
#include "impl/util/clock.h"

#define READER UINT64_C(1)
#define WAITER (UINT64_C(1) << 24)
#define WRITER (UINT64_C(1) << 48)
#define STAND_BACK (50 * MB_MS)

static int change(struct mb_mpi_target *target, const uint64_t *expected, uint64_t operand,
                  uint64_t *before)
{
    mb_mpi_target_hold(target);
    int result = mb_mpi_target_atomic(target, MB_MPI_EPOCH_LOCK, expected, operand, before);
    mb_mpi_target_release(target);
    return result;
}

static int take_shared(struct mb_mpi_target *target)
{
    uint64_t bar = WAITER; /* a word below this lets a reader in */
    uint64_t word;
    for (;;) {
        MB_TRY(change(target, NULL, READER, &word));
        if (word < bar)
            return MPI_SUCCESS;
        MB_TRY(change(target, NULL, -READER, &word));
        uint64_t until = mb_clock_ns() + STAND_BACK;
        for (unsigned polls = 0; word >= bar;) {
            mb_mpi_idle(&polls);
            MB_TRY(change(target, NULL, 0, &word));
            bar = mb_clock_ns() > until ? WRITER : bar;
        }
    }
}

static int take_exclusive(struct mb_mpi_target *target)
{
    uint64_t word;
    MB_TRY(change(target, &(uint64_t){0}, WRITER, &word));
    if (word == 0)
        return MPI_SUCCESS;
    MB_TRY(change(target, NULL, WAITER, &word));
    word += WAITER;
    for (unsigned polls = 0;;) {
        uint64_t vacant = word % WRITER / WAITER * WAITER;
        mb_mpi_idle(&polls);
        MB_TRY(change(target, &vacant, vacant - WAITER + WRITER, &word));
        if (word == vacant)
            return MPI_SUCCESS;
    }
}

static int take(struct mb_mpi_target *target, int kind, int assertions)
{
    bool needed = !(assertions & MPI_MODE_NOCHECK);
    if (needed)
        MB_TRY(kind == MPI_LOCK_SHARED ? take_shared(target) : take_exclusive(target));
    target->lock = kind;
    target->lock_taken = needed;
    return MPI_SUCCESS;
}

static int give_back(struct mb_mpi_target *target)
{
    uint64_t share = target->lock == MPI_LOCK_SHARED ? READER : WRITER;
    bool taken = target->lock_taken;
    int result = mb_mpi_targets_flush(target, 1);
    target->lock = 0;
    target->lock_taken = false;
    if (taken)
        MB_TRY(change(target, NULL, -share, &(uint64_t){0}));
    return result;
}

static int lock(struct mb_mpi_window *win, int kind, int rank, int assertions)
{
    struct mb_mpi_target *target;
    MB_TRY(MB_REQUIRE(kind == MPI_LOCK_SHARED || kind == MPI_LOCK_EXCLUSIVE, MPI_ERR_LOCKTYPE,
                      "%d is not a kind of lock", kind));
    MB_TRY(mb_mpi_check_assertions(assertions, MPI_MODE_NOCHECK));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_target_find(win, rank, &target));
    MB_TRY(mb_mpi_window_check_idle(win, true));
    MB_TRY(MB_IN_STEP(target->lock == 0, "rank %d is locked already", rank));
    mb_mpi_window_poll();
    MB_TRY(take(target, kind, assertions));
    win->locks++;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Win_lock, int kind, int rank, int assertions, MPI_Win handle)
{
    MB_ON_WINDOW(handle, lock(win, kind, rank, assertions));
}

static int find_locked(const struct mb_mpi_window *win, int rank, struct mb_mpi_target **target)
{
    MB_TRY(mb_mpi_target_find(win, rank, target));
    return MB_IN_STEP((*target)->lock != 0, "rank %d is not locked", rank);
}

static int unlock(struct mb_mpi_window *win, int rank)
{
    struct mb_mpi_target *target;
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    MB_TRY(find_locked(win, rank, &target));
    MB_TRY(MB_IN_STEP(!win->locked_all, "the lock is from MPI_Win_lock_all"));
    win->locks--;
    return give_back(target);
}

MB_MPI_CALL(Win_unlock, int rank, MPI_Win handle)
{
    MB_ON_WINDOW(handle, unlock(win, rank));
}

static int unlock_all(struct mb_mpi_window *win)
{
    MB_TRY(MB_IN_STEP(win->locked_all, "there has been no MPI_Win_lock_all"));
    win->locked_all = false;
    int first = MPI_SUCCESS;
    for (int rank = 0; rank < win->comm->size; rank++) {
        int result = give_back(&win->targets[rank]);
        first = first != MPI_SUCCESS ? first : result;
    }
    return first;
}

MB_MPI_CALL(Win_unlock_all, MPI_Win handle)
{
    MB_ON_WINDOW(handle, unlock_all(win));
}

static int lock_all(struct mb_mpi_window *win, int assertions)
{
    MB_TRY(mb_mpi_check_assertions(assertions, MPI_MODE_NOCHECK));
    MB_TRY(mb_mpi_window_check_idle(win, false));
    mb_mpi_window_poll();
    win->locked_all = true;
    int result = MPI_SUCCESS;
    for (int rank = 0; result == MPI_SUCCESS && rank < win->comm->size; rank++)
        result = take(&win->targets[rank], MPI_LOCK_SHARED, assertions);
    if (result != MPI_SUCCESS)
        unlock_all(win);
    return result;
}

MB_MPI_CALL(Win_lock_all, int assertions, MPI_Win handle)
{
    MB_ON_WINDOW(handle, lock_all(win, assertions));
}

static MB_NOINLINE int flush_in_full(struct mb_mpi_window *win, int rank)
{
    struct mb_mpi_target *target;
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    MB_TRY(find_locked(win, rank, &target));
    mb_mpi_window_poll();
    return mb_mpi_targets_flush(target, 1);
}

static MB_INLINE int flush(struct mb_mpi_window *win, int rank)
{
    if ((unsigned)rank >= (unsigned)win->comm->size)
        return flush_in_full(win, rank);
    struct mb_mpi_target *target = &win->targets[rank];
    if (target->memory == NULL || target->lock == 0 || target->drained != target->issued)
        return flush_in_full(win, rank);
    mb_mpi_target_poll(target);
    atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}

static int flush_all(struct mb_mpi_window *win)
{
    MB_TRY(MB_IN_STEP(win->locked_all || win->locks > 0, "no rank is locked"));
    mb_mpi_window_poll();
    return mb_mpi_targets_flush(win->targets, win->comm->size);
}

MB_MPI_CALL(Win_flush, int rank, MPI_Win handle)
{
    MB_ON_WINDOW(handle, flush(win, rank));
}

MB_MPI_CALL(Win_flush_all, MPI_Win handle)
{
    MB_ON_WINDOW(handle, flush_all(win));
}

/* The stack gives a buffer back only when its access has finished at the target too. */
MB_MPI_CALL(Win_flush_local, int rank, MPI_Win handle)
{
    MB_ON_WINDOW(handle, flush(win, rank));
}

MB_MPI_CALL(Win_flush_local_all, MPI_Win handle)
{
    MB_ON_WINDOW(handle, flush_all(win));
}

static int sync_memory(void)
{
    mb_mpi_window_poll();
    atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Win_sync, MPI_Win handle)
{
    MB_ON_WINDOW(handle, sync_memory());
}
