/* Deciding which of many figures have shifted between two runs.
 *
 * Each figure gives the chance of so large a change if nothing had changed. Benjamini and
 * Hochberg's procedure then sets the bar for all of them together: with no true change, any alarm
 * at all has probability RISK, and a change in many figures needs less proof in each. */
#include "results/compare/significance.h"
#include "results/compare/host_load.h"
#include "results/record/figure.h"
#include "results/stats/difference.h"
#include "support/json.h"
#include "support/memory.h"
#include <math.h>

#define RISK 0.02
#define DRIFT 0.02  /* between runs, by causes that last a whole run and so show in no round */
#define LASTING 0.4 /* how much of the noise between rounds lasts for many of them */
#define BORROWED 6  /* the rounds that a benchmark's usual deviation counts for */
#define AT_BEST 0.5 /* the share of a change that must show in the best round */

const char *mb_shift_name(enum mb_shift_kind kind)
{
    static const char *const names[] = {"slower", "faster", "same", "too noisy to tell",
                                        "not judged"};
    return names[kind];
}

/* A ratio says little of a share, and nothing of a figure that can be zero. */
static bool has_ratio(const struct mb_shift *shift)
{
    return !mb_field_is(shift->new, "unit", "%") && mb_field_number(shift->old, "median") > 0 &&
           mb_field_number(shift->new, "median") > 0;
}

static bool is_within(double ratio, double tolerance)
{
    return fabs(ratio - 1) <= tolerance;
}

/* The tolerance of a share is in points. */
static double gap_margin(const struct mb_shift *shift, double tolerance)
{
    return tolerance * (mb_field_is(shift->new, "unit", "%")
                            ? 100
                            : fabs(mb_field_number(shift->old, "median")));
}

/* A figure with no ratio has moved if the two intervals lie apart. */
static void judge_by_gap(struct mb_shift *shift, double tolerance)
{
    struct mb_estimate old = mb_figure_estimate(shift->old);
    struct mb_estimate new = mb_figure_estimate(shift->new);
    double margin = gap_margin(shift, tolerance);
    int moved = (new.low - old.high > margin) - (old.low - new.high > margin);
    shift->ratio = (struct mb_estimate){old.value > 0 ? new.value / old.value : NAN, NAN, NAN};
    bool within = (new.high - old.low <= margin) && (old.high - new.low <= margin);
    if (moved != 0)
        shift->kind = moved == mb_figure_direction(shift->new) ? MB_SHIFT_FASTER : MB_SHIFT_SLOWER;
    else
        shift->kind = within ? MB_SHIFT_SAME : MB_SHIFT_NOISY;
}

/* Returns the chance of a change this much for the worse, had there been none. */
static double judge_by_ratio(struct mb_shift *shift, struct mb_difference difference,
                             double tolerance)
{
    /* Two runs do not take turns, so noise that lasts for many rounds does not average out. */
    double lasting = LASTING * difference.deviation / pow(difference.weight, 0.25);
    /* What wanders within each of the two runs does so between them too. */
    double drift = fmax(hypot(lasting, DRIFT), M_SQRT2 * difference.wander);
    double error = hypot(mb_difference_error(difference), drift);
    double centre = difference.centre;
    double reach = mb_stats_student(0.05, difference.freedom) * error;
    shift->ratio = (struct mb_estimate){exp(centre), exp(centre - reach), exp(centre + reach)};
    shift->kind = is_within(shift->ratio.low, tolerance) && is_within(shift->ratio.high, tolerance)
                      ? MB_SHIFT_SAME
                      : MB_SHIFT_NOISY;
    /* Disturbance only ever slows a round. A true change moves the best round too. */
    if (copysign(1, centre) * difference.at_best < fabs(centre) * AT_BEST)
        return isnan(error) ? NAN : 0.5;
    return mb_stats_student_tail(-mb_figure_direction(shift->new) * centre / error,
                                 difference.freedom);
}

static bool are_kin(const struct mb_shift *a, const struct mb_shift *b)
{
    return mb_field_is(a->new, "target", mb_field_text(b->new, "target")) &&
           mb_field_is(a->new, "bench", mb_field_text(b->new, "bench"));
}

