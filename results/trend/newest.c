/* What only the newest run's own records tell: what it lost, how figures with a short history
 * compare round by round, and whether enough of it could be judged. */
#include "results/trend/trend_parts.h"
#include <math.h>
#include <string.h>

#define FARTHEST_BACK 9 /* runs, for a change that came before the previous one and has lasted */

struct newest {
    struct mb_trend *trend;
    size_t run;
    struct mb_stored_run stored;
    size_t judged; /* verdicts and figures */
};

/* The entry that is so many back among those with figures, or the first of them. */
static const struct mb_trend_entry *measured_before(const struct mb_trend_target *target,
                                                    const struct mb_trend_entry *entry,
                                                    const struct mb_trend *trend, size_t back)
{
    const struct mb_trend_entry *found = NULL;
    for (const struct mb_trend_entry *old = entry; back > 0 && old-- > target->entries;) {
        if (!old->has_figures ||
            trend->runs[old->run].certifies != trend->runs[entry->run].certifies)
            continue;
        found = old;
        back--;
    }
    return found;
}

static const struct mb_trend_entry *previous_figures(const struct mb_trend *trend,
                                                     const struct mb_trend_target *target,
                                                     const struct mb_trend_entry *entry)
{
    return measured_before(target, entry, trend, 1);
}

static const struct mb_trend_entry *early_figures(const struct mb_trend *trend,
                                                  const struct mb_trend_target *target,
                                                  const struct mb_trend_entry *entry)
{
    const struct mb_trend_entry *early = measured_before(target, entry, trend, FARTHEST_BACK);
    return early != previous_figures(trend, target, entry) ? early : NULL;
}

static const struct mb_trend_entry *previous_cases(const struct mb_trend *trend,
                                                   const struct mb_trend_target *target,
                                                   const struct mb_trend_entry *entry)
{
    for (const struct mb_trend_entry *old = entry;
         entry->verdict != MB_TREND_NO_VERDICT && old-- > target->entries;)
        if (old->verdict != MB_TREND_NO_VERDICT && trend->runs[old->run].whole &&
            strcmp(old->scope, entry->scope) == 0)
            return old;
    return NULL;
}

typedef const struct mb_trend_entry *choose_fn(const struct mb_trend *trend,
                                               const struct mb_trend_target *target,
                                               const struct mb_trend_entry *entry);

static struct mb_trend_target *target_called(const struct newest *newest, const char *name)
{
    MB_EACH_TREND_TARGET (target, newest->trend) {
        const struct mb_trend_entry *entry = mb_trend_entry_at(target, newest->run);
        if (entry != NULL && strcmp(entry->name, name) == 0)
            return target;
    }
    return NULL;
}

static void take_shifts(struct newest *newest, const struct mb_comparison *comparison,
                        size_t earlier)
{
    for (size_t i = 0; i < comparison->shift_count; i++) {
        const struct mb_shift *shift = &comparison->shifts[i];
        struct mb_trend_target *target = target_called(newest, mb_field_text(shift->new, "target"));
        struct mb_trend_figure *figure =
            target != NULL ? mb_trend_figure_of(target, shift->new) : NULL;
        if (figure == NULL || figure->regressed ||
            figure->points[figure->count - 1].run != newest->run ||
            (figure->standing != MB_TREND_SHORT && figure->standing != MB_TREND_COMPARED))
            continue;
        bool moved = shift->kind == MB_SHIFT_SLOWER || shift->kind == MB_SHIFT_FASTER;
        bool taken = moved && mb_trend_take_shift(newest->trend, target, figure, shift, earlier);
        if (taken || (shift->kind != MB_SHIFT_SLOWER &&
                      mb_shift_was_compared(shift, newest->trend->request->tolerance)))
            figure->standing = MB_TREND_COMPARED;
    }
}

static void compare_with(struct newest *newest, size_t earlier,
                         const struct mb_compare_request *request)
{
    struct mb_trend *trend = newest->trend;
    struct mb_stored_run old;
    struct mb_comparison comparison;
    if (mb_trend_load(trend, earlier, &old) != MB_OK) {
        json_array_append_new(trend->doubts, mb_json_text(mb_last_error()));
        return;
    }
    mb_compare(&old, &newest->stored, request, &comparison);
    take_shifts(newest, &comparison, earlier);
    if ((request->leave_out & MB_COMPARE_CASES) == 0 && trend->runs[newest->run].whole) {
        newest->judged += comparison.cases;
        json_array_extend(trend->regressions, comparison.lost);
    }
    mb_compare_free(&comparison);
    mb_stored_run_free(&old);
}

/* Targets that choose the same earlier run are compared together, and so share one risk. */
static void compare_part(struct newest *newest, choose_fn *choose, enum mb_compare_part part)
{
    struct mb_trend *trend = newest->trend;
    json_t *pairs_by_run = json_object(), *pairs;
    MB_EACH_TREND_TARGET (target, trend) {
        const struct mb_trend_entry *entry = mb_trend_entry_at(target, newest->run);
        const struct mb_trend_entry *old = entry != NULL ? choose(trend, target, entry) : NULL;
        if (old == NULL)
            continue;
        char number[16];
        snprintf(number, sizeof number, "%u", (unsigned)old->run);
        json_array_append_new(mb_json_group(pairs_by_run, number),
                              json_pack("[ss]", old->name, entry->name));
    }
    const char *number;
    json_object_foreach (pairs_by_run, number, pairs)
        compare_with(
            newest, strtoul(number, NULL, 10),
            &(struct mb_compare_request){trend->request->tolerance, pairs, true, ~(unsigned)part});
    json_decref(pairs_by_run);
}

