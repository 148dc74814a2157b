/* Making and freeing windows of every flavor. */
#include "conformance/cases/mpi/site/window/window.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALIGN ((size_t)64)
/* At least this, less the alignment, lies on either side of a window. */
#define MARGIN (2 * ALIGN)

const char *const flavor_names[] = {"create", "allocate", "shared", "dynamic"};
const char *const maker_names[] = {
    "MPI_Win_create",   "MPI_Win_allocate",   "MPI_Win_allocate_shared",  "MPI_Win_create_dynamic",
    "MPI_Win_create_c", "MPI_Win_allocate_c", "MPI_Win_allocate_shared_c"};

static uint64_t draws;

/* By flavor, and by fence, post, lock, or post or lock with MPI_MODE_NOCHECK. The last two are
 * apart since a library that remembers the assertion would fail in any later variant. */
static struct window kept[FLAVORS][5];

void draws_begin(struct mb_case *c)
{
    draws = mb_case_random(c);
}

unsigned draw(unsigned bound)
{
    draws = draws * UINT64_C(6364136223846793005) + 1;
    return (unsigned)(draws >> 33) % bound;
}

bool sampled(struct mb_case *c, unsigned one_in)
{
    return draw(one_in) == 0 || !mb_case_view(c)->quick;
}

static int class_of(int code)
{
    int kind = code;
    if (code != MPI_SUCCESS)
        MPI_Error_class(code, &kind);
    return kind;
}

