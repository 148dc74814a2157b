/* Dividing one figure's values over time into levels, between which it really changed.
 *
 * Least squares proposes many steps, and the weakest is dropped until all that remain are proven.
 * A step must pass two tests: Student's, against the noise between neighbouring runs; and a
 * binomial one, against how often single runs lay as far out, since whole runs do get disturbed.
 * The risk is divided among all places in all series. */
#include "results/trend/levels.h"
#include "impl/util/compiler.h"
#include "results/stats/stats.h"
#include "support/memory.h"
#include <math.h>
#include <stdlib.h>

#define RISK 0.01         /* of any false step in the past, and again of one at the end */
#define DOUBT 0.1         /* the same, of a doubt about the end */
#define LEAST_NOISE 0.02  /* runs drift by this much, whatever their own intervals say */
#define UNKNOWN_ERROR 0.1 /* of a run that has no interval */
#define BORROWED 4        /* the degrees of freedom that the runs' own intervals count for */
#define LASTING 0.4       /* the share of the noise that does not average out */
#define TRIMMED 4.0       /* deviations, past which a move is a step or an outlier and not noise */
#define AS_FAR 0.7        /* the share of a step from which an outlier could pass for it */
#define WIDER 1.5         /* times the usual interval, up to which a run is as good as any */
#define BINS_AN_OCTAVE 6

struct finder {
    const struct mb_levels_series *series;
    const struct mb_levels_outliers *all;
    struct mb_levels_outliers own;
    double noise; /* the standard deviation of one point */
    double freedom;
    double usual_error;
    double *scratch; /* room for every point */
};

/* The points from first up to end. */
struct span {
    size_t first, end;
};

static double value_of(const struct mb_levels_point *point)
{
    return point->value;
}

static double error_of(const struct mb_levels_point *point)
{
    return isnan(point->error) ? UNKNOWN_ERROR : fmax(point->error, LEAST_NOISE);
}

static double median_of(const struct finder *finder, struct span span,
                        double (*of)(const struct mb_levels_point *))
{
    for (size_t i = span.first; i < span.end; i++)
        finder->scratch[i - span.first] = of(&finder->series->points[i]);
    return mb_stats_median(finder->scratch, span.end - span.first);
}

/* The median of a point and its neighbours, as many of them as it has on both sides. */
static double smoothed(const struct finder *finder, size_t index, size_t reach)
{
    reach = mb_min(reach, mb_min(index, finder->series->count - 1 - index));
    return median_of(finder, (struct span){index - reach, index + reach + 1}, value_of);
}

/* From the moves between neighbours, to which a step adds only one. */
static void measure_noise(struct finder *finder)
{
    const struct mb_levels_point *points = finder->series->points;
    size_t moves = finder->series->count - 1, kept = 0;
    double usual = median_of(finder, (struct span){0, moves + 1}, error_of), squares = 0;
    for (size_t i = 0; i < moves; i++)
        finder->scratch[i] = fabs(points[i + 1].value - points[i].value) / M_SQRT2;
    mb_stats_sort(finder->scratch, moves);
    double rough = moves > 1 ? 1.4826 * finder->scratch[(moves - 1) / 2] : 0;
    for (; kept < moves && finder->scratch[kept] <= TRIMMED * fmax(rough, usual); kept++)
        squares += pow(finder->scratch[kept], 2);
    /* Neighbouring moves share a point, so each is worth two thirds. */
    finder->freedom = BORROWED + (double)kept * 2 / 3;
    finder->noise = sqrt((BORROWED * usual * usual + squares * 2 / 3) / finder->freedom);
    finder->noise = fmax(finder->noise, LEAST_NOISE / 2);
    finder->usual_error = usual;
}

static size_t bin_of(const struct finder *finder, double distance)
{
    double bin = floor(BINS_AN_OCTAVE * log2(4 * fabs(distance) / finder->noise));
    return (size_t)fmin(fmax(bin, 0), MB_OUTLIER_BINS - 1);
}

static void count_outliers(const struct finder *finder, struct mb_levels_outliers *outliers)
{
    outliers->series++;
    outliers->points += finder->series->count;
    for (size_t i = 1; i + 1 < finder->series->count; i++) {
        double distance = finder->series->points[i].value - smoothed(finder, i, 2);
        outliers->counts[distance > 0][bin_of(finder, distance)]++;
        outliers->inner++;
    }
}

