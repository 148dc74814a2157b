/* The budget for registered user buffers. */
#include "impl/transport/rdma_common/pins.h"
#include "impl/util/compiler.h"
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIN_PINNED = 256 << 10, MAX_PINS = 1024 };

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

void mb_pins_init(struct mb_pins *pins, struct mb_pin_device device, size_t pinned)
{
    *pins = (struct mb_pins){.device = device, .budget = pinned / 4};
    mb_list_init(&pins->all);
}

void mb_pins_fini(struct mb_pins *pins)
{
    if (pins->budget == 0)
        return;
    MB_LIST_EACH (node, &pins->all)
        mb_pins_put(pins, MB_CONTAINER(node, struct mb_pin, node));
}

/* The bytes of all the pages that a range touches. */
static size_t cost_of(const char *base, size_t len)
{
    size_t page = (size_t)getpagesize();
    return (((uintptr_t)base + len - 1) / page - (uintptr_t)base / page + 1) * page;
}

static enum mb_pin_use account_of(enum mb_pin_use use)
{
    return use == MB_PIN_WRITE_FROM ? MB_PIN_READ_INTO : use;
}

mb_status mb_pins_get(struct mb_pins *pins, enum mb_pin_use use, const void *base, size_t len,
                      struct mb_pin **pin)
{
    size_t cost = cost_of(base, len);
    enum mb_pin_use account = account_of(use);
    size_t budget = use == MB_PIN_WINDOW ? pins->budget / 2 : pins->budget;
    if (len > budget || pins->used[account] + cost > budget || pins->count[account] == MAX_PINS)
        return MB_ERR_AGAIN;
    struct mb_pin *made = malloc(sizeof *made);
    if (made == NULL)
        return MB_ERR_UNSUPPORTED;
    *made = (struct mb_pin){.base = (char *)base, .len = len, .use = use};
    if (!pins->device.pin(pins->device.self, made)) {
        free(made);
        return MB_ERR_UNSUPPORTED;
    }
    pins->used[account] += cost;
    pins->count[account]++;
    mb_list_append(&pins->all, &made->node);
    *pin = made;
    return MB_OK;
}

void mb_pins_put(struct mb_pins *pins, struct mb_pin *pin)
{
    pins->device.unpin(pin);
    pins->used[account_of(pin->use)] -= cost_of(pin->base, pin->len);
    pins->count[account_of(pin->use)]--;
    mb_list_remove(&pin->node);
    free(pin);
}

static mb_status offer(struct mb_pins *pins, enum mb_pin_use use, const void *base, size_t len,
                       struct mb_region *region, void **handle)
{
    struct mb_pin *pin = NULL;
    mb_status status = len > 0 ? mb_pins_get(pins, use, base, len, &pin) : MB_ERR_UNSUPPORTED;
    if (status != MB_OK)
        return status;
    *region = (struct mb_region){pin->address, len, pin->key};
    *handle = pin;
    return MB_OK;
}

mb_status mb_pins_expose(struct mb_pins *pins, const void *data, size_t len,
                         struct mb_region *region, void **handle)
{
    return offer(pins, MB_PIN_EXPOSE, data, mb_min(len, pins->budget / 2), region, handle);
}

mb_status mb_pins_publish(struct mb_pins *pins, void *base, size_t len, struct mb_region *region,
                          void **handle)
{
    return offer(pins, MB_PIN_WINDOW, base, len, region, handle);
}
