/* Copying for hot paths, where most lengths are too short to be worth a call. */
#ifndef MB_UTIL_COPY_H
#define MB_UTIL_COPY_H

#include "impl/util/compiler.h"
#include <string.h>

#define MB_COPY_SHORT 48

/* Copy the first and the last unit bytes, which overlap if len is under twice that. */
static MB_INLINE void mb_copy_ends(char *into, const char *from, size_t len, size_t unit)
{
    memcpy(into, from, unit);
    memcpy(into + len - unit, from + len - unit, unit);
}

/* len is at most MB_COPY_SHORT. Both pointers may be NULL when it is 0. */
static MB_INLINE void mb_copy_short(void *into, const void *from, size_t len)
{
    char *to = into;
    const char *source = from;
    if (len > 16) {
        mb_copy_ends(to, source, len, 16);
        if (len > 32)
            memcpy(to + 16, source + 16, 16);
    } else if (len >= 8) {
        mb_copy_ends(to, source, len, 8);
    } else if (len >= 4) {
        mb_copy_ends(to, source, len, 4);
    } else if (len > 0) {
        mb_copy_ends(to, source, len, 1);
        to[len / 2] = source[len / 2];
    }
}

static MB_INLINE void mb_copy(void *into, const void *from, size_t len)
{
    if (MB_LIKELY(len <= MB_COPY_SHORT))
        mb_copy_short(into, from, len);
    else
        memcpy(into, from, len);
}

#endif
