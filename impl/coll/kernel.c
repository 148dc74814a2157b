/* The kernels. Each operator is written once for elements and once for the compiler's vectors. */
#include "impl/coll/kernel.h"
#include <string.h>

/* The factor 1U keeps narrow unsigned operands from being promoted to int and overflowing. */
#define ONE_sum(a, b) ((a) + (b))
#define ONE_prod(a, b) (1U * (a) * (b))
#define ONE_min(a, b) ((b) < (a) ? (b) : (a))
#define ONE_max(a, b) ((b) > (a) ? (b) : (a))
#define ONE_band(a, b) ((a) & (b))
#define ONE_bor(a, b) ((a) | (b))
#define ONE_bxor(a, b) ((a) ^ (b))
#define ONE_land(a, b) ((a) != 0 && (b) != 0)
#define ONE_lor(a, b) ((a) != 0 || (b) != 0)
#define ONE_lxor(a, b) (((a) != 0) != ((b) != 0))

/* Comparing vectors gives a mask, whose lanes are integers with all bits set or none. */
#define BLEND(mask, yes, no)                                                                       \
    (((mask) & (__typeof__(mask))(yes)) | (~(mask) & (__typeof__(mask))(no)))
#define MANY_sum(a, b) ((a) + (b))
#define MANY_prod(a, b) ((a) * (b))
#define MANY_min(a, b) BLEND((b) < (a), b, a)
#define MANY_max(a, b) BLEND((b) > (a), b, a)
#define MANY_band(a, b) ((a) & (b))
#define MANY_bor(a, b) ((a) | (b))
#define MANY_bxor(a, b) ((a) ^ (b))
#define MANY_land(a, b) (((a) != 0) & ((b) != 0) & 1)
#define MANY_lor(a, b) ((((a) | (b)) != 0) & 1)
#define MANY_lxor(a, b) ((((a) != 0) ^ ((b) != 0)) & 1)

// NOLINTBEGIN(bugprone-macro-parentheses): several arguments are types and attributes

/* Go on from at, in units of type, while a whole unit is left. */
#define LOOP(type, apply)                                                                          \
    for (; bytes - at >= sizeof(type); at += sizeof(type)) {                                       \
        type a;                                                                                    \
        type b;                                                                                    \
        memcpy(&a, (const char *)left + at, sizeof a);                                             \
        memcpy(&b, (const char *)right + at, sizeof b);                                            \
        a = (type)apply(a, b);                                                                     \
        memcpy((char *)out + at, &a, sizeof a);                                                    \
    }

#define VECTOR_LOOP(width, type, op)                                                               \
    typedef type vector __attribute__((vector_size(width)));                                       \
    LOOP(vector, MANY_##op)

#define FAST_portable(type, op)
#define FAST_simd128(type, op) VECTOR_LOOP(16, type, op)
#define FAST_avx2(type, op) VECTOR_LOOP(32, type, op)
#define TARGET_portable
#define TARGET_simd128
#define TARGET_avx2 __attribute__((target("avx2")))

#define KERNEL(set, type, op)                                                                      \
    TARGET_##set static void set##_##type##_##op(void *out, const void *left, const void *right,   \
                                                 size_t bytes)                                     \
    {                                                                                              \
        size_t at = 0;                                                                             \
        FAST_##set(type, op) LOOP(type, ONE_##op)                                                  \
    }

/* Only min and max depend on the sign, so a signed type borrows the rest. */
// clang-format off
#define REAL_KERNELS(set, t)                                                                       \
    KERNEL(set, t, sum) KERNEL(set, t, prod) KERNEL(set, t, min) KERNEL(set, t, max)
#define INTEGER_KERNELS(set, s, u)                                                                 \
    REAL_KERNELS(set, u) KERNEL(set, s, min) KERNEL(set, s, max)                                   \
    KERNEL(set, u, band) KERNEL(set, u, bor) KERNEL(set, u, bxor)                                  \
    KERNEL(set, u, land) KERNEL(set, u, lor) KERNEL(set, u, lxor)

#define REAL_ROW(set, t) {set##_##t##_sum, set##_##t##_prod, set##_##t##_min, set##_##t##_max}
#define INTEGER_ROW(set, t, u)                                                                     \
    {set##_##u##_sum, set##_##u##_prod, set##_##t##_min, set##_##t##_max, set##_##u##_band,        \
     set##_##u##_bor, set##_##u##_bxor, set##_##u##_land, set##_##u##_lor, set##_##u##_lxor}

#define SET(set)                                                                                   \
    INTEGER_KERNELS(set, int8_t, uint8_t) INTEGER_KERNELS(set, int16_t, uint16_t)                  \
    INTEGER_KERNELS(set, int32_t, uint32_t) INTEGER_KERNELS(set, int64_t, uint64_t)                \
    REAL_KERNELS(set, float) REAL_KERNELS(set, double)                                             \
    static const struct mb_kernel_set set = {#set, {                                               \
        INTEGER_ROW(set, int8_t, uint8_t), INTEGER_ROW(set, uint8_t, uint8_t),                     \
        INTEGER_ROW(set, int16_t, uint16_t), INTEGER_ROW(set, uint16_t, uint16_t),                 \
        INTEGER_ROW(set, int32_t, uint32_t), INTEGER_ROW(set, uint32_t, uint32_t),                 \
        INTEGER_ROW(set, int64_t, uint64_t), INTEGER_ROW(set, uint64_t, uint64_t),                 \
        REAL_ROW(set, float), REAL_ROW(set, double)}}
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

SET(portable);
#if defined(__x86_64__) || defined(__aarch64__)
SET(simd128); /* SSE2 or NEON, which these processors always have */
#endif
#if defined(__x86_64__)
SET(avx2);
#endif

const struct mb_kernel_set *mb_kernel_set(unsigned index)
{
    const struct mb_kernel_set *sets[3];
    unsigned count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        sets[count++] = &avx2;
#endif
#if defined(__x86_64__) || defined(__aarch64__)
    sets[count++] = &simd128;
#endif
    sets[count++] = &portable;
    return index < count ? sets[index] : NULL;
}
