/* The ratio of two figures, from the blocks whose floors agree.
 *
 * Blocks are sorted into bands of like floors. Each band that holds blocks of both figures gives a
 * difference of trimmed means of logarithms, and the bands are pooled by their sizes. Trimming
 * keeps one disturbed round from deciding the answer; the variance is Yuen's. */
#include "results/stats.h"
#include "results/value.h"
#include <math.h>

struct point {
    double floor; /* 0 where there is none */
    double log_value;
    int side;
};

struct pool {
    double weight;
    double difference; /* the sum of each band's, times its weight */
    double squares;
    double freedom;
};

/* Leaves out a block whose floor moved while it ran. Returns how many points it added. */
static size_t collect(const json_t *measure, int side, bool use_floors, struct point *points)
{
    const json_t *samples = json_object_get(measure, "samples");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        double value = mb_value_as_number(json_array_get(samples, i));
        const json_t *floors = json_array_get(json_object_get(measure, "floors"), i);
        double before = mb_value_as_number(json_array_get(floors, 0));
        double after = mb_value_as_number(json_array_get(floors, 1));
        bool steady = fmax(before, after) <= MB_FLOORS_AGREE * fmin(before, after);
        if (value > 0 && (steady || !use_floors))
            points[count++] =
                (struct point){use_floors ? (before + after) / 2 : 0, log(value), side};
    }
    return count;
}

static int by_floor(const void *a, const void *b)
{
    double x = ((const struct point *)a)->floor;
    double y = ((const struct point *)b)->floor;
    return (x > y) - (x < y);
}

struct trimmed {
    double kept;
    double mean;
    double squares; /* about the mean, with the trimmed values pulled in to the last kept ones */
};

static struct trimmed trim(const struct point *band, size_t size, int side, double *scratch)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (band[i].side == side)
            scratch[count++] = band[i].log_value;
    }
    mb_stats_sort(scratch, count);
    size_t cut = count / 5;
    struct trimmed result = {.kept = (double)(count - 2 * cut)};
    double centre = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= cut && i < count - cut)
            result.mean += scratch[i] / result.kept;
        scratch[i] = fmin(fmax(scratch[i], scratch[cut]), scratch[count - 1 - cut]);
        centre += scratch[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        result.squares += pow(scratch[i] - centre, 2);
    return result;
}

static void pool_band(const struct point *band, size_t size, double *scratch, struct pool *pool)
{
    struct trimmed top = trim(band, size, 0, scratch);
    struct trimmed bottom = trim(band, size, 1, scratch);
    if (top.kept == 0 || bottom.kept == 0)
        return;
    double weight = top.kept * bottom.kept / (top.kept + bottom.kept);
    pool->weight += weight;
    pool->difference += weight * (top.mean - bottom.mean);
    pool->squares += top.squares + bottom.squares;
    pool->freedom += top.kept + bottom.kept - 2;
}

struct mb_difference mb_stats_difference(const json_t *top, const json_t *bottom)
{
    size_t room = json_array_size(json_object_get(top, "samples")) +
                  json_array_size(json_object_get(bottom, "samples")) + 1;
    struct point *points = calloc(room, sizeof *points);
    double *scratch = calloc(room, sizeof *scratch);
    struct pool pool = {0};
    if (points != NULL && scratch != NULL) {
        bool use_floors = mb_field_number(top, "floor") > 0 && mb_field_number(bottom, "floor") > 0;
        size_t count = collect(top, 0, use_floors, points);
        count += collect(bottom, 1, use_floors, points + count);
        qsort(points, count, sizeof *points, by_floor);
        for (size_t first = 0, end = 0; first < count; first = end) {
            for (end++; end < count && points[end].floor <= MB_FLOORS_AGREE * points[first].floor;)
                end++;
            pool_band(points + first, end - first, scratch, &pool);
        }
    }
    free(points);
    free(scratch);
    if (pool.weight == 0)
        return (struct mb_difference){NAN, NAN, 0};
    double error = pool.freedom > 0 ? sqrt(pool.squares / pool.freedom / pool.weight) : NAN;
    return (struct mb_difference){pool.difference / pool.weight, error, pool.freedom};
}

struct mb_estimate mb_stats_ratio_of(struct mb_difference difference, double risk)
{
    double centre = difference.centre;
    double reach = mb_stats_student(risk, difference.freedom) * difference.error;
    return (struct mb_estimate){exp(centre), exp(centre - reach), exp(centre + reach)};
}

struct mb_estimate mb_stats_ratio(const json_t *top, const json_t *bottom, double risk)
{
    return mb_stats_ratio_of(mb_stats_difference(top, bottom), risk);
}