/* A few rounds can agree by luck, so each deviation is drawn towards the usual one of its kin. */
static void share_deviations(struct mb_difference *kin, size_t count, double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = kin[i].deviation;
    size_t known = mb_stats_sort(scratch, count);
    if (known < 2)
        return;
    double usual = mb_stats_percentile(scratch, known, 0.5);
    for (struct mb_difference *one = kin; one < kin + count; one++) {
        double squares = one->freedom * pow(one->deviation, 2) + BORROWED * usual * usual;
        one->freedom += BORROWED;
        one->deviation = sqrt(squares / one->freedom);
    }
}

/* The largest chance that counts, among these. */
static double find_bar(double *chances, size_t count)
{
    count = mb_stats_sort(chances, count);
    for (size_t rank = count; rank > 0; rank--) {
        if (chances[rank - 1] <= RISK * (double)rank / (double)count)
            return chances[rank - 1];
    }
    return -1;
}

static void mark(struct mb_shift *shifts, const double *chances, size_t count,
                 enum mb_shift_kind kind, double tolerance, double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = kind == MB_SHIFT_SLOWER ? chances[i] : 1 - chances[i];
    double bar = find_bar(scratch, count);
    for (size_t i = 0; i < count; i++) {
        double chance = kind == MB_SHIFT_SLOWER ? chances[i] : 1 - chances[i];
        if (chance <= bar && !is_within(shifts[i].ratio.value, tolerance))
            shifts[i].kind = kind;
    }
}

static void find_differences(const struct mb_shift *shifts, size_t count,
                             struct mb_difference *differences, double *scratch)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && are_kin(&shifts[first], &shifts[end]); end++) {
            differences[end] = mb_difference_of(shifts[end].new, shifts[end].old, true);
            if (!has_ratio(&shifts[end]))
                differences[end].deviation = NAN;
        }
        share_deviations(differences + first, end - first, scratch);
    }
}

double mb_shift_least_tolerance(void)
{
    return expm1(mb_stats_student(0.05, INFINITY) * DRIFT);
}

bool mb_shift_was_compared(const struct mb_shift *shift, double tolerance)
{
    if (shift->kind != MB_SHIFT_NOISY)
        return true;
    if (has_ratio(shift) && isnan(shift->ratio.low))
        return false;
    double old = mb_field_number(shift->old, "median");
    double change =
        has_ratio(shift) ? shift->ratio.value - 1 : mb_field_number(shift->new, "median") - old;
    double margin = has_ratio(shift) ? tolerance : gap_margin(shift, tolerance);
    return -mb_figure_direction(shift->new) * change <= margin;
}

bool mb_shift_is_unconfirmed(const struct mb_shift *shift, double tolerance)
{
    if (shift->by_load)
        return !mb_shift_was_compared(shift, tolerance);
    return shift->kind == MB_SHIFT_NOISY &&
           (mb_figure_direction(shift->new) > 0 ? shift->ratio.high < 1 - tolerance
                                                : shift->ratio.low > 1 + tolerance);
}

void mb_significance_judge(struct mb_shift *shifts, size_t count, double tolerance)
{
    double *chances = mb_memory_or_exit(calloc(2 * count + 1, sizeof *chances));
    struct mb_difference *differences = mb_memory_or_exit(calloc(count + 1, sizeof *differences));
    double *scratch = chances + count;
    find_differences(shifts, count, differences, scratch);
    for (size_t i = 0; i < count; i++) {
        chances[i] = NAN;
        if (has_ratio(&shifts[i]))
            chances[i] = judge_by_ratio(&shifts[i], differences[i], tolerance);
        else
            judge_by_gap(&shifts[i], tolerance);
        if (mb_figure_direction(shifts[i].new) == 0) {
            shifts[i].kind = MB_SHIFT_UNJUDGED;
            chances[i] = NAN;
        }
    }
    mark(shifts, chances, count, MB_SHIFT_SLOWER, tolerance, scratch);
    mark(shifts, chances, count, MB_SHIFT_FASTER, tolerance, scratch);
    mb_host_load_allow_for(shifts, count);
    free(chances);
    free(differences);
}
