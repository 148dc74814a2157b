/* The memory of a dynamic window. The window is the whole address space, which no RDMA device can
 * register. So the first regions that a rank attaches are also windows of their own, which it
 * lists beside its lock words; an origin that needs the list reads it again when it has changed. */
#include "impl/mpi/windows/window.h"
#include <stdlib.h>

struct mb_mpi_attachment {
    uintptr_t base;
    size_t size;
    mb_window *window; /* NULL unless it is listed, */
    size_t place;      /* here */
};

/* An origin's copy of a target's list. */
struct mb_mpi_regions {
    uint64_t version;
    struct mb_mpi_region list[MB_MPI_LISTED];
    mb_remote *remotes[MB_MPI_LISTED];
};

static struct mb_mpi_target *own_target(const struct mb_mpi_window *win)
{
    return &win->targets[win->comm->rank];
}

static int set_listed(struct mb_mpi_window *win, size_t place, const struct mb_mpi_region *region)
{
    struct mb_mpi_target *own = own_target(win);
    MB_TRY(mb_mpi_target_exclude(own));
    win->listed[place] = *region;
    return mb_mpi_target_readmit(
        own, mb_mpi_target_atomic(own, MB_MPI_LIST_VERSION, NULL, 1, &(uint64_t){0}));
}

static int list(struct mb_mpi_window *win, struct mb_mpi_attachment *memory)
{
    struct mb_mpi_region region = {.base = memory->base, .size = memory->size};
    while (memory->place < MB_MPI_LISTED && win->listed[memory->place].size > 0)
        memory->place++;
    if (memory->place == MB_MPI_LISTED || memory->size == 0)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_class_of(mb_window_open_direct(mb_mpi.ep, (void *)memory->base, memory->size,
                                                 win->flags, &region.key, &memory->window)));
    return set_listed(win, memory->place, &region);
}

static int attach(struct mb_mpi_window *win, uintptr_t base, MPI_Aint size)
{
    MB_TRY(MB_REQUIRE(size >= 0, MPI_ERR_SIZE, "the size is negative"));
    for (size_t i = 0; i < win->attached_count; i++) {
        const struct mb_mpi_attachment *other = &win->attached[i];
        MB_TRY(MB_REQUIRE(mb_max(other->base, base) >=
                              mb_min(other->base + other->size, base + (size_t)size),
                          MPI_ERR_RMA_ATTACH, "some of this memory is attached already"));
    }
    struct mb_mpi_attachment *more =
        reallocarray(win->attached, win->attached_count + 1, sizeof *more);
    MB_TRY(MB_ALLOCATED(more));
    win->attached = more;
    more[win->attached_count] = (struct mb_mpi_attachment){.base = base, .size = (size_t)size};
    return list(win, &more[win->attached_count++]);
}

static int detach(struct mb_mpi_window *win, uintptr_t base)
{
    for (size_t i = 0; i < win->attached_count; i++) {
        struct mb_mpi_attachment memory = win->attached[i];
        if (memory.base != base)
            continue;
        if (memory.window != NULL)
            MB_TRY(set_listed(win, memory.place, &(struct mb_mpi_region){0}));
        mb_window_close(mb_mpi.ep, memory.window);
        win->attached[i] = win->attached[--win->attached_count];
        return MPI_SUCCESS;
    }
    return mb_mpi_fault(MPI_ERR_BASE, "no memory is attached at this address");
}

/* With no size, detach. */
static int change_memory(struct mb_mpi_window *win, const void *base, const MPI_Aint *size)
{
    MB_TRY(MB_REQUIRE(win->flavor == MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR,
                      "the window is not dynamic"));
    mb_mpi_target_hold(own_target(win));
    int result = size != NULL ? attach(win, (uintptr_t)base, *size) : detach(win, (uintptr_t)base);
    mb_mpi_target_release(own_target(win));
    return result;
}

MB_MPI_CALL(Win_attach, MPI_Win handle, void *base, MPI_Aint size)
{
    MB_ON_WINDOW(handle, change_memory(win, base, &size));
}

MB_MPI_CALL(Win_detach, MPI_Win handle, const void *base)
{
    MB_ON_WINDOW(handle, change_memory(win, base, NULL));
}

void mb_mpi_window_detach_all(struct mb_mpi_window *win)
{
    for (size_t i = 0; i < win->attached_count; i++)
        mb_window_close(mb_mpi.ep, win->attached[i].window);
    free(win->attached);
}

void mb_mpi_regions_forget(struct mb_mpi_target *target)
{
    for (size_t i = 0; target->regions != NULL && i < MB_MPI_LISTED; i++)
        mb_remote_close(mb_mpi.ep, target->regions->remotes[i]);
    free(target->regions);
    target->regions = NULL;
}

static int read_list(struct mb_mpi_target *target, int owner, uint64_t version)
{
    mb_mpi_regions_forget(target);
    struct mb_mpi_regions *regions = target->regions = calloc(1, sizeof *regions);
    MB_TRY(MB_ALLOCATED(regions));
    MB_TRY(mb_mpi_target_exclude(target));
    MB_TRY(mb_mpi_target_readmit(target, mb_mpi_target_get_list(target, regions->list)));
    for (size_t i = 0; i < MB_MPI_LISTED; i++) {
        if (regions->list[i].size > 0)
            MB_TRY(mb_mpi_class_of(
                mb_remote_open(mb_mpi.ep, owner, &regions->list[i].key, &regions->remotes[i])));
    }
    regions->version = version;
    return MPI_SUCCESS;
}

int mb_mpi_regions_update(struct mb_mpi_target *target, int owner)
{
    uint64_t version;
    mb_mpi_target_hold(target);
    int result = mb_mpi_target_atomic(target, MB_MPI_LIST_VERSION, NULL, 0, &version);
    if (result == MPI_SUCCESS && (target->regions == NULL || target->regions->version != version))
        result = read_list(target, owner, version);
    mb_mpi_target_release(target);
    return result;
}

mb_remote *mb_mpi_regions_find(const struct mb_mpi_target *target, size_t *offset, size_t len)
{
    for (size_t i = 0; i < MB_MPI_LISTED; i++) {
        const struct mb_mpi_region *region = &target->regions->list[i];
        size_t inside = *offset - region->base;
        if (target->regions->remotes[i] != NULL && inside < region->size &&
            len <= region->size - inside) {
            *offset = inside;
            return target->regions->remotes[i];
        }
    }
    return target->data;
}
