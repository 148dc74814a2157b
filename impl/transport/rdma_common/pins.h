/* Registering users' buffers within a budget, with a cache that cannot serve stale pages.
 *
 * A registered page stays where it is, and its frame is not reused. So a cached registration is
 * right exactly if /proc/self/pagemap still shows the same frames, which is checked at each use.
 * The kernel shows frames only to a process with CAP_SYS_ADMIN; any other caches nothing. */
#ifndef MB_TRANSPORT_RDMA_COMMON_PINS_H
#define MB_TRANSPORT_RDMA_COMMON_PINS_H

#include "impl/util/list.h"
#include <matchbench/transport.h>

#define MB_PINNED_SETTING                                                                          \
    {                                                                                              \
        "MB_PINNED", "1G", "most memory that a rank registers, if ulimit -l is not lower"          \
    }

/* Each use has a budget of its own, so that exposed memory never keeps a rank from reading. */
enum mb_pin_use { MB_PIN_EXPOSE, MB_PIN_READ_INTO, MB_PIN_USES };

struct mb_pin {
    struct mb_list node;
    char *base;
    size_t len;
    enum mb_pin_use use;
    unsigned users;
    uint64_t *frames; /* NULL if it must not be used again */
    /* Set by the device: */
    void *handle;
    uint64_t address; /* of base, as a peer names it */
    uint64_t key;
};

struct mb_pin_device {
    void *self;
    bool (*pin)(void *self, struct mb_pin *pin);
    void (*unpin)(struct mb_pin *pin);
};

struct mb_pins {
    struct mb_pin_device device;
    size_t budget; /* for each use */
    size_t used[MB_PIN_USES];
    size_t count[MB_PIN_USES];
    struct mb_list lists[MB_PIN_USES]; /* least recently used first */
    int pagemap;                       /* -1 if nothing is cached */
};

/* How much memory a link may pin in all. locks says whether its device locks what it pins. */
mb_status mb_pins_limit(bool locks, size_t *pinned);

/* Take half of pinned. Afterwards pagemap says whether the cache, if wanted, is possible. */
void mb_pins_init(struct mb_pins *pins, struct mb_pin_device device, size_t pinned, bool cache);

/* Release every registration. pins may be all zeros. */
void mb_pins_fini(struct mb_pins *pins);

/* Register len bytes, at most half the budget, until mb_pins_put().
 *   MB_ERR_AGAIN        not until something is put back
 *   MB_ERR_UNSUPPORTED  the device refuses this memory */
mb_status mb_pins_get(struct mb_pins *pins, enum mb_pin_use use, const void *base, size_t len,
                      struct mb_pin **pin);
void mb_pins_put(struct mb_pins *pins, struct mb_pin *pin);

/* A link's expose. The handle is a pin. */
mb_status mb_pins_expose(struct mb_pins *pins, const void *data, size_t len,
                         struct mb_region *region, void **handle);

#endif
