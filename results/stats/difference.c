/* The difference between two figures, from the blocks whose floors agree.
 *
 * Blocks are sorted into bands of like floors, and on request of like paces too. A fit by medians
 * finds stray blocks, which are often several times too slow, and they are left out. Each band then
 * gives a difference of mean logarithms, and the bands are pooled by their sizes. What is left of a
 * gap between the floors is taken out by an analysis of covariance. */
#include "results/stats/difference.h"
#include "results/record/figure.h"
#include "support/json.h"
#include "support/memory.h"
#include <math.h>

#define STRAY_FLOOR 8.0  /* times the other floor of its block: the rank lost its core */
#define STRAY 4.0        /* standard deviations from the fit */
#define LEAST_STRAY 0.3  /* as a logarithm: less than this is ordinary noise */
#define GOOD_SHARE 0.05  /* the percentile of a side's good blocks */
#define LEAST_SHARE 0.25 /* of the shorter run's blocks, that must have a like in the other */
#define ENOUGH_BLOCKS 25 /* however long the runs are */
#define USUAL_SLOPE 0.5  /* how far a figure follows a floor or a pace, as a standard deviation */
#define SLOPE_DRIFT 0.25 /* by which that differs between runs from what one run shows */
#define BATCHES 4        /* of neighbouring blocks, whose means show how a figure wanders */
#define MAD_TO_DEVIATION 1.4826

enum side { TOP, BOTTOM };

/* What must agree between blocks. */
enum condition { FLOOR, FIRST_PACE, SECOND_PACE, CONDITIONS };

struct point {
    double conditions[CONDITIONS]; /* logarithms, like the value; 0 where one is not used */
    double key;                    /* the one that is being sorted by */
    double value;
    double residual;
    enum side side;
    size_t batch;
};

struct band {
    struct point *points;
    size_t count;
};

struct fit {
    struct band *bands;
    size_t band_count;
    double *scratch; /* room for every point */
};

/* A block's floor, or NAN if it moved. A record with only one floor has it for every block. */
static double floor_of(const json_t *measure, size_t block)
{
    const json_t *floors = json_object_get(measure, "floors");
    if (floors == NULL)
        return mb_field_number(measure, "floor");
    double before = mb_json_as_number(json_array_get(json_array_get(floors, block), 0));
    double after = mb_json_as_number(json_array_get(json_array_get(floors, block), 1));
    double low = fmin(before, after);
    double high = fmax(before, after) > STRAY_FLOOR * low ? low : fmax(before, after);
    return high <= MB_FLOORS_AGREE * low ? (low + high) / 2 : NAN;
}

/* Leaves out a block that was disturbed, or whose floor moved. Returns the points added. */
static size_t collect(const json_t *measure, enum side side, bool use_floors, bool use_paces,
                      struct point *points)
{
    const json_t *samples = json_object_get(measure, "samples");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        double value = mb_json_as_number(json_array_get(samples, i));
        double floor = use_floors ? floor_of(measure, i) : 1;
        bool disturbed = json_is_true(json_array_get(json_object_get(measure, "disturbed"), i));
        const json_t *paces = json_array_get(json_object_get(measure, "paces"), i);
        double first = use_paces ? mb_json_as_number(json_array_get(paces, 0)) : 1;
        double second = use_paces ? mb_json_as_number(json_array_get(paces, 1)) : 1;
        if (value > 0 && floor > 0 && first > 0 && second > 0 && !disturbed)
            points[count++] = (struct point){.conditions = {log(floor), log(first), log(second)},
                                             .value = log(value),
                                             .side = side,
                                             .batch = i * BATCHES / json_array_size(samples)};
    }
    return count;
}

static int by_key(const void *a, const void *b)
{
    double x = ((const struct point *)a)->key;
    double y = ((const struct point *)b)->key;
    return (x > y) - (x < y);
}

/* How much a difference between so many blocks of each side tells. */
static double weight_of(double top, double bottom)
{
    return top > 0 && bottom > 0 ? top * bottom / (top + bottom) : 0;
}

/* Take the band that tells most, and then the same from what lies on either side of it. Each is
 * divided again by the conditions that follow. */
static void find_bands(struct fit *fit, struct point *points, size_t count, int condition)
{
    if (condition == CONDITIONS) {
        fit->bands[fit->band_count++] = (struct band){points, count};
        return;
    }
    for (size_t i = 0; i < count; i++)
        points[i].key = points[i].conditions[condition];
    qsort(points, count, sizeof *points, by_key);
    struct band best = {points, 0};
    double most = 0;
    double sides[2] = {0, 0};
    for (size_t first = 0, end = 0; first < count; sides[points[first++].side]--) {
        while (end < count && points[end].key - points[first].key <= log(MB_FLOORS_AGREE))
            sides[points[end++].side]++;
        if (weight_of(sides[TOP], sides[BOTTOM]) > most) {
            most = weight_of(sides[TOP], sides[BOTTOM]);
            best = (struct band){points + first, end - first};
        }
    }
    if (best.count == 0)
        return;
    find_bands(fit, best.points, best.count, condition + 1);
    size_t before = (size_t)(best.points - points);
    find_bands(fit, points, before, condition);
    find_bands(fit, best.points + best.count, count - before - best.count, condition);
}

