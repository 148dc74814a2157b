/* Opening and closing windows, and mapping those of the same host. */
#include "impl/proto/stack.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(sizeof(struct mb_window_card) <= sizeof(struct mb_window_key), "a key has room");

static size_t whole_pages(size_t len)
{
    return mb_round_up(mb_max(len, 1), (size_t)getpagesize());
}

/* Reserve more addresses than are needed, and give back those around the aligned ones. */
static void *map(int fd, uint64_t offset, size_t len, size_t alignment)
{
    size_t spare = whole_pages(alignment) - whole_pages(1);
    len = whole_pages(len);
    char *room = mmap(NULL, len + spare, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    size_t before = -(uintptr_t)room & spare;
    if (before > 0)
        munmap(room, before);
    if (before < spare)
        munmap(room + before + len, spare - before);
    void *mapped =
        mmap(room + before, len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)offset);
    if (mapped == MAP_FAILED)
        munmap(room + before, len);
    return mapped;
}

/* Of two links, the first is for this host and the second for the others. */
static void publish(struct mb_stack *stack, mb_window *window, unsigned flags,
                    struct mb_window_card *card)
{
    size_t last = flags & MB_WINDOW_THIS_HOST ? 1 : stack->link_count - 1;
    for (size_t i = 1; i <= last && window->length > 0; i++) {
        const struct mb_link *link = &stack->links[i];
        struct mb_region region;
        if (link->ops.publish == NULL || link->ops.access == NULL ||
            link->ops.publish(link->self, window->base, window->length, &region,
                              &window->publications[i]) != MB_OK)
            continue;
        window->published[i] = true;
        card->regions[i] = region;
        if (link->attr.atomics)
            card->atomics_link = (uint8_t)i;
    }
}

static mb_status add(struct mb_stack *stack, mb_window model, bool direct, unsigned flags,
                     struct mb_window_key *key, mb_window **out)
{
    mb_window *window = malloc(sizeof *window);
    model.handle = window != NULL ? mb_handles_add(&stack->windows, window) : 0;
    if (model.handle == 0) {
        free(window);
        return mb_fail(MB_ERR_NOMEM, "no memory for a window");
    }
    *window = model;
    struct mb_window_card card;
    memset(&card, 0, sizeof card);
    card.window = window->handle;
    card.owner = stack->setup->rank;
    if (direct) {
        card.direct = true;
        card.allocated = window->allocated;
        card.address = (uintptr_t)window->base;
        card.length = window->length;
        card.pid = getpid();
        card.fd = stack->window_file.fd;
        card.file_offset = window->file_offset;
        card.alignment = window->alignment;
        publish(stack, window, flags, &card);
    }
    memcpy(key->bytes, &card, sizeof card);
    *out = window;
    return MB_OK;
}

mb_status mb_stack_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                               mb_window **out)
{
    return add(self, (mb_window){.base = base, .length = len}, false, 0, key, out);
}

mb_status mb_stack_window_open_direct(void *self, void *base, size_t len, unsigned flags,
                                      struct mb_window_key *key, mb_window **out)
{
    /* Only its owner can reach device memory, of which the whole address space may hold some. */
    struct mb_gpu *gpu = ((struct mb_stack *)self)->gpu;
    bool direct = gpu == NULL || (base != NULL && !mb_gpu_holds(gpu, base));
    return add(self, (mb_window){.base = base, .length = len}, direct, flags, key, out);
}

/* The file never reuses an offset, and gives the pages of a closed window back as a hole. */
static void deallocate(struct mb_window_file *file, const mb_window *window)
{
    if (window->base != MAP_FAILED) {
        madvise(window->base, whole_pages(window->length), MADV_REMOVE);
        munmap(window->base, whole_pages(window->length));
    }
    if (--file->windows == 0) {
        close(file->fd);
        file->end = 0;
    }
}

mb_status mb_stack_window_allocate(void *self, size_t len, size_t alignment, unsigned flags,
                                   void **base, struct mb_window_key *key, mb_window **out)
{
    struct mb_stack *stack = self;
    struct mb_window_file *file = &stack->window_file;
    if (file->windows == 0 && (file->fd = memfd_create("matchbench-windows", MFD_CLOEXEC)) < 0)
        return mb_fail(MB_ERR_SYSTEM, "a window's memfd_create: %s", strerror(errno));
    file->windows++;
    mb_window model = {.base = MAP_FAILED,
                       .length = len,
                       .allocated = true,
                       .alignment = alignment,
                       .file_offset = file->end};
    errno = ENOMEM;
    if (len <= PTRDIFF_MAX)
        model.base = map(file->fd, file->end, len, alignment);
    mb_status status =
        model.base != MAP_FAILED && ftruncate(file->fd, (off_t)(file->end + whole_pages(len))) == 0
            ? add(stack, model, true, flags, key, out)
            : mb_fail(MB_ERR_NOMEM, "a window of %zu bytes: %s", len, strerror(errno));
    if (status != MB_OK) {
        deallocate(file, &model);
        return status;
    }
    file->end += whole_pages(len);
    *base = model.base;
    return MB_OK;
}