static struct finder begin(const struct mb_levels_series *series)
{
    struct finder finder = {.series = series,
                            .scratch = mb_memory_or_exit(calloc(series->count, sizeof(double)))};
    measure_noise(&finder);
    return finder;
}

void mb_levels_survey(const struct mb_levels_series *series, struct mb_levels_outliers *outliers)
{
    if (series->count < 2)
        return;
    struct finder finder = begin(series);
    count_outliers(&finder, outliers);
    free(finder.scratch);
}

/* ---- Testing a step ---- */

static double share_as_far(const struct finder *finder, const struct mb_levels_outliers *outliers,
                           double distance)
{
    size_t count = 0;
    for (size_t bin = bin_of(finder, distance); bin < MB_OUTLIER_BINS; bin++)
        count += outliers->counts[distance > 0][bin];
    return (double)count / (double)mb_max(outliers->inner, 1);
}

/* Chernoff's bound on the chance of so many hits, or more. */
static double binomial_tail(double hits, double tries, double share)
{
    if (hits <= tries * share)
        return 1;
    double misses = tries - hits;
    return exp(hits * log(tries * share / hits) +
               (misses > 0 ? misses * log(tries * (1 - share) / misses) : 0));
}

/* The chance that outliers alone put a span this far from a level. */
static double chance_of_outliers(const struct finder *finder, struct span span, double level,
                                 double distance)
{
    size_t hits = 0;
    for (size_t i = span.first; i < span.end; i++)
        hits += (finder->series->points[i].value - level) / distance >= AS_FAR;
    double share = fmax(share_as_far(finder, finder->all, AS_FAR * distance),
                        share_as_far(finder, &finder->own, AS_FAR * distance));
    return binomial_tail((double)hits, (double)(span.end - span.first), share);
}

/* Of a span's median, in units of the noise's. Runs with wider intervals than usual are noisier. */
static double variance_of(const struct finder *finder, struct span span)
{
    double count = (double)(span.end - span.first);
    double wider = fmax(median_of(finder, span, error_of) / (WIDER * finder->usual_error), 1);
    return wider * wider * (count > 2 ? M_PI / 2 : 1) / count;
}

struct step {
    double size;
    bool counts; /* it is beyond the margin */
    /* Each test's chance of such a step, over the risk that this place may take. */
    double by_noise;
    double by_outliers;
};

static struct step test_step(const struct finder *finder, struct span before, struct span after)
{
    double old = median_of(finder, before, value_of), new = median_of(finder, after, value_of);
    struct step step = {new - old, fabs(new - old) > finder->series->margins[new > old], INFINITY,
                        INFINITY};
    if (!step.counts)
        return step;
    double length = (double)(after.end - after.first), places = (double)finder->all->points;
    /* The last level gets more of the risk, since that is what a site waits for. */
    if (after.end == finder->series->count && step.size > 0)
        places = fmin(places, (double)finder->all->series * length * (length + 1));
    double error = finder->noise * sqrt(variance_of(finder, before) + variance_of(finder, after) +
                                        LASTING * LASTING);
    step.by_noise = mb_stats_student_tail(fabs(step.size) / error, finder->freedom) * places / RISK;
    step.by_outliers = places / RISK *
                       (before.end - before.first < after.end - after.first
                            ? chance_of_outliers(finder, before, new, -step.size)
                            : chance_of_outliers(finder, after, old, step.size));
    return step;
}

static bool is_proven(struct step step)
{
    return step.by_noise <= 1 && step.by_outliers <= 1;
}

/* ---- Dividing ---- */

/* The division of the smoothed values with the least squares, where each step has a price. */
static void propose_steps(const struct finder *finder)
{
    const struct mb_levels_series *series = finder->series;
    size_t count = series->count;
    struct prefix {
        double sum;
        double gain; /* of the best division of the points before this one */
        size_t last; /* where its last level starts */
    } *prefixes = mb_memory_or_exit(calloc(count + 1, sizeof *prefixes));
    double price = fmax(pow(finder->noise, 2) * (4 + 2 * log((double)count)),
                        pow(fmin(series->margins[0], series->margins[1]), 2) / 2);
    for (size_t end = 1; end <= count; end++) {
        struct prefix *whole = &prefixes[end];
        whole->sum = whole[-1].sum + smoothed(finder, end - 1, 1) - series->points[0].value;
        whole->gain = -INFINITY;
        for (size_t first = 0; first < end; first++) {
            double sum = whole->sum - prefixes[first].sum;
            double gain = prefixes[first].gain + sum * sum / (double)(end - first) - price;
            if (gain > whole->gain)
                *whole = (struct prefix){whole->sum, gain, first};
        }
    }
    for (size_t first = prefixes[count].last; first > 0; first = prefixes[first].last)
        series->points[first].starts = true;
    free(prefixes);
}