static bool all_share_memory(struct mb_case *c)
{
    static int sharing;
    if (sharing == 0) {
        MPI_Comm host;
        CALL(MPI_Comm_split_type, mb_mpi_world(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
        CALL(MPI_Comm_size, host, &sharing);
        CALL(MPI_Comm_free, &host);
    }
    return sharing == mb_case_ranks(c);
}

static bool uses_alloc_mem(const struct window_plan *plan)
{
    return plan->flavor == CREATE && plan->lockable;
}

static size_t block_size(const struct window_plan *plan)
{
    return plan->size + plan->skew + 2 * MARGIN;
}

static void take_memory(struct mb_case *c, struct window *w)
{
    size_t len = block_size(&w->plan);
    if (!uses_alloc_mem(&w->plan))
        w->block = mb_buffer_alloc(len, 0);
    else {
        int code = TRY(MPI_Alloc_mem, (MPI_Aint)len, MPI_INFO_NULL, &w->block);
        if (class_of(code) == MPI_ERR_NO_MEM)
            mb_case_out_of_memory(c, len);
        mb_mpi_check(c, "MPI_Alloc_mem", code);
    }
    if (w->block == NULL)
        mb_case_out_of_memory(c, len);
    mb_buffer_set(w->block, MB_POISON, len);
    w->base = w->block + MARGIN - (uintptr_t)w->block % ALIGN + w->plan.skew;
}

static void release_memory(struct mb_case *c, struct window *w)
{
    if (w->block != NULL && uses_alloc_mem(&w->plan))
        CALL(MPI_Free_mem, w->block);
    else
        mb_buffer_free(w->block);
    free(w->parts);
    *w = (struct window){0};
}

static MPI_Info make_info(struct mb_case *c, const char *hint)
{
    MPI_Info info = MPI_INFO_NULL;
    if (hint == NULL)
        return info;
    char key[64];
    const char *equals = strchr(hint, '=');
    snprintf(key, sizeof key, "%.*s", (int)(equals - hint), hint);
    CALL(MPI_Info_create, &info);
    CALL(MPI_Info_set, info, key, equals + 1);
    return info;
}

static int make(struct mb_case *c, struct window *w, MPI_Info info, MPI_Comm comm)
{
    MPI_Aint size = (MPI_Aint)w->plan.size, unit = w->plan.unit;
    bool large = w->plan.large;
    switch (w->plan.flavor) {
    case CREATE:
        return large ? TRY(MPI_Win_create_c, w->base, size, unit, info, comm, &w->win)
                     : TRY(MPI_Win_create, w->base, size, (int)unit, info, comm, &w->win);
    case ALLOCATE:
        return large ? TRY(MPI_Win_allocate_c, size, unit, info, comm, &w->base, &w->win)
                     : TRY(MPI_Win_allocate, size, (int)unit, info, comm, &w->base, &w->win);
    case SHARED:
        return large ? TRY(MPI_Win_allocate_shared_c, size, unit, info, comm, &w->base, &w->win)
                     : TRY(MPI_Win_allocate_shared, size, (int)unit, info, comm, &w->base, &w->win);
    default: return TRY(MPI_Win_create_dynamic, info, comm, &w->win);
    }
}

/* Windows are not optional. Only memory that has run out or cannot be shared excuses a refusal. */
static void judge_making(struct mb_case *c, const struct window_plan *plan, int code)
{
    const char *maker = maker_names[plan->flavor + FLAVORS * plan->large];
    char check[64], text[MPI_MAX_ERROR_STRING] = "";
    int kind = class_of(code), len;
    MPI_Error_string(kind, text, &len);
    snprintf(check, sizeof check, "%s.error", maker);
    if (kind == MPI_ERR_NO_MEM || (kind == MPI_ERR_RMA_SHARED && plan->flavor == SHARED))
        mb_case_skip(c, "%s gave '%s'", maker, text);
    else
        mb_case_expect(c, check, code == MPI_SUCCESS, "a window", "%s gave '%s'", maker, text);
}

MPI_Aint window_attach(struct mb_case *c, const struct window *w, void *base, size_t size)
{
    int code = TRY(MPI_Win_attach, w->win, base, (MPI_Aint)size);
    if (class_of(code) == MPI_ERR_RMA_ATTACH) {
        mb_case_skip(c, "the library has no resources to attach more memory to a window");
        mb_case_require(c, false);
    }
    mb_mpi_check(c, "MPI_Win_attach", code);
    MPI_Aint address;
    CALL(MPI_Get_address, base, &address);
    return address;
}

/* False unless every rank of the job has its window. */
static bool share_parts(struct mb_case *c, struct window *w, struct window_part mine)
{
    struct window_part *all = mb_case_scratch(c, mb_case_ranks(c) * sizeof *all);
    w->parts = calloc(w->ranks, sizeof *w->parts);
    if (w->parts == NULL)
        mb_case_out_of_memory(c, w->ranks * sizeof *w->parts);
    mb_case_allgather(c, &mine, sizeof mine, all);
    bool made = true;
    for (int i = 0; i < mb_case_ranks(c); i++) {
        made &= all[i].code == MPI_SUCCESS;
        if (all[i].group == mine.group)
            w->parts[all[i].rank] = all[i];
    }
    return made;
}

bool window_open(struct mb_case *c, struct window *w, struct window_plan plan)
{
    if (!mb_mpi_needs(c, maker_names[plan.flavor + FLAVORS * plan.large]))
        return false;
    if (plan.flavor == SHARED && !all_share_memory(c)) {
        mb_case_skip(c, "shared windows need ranks that all share memory");
        return false;
    }
    MPI_Comm comm = plan.comm != NULL ? *plan.comm : mb_mpi_world();
    *w = (struct window){.plan = plan};
    CALL(MPI_Comm_rank, comm, &w->rank);
    CALL(MPI_Comm_size, comm, &w->ranks);
    if ((plan.flavor == CREATE || plan.flavor == DYNAMIC) && plan.size > 0)
        take_memory(c, w);
    MPI_Info info = make_info(c, plan.hint);
    struct window_part mine = {
        .group = plan.group, .rank = w->rank, .unit = plan.unit, .size = plan.size};
    mine.code = make(c, w, info, comm);
    judge_making(c, &plan, mine.code);
    if (plan.hint != NULL)
        CALL(MPI_Info_free, &info);
    if (mine.code == MPI_SUCCESS && !plan.keeps_handler)
        CALL(MPI_Win_set_errhandler, w->win, MPI_ERRORS_RETURN);
    if (mine.code == MPI_SUCCESS && plan.flavor == DYNAMIC && plan.size > 0)
        mine.address = window_attach(c, w, w->base, plan.size);
    if (share_parts(c, w, mine))
        return true;
    /* Freeing a window that only some ranks have might never end, so it keeps its memory. */
    if (mine.code == MPI_SUCCESS)
        w->block = NULL;
    release_memory(c, w);
    return false;
}

void window_close(struct mb_case *c, struct window *w)
{
    CALL(MPI_Win_free, &w->win);
    mb_case_expect(c, "freed_handle", w->win == MPI_WIN_NULL, "MPI_WIN_NULL", "another handle");
    if (w->block != NULL) {
        /* The memory is the caller's again, so an access that comes late finds poison. */
        size_t len = block_size(&w->plan);
        mb_buffer_set(w->base, MB_POISON, w->plan.size);
        size_t at = mb_buffer_check_value(w->block, MB_POISON, len);
        mb_case_expect(c, MB_CHECK_OVERRUN, at == len, "nothing written outside the window",
                       "a write %td bytes from the base of a window of %zu",
                       w->block + at - w->base, w->plan.size);
    }
    release_memory(c, w);
}

MPI_Aint window_disp(const struct window *w, int target, size_t offset)
{
    if (target == MPI_PROC_NULL)
        return 0;
    const struct window_part *part = &w->parts[target];
    return (MPI_Aint)(w->plan.flavor == DYNAMIC ? part->address + offset : offset / part->unit);
}

bool window_is_unified(struct mb_case *c, const struct window *w)
{
    int *model, found = 0;
    CALL(MPI_Win_get_attr, w->win, MPI_WIN_MODEL, &model, &found);
    return mb_case_least(c, found && *model == MPI_WIN_UNIFIED);
}

struct window *window_kept(struct mb_case *c, enum flavor flavor, enum sync sync)
{
    bool unchecked = sync == POST_NOCHECK || sync == LOCK_NOCHECK;
    struct window *w = &kept[flavor][(sync >= POST) + is_passive(sync) + 2 * unchecked];
    struct window_plan plan = {.flavor = flavor, .lockable = is_passive(sync), .size = KEPT_BYTES};
    plan.unit = KEPT_ALIGN >> (mb_case_rank(c) + 5 * is_passive(sync)) % 6;
    return w->ranks > 0 || window_open(c, w, plan) ? w : NULL;
}

void windows_release(struct mb_case *c)
{
    for (size_t flavor = 0; flavor < COUNT(kept); flavor++)
        for (size_t i = 0; i < COUNT(*kept); i++)
            if (kept[flavor][i].ranks > 0)
                window_close(c, &kept[flavor][i]);
}
