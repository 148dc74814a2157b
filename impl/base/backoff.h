/* What a rank does between fruitless polls. */
#ifndef MB_BASE_BACKOFF_H
#define MB_BASE_BACKOFF_H

#include "impl/util/compiler.h"
#include <stdbool.h>

/* Polls before the first yield, with a processor of one's own and without. */
enum { MB_SPIN_ALONE = 16384, MB_SPIN_CROWDED = 16 };

void mb_backoff_give_way(bool crowded, unsigned *polls);

static inline void mb_backoff(bool crowded, unsigned *polls)
{
    mb_poll_pause();
    if (MB_UNLIKELY(++*polls >= (crowded ? MB_SPIN_CROWDED : MB_SPIN_ALONE)))
        mb_backoff_give_way(crowded, polls);
}

#endif