static struct span level_from(const struct mb_levels_series *series, size_t first)
{
    size_t end = first + 1;
    while (end < series->count && !series->points[end].starts)
        end++;
    return (struct span){first, end};
}

static struct span last_level(const struct mb_levels_series *series)
{
    size_t first = series->count - 1;
    while (first > 0 && !series->points[first].starts)
        first--;
    return (struct span){first, series->count};
}

/* False once every step is proven. */
static bool drop_weakest_step(const struct finder *finder)
{
    const struct mb_levels_series *series = finder->series;
    size_t weakest = 0;
    double worst = 1, smallest = INFINITY;
    for (struct span before = level_from(series, 0), after; before.end < series->count;
         before = after) {
        after = level_from(series, before.end);
        struct step step = test_step(finder, before, after);
        double doubt = fmax(step.by_noise, step.by_outliers);
        if (is_proven(step) || doubt < worst || (doubt == worst && fabs(step.size) >= smallest))
            continue;
        weakest = after.first;
        worst = doubt;
        smallest = fabs(step.size);
    }
    series->points[weakest].starts = false;
    return weakest > 0;
}

/* The last level against each earlier one, so that neither small steps nor a partial recovery hide
 * a regression. */
static struct mb_levels_result judge_last_level(const struct finder *finder)
{
    const struct mb_levels_series *series = finder->series;
    struct mb_levels_result result = {MB_LEVELS_WELL};
    struct span last = last_level(series);
    for (struct span level = {0, 0}; level.end < last.first;) {
        level = level_from(series, level.end);
        struct step step = test_step(finder, level, last);
        if (step.size < 0 || !is_proven(step))
            continue;
        double newest = series->points[last.end - 1].value - median_of(finder, level, value_of);
        bool recovered = newest < fmin(step.size, series->margins[1]) / 2;
        if (!recovered || result.outcome != MB_LEVELS_REGRESSED)
            result = (struct mb_levels_result){recovered ? MB_LEVELS_DOUBTFUL : MB_LEVELS_REGRESSED,
                                               level.first, level.end};
    }
    return result;
}

/* The last points may be worse than the rest of their level, though that is not proven yet. */
static struct mb_levels_result judge_last_points(const struct finder *finder)
{
    const struct mb_levels_series *series = finder->series;
    struct span last = last_level(series);
    struct mb_levels_result result = {MB_LEVELS_WELL, last.first, last.end - 1};
    double level = median_of(finder, (struct span){last.first, last.end - 1}, value_of);
    for (size_t first = last.end - 1;
         first > last.first && series->points[first].value - level > series->margins[1]; first--) {
        struct step step =
            test_step(finder, (struct span){last.first, first}, (struct span){first, last.end});
        if (step.by_noise <= 1 && step.by_outliers <= DOUBT / RISK)
            result = (struct mb_levels_result){MB_LEVELS_DOUBTFUL, last.first, first};
        else if (result.outcome == MB_LEVELS_WELL)
            result.outcome = MB_LEVELS_NOISY;
    }
    return result;
}

struct mb_levels_result mb_levels_find(const struct mb_levels_series *series,
                                       const struct mb_levels_outliers *all)
{
    for (size_t i = 0; i < series->count; i++)
        series->points[i].starts = false;
    if (series->count < 2)
        return (struct mb_levels_result){MB_LEVELS_WELL};
    struct finder finder = begin(series);
    finder.all = all;
    count_outliers(&finder, &finder.own);
    propose_steps(&finder);
    while (drop_weakest_step(&finder))
        continue;
    struct mb_levels_result result = judge_last_level(&finder);
    if (result.outcome == MB_LEVELS_WELL)
        result = judge_last_points(&finder);
    free(finder.scratch);
    return result;
}
