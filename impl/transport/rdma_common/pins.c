/* The budget and the cache for registered user buffers. */
#include "impl/transport/rdma_common/pins.h"
#include "impl/util/compiler.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIN_PINNED = 256 << 10, MAX_CACHED = 64, MAX_PINS = 1024 };

/* An entry of pagemap, as in the kernel's admin-guide/mm/pagemap. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)
#define PAGE_FRAME ((UINT64_C(1) << 55) - 1)

mb_status mb_pins_limit(bool locks, size_t *pinned)
{
    static const struct mb_setting setting = MB_PINNED_SETTING;
    struct rlimit limit;
    uint64_t most = 0;
    mb_status status = mb_setting_number(&setting, MIN_PINNED, SIZE_MAX, &most);
    if (status != MB_OK)
        return status;
    *pinned = locks && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? mb_min(most, limit.rlim_cur) : most;
    if (*pinned >= MIN_PINNED)
        return MB_OK;
    return mb_fail(MB_ERR_UNAVAILABLE,
                   "the locked-memory limit is %zu KiB; raise ulimit -l to at least %d",
                   *pinned >> 10, MIN_PINNED >> 10);
}

static size_t page_of(const char *address)
{
    return (uintptr_t)address / (size_t)getpagesize();
}

static size_t pages_in(const char *base, size_t len)
{
    return page_of(base + len - 1) - page_of(base) + 1;
}

/* The frames under a range, to be freed. NULL unless they are all known, and all private. */
static uint64_t *read_frames(const struct mb_pins *pins, const char *base, size_t len)
{
    size_t count = pages_in(base, len);
    uint64_t *frames = pins->pagemap >= 0 ? malloc(count * sizeof *frames) : NULL;
    bool known = frames != NULL && pread(pins->pagemap, frames, count * sizeof *frames,
                                         (off_t)(page_of(base) * sizeof *frames)) ==
                                       (ssize_t)(count * sizeof *frames);
    for (size_t i = 0; known && i < count; i++) {
        known = (frames[i] & (PAGE_PRESENT | PAGE_OF_FILE)) == PAGE_PRESENT &&
                (frames[i] & PAGE_FRAME) != 0;
        frames[i] &= PAGE_FRAME;
    }
    if (known)
        return frames;
    free(frames);
    return NULL;
}

void mb_pins_init(struct mb_pins *pins, struct mb_pin_device device, size_t pinned, bool cache)
{
    *pins = (struct mb_pins){.device = device, .budget = pinned / 2 / MB_PIN_USES};
    for (int use = 0; use < MB_PIN_USES; use++)
        mb_list_init(&pins->lists[use]);
    pins->pagemap = cache ? open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    uint64_t *trial = read_frames(pins, (const char *)&device, 1);
    if (trial == NULL && pins->pagemap >= 0) {
        close(pins->pagemap);
        pins->pagemap = -1;
    }
    free(trial);
}

static size_t cost_of(const char *base, size_t len)
{
    return pages_in(base, len) * (size_t)getpagesize();
}

static void release(struct mb_pins *pins, struct mb_pin *pin)
{
    pins->device.unpin(pin);
    pins->used[pin->use] -= cost_of(pin->base, pin->len);
    pins->count[pin->use]--;
    mb_list_remove(&pin->node);
    free(pin->frames);
    free(pin);
}

void mb_pins_fini(struct mb_pins *pins)
{
    if (pins->budget == 0)
        return;
    for (int use = 0; use < MB_PIN_USES; use++) {
        MB_LIST_EACH (node, &pins->lists[use])
            release(pins, MB_CONTAINER(node, struct mb_pin, node));
    }
    if (pins->pagemap >= 0)
        close(pins->pagemap);
}

static bool covers(const struct mb_pin *pin, const char *base, size_t len, const uint64_t *frames)
{
    uintptr_t offset = (uintptr_t)base - (uintptr_t)pin->base;
    return pin->frames != NULL && offset < pin->len && len <= pin->len - offset &&
           memcmp(pin->frames + (page_of(base) - page_of(pin->base)), frames,
                  pages_in(base, len) * sizeof *frames) == 0;
}

static struct mb_pin *find(struct mb_list *list, const char *base, size_t len,
                           const uint64_t *frames)
{
    for (struct mb_list *node = list->prev; frames != NULL && node != list; node = node->prev) {
        struct mb_pin *pin = MB_CONTAINER(node, struct mb_pin, node);
        if (covers(pin, base, len, frames))
            return pin;
    }
    return NULL;
}

/* Release idle registrations, oldest first, until cost more fits. False if it does not. */
static bool make_room(struct mb_pins *pins, enum mb_pin_use use, size_t cost)
{
    MB_LIST_EACH (node, &pins->lists[use]) {
        struct mb_pin *pin = MB_CONTAINER(node, struct mb_pin, node);
        if (pins->used[use] + cost <= pins->budget && pins->count[use] < MAX_CACHED)
            break;
        if (pin->users == 0)
            release(pins, pin);
    }
    return pins->used[use] + cost <= pins->budget && pins->count[use] < MAX_PINS;
}

/* The frames are kept only if they were the same before and after the device took them. */
static mb_status make(struct mb_pins *pins, struct mb_pin wanted, const uint64_t *before,
                      struct mb_pin **made)
{
    size_t cost = cost_of(wanted.base, wanted.len);
    if (!make_room(pins, wanted.use, cost))
        return MB_ERR_AGAIN;
    struct mb_pin *pin = malloc(sizeof *pin);
    if (pin == NULL || !pins->device.pin(pins->device.self, &wanted)) {
        free(pin);
        make_room(pins, wanted.use, pins->budget); /* others may have used up the real limit */
        return MB_ERR_UNSUPPORTED;
    }
    *pin = wanted;
    pin->frames = before != NULL ? read_frames(pins, pin->base, pin->len) : NULL;
    if (before != NULL && !covers(pin, pin->base, pin->len, before)) {
        free(pin->frames);
        pin->frames = NULL;
    }
    pins->used[pin->use] += cost;
    pins->count[pin->use]++;
    *made = pin;
    return MB_OK;
}

mb_status mb_pins_get(struct mb_pins *pins, enum mb_pin_use use, const void *base, size_t len,
                      struct mb_pin **pin)
{
    uint64_t *frames = read_frames(pins, base, len);
    struct mb_pin *found = find(&pins->lists[use], base, len, frames);
    mb_status status = MB_OK;
    if (found != NULL)
        mb_list_remove(&found->node);
    else
        status = make(pins, (struct mb_pin){.base = (char *)base, .len = len, .use = use}, frames,
                      &found);
    free(frames);
    if (status != MB_OK)
        return status;
    mb_list_append(&pins->lists[use], &found->node);
    found->users++;
    *pin = found;
    return MB_OK;
}

void mb_pins_put(struct mb_pins *pins, struct mb_pin *pin)
{
    if (--pin->users == 0 && pin->frames == NULL)
        release(pins, pin);
}

mb_status mb_pins_expose(struct mb_pins *pins, const void *data, size_t len,
                         struct mb_region *region, void **handle)
{
    struct mb_pin *pin = NULL;
    len = mb_min(len, pins->budget / 2);
    if (len == 0)
        return MB_ERR_UNSUPPORTED;
    mb_status status = mb_pins_get(pins, MB_PIN_EXPOSE, data, len, &pin);
    if (status != MB_OK)
        return status;
    *region = (struct mb_region){pin->address + (uint64_t)((const char *)data - pin->base), len,
                                 pin->key};
    *handle = pin;
    return MB_OK;
}
