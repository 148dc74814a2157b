/* A figure's rounds as a series in time: its interval, and when it needs no more of them. */
#ifndef MB_RESULTS_STATS_SERIES_H
#define MB_RESULTS_STATS_SERIES_H

#include "results/stats/stats.h"

/* The fewest values whose range holds their true median 95 times in 100. */
#define MB_SERIES_FEWEST 6

struct mb_series_value {
    double value;
    int launch; /* the same for those that one job gave */
};

/* The median of values, which are in order of time, with a 95% interval that also holds if the
 * series was ended by mb_series_is_within(). drift is the standard deviation, as a share of the
 * median, of causes that last a whole run and so show in no round. */
struct mb_estimate mb_series_estimate(const struct mb_series_value *values, size_t count,
                                      double drift);

/* Whether count values are enough, and their interval lies within reach of the median. */
bool mb_series_is_within(struct mb_estimate estimate, size_t count, double reach);

/* How far the interval reaches from the median, on its longer side; NAN if there is none. */
double mb_series_reach(struct mb_estimate estimate);

#endif
