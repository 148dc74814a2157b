/* What a rank does between fruitless polls. */
#ifndef MB_BASE_BACKOFF_H
#define MB_BASE_BACKOFF_H

#include "impl/util/compiler.h"
#include <stdbool.h>

/* Polls before the first yield, with a processor of one's own and without. */
enum { MB_SPIN_ALONE = 16384, MB_SPIN_CROWDED = 16 };

void mb_backoff_give_way(bool crowded, unsigned *polls);

/* An x86 left alone runs many polls ahead, and must undo them all when a message comes. A pause
 * prevents that best on AMD's, but takes up to 140 cycles on Intel's. */
static inline void mb_backoff_pause(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_is("amd"))
        __builtin_ia32_pause();
    else
        __builtin_ia32_lfence();
#endif
}

static inline void mb_backoff(bool crowded, unsigned *polls)
{
    mb_backoff_pause();
    if (MB_UNLIKELY(++*polls >= (crowded ? MB_SPIN_CROWDED : MB_SPIN_ALONE)))
        mb_backoff_give_way(crowded, polls);
}

#endif
