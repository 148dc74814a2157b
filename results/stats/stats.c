/* Medians, percentiles and their intervals. */
#include "results/stats/stats.h"
#include "results/stats/difference.h"
#include "support/json.h"
#include "support/memory.h"
#include <math.h>

#define MAX_FREEDOM 200 /* past this, Student's curve is too sharp for the steps taken here */

static int upward(const void *a, const void *b)
{
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

size_t mb_stats_sort(double *values, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = NAN;
        if (!isnan(value))
            values[kept++] = value;
    }
    if (kept > 1)
        qsort(values, kept, sizeof *values, upward);
    return kept;
}

double mb_stats_percentile(const double *sorted, size_t count, double share)
{
    if (count == 0)
        return NAN;
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

double mb_stats_median(double *values, size_t count)
{
    return mb_stats_percentile(values, mb_stats_sort(values, count), 0.5);
}

/* With t = sqrt(freedom) / tan(angle), both tails together are the integral of
 * sin^(freedom - 1) from 0 to angle, scaled to be 1 at a right angle. This is Simpson's rule. */
static double student_tails(double angle, double freedom)
{
    enum { STEPS = 64 };
    double sum = 0;
    for (int i = 0; i <= STEPS; i++) {
        int weight = i == 0 || i == STEPS ? 1 : 2 + 2 * (i % 2);
        sum += weight * pow(sin(angle * i / STEPS), freedom - 1);
    }
    double scale = 2 * exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(M_PI);
    return scale * sum * angle / STEPS / 3;
}

double mb_stats_student(double risk, double freedom)
{
    if (!(freedom >= 1))
        return NAN;
    freedom = fmin(freedom, MAX_FREEDOM);
    double low = 0;
    double high = M_PI / 2;
    while (high - low > 1e-5 * high) {
        double middle = (low + high) / 2;
        *(student_tails(middle, freedom) < risk ? &low : &high) = middle;
    }
    return sqrt(freedom) / tan(high);
}

double mb_stats_student_tail(double t, double freedom)
{
    if (!(freedom >= 1))
        return NAN;
    freedom = fmin(freedom, MAX_FREEDOM);
    double tail = student_tails(atan2(sqrt(freedom), fabs(t)), freedom) / 2;
    return t >= 0 ? tail : 1 - tail;
}

/* Student's interval, on logarithms where all are positive, since timings are skewed. */
static void bound_few(const double *sorted, size_t count, struct mb_estimate *estimate)
{
    bool positive = sorted[0] > 0;
    double n = (double)count;
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += (positive ? log(sorted[i]) : sorted[i]) / n;
    for (size_t i = 0; i < count; i++)
        squares += pow((positive ? log(sorted[i]) : sorted[i]) - mean, 2);
    double reach = mb_stats_student(0.05, n - 1) * sqrt(squares / (n - 1) / n);
    double low = positive ? exp(mean - reach) : mean - reach;
    estimate->low = fmin(sorted[0], sorted[0] >= 0 ? fmax(low, 0) : low);
    estimate->high = fmax(sorted[count - 1], positive ? exp(mean + reach) : mean + reach);
}

/* The chance of exactly heads in count tosses of a coin. */
static double coin(size_t heads, size_t count)
{
    double k = (double)heads;
    double n = (double)count;
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * M_LN2);
}

size_t mb_stats_bounding_rank(size_t count, double risk)
{
    size_t rank = 1;
    for (double tail = coin(0, count); tail + coin(rank, count) <= risk / 2; rank++)
        tail += coin(rank, count);
    return rank;
}

/* The sign test's interval: the narrowest pair of samples that reaches 95%. Interpolating towards
 * the next pair would assume a smooth distribution, which rounds at two speeds do not have. */
static void bound_many(const double *sorted, size_t count, struct mb_estimate *estimate)
{
    size_t rank = mb_stats_bounding_rank(count, 0.05);
    estimate->low = sorted[rank - 1];
    estimate->high = sorted[count - rank];
}

struct mb_estimate mb_stats_estimate(double *values, size_t count)
{
    count = mb_stats_sort(values, count);
    struct mb_estimate estimate = {mb_stats_percentile(values, count, 0.5), NAN, NAN};
    if (count >= 6)
        bound_many(values, count, &estimate);
    else if (count >= 2)
        bound_few(values, count, &estimate);
    return estimate;
}

json_t *mb_stats_pair(double first, double second)
{
    if (!isfinite(first) || !isfinite(second))
        return json_null();
    return json_pack("[ff]", first, second);
}

void mb_stats_record(const struct mb_sample *blocks, size_t count, json_t *measure)
{
    double *values = mb_memory_or_exit(calloc(2 * count + 1, sizeof *values));
    double *middles = values + count;
    json_t *samples = json_array();
    json_t *floors = json_array();
    for (size_t i = 0; i < count; i++) {
        values[i] = blocks[i].value;
        middles[i] = (blocks[i].floor_before + blocks[i].floor_after) / 2;
        json_array_append_new(samples, mb_json_number(values[i]));
        json_array_append_new(floors, mb_stats_pair(blocks[i].floor_before, blocks[i].floor_after));
    }
    struct mb_estimate estimate = mb_stats_estimate(values, count);
    json_object_set_new(measure, "median", mb_json_number(estimate.value));
    json_object_set_new(measure, "ci95", mb_stats_pair(estimate.low, estimate.high));
    json_object_set_new(measure, "samples", samples);
    json_object_set_new(measure, "floor", mb_json_number(mb_stats_median(middles, count)));
    json_object_set_new(measure, "floors", floors);
    free(values);
}

struct mb_estimate mb_stats_ratio(const json_t *top, const json_t *bottom, double risk)
{
    struct mb_difference difference = mb_difference_of(top, bottom, true);
    double centre = difference.centre;
    double reach = mb_stats_student(risk, difference.freedom) * mb_difference_error(difference);
    return (struct mb_estimate){exp(centre), exp(centre - reach), exp(centre + reach)};
}