/* Between a percentile of each of a band's sides. Sets *pairs to the smaller side's size. */
static double band_difference(const struct band *band, const double shares[2], double *scratch,
                              size_t *pairs)
{
    double levels[2];
    *pairs = band->count;
    for (enum side side = TOP; side <= BOTTOM; side++) {
        size_t count = 0;
        for (size_t i = 0; i < band->count; i++) {
            if (band->points[i].side == side)
                scratch[count++] = band->points[i].value;
        }
        levels[side] = mb_stats_percentile(scratch, mb_stats_sort(scratch, count), shares[side]);
        *pairs = mb_min(*pairs, count);
    }
    return levels[TOP] - levels[BOTTOM];
}

/* The median of the bands' differences, each repeated for the blocks of its smaller side. */
static double rough_difference(const struct fit *fit, const double shares[2], double *repeated)
{
    size_t used = 0;
    for (size_t i = 0; i < fit->band_count; i++) {
        size_t pairs;
        double difference = band_difference(&fit->bands[i], shares, fit->scratch, &pairs);
        while (pairs-- > 0)
            repeated[used++] = difference;
    }
    return mb_stats_median(repeated, used);
}

/* Between the worse side's best block and the other side's good ones, whose very best may be luck.
 */
static double difference_at_best(const struct fit *fit, double of_medians, bool higher_is_better,
                                 double *repeated)
{
    enum side worse = (of_medians < 0) == higher_is_better ? TOP : BOTTOM;
    double shares[2];
    shares[worse] = higher_is_better ? 1 : 0;
    shares[!worse] = higher_is_better ? 1 - GOOD_SHARE : GOOD_SHARE;
    return rough_difference(fit, shares, repeated);
}

/* Set each point's residual from the fit by medians, and return how large one may be. */
static double fit_roughly(const struct fit *fit, double difference, double *sizes)
{
    size_t used = 0;
    for (const struct band *band = fit->bands; band < fit->bands + fit->band_count; band++) {
        for (size_t i = 0; i < band->count; i++) {
            struct point *point = &band->points[i];
            point->residual = point->value - (point->side == TOP ? difference : 0);
            fit->scratch[i] = point->residual;
        }
        double level = mb_stats_median(fit->scratch, band->count);
        for (size_t i = 0; i < band->count; i++) {
            band->points[i].residual -= level;
            sizes[used++] = fabs(band->points[i].residual);
        }
    }
    /* The fit itself makes one residual small for each value that it chose. */
    size_t fitted = mb_min(fit->band_count + 1, mb_stats_sort(sizes, used));
    double deviation = MAD_TO_DEVIATION * mb_stats_percentile(sizes + fitted, used - fitted, 0.5);
    return fmax(STRAY * deviation, LEAST_STRAY);
}

struct pool {
    double weight;
    double difference; /* these four are sums over bands, times their weights */
    double squared_difference;
    double floor_gap;
    double pace_gaps[2];
    double squares; /* these three are about the mean of each side of each band */
    double floor_squares;
    double products;
    double counts[2];
    double shorter; /* the blocks of the side that has fewer, in a band or not */
    double bands;
    struct batch {
        double values; /* these two are sums, also about those means */
        double floors;
        double count;
    } batches[2][BATCHES];
};

static void pool_band(const struct band *band, double limit, struct pool *pool)
{
    double counts[2] = {0, 0};
    double means[2] = {0, 0};
    double floors[2] = {0, 0};
    double squares = 0, floor_squares = 0, products = 0;
    for (const struct point *point = band->points; point < band->points + band->count; point++) {
        if (fabs(point->residual) > limit)
            continue;
        enum side side = point->side;
        double step = point->value - means[side];
        means[side] += step / ++counts[side];
        squares += step * (point->value - means[side]);
        double floor_step = point->conditions[FLOOR] - floors[side];
        floors[side] += floor_step / counts[side];
        floor_squares += floor_step * (point->conditions[FLOOR] - floors[side]);
        products += floor_step * (point->value - means[side]);
    }
    double weight = weight_of(counts[TOP], counts[BOTTOM]);
    if (weight == 0)
        return;
    for (const struct point *point = band->points; point < band->points + band->count; point++) {
        if (fabs(point->residual) > limit)
            continue;
        struct batch *batch = &pool->batches[point->side][point->batch];
        batch->values += point->value - means[point->side];
        batch->floors += point->conditions[FLOOR] - floors[point->side];
        batch->count++;
        double share = (point->side == TOP ? weight : -weight) / counts[point->side];
        for (int rank = 0; rank < 2; rank++)
            pool->pace_gaps[rank] += share * point->conditions[FIRST_PACE + rank];
    }
    pool->weight += weight;
    pool->difference += weight * (means[TOP] - means[BOTTOM]);
    pool->squared_difference += weight * pow(means[TOP] - means[BOTTOM], 2);
    pool->floor_gap += weight * (floors[TOP] - floors[BOTTOM]);
    pool->squares += squares;
    pool->floor_squares += floor_squares;
    pool->products += products;
    pool->counts[TOP] += counts[TOP];
    pool->counts[BOTTOM] += counts[BOTTOM];
    pool->bands++;
}

