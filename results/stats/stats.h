/* Statistics over rounds. NAN stands for "not measured", in inputs and in results. */
#ifndef MB_RESULTS_STATS_STATS_H
#define MB_RESULTS_STATS_STATS_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/* Two floors agree if the larger is at most this many times the smaller. */
#define MB_FLOORS_AGREE 1.25

/* A NAN differs from nothing. */
static inline bool mb_floors_differ(double a, double b)
{
    return a > MB_FLOORS_AGREE * b || b > MB_FLOORS_AGREE * a;
}

struct mb_estimate {
    double value;
    double low; /* the interval; NAN with fewer than two samples */
    double high;
};

/* Sort values upward, leaving out each NAN. Returns how many remain. */
size_t mb_stats_sort(double *values, size_t count);

/* The value below which share (0 to 1) of sorted lies, interpolated. */
double mb_stats_percentile(const double *sorted, size_t count, double share);

/* These two reorder values. From six samples on, the interval holds the median at least 95 times in
 * 100, whatever their distribution. With fewer it is Student's, widened to hold every sample. */
double mb_stats_median(double *values, size_t count);
struct mb_estimate mb_stats_estimate(double *values, size_t count);

/* The greatest k for which the kth least and kth greatest of count independent values miss their
 * true median with at most this probability; 1 if there is none. */
size_t mb_stats_bounding_rank(size_t count, double risk);

/* The t that Student's distribution exceeds, in either direction, with probability risk. */
double mb_stats_student(double risk, double freedom);

/* The probability that it exceeds t in one direction. */
double mb_stats_student_tail(double t, double freedom);

/* One round of one figure, with the floor that was measured before and after it. */
struct mb_sample {
    double value;
    double floor_before;
    double floor_after;
};

/* A new array of the two, or null if either was not measured. */
json_t *mb_stats_pair(double first, double second);

/* Set "median", "ci95", "samples", "floor" and "floors" in a "measure" record. With
 * no blocks they are null or empty. */
void mb_stats_record(const struct mb_sample *blocks, size_t count, json_t *measure);

/* The ratio of two "measure" records, top over bottom, from the blocks whose floors and paces agree
 * and that are not marked in "disturbed". The interval misses the true ratio with probability risk:
 * 0.05 for a 95% interval. All is NAN if no floors agree, and the interval is NAN if too few do. */
struct mb_estimate mb_stats_ratio(const json_t *top, const json_t *bottom, double risk);

#endif
