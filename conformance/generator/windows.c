/* A program's window, its epochs, and accesses to it. Each step has a region of its own, so that no
 * two accesses conflict, and no other step begins or ends inside an epoch. */
#include "conformance/generator/writer.h"
#include <string.h>

static bool has(const struct mb_write_step *step, unsigned traits)
{
    return (step->verb->traits & traits) != 0;
}

static bool is_access(const struct mb_script_writer *w, const struct mb_write_step *step)
{
    return w->script->steps[step->number].sound && step->verb->area == MB_MPI_ACCESS;
}

static void fill(struct mb_script_writer *w, const struct mb_write_buffer *buffer, int contributor)
{
    if (has(w->step, MB_MPI_COMBINES | MB_MPI_COMPARES))
        mb_write_operands(w, buffer, contributor, (int)w->step->is.repeats + 2);
    else
        mb_write_fill(w, buffer);
}

/* Returns where the last one ends. */
static int64_t place_regions(struct mb_script_writer *w, int64_t at)
{
    for (struct mb_write_step *step = w->step; step < w->steps + w->program->count; step++) {
        if (!is_access(w, step))
            continue;
        struct mb_typemap_span span = mb_typemap_span(&step->types[1].map, step->types[1].items);
        for (int i = 0; i < step->comm.size; i++) {
            step->regions[i] = mb_write_place(w, step->comm.members[i], w->window_memory, at, span);
            step->regions[i].check = "data.window";
        }
        at += step->regions[0].len;
    }
    return at;
}

static void fill_regions(struct mb_script_writer *w)
{
    struct mb_write_step *first = w->step;
    for (; w->step < w->steps + w->program->count; w->step++)
        for (int i = 0; i < w->step->comm.size && is_access(w, w->step); i++)
            fill(w, &w->step->regions[i], 0);
    w->step = first;
}

/* type is that of the lock, or NULL to unlock. */
static void lock_own(struct mb_script_writer *w, const char *type)
{
    const struct mb_write_comm *comm = &w->step->comm;
    for (int i = 0; i < comm->size; i++) {
        struct mb_script_arg self = comm->members[i] == i ? NAME("rank") : NUMBER(i);
        if (type != NULL)
            CALL(1U << comm->members[i], MPI_Win_lock, NAME(type), self, NUMBER(0), w->window);
        else
            CALL(1U << comm->members[i], MPI_Win_unlock, self, w->window);
    }
}

static int64_t window_start(const struct mb_script_writer *w)
{
    return w->program->window.flavor == MB_FLAVOR_ALLOCATE ? 0 : 16 * w->program->window.skew;
}

static void make_window(struct mb_script_writer *w)
{
    const struct mb_write_comm *comm = &w->step->comm;
    enum mb_mpi_flavor flavor = w->program->window.flavor;
    w->window = mb_write_var(w, MB_VAR_WIN);
    w->window_memory =
        mb_write_var(w, flavor == MB_FLAVOR_ALLOCATE ? MB_VAR_POINTER : MB_VAR_MEMORY);
    int64_t end = place_regions(w, window_start(w)) + w->program->window.skew;
    w->script->vars[w->window_memory.var].len = end;
    w->window_memory.value = window_start(w);
    struct mb_script_arg size = NUMBER(end - window_start(w)), info = NAME("MPI_INFO_NULL");
    struct mb_script_arg unit = NUMBER(1 << w->program->window.unit);
    if (flavor == MB_FLAVOR_ALLOCATE) {
        CALL(comm->ranks, MPI_Win_allocate, size, unit, info, comm->handle, OUT(w->window_memory),
             OUT(w->window));
        lock_own(w, "MPI_LOCK_EXCLUSIVE");
        fill_regions(w);
        lock_own(w, NULL);
        CALL(comm->ranks, MPI_Barrier, comm->handle);
        return;
    }
    fill_regions(w);
    if (flavor == MB_FLAVOR_CREATE) {
        CALL(comm->ranks, MPI_Win_create, w->window_memory, size, unit, info, comm->handle,
             OUT(w->window));
        return;
    }
    struct mb_script_arg own = mb_write_var(w, MB_VAR_ADDRESSES), aint = BASIC(MB_BASIC_AINT);
    w->addresses = mb_write_var(w, MB_VAR_ADDRESSES);
    CALL(comm->ranks, MPI_Win_create_dynamic, info, comm->handle, OUT(w->window));
    CALL(comm->ranks, MPI_Win_attach, w->window, w->window_memory, size);
    CALL(comm->ranks, MPI_Get_address, w->window_memory, own);
    CALL(comm->ranks, MPI_Allgather, own, NUMBER(1), aint, w->addresses, NUMBER(1), aint,
         comm->handle);
}