void mb_stack_window_close(void *self, mb_window *window)
{
    struct mb_stack *stack = self;
    mb_rma_refuse_all(stack, window);
    for (size_t i = 1; i < stack->link_count; i++) {
        const struct mb_link *link = &stack->links[i];
        if (window->published[i] && link->ops.withdraw != NULL)
            link->ops.withdraw(link->self, window->publications[i]);
    }
    if (window->allocated)
        deallocate(&stack->window_file, window);
    mb_handles_release(&stack->windows, window->handle);
    free(window);
}

static bool can_map(const struct mb_stack *stack, const struct mb_window_card *card)
{
    const struct mb_setup *setup = stack->setup;
    return card->allocated && setup->host[card->owner] == setup->host[setup->rank];
}

mb_status mb_stack_remote_open(void *self, int rank, const struct mb_window_key *key,
                               mb_remote **out)
{
    struct mb_stack *stack = self;
    const struct mb_link *link = stack->peers[rank].link;
    struct mb_window_card card;
    memcpy(&card, key->bytes, sizeof card);
    if (card.window == 0 || card.owner != rank || card.atomics_link >= stack->link_count)
        return mb_fail(MB_ERR_ARG, "this is not the key of a window of rank %d", rank);
    mb_remote *remote = malloc(sizeof *remote);
    if (remote == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a remote window");
    *remote = (mb_remote){.card = card,
                          .to_map = link->attr.maps_windows && can_map(stack, &card),
                          .at_hand = card.direct && rank == stack->setup->rank,
                          .by_link = card.regions[link - stack->links].length > 0,
                          .base = card.address};
    remote->direct = remote->to_map || remote->at_hand || remote->by_link;
    mb_list_append(&stack->remotes, &remote->node);
    *out = remote;
    return MB_OK;
}

mb_status mb_stack_remote_map(void *self, mb_remote *remote, void **base)
{
    const struct mb_window_card *card = &remote->card;
    remote->to_map = false;
    if (!can_map(self, card))
        return mb_fail(MB_ERR_ARG, "rank %d's window was not allocated on this host", card->owner);
    if (!remote->at_hand) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/fd/%d", card->pid, card->fd);
        int fd = open(path, O_RDWR | O_CLOEXEC);
        void *mapped =
            fd >= 0 ? map(fd, card->file_offset, card->length, card->alignment) : MAP_FAILED;
        int error = errno;
        if (fd >= 0)
            close(fd);
        if (mapped == MAP_FAILED)
            return mb_fail(MB_ERR_SYSTEM, "mapping rank %d's window from %s: %s", card->owner, path,
                           strerror(error));
        remote->base = (uintptr_t)mapped;
        remote->at_hand = true;
    }
    *base = (void *)remote->base;
    return MB_OK;
}

void *mb_stack_remote_address(void *self, mb_remote *remote)
{
    if (remote->to_map)
        mb_stack_remote_map(self, remote, &(void *){NULL});
    return remote->at_hand && remote->card.atomics_link == 0 ? (void *)remote->base : NULL;
}

bool mb_stack_remote_is_direct(void *self, const mb_remote *remote)
{
    (void)self;
    return remote->direct;
}

void mb_stack_remote_close(void *self, mb_remote *remote)
{
    const struct mb_stack *stack = self;
    if (remote->at_hand && remote->card.owner != stack->setup->rank)
        munmap((void *)remote->base, whole_pages(remote->card.length));
    mb_list_remove(&remote->node);
    free(remote);
}

void mb_windows_close_all(struct mb_stack *stack)
{
    MB_LIST_EACH (node, &stack->remotes)
        mb_stack_remote_close(stack, MB_CONTAINER(node, mb_remote, node));
    for (uint32_t i = 0; i < stack->windows.count; i++) {
        if (stack->windows.slots[i].object != NULL)
            mb_stack_window_close(stack, stack->windows.slots[i].object);
    }
}
