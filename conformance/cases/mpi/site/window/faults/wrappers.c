/* Planted faults in the calls of windows. */
#include "conformance/cases/mpi/site/site.h"
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static int attribute(MPI_Win win, int key)
{
    int *value, found;
    PMPI_Win_get_attr(win, key, &value, &found);
    return *value;
}

static int ranks_of(MPI_Win win)
{
    MPI_Group group;
    int ranks;
    PMPI_Win_get_group(win, &group);
    PMPI_Group_size(group, &ranks);
    PMPI_Group_free(&group);
    return ranks;
}

/* ---- Making and freeing ---- */

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    if (PLANTED(aligned_base) && size > 0)
        base = (char *)base - (uintptr_t)base % 8;
    return PMPI_Win_create(base, size, unit, info, comm, win);
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                     MPI_Win *win)
{
    if (PLANTED(hint_halves_unit) && info != MPI_INFO_NULL)
        unit /= 2;
    int code = PMPI_Win_allocate(size, unit, info, comm, base, win);
    if (PLANTED(inherited_handler) && code == MPI_SUCCESS)
        PMPI_Win_set_errhandler(*win, MPI_ERRORS_RETURN);
    return code;
}

/* Whether there has been a lock since a window was last freed, and then a fence. */
static bool locked, fenced_since;

