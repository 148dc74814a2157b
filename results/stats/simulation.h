/* Seeded random numbers for the tests of the statistics. */
#ifndef MB_RESULTS_STATS_SIMULATION_H
#define MB_RESULTS_STATS_SIMULATION_H

#include "impl/util/random.h"
#include <math.h>

static inline double uniform(void)
{
    static uint64_t state = 1;
    return ((double)(mb_random_next(&state) >> 11) + 0.5) / 0x1p53;
}

static inline double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

#endif
