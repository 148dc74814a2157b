/* What a rank does between fruitless polls. */
#ifndef MB_ENDPOINT_BACKOFF_H
#define MB_ENDPOINT_BACKOFF_H

#include "impl/util/compiler.h"
#include <stdbool.h>

/* Polls before the first yield, with a processor of one's own and without. */
enum { MB_SPIN_ALONE = 16384, MB_SPIN_CROWDED = 16 };

void mb_backoff_give_way(bool crowded, unsigned *polls);

/* There is no pause instruction here: it would add half its length to every latency. */
static inline void mb_backoff(bool crowded, unsigned *polls)
{
    if (MB_UNLIKELY(++*polls >= (crowded ? MB_SPIN_CROWDED : MB_SPIN_ALONE)))
        mb_backoff_give_way(crowded, polls);
}

#endif