/* A point that could not run has one record for all its figures, without their own parameters. */
static bool stands_for(const json_t *measure, const json_t *about)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(measure, "params"), name, value)
        if (!json_equal(value, json_object_get(json_object_get(about, "params"), name)))
            return false;
    return mb_field_is(measure, "bench", mb_field_text(about, "bench"));
}

static bool was_measured(const struct newest *newest, const struct mb_trend_target *target,
                         const json_t *measure)
{
    MB_EACH_TREND_FIGURE (figure, target)
        if (figure->points[figure->count - 1].run < newest->run &&
            mb_figure_direction(figure->about) != 0 && stands_for(measure, figure->about))
            return true;
    return false;
}

/* A figure that the run did not ask for is not lost; one that it tried in vain is. */
static void judge_figures(struct newest *newest, const struct mb_trend_target *target,
                          const char *name)
{
    struct mb_trend *trend = newest->trend;
    struct mb_exit_comparison counts = {0};
    const json_t *first_lost = NULL;
    size_t lost = 0, index;
    json_t *measure;
    json_array_foreach (newest->stored.measures, index, measure) {
        if (!mb_field_is(measure, "target", name))
            continue;
        const struct mb_trend_figure *figure = mb_trend_figure_of(target, measure);
        if (isnan(mb_field_number(measure, "median"))) {
            if (was_measured(newest, target, measure) && lost++ == 0)
                first_lost = measure;
        } else if (figure != NULL && figure->points[0].run < newest->run &&
                   mb_figure_direction(measure) != 0) {
            counts.figures++;
            counts.compared += figure->standing >= MB_TREND_COMPARED;
        }
    }
    newest->judged += counts.figures;
    if (lost > 0 && trend->runs[newest->run].whole)
        json_array_append_new(
            trend->regressions,
            mb_json_textf("%s lost %zu figure%s %s: %s", name, lost, lost == 1 ? "," : "s, such as",
                          mb_figure_name(first_lost).text, mb_figure_text(first_lost).text));
    if (mb_exit_compared_few(&counts))
        json_array_append_new(
            trend->doubts,
            mb_json_textf("only %zu of the %zu figures of %s could be judged: the others have no "
                          "earlier run at a like floor, or are too noisy to tell",
                          counts.compared, counts.figures, name));
}

/* Runs may take turns with their targets. So one is missed only if neither run named its targets,
 * or if a target with no history came in its place. */
static void find_missing(const struct newest *newest)
{
    struct mb_trend *trend = newest->trend;
    const struct mb_trend_run *run = &trend->runs[newest->run], *previous = NULL;
    for (const struct mb_trend_run *old = trend->runs; old < run; old++)
        previous = old->certifies == run->certifies ? old : previous;
    if (previous == NULL || !run->whole)
        return;
    const char *newcomer = NULL;
    MB_EACH_TREND_TARGET (target, trend)
        newcomer = target->entries[0].run == newest->run ? mb_trend_name(target) : newcomer;
    MB_EACH_TREND_TARGET (target, trend) {
        const char *name = mb_trend_name(target);
        if (mb_trend_entry_at(target, (size_t)(previous - trend->runs)) == NULL ||
            mb_trend_entry_at(target, newest->run) != NULL)
            continue;
        if (newcomer != NULL)
            json_array_append_new(
                trend->doubts,
                mb_json_textf("%s is gone and %s is new; if they are one target, say so with "
                              "--pair OLD=NEW",
                              name, newcomer));
        else if (!run->named && !previous->named)
            json_array_append_new(trend->regressions,
                                  mb_json_textf("the target %s is missing", name));
    }
}

void mb_trend_judge_newest(struct mb_trend *trend, size_t run)
{
    struct newest newest = {trend, run};
    const char *path = trend->runs[run].path;
    if (mb_trend_load(trend, run, &newest.stored) != MB_OK) {
        json_array_append_new(trend->doubts, mb_json_text(mb_last_error()));
        return;
    }
    compare_part(&newest, previous_cases, MB_COMPARE_CASES);
    compare_part(&newest, previous_figures, MB_COMPARE_FIGURES);
    compare_part(&newest, early_figures, MB_COMPARE_FIGURES);
    MB_EACH_TREND_TARGET (target, trend) {
        const struct mb_trend_entry *entry = mb_trend_entry_at(target, run);
        if (entry == NULL)
            continue;
        judge_figures(&newest, target, entry->name);
        newest.judged += entry->verdict >= MB_TREND_PASSED && entry > target->entries;
    }
    find_missing(&newest);
    if (!trend->runs[run].whole)
        json_array_append_new(trend->doubts, mb_json_textf("%s was cut short", path));
    else if (newest.judged == 0 && run == trend->run_count - 1)
        json_array_append_new(
            trend->doubts,
            mb_json_textf("no earlier run has a case or figure in common with %s", path));
    mb_stored_run_free(&newest.stored);
}