static void open_epoch(struct mb_script_writer *w)
{
    const struct mb_write_comm *comm = &w->step->comm;
    enum mb_mpi_sync sync = w->step->is.sync;
    w->epoch = w->step;
    /* A window must not be locked while it is still exposed. */
    if (sync >= MB_SYNC_LOCK && w->was_active)
        CALL(comm->ranks, MPI_Barrier, comm->handle);
    w->was_active = sync < MB_SYNC_LOCK;
    if (sync == MB_SYNC_FENCE) {
        CALL(comm->ranks, MPI_Win_fence, NUMBER(0), w->window);
    } else if (sync == MB_SYNC_PSCW) {
        w->window_group = mb_write_var(w, MB_VAR_GROUP);
        CALL(comm->ranks, MPI_Win_get_group, w->window, OUT(w->window_group));
        CALL(comm->ranks, MPI_Win_post, w->window_group, NUMBER(0), w->window);
        CALL(comm->ranks, MPI_Win_start, w->window_group, NUMBER(0), w->window);
    } else if (sync == MB_SYNC_LOCK_ALL) {
        CALL(comm->ranks, MPI_Win_lock_all, NUMBER(0), w->window);
    }
}

void mb_write_close_epoch(struct mb_script_writer *w)
{
    if (w->epoch == NULL)
        return;
    w->step = w->last_access;
    const struct mb_write_comm *comm = &w->step->comm;
    enum mb_mpi_sync sync = w->epoch->is.sync;
    if (sync == MB_SYNC_FENCE) {
        CALL(comm->ranks, MPI_Win_fence, NAME("MPI_MODE_NOSUCCEED"), w->window);
    } else if (sync == MB_SYNC_PSCW) {
        CALL(comm->ranks, MPI_Win_complete, w->window);
        CALL(comm->ranks, MPI_Win_wait, w->window);
        CALL(comm->ranks, MPI_Group_free, OUT(w->window_group));
    } else {
        if (sync == MB_SYNC_LOCK_ALL)
            CALL(comm->ranks, MPI_Win_unlock_all, w->window);
        CALL(comm->ranks, MPI_Barrier, comm->handle);
        lock_own(w, "MPI_LOCK_SHARED");
    }
    for (w->step = w->epoch; w->step <= w->last_access; w->step++) {
        if (!is_access(w, w->step))
            continue;
        mb_write_checks(w);
        for (int i = 0; i < comm->size; i++)
            mb_write_check(w, &w->step->regions[i]);
        if (!w->step->is.frees_types)
            mb_write_free_types(w);
    }
    w->step = w->last_access;
    if (sync >= MB_SYNC_LOCK)
        lock_own(w, NULL);
    w->epoch = NULL;
}

void mb_write_free_window(struct mb_script_writer *w)
{
    if (w->last_access == NULL)
        return;
    w->step = w->last_access;
    if (w->program->window.flavor == MB_FLAVOR_DYNAMIC)
        CALL(w->step->comm.ranks, MPI_Win_detach, w->window, w->window_memory);
    CALL(w->step->comm.ranks, MPI_Win_free, OUT(w->window));
}

struct access {
    struct mb_write_buffer *origin, *compare, *result;
};

static struct access prepare(struct mb_script_writer *w, int rank)
{
    const struct mb_write_step *step = w->step;
    struct mb_typemap_span span = mb_typemap_span(&step->types[0].map, step->types[0].items);
    struct access access = {0};
    if (has(step, MB_MPI_WRITES)) {
        access.origin = mb_write_buffer(w, rank, 3 * step->round, span, "data.send_buffer");
        fill(w, access.origin, 1 + step->round);
    }
    if (has(step, MB_MPI_COMPARES)) {
        unsigned char value[MB_BASIC_MOST_EXTENT] = {0};
        size_t size = (size_t)step->types[0].shape.size;
        if (w->answers)
            memcpy(value, step->regions[step->peer].base, size);
        /* Half of them miss, by one bit. */
        value[mb_write_choice(w, step->round, (int)size)] ^= mb_write_choice(w, 9 + step->round, 2);
        access.compare = mb_write_buffer(w, rank, 3 * step->round + 1, span, "data.send_buffer");
        mb_write_repeat(w, access.compare, value, 1);
    }
    if (has(step, MB_MPI_READS)) {
        access.result = mb_write_buffer(w, rank, 3 * step->round + 2, span, "data");
        mb_write_fill(w, access.result);
    }
    return access;
}

