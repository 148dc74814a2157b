/* Where each figure changed. A figure is held only against runs in which its floor and pace were
 * alike. */
#include "results/record/unit.h"
#include "results/trend/levels.h"
#include "results/trend/trend_parts.h"
#include "support/memory.h"
#include <math.h>

#define NO_STATE UINT16_MAX
#define ENOUGH_RUNS 10 /* for a history to show a figure's noise better than its rounds do */

/* The points of a figure that are in one state. */
struct history {
    struct mb_trend *trend;
    const struct mb_trend_target *target;
    struct mb_trend_figure *figure;
    struct mb_trend_point **points; /* these three have room for every run */
    struct mb_levels_series series;
    double *scratch;
    double unit; /* of its scale, or 0 if that is logarithmic */
};

static bool is_alike(const struct mb_trend_point *point, double floor,
                     const struct mb_trend_point *other)
{
    if (point->state != NO_STATE || point->layout != other->layout ||
        point->slowed != other->slowed || (point->floor > 0) != (floor > 0))
        return false;
    return !mb_floors_differ(point->floor, floor);
}

/* Each state is centred on the usual floor among those like that of the latest point left. */
static void find_states(struct mb_trend_figure *figure, double *scratch)
{
    struct mb_trend_point *points = figure->points;
    for (size_t i = 0; i < figure->count; i++)
        points[i].state = NO_STATE;
    uint16_t state = 0;
    for (size_t last = figure->count; last-- > 0 && state < NO_STATE;) {
        if (points[last].state != NO_STATE)
            continue;
        size_t count = 0;
        for (size_t i = 0; i <= last; i++)
            if (is_alike(&points[i], points[last].floor, &points[last]))
                scratch[count++] = points[i].floor;
        double usual = mb_stats_median(scratch, count);
        for (size_t i = 0; i < last; i++)
            if (is_alike(&points[i], usual, &points[last]))
                points[i].state = state;
        points[last].state = state++;
    }
}

/* A share moves by points, and a figure that can be zero by parts of its largest value. */
static double unit_of(const struct mb_trend_figure *figure)
{
    if (mb_field_is(figure->about, "unit", "%"))
        return 100;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < figure->count; i++) {
        least = fmin(least, figure->points[i].value);
        most = fmax(most, fabsf(figure->points[i].value));
    }
    return least > 0 ? 0 : fmax(most, 1);
}

static double scaled(const struct history *history, double value)
{
    return -mb_figure_direction(history->figure->about) *
           (history->unit > 0 ? value / history->unit : log(value));
}

/* False if the figure has no such state. */
static bool select_state(struct history *history, uint16_t state)
{
    struct mb_trend_figure *figure = history->figure;
    struct mb_levels_series *series = &history->series;
    double tolerance = history->trend->request->tolerance;
    bool higher = mb_figure_direction(figure->about) > 0;
    history->unit = unit_of(figure);
    series->margins[!higher] = history->unit > 0 ? tolerance : log1p(tolerance);
    series->margins[higher] = history->unit > 0 ? tolerance : -log1p(-fmin(tolerance, 1));
    series->count = 0;
    for (struct mb_trend_point *point = figure->points; point < figure->points + figure->count;
         point++) {
        if (point->state != state)
            continue;
        double width = fabs(scaled(history, point->high) - scaled(history, point->low));
        history->points[series->count] = point;
        series->points[series->count++] = (struct mb_levels_point){
            scaled(history, point->value), isfinite(width) ? width / (2 * 1.96) : NAN};
    }
    return series->count > 0;
}

static double median_between(const struct history *history, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        history->scratch[i - first] = history->points[i]->value;
    return mb_stats_median(history->scratch, end - first);
}

/* "latency, 8 B: 200 ns -> 250 ns (+25%)". */
static struct mb_label describe_move(const struct mb_trend_figure *figure, double old, double new)
{
    const char *unit = mb_field_text(figure->about, "unit");
    struct mb_label label = mb_figure_name(figure->about);
    char share[32] = "";
    if (unit_of(figure) == 0)
        snprintf(share, sizeof share, "(%+.0f%%)", 100 * (new / old - 1));
    mb_label_add(&label, ": ", mb_unit_text(old, unit).text);
    mb_label_add(&label, " -> ", mb_unit_text(new, unit).text);
    mb_label_add(&label, " ", share);
    return label;
}

