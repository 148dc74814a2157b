/* Seeded pseudo-random numbers (SplitMix64), the same on every machine. Not for secrets. */
#ifndef MB_UTIL_RANDOM_H
#define MB_UTIL_RANDOM_H

#include <stdint.h>

/* Scramble a number, one to one. */
static inline uint64_t mb_random_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

static inline uint64_t mb_random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return mb_random_mix(*state);
}

/* A number from 0 to bound - 1. bound is not 0. */
static inline uint64_t mb_random_below(uint64_t *state, uint64_t bound)
{
    return mb_random_next(state) % bound;
}

/* Fold a text into a seed. */
static inline uint64_t mb_random_fold(uint64_t seed, const char *text)
{
    for (; *text != '\0'; text++)
        seed = mb_random_mix(seed + (unsigned char)*text + 1);
    return seed;
}

#endif
