/* Windows. The origin does all the work, with the stack's put, get and atomics: locks are words in
 * the target's memory, and an accumulate reads, combines and writes while it holds one of them.
 * So a target takes part only where its link needs it to, and then in any call that polls. */
#ifndef MB_MPI_WINDOWS_WINDOW_H
#define MB_MPI_WINDOWS_WINDOW_H

#include "impl/mpi/p2p/request.h"
#include <matchbench/rma.h>

/* Offsets in the page that a rank keeps for the library. Each word has a cache line of its own. */
enum mb_mpi_word {
    MB_MPI_EPOCH_LOCK = 0,
    MB_MPI_ACCUMULATE_LOCK = MB_CACHE_LINE,
    MB_MPI_LIST_VERSION = 2 * MB_CACHE_LINE,
    MB_MPI_LIST = 3 * MB_CACHE_LINE, /* of a dynamic window's regions, under the accumulate lock */
    MB_MPI_WORDS_END = 4096,
};

struct mb_mpi_region {
    uint64_t base;
    uint64_t size; /* 0 in a vacant place */
    struct mb_window_key key;
};

enum { MB_MPI_LISTED = (MB_MPI_WORDS_END - MB_MPI_LIST) / sizeof(struct mb_mpi_region) };

/* One rank of a window, as an origin sees it. */
struct mb_mpi_target {
    mb_remote *words;
    mb_remote *data;
    bool by_list; /* it is dynamic, and only its listed regions can be reached directly */
    struct mb_mpi_regions *regions;
    size_t start; /* of its memory in data: the ranks of a shared window have one allocation */
    MPI_Aint size;
    MPI_Aint unit;
    /* Its memory and its accumulate lock, where a lone thread has found them in this process. */
    bool looked_for;
    char *memory;
    _Atomic uint64_t *accumulate_lock;
    unsigned short_calls;
    /* Held to start accesses or wait for them. They finish in any order, so a count says that
     * some have finished only when all have. */
    pthread_mutex_t mutex;
    mb_counter *finished;
    _Atomic uint64_t issued;
    _Atomic uint64_t drained; /* issued, as of the latest moment when all had finished */
    int lock;                 /* MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE or 0 */
    bool lock_taken;          /* and not just asserted with MPI_MODE_NOCHECK */
    bool started;             /* it is in the group of MPI_Win_start */
    MPI_Request posted;       /* receives the news of its MPI_Win_post */
};

struct mb_mpi_window {
    struct mb_mpi_object object;
    struct mb_mpi_extras extras;
    struct mb_mpi_comm *comm; /* its own, on which errors return */
    struct mb_mpi_target *targets;
    mb_window *words;
    mb_window *data;
    void *base;
    MPI_Aint size;
    int unit;
    int flavor;
    size_t alignment; /* of memory that it allocates; at least a page */
    bool spaced;      /* it is shared, and each rank's memory is aligned */
    unsigned flags;   /* of the stack's windows */
    struct mb_mpi_region *listed;
    struct mb_mpi_attachment *attached; /* guarded by this rank's own target */
    size_t attached_count;

    bool fenced;                /* the latest fence allows accesses */
    atomic_bool used_the_fence; /* and there has been one, so it opened an epoch */
    atomic_int locks;           /* targets that are locked */
    bool locked_all;
    bool started;
    MPI_Request *exposure; /* the messages of an epoch of MPI_Win_post; NULL outside one */
    int exposure_count;
};

extern __attribute__((visibility("hidden"))) struct mb_mpi_table mb_mpi_windows;

static inline int mb_mpi_window_find(MPI_Win handle, struct mb_mpi_window **win)
{
    MB_TRY(MB_RUNNING());
    *win = mb_mpi_object_find(&mb_mpi_windows, handle);
    return MB_REQUIRE(*win != NULL, MPI_ERR_WIN, "the window is null, freed or not one");
}

static inline int mb_mpi_target_find(const struct mb_mpi_window *win, int rank,
                                     struct mb_mpi_target **target)
{
    MB_TRY(MB_REQUIRE(rank >= 0 && rank < win->comm->size, MPI_ERR_RANK,
                      "%d is not a rank of a window of %d", rank, win->comm->size));
    *target = &win->targets[rank];
    return MPI_SUCCESS;
}

static inline int mb_mpi_check_assertions(int given, int known)
{
    return MB_REQUIRE((given & ~known) == 0, MPI_ERR_ASSERT, "this call has no assertion %#x",
                      given & ~known);
}

#define MB_IN_STEP(condition, ...) MB_REQUIRE(condition, MPI_ERR_RMA_SYNC, __VA_ARGS__)

/* The body of a call on a window: work is an expression in `win`, and its error is raised. */
#define MB_ON_WINDOW(handle, work)                                                                 \
    struct mb_mpi_window *win = NULL;                                                              \
    int found = mb_mpi_window_find(handle, &win);                                                  \
    return MB_RAISE(handle, found == MPI_SUCCESS ? (work) : found)

