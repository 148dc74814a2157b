/* Copying for hot paths, where most lengths are too short to be worth a call. */
#ifndef MB_UTIL_COPY_H
#define MB_UTIL_COPY_H

#include "impl/util/compiler.h"
#include <matchbench.h>
#include <stdbool.h>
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
    if (MB_LIKELY(len >= 8 && len <= 16)) {
        mb_copy_ends(to, source, len, 8);
    } else if (len > 16) {
        mb_copy_ends(to, source, len, 16);
        if (len > 32)
            memcpy(to + 16, source + 16, 16);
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

/* With a constant unit, each block is one or two moves. A block has one to two units. */
static MB_INLINE void mb_copy_blocks(struct mb_vector vector, size_t block, size_t unit,
                                     char *packed, bool pack)
{
    uintptr_t at = (uintptr_t)vector.base;
#pragma GCC unroll 4
    for (size_t i = 0; i < vector.count; i++, at += (uintptr_t)vector.stride, packed += block) {
        char *into = pack ? packed : (char *)at;
        const char *from = pack ? (char *)at : packed;
        if (block == unit)
            memcpy(into, from, unit);
        else
            mb_copy_ends(into, from, block, unit);
    }
}

/* Pack a vector's blocks end to end, or unpack them. */
static MB_INLINE void mb_copy_vector(const struct mb_vector *vector, char *packed, bool pack)
{
    size_t block = vector->block;
    switch (block) {
    case 1: mb_copy_blocks(*vector, 1, 1, packed, pack); return;
    case 2: mb_copy_blocks(*vector, 2, 2, packed, pack); return;
    case 3: mb_copy_blocks(*vector, 3, 2, packed, pack); return;
    case 4: mb_copy_blocks(*vector, 4, 4, packed, pack); return;
    case 8: mb_copy_blocks(*vector, 8, 8, packed, pack); return;
    case 16: mb_copy_blocks(*vector, 16, 16, packed, pack); return;
    default: break;
    }
    if (block == 0 || block > 64)
        mb_copy_blocks(*vector, block, block, packed, pack);
    else if (block > 32)
        mb_copy_blocks(*vector, block, 32, packed, pack);
    else if (block > 16)
        mb_copy_blocks(*vector, block, 16, packed, pack);
    else if (block > 8)
        mb_copy_blocks(*vector, block, 8, packed, pack);
    else
        mb_copy_blocks(*vector, block, 4, packed, pack);
}

#endif
