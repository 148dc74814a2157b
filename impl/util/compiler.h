/* Hints to the compiler and the processor, and small general macros. */
#ifndef MB_UTIL_COMPILER_H
#define MB_UTIL_COMPILER_H

#include <stddef.h>

#define MB_LIKELY(x) __builtin_expect(!!(x), 1)
#define MB_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define MB_NOINLINE __attribute__((noinline))
#define MB_INLINE inline __attribute__((always_inline))
#define MB_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define MB_CACHE_LINE 64
#define MB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MB_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline size_t mb_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t mb_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* unit is a power of two. */
static inline size_t mb_round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

/* Tell the processor that this is a spin loop. */
static inline void mb_cpu_pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* An x86 left alone runs many polls ahead, and must undo them all when a message comes. A pause
 * prevents that best on AMD's, but takes up to 140 cycles on Intel's. */
static inline void mb_poll_pause(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_is("amd"))
        __builtin_ia32_pause();
    else
        __builtin_ia32_lfence();
#endif
}

/* Begin to take a cache line for writing. */
static inline void mb_prefetch_to_write(const void *at)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)at)); /* compilers need -mprfchw for it */
#else
    __builtin_prefetch(at, 1);
#endif
}

#endif
