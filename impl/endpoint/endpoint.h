/* An endpoint, as the rest of the library sees it: a matcher, and who the ranks are. */
#ifndef MB_ENDPOINT_ENDPOINT_H
#define MB_ENDPOINT_ENDPOINT_H

#include "impl/base/sized.h"
#include "impl/util/gpu/gpu.h"
#include <matchbench/transport.h>
#include <stdatomic.h>

/* Work that the caller's progress drives besides the matcher's own. With MB_OPEN_THREADS,
 * several threads may call run at once. */
struct mb_progress_hook {
    unsigned (*run)(void *context); /* returns 0 if nothing happened */
    void (*close)(void *context);   /* called by mb_close(), before the matcher closes */
    void (*release)(void *context); /* and after it has; may be NULL */
    void *context;
};

struct mb_wrapped;

struct mb_ep {
    void *self;
    atomic_uint hook_users; /* while above 0, progress and every wait also run the progress hook */
    struct mb_gpu *gpu;     /* for collectives; NULL unless the program may pass device memory */
    struct mb_setup setup;
    struct mb_matcher_ops ops;
    struct mb_progress_hook progress_hook;
    struct mb_wrapped *wrapped; /* the tables that mb_ep_wrap() has covered */
    char *target;
    char *device;
    int *host;
    struct mb_runtime *own_runtime; /* NULL if the caller gave one */
    union {
        char attr_room[MB_ATTR_ROOM];
        struct mb_attr attr;
    };
};

extern const struct mb_setting mb_ep_settings[];

/* One round of the progress hook's work, if it has any. */
static inline unsigned mb_ep_set_progress_hook(mb_ep *ep)
{
    /* Pairs with the release that raises hook_users after the progress hook is set. */
    if (atomic_load_explicit(&ep->hook_users, memory_order_acquire) == 0)
        return 0;
    return ep->progress_hook.run(ep->progress_hook.context);
}

/* A matcher's own blocking calls neither give the processor away nor run the progress hook. */
static inline bool mb_ep_may_block(const mb_ep *ep)
{
    return !ep->setup.crowded && atomic_load_explicit(&ep->hook_users, memory_order_relaxed) == 0;
}

/* One turn of a waiting loop: make progress, or else relax. */
void mb_ep_idle(mb_ep *ep, unsigned *polls);

/* The reserved context that shadows a caller's context. No public call can name it, so traffic
 * in it goes straight to ep->ops. */
static inline uint32_t mb_ep_shadow_context(const mb_ep *ep, uint32_t context)
{
    return context + ep->attr.max_context + 1;
}

#endif
