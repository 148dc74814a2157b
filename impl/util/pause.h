/* What a processor does between two polls of memory. */
#ifndef MB_UTIL_PAUSE_H
#define MB_UTIL_PAUSE_H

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

#endif
