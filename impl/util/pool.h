/* A pool of equal items, which grows by slabs up to a limit and frees them only at the end. */
#ifndef MB_UTIL_POOL_H
#define MB_UTIL_POOL_H

#include "impl/util/compiler.h"
#include <stdbool.h>
#include <stdint.h>

#define MB_POOL_UNLIMITED SIZE_MAX

struct mb_pool_link {
    struct mb_pool_link *next;
};

struct mb_pool {
    struct mb_pool_link *free;
    struct mb_pool_link *slabs;
    size_t item_size;
    size_t count;
    size_t limit;
};

/* Allocates nothing. Items are aligned to 16 bytes, or to a cache line if their size is a
 * multiple of one. A new item is zeroed; a reused one keeps all but its first pointer. */
void mb_pool_init(struct mb_pool *pool, size_t item_size, size_t limit);

/* Frees every item, also those still out. */
void mb_pool_fini(struct mb_pool *pool);

/* Add a slab. False at the limit, or with no memory. */
bool mb_pool_grow(struct mb_pool *pool);

/* NULL at the limit, or with no memory. */
static inline void *mb_pool_get(struct mb_pool *pool)
{
    if (MB_UNLIKELY(pool->free == NULL) && !mb_pool_grow(pool))
        return NULL;
    struct mb_pool_link *item = pool->free;
    pool->free = item->next;
    return item;
}

static inline void mb_pool_put(struct mb_pool *pool, void *item)
{
    struct mb_pool_link *link = item;
    link->next = pool->free;
    pool->free = link;
}

#endif