/* The variance between batches, beyond what their floors and that of single blocks give them. */
static double batch_variance(const struct pool *pool, double deviation, double slope)
{
    double excess = 2 * pow(deviation, 2); /* each side's mean took one degree of freedom */
    double weight = pool->counts[TOP] + pool->counts[BOTTOM];
    for (enum side side = TOP; side <= BOTTOM; side++) {
        for (size_t i = 0; i < BATCHES; i++) {
            struct batch batch = pool->batches[side][i];
            if (batch.count == 0)
                continue;
            excess += pow(batch.values - slope * batch.floors, 2) / batch.count - pow(deviation, 2);
            weight -= pow(batch.count, 2) / pool->counts[side];
        }
    }
    return excess > 0 && weight > 0 ? excess / weight : 0;
}

static struct mb_difference conclude(const struct pool *pool, double at_best)
{
    struct mb_difference difference = {
        .centre = NAN, .at_best = at_best, .deviation = NAN, .weight = pool->weight};
    if (pool->weight == 0)
        return difference;
    difference.centre = pool->difference / pool->weight;
    double floor_gap = pool->floor_gap / pool->weight;
    difference.floor_error = floor_gap * USUAL_SLOPE;
    difference.pace_error =
        USUAL_SLOPE * fmax(fabs(pool->pace_gaps[0]), fabs(pool->pace_gaps[1])) / pool->weight;
    /* One or two blocks cannot show whether they were disturbed. Nor can the few of a long run that
     * met another state, since those are of one moment. */
    double fewest = fmax(3, fmin(LEAST_SHARE * pool->shorter, ENOUGH_BLOCKS));
    if (fmin(pool->counts[TOP], pool->counts[BOTTOM]) < fewest)
        return difference;
    double between = fmax(pool->squared_difference - difference.centre * pool->difference, 0);
    difference.freedom = pool->counts[TOP] + pool->counts[BOTTOM] - pool->bands - 1;
    difference.deviation = sqrt((pool->squares + between) / difference.freedom);
    if (difference.deviation == 0)
        return difference;
    /* The slope is drawn towards 0 where the floors of a run vary too little to show it. */
    double spread = pool->floor_squares + pow(difference.deviation / USUAL_SLOPE, 2);
    double slope = pool->products / spread;
    difference.centre -= slope * floor_gap;
    difference.at_best -= slope * floor_gap;
    difference.floor_error = floor_gap * hypot(difference.deviation / sqrt(spread), SLOPE_DRIFT);
    difference.wander = sqrt(batch_variance(pool, difference.deviation, slope));
    return difference;
}

struct mb_difference mb_difference_of(const json_t *top, const json_t *bottom, bool by_pace)
{
    size_t room = json_array_size(json_object_get(top, "samples")) +
                  json_array_size(json_object_get(bottom, "samples")) + 1;
    struct point *points = mb_memory_or_exit(calloc(room, sizeof *points));
    struct fit fit = {.bands = mb_memory_or_exit(calloc(room, sizeof *fit.bands)),
                      .scratch = mb_memory_or_exit(calloc(2 * room, sizeof *fit.scratch))};
    struct pool pool = {0};
    bool use_floors = mb_field_number(top, "floor") > 0 && mb_field_number(bottom, "floor") > 0;
    bool use_paces = by_pace && json_array_size(json_object_get(top, "paces")) > 0 &&
                     json_array_size(json_object_get(bottom, "paces")) > 0;
    size_t tops = collect(top, TOP, use_floors, use_paces, points);
    size_t count = tops + collect(bottom, BOTTOM, use_floors, use_paces, points + tops);
    pool.shorter = (double)mb_min(tops, count - tops);
    find_bands(&fit, points, count, FLOOR);
    double of_medians = rough_difference(&fit, (double[]){0.5, 0.5}, fit.scratch + room);
    double at_best =
        difference_at_best(&fit, of_medians, mb_figure_direction(top) > 0, fit.scratch + room);
    double limit = fit_roughly(&fit, of_medians, fit.scratch + room);
    for (size_t i = 0; i < fit.band_count; i++)
        pool_band(&fit.bands[i], limit, &pool);
    free(points);
    free(fit.bands);
    free(fit.scratch);
    return conclude(&pool, at_best);
}

double mb_difference_error(struct mb_difference difference)
{
    return hypot(difference.deviation / sqrt(difference.weight),
                 hypot(difference.floor_error, difference.pace_error));
}