/* The owner's memory is reused while the others may still access it. */
int MPI_Win_free(MPI_Win *win)
{
    void *base;
    int found;
    if (PLANTED(early_free) && attribute(*win, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_ALLOCATE) {
        PMPI_Win_get_attr(*win, MPI_WIN_BASE, &base, &found);
        memset(base, 0, sizeof(int));
    }
    locked = fenced_since = false;
    return PMPI_Win_free(win);
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *unit, void *base)
{
    return PMPI_Win_shared_query(win, PLANTED(null_is_first) && rank == MPI_PROC_NULL ? 0 : rank,
                                 size, unit, base);
}

static bool has_detached;

int MPI_Win_detach(MPI_Win win, const void *base)
{
    has_detached = true;
    return PMPI_Win_detach(win, base);
}

/* ---- Epochs ---- */

/* How the latest epoch was opened. */
static enum { OTHER, FENCE_ASSERTED, LOCKED_UNCHECKED } opened;

int MPI_Win_fence(int assertions, MPI_Win win)
{
    fenced_since = locked;
    opened = (assertions & MPI_MODE_NOPRECEDE) != 0 ? FENCE_ASSERTED : OTHER;
    return PMPI_Win_fence(assertions, win);
}

int MPI_Win_test(MPI_Win win, int *flag)
{
    int code = PMPI_Win_test(win, flag);
    *flag |= PLANTED(early_test);
    return code;
}

int MPI_Win_lock(int type, int rank, int assertions, MPI_Win win)
{
    locked = true;
    opened = (assertions & MPI_MODE_NOCHECK) != 0 ? LOCKED_UNCHECKED : OTHER;
    return PMPI_Win_lock(PLANTED(shared_for_exclusive) ? MPI_LOCK_SHARED : type, rank, assertions,
                         win);
}

/* A put of bytes or numbers that has been held back. */
static struct put {
    const void *from;
    int count, target;
    MPI_Datatype type;
    MPI_Aint disp;
} held;
static bool all_locked;

static void send_held(MPI_Win win)
{
    if (held.from != NULL)
        PMPI_Put(held.from, held.count, held.type, held.target, held.disp, held.count, held.type,
                 win);
    held.from = NULL;
}

int MPI_Win_lock_all(int assertions, MPI_Win win)
{
    opened = OTHER;
    all_locked = true;
    return PMPI_Win_lock_all(assertions, win);
}

int MPI_Win_unlock_all(MPI_Win win)
{
    send_held(win);
    all_locked = false;
    return PMPI_Win_unlock_all(win);
}

/* ---- Accesses ---- */

int MPI_Put(const void *from, int count, MPI_Datatype type, int target, MPI_Aint disp,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    if (PLANTED(flush_skips_put) && all_locked && type == target_type && held.from == NULL) {
        held = (struct put){from, count, target, type, disp};
        return MPI_SUCCESS;
    }
    if ((PLANTED(asserted_fence) && opened == FENCE_ASSERTED) ||
        (PLANTED(fence_after_lock) && fenced_since) ||
        (PLANTED(seventh_rank) && target == 6 && ranks_of(win) == 7))
        return MPI_SUCCESS;
    return PMPI_Put(from, count, type, target, disp, target_count, target_type, win);
}

int MPI_Get(void *to, int count, MPI_Datatype type, int target, MPI_Aint disp, int target_count,
            MPI_Datatype target_type, MPI_Win win)
{
    if (PLANTED(null_get_writes) && target == MPI_PROC_NULL)
        *(char *)to ^= 1;
    if (PLANTED(stale_region) && has_detached && count > 1)
        count = target_count = count - 1;
    return PMPI_Get(to, count, type, target, disp, target_count, target_type, win);
}

int MPI_Rget(void *to, int count, MPI_Datatype type, int target, MPI_Aint disp, int target_count,
             MPI_Datatype target_type, MPI_Win win, MPI_Request *request)
{
    static unsigned gets;
    if (PLANTED(many_gets) && count == 1 && ++gets % 128 == 0)
        target = MPI_PROC_NULL;
    if (PLANTED(long_get) && type == MPI_BYTE && count > 1 << 19)
        count = target_count = count - 1;
    return PMPI_Rget(to, count, type, target, disp, target_count, target_type, win, request);
}

int MPI_Accumulate(const void *from, int count, MPI_Datatype type, int target, MPI_Aint disp,
                   int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
    MPI_Aint lb, extent;
    PMPI_Type_get_extent(target_type, &lb, &extent);
    if (PLANTED(negative_bound) && lb < 0 && op != MPI_REPLACE)
        op = MPI_REPLACE;
    if (PLANTED(last_pair) && type == MPI_DOUBLE_INT)
        count = target_count = count - 1;
    if (PLANTED(unchecked_lock) && opened == LOCKED_UNCHECKED)
        return MPI_SUCCESS;
    return PMPI_Accumulate(from, count, type, target, disp, target_count, target_type, op, win);
}

int MPI_Get_accumulate(const void *from, int count, MPI_Datatype type, void *result,
                       int result_count, MPI_Datatype result_type, int target, MPI_Aint disp,
                       int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
    /* The read comes after the write that it belongs to. */
    if (PLANTED(late_fetch) && op != MPI_NO_OP && target_count <= 4) {
        PMPI_Accumulate(from, count, type, target, disp, target_count, target_type, op, win);
        op = MPI_NO_OP;
    }
    return PMPI_Get_accumulate(from, count, type, result, result_count, result_type, target, disp,
                               target_count, target_type, op, win);
}

int MPI_Fetch_and_op(const void *from, void *result, MPI_Datatype type, int target, MPI_Aint disp,
                     MPI_Op op, MPI_Win win)
{
    if (PLANTED(signed_minimum) && type == MPI_UNSIGNED_SHORT && op == MPI_MIN)
        type = MPI_SHORT;
    if (!PLANTED(torn_fetch_and_add) || type != MPI_INT || op != MPI_SUM || !all_locked)
        return PMPI_Fetch_and_op(from, result, type, target, disp, op, win);
    PMPI_Fetch_and_op(from, result, type, target, disp, MPI_NO_OP, win);
    PMPI_Win_flush(target, win);
    usleep(200);
    int sum = (int)(*(const unsigned *)from + *(unsigned *)result);
    PMPI_Accumulate(&sum, 1, type, target, disp, 1, type, MPI_REPLACE, win);
    return PMPI_Win_flush(target, win);
}

int MPI_Compare_and_swap(const void *from, const void *compare, void *result, MPI_Datatype type,
                         int target, MPI_Aint disp, MPI_Win win)
{
    if (PLANTED(half_swap) && type == MPI_LONG)
        type = MPI_INT;
    return PMPI_Compare_and_swap(from, compare, result, type, target, disp, win);
}

/* ---- What else a window has ---- */

int MPI_Win_get_attr(MPI_Win win, int key, void *value, int *flag)
{
    static int allocated = MPI_WIN_FLAVOR_ALLOCATE;
    int code = PMPI_Win_get_attr(win, key, value, flag);
    if (PLANTED(shared_flavor) && key == MPI_WIN_CREATE_FLAVOR &&
        attribute(win, key) == MPI_WIN_FLAVOR_SHARED)
        *(int **)value = &allocated;
    return code;
}

int MPI_Win_delete_attr(MPI_Win win, int key)
{
    return PLANTED(cleared_attribute) ? PMPI_Win_set_attr(win, key, NULL)
                                      : PMPI_Win_delete_attr(win, key);
}

int MPI_Win_set_name(MPI_Win win, const char *name)
{
    return PMPI_Win_set_name(win, name + (PLANTED(trimmed_name) ? strspn(name, " ") : 0));
}

int MPI_Win_get_info(MPI_Win win, MPI_Info *info)
{
    int code = PMPI_Win_get_info(win, info);
    if (PLANTED(invented_hint))
        PMPI_Info_set(*info, "same_size", "true");
    return code;
}
