/* Deciding which of many figures have shifted between two runs.
 *
 * Each figure gives the chance of so large a change if nothing had changed. Benjamini and
 * Hochberg's procedure then sets the bar for all of them together: with no true change, any alarm
 * at all has probability RISK, and a change in many figures needs less proof in each. */
#include "results/shift.h"
#include "results/figure.h"
#include "results/value.h"
#include <matchbench/transport.h>
#include <math.h>

#define RISK 0.02
#define DRIFT                                                                                      \
    0.02 /* how far runs differ by causes that last a whole run, and so show in no round */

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

/* For such figures the two intervals must lie apart. The tolerance of a share is in points. */
static void judge_by_gap(struct mb_shift *shift, double tolerance)
{
    struct mb_estimate old = mb_figure_estimate(shift->old);
    struct mb_estimate new = mb_figure_estimate(shift->new);
    double margin = tolerance * (mb_field_is(shift->new, "unit", "%") ? 100 : fabs(old.value));
    int moved = (new.low - old.high > margin) - (old.low - new.high > margin);
    shift->ratio = (struct mb_estimate){old.value > 0 ? new.value / old.value : NAN, NAN, NAN};
    if (moved != 0)
        shift->kind = moved == mb_figure_direction(shift->new) ? MB_SHIFT_FASTER : MB_SHIFT_SLOWER;
    else
        shift->kind = new.high - old.low <= margin &&old.high - new.low <= margin ? MB_SHIFT_SAME
                                                                                  : MB_SHIFT_NOISY;
}

/* Returns the chance of a change this much for the worse, had there been none. */
static double judge_by_ratio(struct mb_shift *shift, double tolerance)
{
    struct mb_difference difference = mb_stats_difference(shift->new, shift->old);
    difference.error = hypot(difference.error, DRIFT);
    shift->ratio = mb_stats_ratio_of(difference, 0.05);
    bool within = shift->ratio.high <= 1 + tolerance && shift->ratio.low >= 1 / (1 + tolerance);
    shift->kind = within ? MB_SHIFT_SAME : MB_SHIFT_NOISY;
    double worsening = -mb_figure_direction(shift->new) * difference.centre;
    return mb_stats_student_tail(worsening / difference.error, difference.freedom);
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
        if (chance <= bar && fabs(log(shifts[i].ratio.value)) > log1p(tolerance))
            shifts[i].kind = kind;
    }
}

mb_status mb_shifts_judge(struct mb_shift *shifts, size_t count, double tolerance)
{
    double *chances = calloc(2 * count + 1, sizeof *chances);
    if (chances == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory to compare the figures");
    for (size_t i = 0; i < count; i++) {
        chances[i] = NAN;
        if (has_ratio(&shifts[i]))
            chances[i] = judge_by_ratio(&shifts[i], tolerance);
        else
            judge_by_gap(&shifts[i], tolerance);
        if (mb_figure_direction(shifts[i].new) == 0) {
            shifts[i].kind = MB_SHIFT_UNJUDGED;
            chances[i] = NAN;
        }
    }
    mark(shifts, chances, count, MB_SHIFT_SLOWER, tolerance, chances + count);
    mark(shifts, chances, count, MB_SHIFT_FASTER, tolerance, chances + count);
    free(chances);
    return MB_OK;
}
