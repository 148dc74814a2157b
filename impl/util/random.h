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

/* A seeded number from low to high. Each count of binary digits is about as likely as another. */
static inline uint64_t mb_spread(uint64_t *state, uint64_t low, uint64_t high)
{
    int least = 63 - __builtin_clzll(low | 1);
    int most = 63 - __builtin_clzll(high | 1);
    int top_bit = least + (int)mb_random_below(state, most - least + 1);
    uint64_t from = top_bit == least ? low : UINT64_C(1) << top_bit;
    uint64_t to = top_bit == most ? high : (UINT64_C(2) << top_bit) - 1;
    return from + mb_random_below(state, to - from + 1);
}

/* Fold a text into a seed. */
static inline uint64_t mb_random_fold(uint64_t seed, const char *text)
{
    for (; *text != '\0'; text++)
        seed = mb_random_mix(seed + (unsigned char)*text + 1);
    return seed;
}

#endif