/* Whether a state that was judged before shows the same change, between the same runs. */
static bool was_noted(const struct mb_trend_figure *figure, const struct mb_trend_point *before,
                      const struct mb_trend_point *after)
{
    for (uint16_t state = 0; state < after->state; state++) {
        const struct mb_trend_point *last = NULL;
        for (const struct mb_trend_point *point = figure->points;
             point < figure->points + figure->count; point++) {
            if (point->state != state)
                continue;
            if (last != NULL && last->run < after->run && point->run > before->run &&
                (point->level - last->level) * (after->level - before->level) > 0)
                return true;
            last = point;
        }
    }
    return false;
}

static void note_change(const struct history *history, size_t at)
{
    const struct mb_trend_point *before = history->points[at - 1], *after = history->points[at];
    if (was_noted(history->figure, before, after))
        return;
    bool worse = scaled(history, after->level) > scaled(history, before->level);
    json_t *change = mb_trend_note(
        history->trend, history->target, before->run, after->run, worse ? "worse" : "better",
        mb_json_text(describe_move(history->figure, before->level, after->level).text));
    json_object_update(change, history->figure->about);
    json_object_set_new(change, "old", mb_json_number(before->level));
    json_object_set_new(change, "new", mb_json_number(after->level));
    history->figure->changed = true;
}

/* Give each point its level, and note where one starts. */
static void take_levels(const struct history *history)
{
    const struct mb_levels_series *series = &history->series;
    for (size_t first = 0, end = 1; first < series->count; first = end++) {
        while (end < series->count && !series->points[end].starts)
            end++;
        double level = median_between(history, first, end);
        for (size_t i = first; i < end; i++)
            history->points[i]->level = (float)level;
        if (first > 0)
            note_change(history, first);
    }
}

static void take_result(const struct history *history, struct mb_levels_result result)
{
    struct mb_trend *trend = history->trend;
    struct mb_trend_figure *figure = history->figure;
    const struct mb_trend_point *last = history->points[history->series.count - 1];
    figure->regressed = result.outcome == MB_LEVELS_REGRESSED;
    figure->standing = result.outcome == MB_LEVELS_NOISY ? MB_TREND_NOISY : MB_TREND_JUDGED;
    if (result.outcome == MB_LEVELS_WELL)
        return;
    const char *name = mb_trend_name(history->target);
    struct mb_label move = describe_move(figure, history->points[result.good]->level,
                                         figure->regressed ? last->level : last->value);
    struct mb_label since = mb_trend_run_label(trend, history->points[result.since]->run);
    if (figure->regressed)
        json_array_append_new(trend->regressions,
                              mb_json_textf("%s %s, since %s", name, move.text, since.text));
    else if (result.outcome == MB_LEVELS_NOISY)
        json_array_append_new(trend->noisy, mb_json_textf("%s %s", name, move.text));
    else
        json_array_append_new(
            trend->doubts,
            mb_json_textf("%s %s; it takes another run to tell whether the change at %s lasts",
                          name, move.text, since.text));
}

/* A regression that is proven in another state stands, unless the last point's state shows that it
 * is gone. Where that state has no run from before it, it is in doubt. */
static void take_other_state(const struct history *history, struct mb_levels_result result)
{
    const struct mb_trend_figure *figure = history->figure;
    const struct mb_trend_point *last = &figure->points[figure->count - 1];
    uint32_t since = history->points[result.since]->run;
    size_t before = 0;
    for (const struct mb_trend_point *point = figure->points; point < last; point++) {
        if (point->state != 0)
            continue;
        if (point->run < since)
            history->scratch[before++] = point->value;
        else if (scaled(history, point->level) > scaled(history, last->level))
            return;
    }
    double rise =
        scaled(history, last->value) - scaled(history, mb_stats_median(history->scratch, before));
    if (before == 0)
        result.outcome = MB_LEVELS_DOUBTFUL;
    if (before == 0 || rise > history->series.margins[1] / 2)
        take_result(history, result);
}

static void judge_figure(struct history *history, const struct mb_levels_outliers *outliers)
{
    struct mb_trend_figure *figure = history->figure;
    bool is_newest = mb_trend_is_newest(history->trend, figure->points[figure->count - 1].run);
    for (uint16_t state = 0; state < NO_STATE && select_state(history, state); state++) {
        struct mb_levels_result result = mb_levels_find(&history->series, outliers);
        take_levels(history);
        if (state > 0 && is_newest && result.outcome == MB_LEVELS_REGRESSED && !figure->regressed)
            take_other_state(history, result);
        if (state > 0 || !is_newest || figure->count == 1)
            continue;
        if (history->series.count < ENOUGH_RUNS && result.outcome <= MB_LEVELS_NOISY)
            figure->standing = result.outcome == MB_LEVELS_WELL && history->series.count > 2
                                   ? MB_TREND_COMPARED
                                   : MB_TREND_SHORT;
        else
            take_result(history, result);
    }
}

