/* The monotonic clock. */
#ifndef MB_UTIL_CLOCK_H
#define MB_UTIL_CLOCK_H

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define MB_US UINT64_C(1000)
#define MB_MS UINT64_C(1000000)
#define MB_SECOND UINT64_C(1000000000)

static inline uint64_t mb_clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * MB_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t mb_clock_ns(void)
{
    return mb_clock_read(CLOCK_MONOTONIC);
}

/* Cheaper, and good to a few milliseconds. */
static inline uint64_t mb_clock_coarse_ns(void)
{
    return mb_clock_read(CLOCK_MONOTONIC_COARSE);
}

static inline void mb_clock_sleep(uint64_t ns)
{
    struct timespec left = {(time_t)(ns / MB_SECOND), (long)(ns % MB_SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

#endif
