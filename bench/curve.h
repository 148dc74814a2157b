/* What a curve of one-way time by message size shows. */
#ifndef MB_BENCH_CURVE_H
#define MB_BENCH_CURVE_H

#include <stdbool.h>
#include <stddef.h>

struct mb_curve_point {
    double bytes; /* rises along a curve */
    double ns;
    double low; /* the interval of ns, or NAN */
    double high;
};

struct mb_curve_line {
    double start; /* ns at 0 bytes */
    double slope; /* ns for each byte */
    double fit;   /* the share of the variance that the line explains, from 0 to 1 */
};

/* Least squares on relative errors, so that small messages count as much as large ones. */
struct mb_curve_line mb_curve_fit(const struct mb_curve_point *curve, size_t count);

/* Whether the time steps up or down between points index and index + 1: by more than the slopes
 * on either side explain, and by more than the points' intervals. */
bool mb_curve_steps(const struct mb_curve_point *curve, size_t count, size_t index);

#endif
