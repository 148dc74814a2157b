#include "impl/util/pool.h"
#include <stdlib.h>
#include <string.h>

enum { FIRST_SLAB_BYTES = 16 << 10, MAX_SLAB_BYTES = 256 << 10 };

void mb_pool_init(struct mb_pool *pool, size_t item_size, size_t limit)
{
    *pool = (struct mb_pool){.item_size = mb_round_up(item_size, 16), .limit = limit};
}

void mb_pool_fini(struct mb_pool *pool)
{
    while (pool->slabs != NULL) {
        struct mb_pool_link *slab = pool->slabs;
        pool->slabs = slab->next;
        free(slab);
    }
    pool->free = NULL;
    pool->count = 0;
}

bool mb_pool_grow(struct mb_pool *pool)
{
    size_t wanted = mb_min(mb_max(pool->count * pool->item_size, FIRST_SLAB_BYTES), MAX_SLAB_BYTES);
    size_t count = mb_min(mb_max(wanted / pool->item_size, 1), pool->limit - pool->count);
    if (count == 0)
        return false;
    size_t bytes = mb_round_up(MB_CACHE_LINE + count * pool->item_size, MB_CACHE_LINE);
    struct mb_pool_link *slab = aligned_alloc(MB_CACHE_LINE, bytes);
    if (slab == NULL)
        return false;
    memset(slab, 0, bytes);
    slab->next = pool->slabs;
    pool->slabs = slab;
    pool->count += count;
    while (count-- > 0)
        mb_pool_put(pool, (char *)slab + MB_CACHE_LINE + count * pool->item_size);
    return true;
}