static struct history begin(struct mb_trend *trend)
{
    size_t room = trend->run_count;
    return (struct history){
        .trend = trend,
        .points = mb_memory_or_exit(calloc(room, sizeof(struct mb_trend_point *))),
        .series.points = mb_memory_or_exit(calloc(room, sizeof(struct mb_levels_point))),
        .scratch = mb_memory_or_exit(calloc(room, sizeof(double)))};
}

static void end(struct history *history)
{
    free(history->points);
    free(history->series.points);
    free(history->scratch);
}

/* Figures are held against like floors, so a slower network or machine shows only here: as a floor
 * that has stayed above nearly all the earlier ones. */
static void judge_floor(struct history *history, struct mb_trend_target *target)
{
    history->figure = &target->floor;
    if (!select_state(history, 0))
        return;
    size_t count = history->series.count, first = count - 1;
    const struct mb_trend_point *last = history->points[first];
    while (first > 0 && MB_FLOORS_AGREE * history->points[first - 1]->value > last->value)
        first--;
    double level = median_between(history, first, count), usual = median_between(history, 0, first);
    if (first < ENOUGH_RUNS / 2 ||
        level <= MB_FLOORS_AGREE * mb_stats_percentile(history->scratch, first, 0.9))
        return;
    history->series.points[first].starts = true;
    take_levels(history);
    if (mb_trend_is_newest(history->trend, last->run))
        json_array_append_new(
            history->trend->doubts,
            mb_json_textf("%s %s, since %s: the network or machine itself is slower",
                          mb_trend_name(target), describe_move(&target->floor, usual, level).text,
                          mb_trend_run_label(history->trend, history->points[first]->run).text));
}

void mb_trend_judge_figures(struct mb_trend *trend)
{
    struct history history = begin(trend);
    struct mb_levels_outliers outliers = {0};
    MB_EACH_TREND_TARGET (target, trend) {
        MB_EACH_TREND_FIGURE (figure, target) {
            history.figure = figure;
            find_states(figure, history.scratch);
            for (uint16_t state = 0; mb_figure_direction(figure->about) != 0 && state < NO_STATE &&
                                     select_state(&history, state);
                 state++)
                mb_levels_survey(&history.series, &outliers);
        }
    }
    MB_EACH_TREND_TARGET (target, trend) {
        history.target = target;
        judge_floor(&history, target);
        MB_EACH_TREND_FIGURE (figure, target) {
            history.figure = figure;
            if (mb_figure_direction(figure->about) != 0)
                judge_figure(&history, &outliers);
        }
    }
    end(&history);
}

/* Where the points move by half of a step or more, and stay there; 0 if they do not. */
static size_t find_step(const struct history *history, double step)
{
    const struct mb_levels_point *points = history->series.points;
    size_t count = history->series.count;
    for (size_t at = count - 1; at > 0; at--) {
        bool apart = true;
        for (size_t before = 0; before < at; before++)
            for (size_t after = at; after < count; after++)
                apart &= (points[after].value - points[before].value) / step >= 0.5;
        if (apart)
            return at;
    }
    return 0;
}

bool mb_trend_take_shift(struct mb_trend *trend, const struct mb_trend_target *target,
                         struct mb_trend_figure *figure, const struct mb_shift *shift,
                         size_t earlier)
{
    struct history history = begin(trend);
    history.target = target;
    history.figure = figure;
    /* With no history in this state, compare's like rounds stand for it. */
    if (select_state(&history, 0) && history.series.count == 1) {
        for (size_t i = 0; i < figure->count; i++)
            if (figure->points[i].run == earlier)
                figure->points[i].state = 0;
        select_state(&history, 0);
    }
    double old = mb_field_number(shift->old, "median");
    double new =
        history.unit > 0 ? mb_field_number(shift->new, "median") : old * shift->ratio.value;
    size_t at = find_step(&history, scaled(&history, new) - scaled(&history, old));
    if (at > 0 && !figure->changed) {
        history.series.points[at].starts = true;
        take_levels(&history);
    }
    if (at > 0 && shift->kind == MB_SHIFT_SLOWER)
        take_result(&history, (struct mb_levels_result){MB_LEVELS_REGRESSED, 0, at});
    end(&history);
    return at > 0;
}