static void predict(struct mb_script_writer *w, const struct access *access)
{
    const struct mb_write_step *step = w->step;
    const struct mb_write_type *near = &step->types[0], *far = &step->types[1];
    unsigned char *target = step->regions[step->peer].base;
    void *held = mb_write_gather(w, far, 1, target);
    if (access->result != NULL)
        mb_write_scatter(near, 1, held, access->result->base);
    if (access->origin == NULL ||
        (access->compare != NULL && memcmp(access->compare->base, held, far->shape.size) != 0))
        return;
    void *given = mb_write_gather(w, near, 1, access->origin->base);
    if (has(step, MB_MPI_COMBINES))
        mb_reduce_apply(mb_mpi_step_op(&step->is), mb_mpi_step_basic(&step->is), given, held,
                        far->items * far->shape.elements);
    mb_write_scatter(far, 1, has(step, MB_MPI_COMBINES) ? held : given, target);
}

static void issue(struct mb_script_writer *w, unsigned ranks, const struct access *access)
{
    struct mb_write_step *step = w->step;
    bool counted = !has(step, MB_MPI_ONE_ELEMENT);
    struct mb_script_line *line = mb_write_call(w, ranks, step->function, ARGS({0}));
    const struct mb_write_buffer *buffers[] = {access->origin, access->compare, access->result};
    for (size_t i = 0; i < MB_COUNT(buffers); i++) {
        if (buffers[i] != NULL)
            APPEND(line, buffers[i]->address);
        if (buffers[i] != NULL && counted)
            APPEND(line, NUMBER(step->types[0].items), step->types[0].handle);
    }
    if (!counted)
        APPEND(line, step->types[0].handle);
    int64_t at = step->regions[step->peer].address.value - window_start(w);
    APPEND(line, NUMBER(step->peer),
           w->program->window.flavor == MB_FLAVOR_DYNAMIC
               ? (struct mb_script_arg){MB_ARG_REMOTE, w->addresses.var, at, step->peer}
               : NUMBER(at >> w->program->window.unit));
    if (counted)
        APPEND(line, NUMBER(step->types[1].items), step->types[1].handle);
    if (has(step, MB_MPI_COMBINES))
        APPEND(line, step->op);
    APPEND(line, w->window);
    step->requesting[1] = 0;
    mb_write_issue(w, line, 1);
    mb_write_wait(w, 1);
}

/* Updates from one origin keep their order. Those that commute and fetch nothing may come from
 * several. */
static void access_once(struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    bool commutes = !has(step, MB_MPI_READS) && mb_mpi_step_op(&step->is) != MB_REDUCE_REPLACE;
    int rank = step->comm.members[(step->root + commutes * step->round) % step->comm.size];
    bool locks = step->is.sync == MB_SYNC_LOCK;
    struct access access = prepare(w, rank);
    if (w->answers)
        predict(w, &access);
    if (locks)
        CALL(1U << rank, MPI_Win_lock,
             NAME(mb_write_choice(w, 20, 2) ? "MPI_LOCK_SHARED" : "MPI_LOCK_EXCLUSIVE"),
             NUMBER(step->peer), NUMBER(0), w->window);
    issue(w, 1U << rank, &access);
    if (locks)
        CALL(1U << rank, MPI_Win_unlock, NUMBER(step->peer), w->window);
    else if (step->is.sync == MB_SYNC_LOCK_ALL && mb_write_choice(w, 21 + step->round, 3) == 0)
        CALL(1U << rank, MPI_Win_flush, NUMBER(step->peer), w->window);
}

void mb_write_access(struct mb_script_writer *w)
{
    struct mb_write_step *step = w->step;
    if (w->last_access == NULL)
        make_window(w);
    if (w->epoch == NULL)
        open_epoch(w);
    w->last_access = step;
    for (step->round = 0; step->round <= (int)step->is.repeats; step->round++)
        access_once(w);
}