/* ---- target.c. The caller holds the target up to mb_mpi_target_readmit(). ---- */

static inline void mb_mpi_target_hold(struct mb_mpi_target *target)
{
    if (mb_mpi.threaded)
        pthread_mutex_lock(&target->mutex);
}

static inline void mb_mpi_target_release(struct mb_mpi_target *target)
{
    if (mb_mpi.threaded)
        pthread_mutex_unlock(&target->mutex);
}

/* Start to put or get the bytes that both sides have. remote's base is an offset in the window. */
int mb_mpi_target_move(struct mb_mpi_target *target, bool put, const struct mb_mpi_payload *local,
                       const struct mb_mpi_payload *remote);

/* Wait until every access has finished, here and there. */
int mb_mpi_target_drain(struct mb_mpi_target *target);

/* Add to a lock word, or with expected, swap it. This drains the target. */
int mb_mpi_target_atomic(struct mb_mpi_target *target, enum mb_mpi_word word,
                         const uint64_t *expected, uint64_t operand, uint64_t *before);

int mb_mpi_target_get_list(struct mb_mpi_target *target, struct mb_mpi_region *list);

/* Take the accumulate lock; and give it back, and return result unless that fails. */
int mb_mpi_target_exclude(struct mb_mpi_target *target);
int mb_mpi_target_readmit(struct mb_mpi_target *target, int result);

/* Wait until so many accesses have finished, and report the first failure not yet reported. */
int mb_mpi_target_await(struct mb_mpi_target *target, uint64_t count);

/* Hold, drain and release each of count targets. */
int mb_mpi_targets_flush(struct mb_mpi_target *targets, int count);

/* Make progress in a call that need not wait, but with which a program may poll. */
void mb_mpi_window_poll(void);

/* The same, now and then, for a call that takes less time than a poll. */
static inline void mb_mpi_target_poll(struct mb_mpi_target *target)
{
    if (++target->short_calls % 8 == 0)
        mb_mpi_window_poll();
}

/* ---- dynamic.c ---- */

void mb_mpi_window_detach_all(struct mb_mpi_window *win);

/* Bring the copy of a target's list up to date, or drop it. owner is its rank in the stack. */
int mb_mpi_regions_update(struct mb_mpi_target *target, int owner);
void mb_mpi_regions_forget(struct mb_mpi_target *target);

/* The best window for len bytes at an address, which becomes an offset in it. */
mb_remote *mb_mpi_regions_find(const struct mb_mpi_target *target, size_t *offset, size_t len);

/* ---- active.c ---- */

/* That no access epoch is open, leaving aside those of MPI_Win_lock if but_locks. */
int mb_mpi_window_check_idle(const struct mb_mpi_window *win, bool but_locks);

/* ---- access.c ---- */

/* The arguments that say where an access goes. */
struct mb_mpi_destination {
    int rank;
    MPI_Aint displacement;
    MPI_Count count;
    MPI_Datatype type;
};

/* Check them, and wait until the epoch lets the access begin. *target is NULL if there is nothing
 * to do. */
int mb_mpi_access_begin(struct mb_mpi_window *win, struct mb_mpi_destination to,
                        struct mb_mpi_target **target, struct mb_mpi_payload *remote);

/* The common case, with no call: an open epoch, one plain datatype and count on both sides, and
 * memory in this process. Returns where the bytes are, or NULL for any other case. */
static MB_INLINE char *mb_mpi_access_plain(const struct mb_mpi_window *win,
                                           struct mb_mpi_destination to, const void *buf,
                                           MPI_Count count, MPI_Datatype type, size_t *bytes)
{
    if ((unsigned)to.rank >= (unsigned)win->comm->size || count != to.count || type != to.type ||
        !mb_mpi_plain_bytes(buf, count, type, bytes))
        return NULL;
    const struct mb_mpi_target *target = &win->targets[to.rank];
    if (target->memory == NULL)
        return NULL;
    MPI_Aint offset;
    bool open = target->lock != 0 || (target->started ? target->posted == MPI_REQUEST_NULL
                                                      : atomic_load_explicit(&win->used_the_fence,
                                                                             memory_order_relaxed));
    if (!open || __builtin_mul_overflow(to.displacement, target->unit, &offset) || offset < 0 ||
        offset > target->size - (MPI_Aint)*bytes || *bytes == 0)
        return NULL;
    return target->memory + offset;
}

static inline int mb_mpi_give_finished(MPI_Request *request)
{
    MB_TRY(MB_GIVEN(request));
    *request = MB_MPI_SENT;
    return MPI_SUCCESS;
}

static inline int mb_mpi_check_fit(const struct mb_mpi_payload *from,
                                   const struct mb_mpi_payload *into)
{
    return MB_REQUIRE(from->bytes <= into->bytes, MPI_ERR_TYPE,
                      "%zu bytes do not fit the %zu that the other side's datatype describes",
                      from->bytes, into->bytes);
}

#endif
