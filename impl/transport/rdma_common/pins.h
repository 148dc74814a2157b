/* Registering users' buffers within a budget. A registration lasts for one transfer, or for as
 * long as a window is open. */
#ifndef MB_TRANSPORT_RDMA_COMMON_PINS_H
#define MB_TRANSPORT_RDMA_COMMON_PINS_H

#include "impl/util/list.h"
#include <matchbench/transport.h>

#define MB_PINNED_SETTING                                                                          \
    {                                                                                              \
        "MB_PINNED", "1G", "most memory that a rank registers, if ulimit -l is not lower"          \
    }

/* Each use has a budget of its own, so that exposed memory never keeps a rank from reading. */
enum mb_pin_use {
    MB_PIN_EXPOSE,
    MB_PIN_READ_INTO,
    MB_PIN_WRITE_FROM, /* may be read-only memory; it shares the budget of reads */
    MB_PIN_WINDOW,
    MB_PIN_USES,
};

struct mb_pin {
    struct mb_list node;
    char *base;
    size_t len;
    enum mb_pin_use use;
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
    size_t budget; /* for each use; windows have half of it */
    size_t used[MB_PIN_USES];
    size_t count[MB_PIN_USES];
    struct mb_list all;
};

/* How much memory a link may pin in all. locks says whether its device locks what it pins. */
mb_status mb_pins_limit(bool locks, size_t *pinned);

/* Take five eighths of pinned. */
void mb_pins_init(struct mb_pins *pins, struct mb_pin_device device, size_t pinned);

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

/* A link's publish. The handle is a pin. */
mb_status mb_pins_publish(struct mb_pins *pins, void *base, size_t len, struct mb_region *region,
                          void **handle);

#endif
