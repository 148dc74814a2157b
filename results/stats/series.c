#include "results/stats/series.h"
#include "support/memory.h"
#include <math.h>

/* A series that ends as soon as its interval is narrow ends more often when that is narrow by luck.
 * So the samples that bound it are chosen for less than 5%: series_test.c checks the outcome. */
#define RISK 0.03
#define NORMAL_95 1.96
#define MOST_CORRELATION 0.8

static int side_of(double value, double median)
{
    return (value > median) - (value < median);
}

/* Neighbouring rounds tend to fall on the same side of the median, and then tell less than
 * independent ones. Returns the factor by which that widens the interval, in ranks. */
static double persistence(const struct mb_series_value *values, size_t count, double median)
{
    double agreement = 1; /* sides that are independent give -1, as half of them are on each */
    for (size_t i = 1; i < count; i++)
        agreement += side_of(values[i - 1].value, median) * side_of(values[i].value, median);
    double correlation = fmin(fmax(agreement / (double)count, 0), MOST_CORRELATION);
    return sqrt((1 + correlation) / (1 - correlation));
}

/* The same for the values of one launch, from how unevenly each launch's fall about the median. */
static double clustering(const struct mb_series_value *values, size_t count, double median)
{
    double squares = 0, sizes = 0, n = (double)count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sides = 0;
        for (; end < count && values[end].launch == values[first].launch; end++)
            sides += side_of(values[end].value, median);
        squares += sides * sides;
        sizes += pow((double)(end - first), 2);
    }
    return sizes < n * n ? sqrt(squares / (n - sizes / n)) : n;
}

struct mb_estimate mb_series_estimate(const struct mb_series_value *values, size_t count,
                                      double drift)
{
    double *sorted = mb_memory_or_exit(calloc(count + 1, sizeof *sorted));
    for (size_t i = 0; i < count; i++)
        sorted[i] = values[i].value;
    struct mb_estimate estimate = mb_stats_estimate(sorted, count);
    double median = estimate.value;
    if (count >= MB_SERIES_FEWEST) {
        double middle = (double)(count + 1) / 2;
        double ranks = (middle - (double)mb_stats_bounding_rank(count, RISK)) *
                       fmax(persistence(values, count, median), clustering(values, count, median));
        size_t rank = (size_t)fmax(round(middle - ranks), 1);
        estimate.low = sorted[rank - 1];
        estimate.high = sorted[count - rank];
    }
    free(sorted);
    if (drift > 0 && median > 0 && estimate.low > 0) {
        estimate.low = median / exp(hypot(log(median / estimate.low), NORMAL_95 * drift));
        estimate.high = median * exp(hypot(log(estimate.high / median), NORMAL_95 * drift));
    }
    return estimate;
}

double mb_series_reach(struct mb_estimate estimate)
{
    return fmax(estimate.value - estimate.low, estimate.high - estimate.value);
}

bool mb_series_is_within(struct mb_estimate estimate, size_t count, double reach)
{
    return count >= MB_SERIES_FEWEST && mb_series_reach(estimate) <= reach;
}
