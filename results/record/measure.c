/* From the blocks of one point on one target to its "measure" records. */
#include "results/record/measure.h"
#include "results/stats/series.h"
#include "support/json.h"
#include "support/memory.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A figure whose interval reaches further than this share from its median is not known. */
#define UNKNOWN 0.25

/* The standard deviation of a timing between runs, beyond what the rounds of one run show. */
#define DRIFT 0.03

/* A point votes for each state that gives it a figure, and once more if that is within this share.
 * Slowed blocks get its votes only then, so they prevail only where they tell much more. */
#define FIGURE_VOTES 3
#define NARROW 0.1

#define FEWEST_FOR_OTHER_STATE 3

size_t mb_measure_warn(struct mb_measure_warnings *warnings, const char *text)
{
    size_t i = 0;
    while (i < warnings->count && strcmp(warnings->texts[i], text) != 0)
        i++;
    if (i == MB_MAX_WARNINGS)
        return 0;
    warnings->count += i == warnings->count;
    warnings->texts[i] = text;
    return ++warnings->times[i];
}

/* ---- Taking replies in ---- */

static struct mb_measure *add_figure(struct mb_measured *point, json_t *own_params)
{
    point->figures =
        mb_memory_or_exit(realloc(point->figures, (point->count + 1) * sizeof *point->figures));
    struct mb_measure *figure = &point->figures[point->count++];
    *figure = (struct mb_measure){.params = json_copy(point->params), .unit = point->unit};
    json_object_update(figure->params, own_params);
    return figure;
}

static struct mb_measure *find_figure(struct mb_measured *point, json_t *own_params)
{
    char *key = json_dumps(own_params != NULL ? own_params : json_null(), JSON_ENCODE_ANY);
    json_t *place = json_object_get(point->places, key);
    if (place == NULL)
        json_object_set_new(point->places, key, json_integer((json_int_t)point->count));
    free(key);
    return place != NULL ? &point->figures[json_integer_value(place)]
                         : add_figure(point, own_params);
}

static double number_at(const json_t *reply, const char *key, size_t index)
{
    return mb_json_as_number(json_array_get(json_object_get(reply, key), index));
}

static void add_round(struct mb_measured *point, struct mb_measure_turn turn, const json_t *reply,
                      const json_t *given)
{
    struct mb_measure *figure = find_figure(point, json_object_get(given, "params"));
    figure->rounds = mb_memory_or_exit(
        realloc(figure->rounds, (figure->round_count + 1) * sizeof *figure->rounds));
    figure->rounds[figure->round_count++] = (struct mb_measure_round){
        .sample = {mb_field_number(given, "value"), number_at(reply, "floors", 0),
                   number_at(reply, "floors", 1)},
        .p99 = mb_field_number(given, "p99"),
        .detail = json_string_value(json_object_get(given, "detail")),
        .paces = {number_at(reply, "paces", 0), number_at(reply, "paces", 1)},
        .disturbed = json_is_true(json_object_get(reply, "disturbed")),
        .kernel = json_object_get(reply, "kernel"),
        .turn = turn,
    };
    const char *unit = json_string_value(json_object_get(given, "unit"));
    figure->unit = unit != NULL ? unit : point->unit;
    figure->better = json_string_value(json_object_get(given, "better"));
    figure->method = json_object_get(reply, "method");
}

void mb_measured_add(struct mb_measured *point, struct mb_measure_turn turn, json_t *reply)
{
    if (point->blocks++ == 0) {
        point->replies = json_array();
        point->places = json_object();
    }
    json_array_append(point->replies, reply);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(reply, "figures"), i, item)
        add_round(point, turn, reply, item);
    json_array_foreach (json_object_get(reply, "warnings"), i, item) {
        if (json_is_string(item))
            mb_measure_warn(&point->warnings, json_string_value(item));
    }
    if (json_object_get(reply, "skip") != NULL)
        mb_measured_drop(point, mb_field_text(reply, "skip"));
}

void mb_measured_drop(struct mb_measured *point, const char *why)
{
    if (point->why_not == NULL)
        point->why_not = mb_memory_or_exit(strdup(why));
}

/* ---- Summing up ---- */

static bool has_value(const struct mb_measure_round *round)
{
    return !isnan(round->sample.value);
}

static double floor_of(const struct mb_measure_round *round)
{
    return (round->sample.floor_before + round->sample.floor_after) / 2;
}

/* Where the path has no floor, the undisturbed rounds are all of one state. */
static int state_of(const struct mb_measured *point, const struct mb_measure_round *round)
{
    if (!has_value(round) || round->disturbed)
        return MB_NO_STATE;
    return isnan(floor_of(round)) ? MB_MOST_STATES : mb_states_of(point->states, round->sample);
}

static bool has_pace(const struct mb_measure_round *round, enum mb_block_pace pace)
{
    return pace == MB_PACE_ANY || round->pace == pace;
}

/* The run's prevailing state, if the figure has enough rounds in it, so that figures which stand
 * side by side are of the same one. */
static int choose_state(const struct mb_measured *point, const struct mb_measure *figure,
                        enum mb_block_pace pace)
{
    size_t in_state[MB_MOST_STATES + 1] = {0};
    for (size_t i = 0; i < figure->round_count; i++) {
        const struct mb_measure_round *round = &figure->rounds[i];
        if (round->state != MB_NO_STATE && has_pace(round, pace))
            in_state[round->state]++;
    }
    return in_state[MB_MOST_STATES] >= MB_SERIES_FEWEST
               ? MB_MOST_STATES
               : mb_states_prevailing(point->states, in_state, MB_SERIES_FEWEST);
}

/* The pace that is wanted, unless no state has enough rounds at it. */
static enum mb_block_pace choose_pace(const struct mb_measured *point,
                                      const struct mb_measure *figure, enum mb_block_pace wanted)
{
    return choose_state(point, figure, wanted) != MB_NO_STATE ? wanted : MB_PACE_ANY;
}

static bool is_timing(const struct mb_measure *figure)
{
    return strcmp(figure->unit, "ns") == 0 || strstr(figure->unit, "/s") != NULL;
}

/* What a figure's interval is measured against. That of a share is in points. */
static double scale_of(const struct mb_measure *figure)
{
    return strcmp(figure->unit, "%") == 0 ? 100 : fabs(figure->median.value);
}

static bool is_unknown(const struct mb_measure *figure)
{
    return figure->counted >= MB_SERIES_FEWEST &&
           mb_series_reach(figure->median) > UNKNOWN * scale_of(figure);
}

static bool floor_moved(const struct mb_measure *figure)
{
    size_t strays = 0;
    for (size_t i = 0; i < figure->round_count; i++) {
        struct mb_sample sample = figure->rounds[i].sample;
        double low = fmin(fmin(sample.floor_before, sample.floor_after), figure->floor);
        double high = fmax(fmax(sample.floor_before, sample.floor_after), figure->floor);
        strays += figure->rounds[i].counted && high > MB_FLOORS_AGREE * low;
    }
    return 3 * strays >= figure->counted;
}

/* What spoiled only rounds that do not count is no cause for a warning. */
static void add_warnings(const struct mb_measured *point, struct mb_measure *figure)
{
    bool all_count = figure->state == MB_NO_STATE;
    /* A trouble in a few rounds leaves the median alone, so only one in a third of them is told. */
    for (size_t i = 0; i < point->warnings.count; i++) {
        const char *text = point->warnings.texts[i];
        if (3 * point->warnings.times[i] >= point->blocks &&
            (all_count || strcmp(text, MB_DISTURBED) != 0))
            mb_measure_warn(&figure->warnings, text);
    }
    if (!all_count && figure->pace != MB_PACE_USUAL)
        mb_measure_warn(&figure->warnings, MB_SLOWED);
    if (all_count && floor_moved(figure))
        mb_measure_warn(&figure->warnings,
                        "moving floor: too few rounds were in any one state of the machine");
    if (figure->counted < 2)
        mb_measure_warn(&figure->warnings, "one round gives no interval");
    else if (mb_series_reach(figure->median) > UNKNOWN * scale_of(figure))
        mb_measure_warn(&figure->warnings,
                        "too noisy to tell: the interval reaches over 25% from the median");
}

/* The median of the rounds' tails. A round has none if it was too slow to time enough operations
 * singly, so it counts as slower than any other: leaving it out would favour the fast rounds. */
static double median_tail(double *tails, size_t count)
{
    size_t timed = mb_stats_sort(tails, count);
    return timed > count / 2 ? (tails[(count - 1) / 2] + tails[count / 2]) / 2 : NAN;
}

struct summary {
    struct mb_estimate median;
    size_t count;
    double p99;
    double floor;
};

static bool is_in(const struct mb_measure_round *round, int state, enum mb_block_pace pace)
{
    return state == MB_NO_STATE ? has_value(round) : round->state == state && has_pace(round, pace);
}

/* Of the rounds in one state at one pace, or of all. */
static struct summary summarise(const struct mb_measure *figure, int state, enum mb_block_pace pace)
{
    size_t rounds = figure->round_count, count = 0;
    struct mb_series_value *values = mb_memory_or_exit(calloc(rounds + 1, sizeof *values));
    double *tails = mb_memory_or_exit(calloc(2 * rounds + 1, sizeof *tails));
    double *floors = tails + rounds;
    for (const struct mb_measure_round *round = figure->rounds; rounds-- > 0; round++) {
        if (!is_in(round, state, pace))
            continue;
        values[count] = (struct mb_series_value){round->sample.value, round->turn.round};
        tails[count] = round->p99;
        floors[count++] = floor_of(round);
    }
    struct summary summary = {mb_series_estimate(values, count, is_timing(figure) ? DRIFT : 0),
                              count, median_tail(tails, count), mb_stats_median(floors, count)};
    free(values);
    free(tails);
    return summary;
}

static void sum_up(const struct mb_measured *point, struct mb_measure *figure)
{
    const char *detail =
        point->why_not != NULL ? point->why_not : "the run ended before this point";
    size_t values = 0;
    for (size_t i = 0; i < figure->round_count; i++) {
        struct mb_measure_round *round = &figure->rounds[i];
        round->state = state_of(point, round);
        round->pace = mb_states_pace_of(point->states, round->paces);
    }
    figure->pace = choose_pace(point, figure, mb_states_prevailing_pace(point->states));
    figure->state = choose_state(point, figure, figure->pace);
    for (size_t i = 0; i < figure->round_count; i++) {
        struct mb_measure_round *round = &figure->rounds[i];
        round->counted = is_in(round, figure->state, figure->pace);
        values += has_value(round);
        if (!has_value(round))
            detail = round->detail != NULL ? round->detail : "not measured";
    }
    /* What most rounds could not measure has no median. */
    bool measured = 2 * values > figure->round_count;
    struct summary summary = measured ? summarise(figure, figure->state, figure->pace)
                                      : (struct summary){{NAN, NAN, NAN}, 0, NAN, NAN};
    figure->median = summary.median;
    figure->counted = summary.count;
    figure->p99 = summary.p99;
    figure->floor = summary.floor;
    figure->detail = measured ? NULL : detail;
    figure->warnings = (struct mb_measure_warnings){0};
    if (measured)
        add_warnings(point, figure);
}

void mb_measured_sum_up(struct mb_measured *point)
{
    for (size_t i = 0; i < point->count; i++)
        sum_up(point, &point->figures[i]);
}

static void free_figures(struct mb_measured *point)
{
    for (; point->count > 0; point->count--) {
        json_decref(point->figures[point->count - 1].params);
        free(point->figures[point->count - 1].rounds);
    }
}

void mb_measured_finish(struct mb_measured *point)
{
    if (point->why_not != NULL)
        free_figures(point);
    if (point->count == 0)
        add_figure(point, NULL);
    mb_measured_sum_up(point);
}

void mb_measured_free(struct mb_measured *point)
{
    free_figures(point);
    free(point->figures);
    free(point->why_not);
    json_decref(point->replies);
    json_decref(point->places);
}

/* ---- Ratios, and whether more rounds are needed ---- */

struct ratio {
    struct mb_estimate estimate;
    size_t pairs;
};

/* The same figure on another target, or NULL unless both have a positive median. */
static const struct mb_measure *find_twin(const struct mb_measure *figure,
                                          const struct mb_measured *other)
{
    for (size_t i = 0; figure->median.value > 0 && i < other->count; i++) {
        if (json_equal(other->figures[i].params, figure->params))
            return other->figures[i].median.value > 0 ? &other->figures[i] : NULL;
    }
    return NULL;
}

static bool is_before(struct mb_measure_turn a, struct mb_measure_turn b)
{
    return a.round != b.round ? a.round < b.round : a.pass < b.pass;
}

/* Each turn that counts for both gives one ratio. What drifts between runs moves both blocks. */
static struct ratio pair_rounds(const struct mb_measure *top, const struct mb_measure *bottom)
{
    struct mb_series_value *ratios =
        mb_memory_or_exit(calloc(top->round_count + 1, sizeof *ratios));
    size_t pairs = 0;
    const struct mb_measure_round *other = bottom->rounds, *end = other + bottom->round_count;
    for (size_t i = 0; i < top->round_count; i++) {
        const struct mb_measure_round *own = &top->rounds[i];
        while (other < end && is_before(other->turn, own->turn))
            other++;
        if (other < end && !is_before(own->turn, other->turn) && own->counted && other->counted &&
            other->sample.value > 0)
            ratios[pairs++] =
                (struct mb_series_value){own->sample.value / other->sample.value, own->turn.round};
    }
    struct ratio ratio = {mb_series_estimate(ratios, pairs, 0), pairs};
    free(ratios);
    return ratio;
}

static bool is_worth_rounds(const struct mb_measure *figure)
{
    return !isnan(figure->median.value) &&
           (figure->better == NULL || strcmp(figure->better, "none") != 0);
}

/* Rounds that are all slow can agree well, and the machine may yet fall quiet. */
static bool is_of_spoiled_rounds(const struct mb_measure *figure)
{
    return is_timing(figure) && figure->pace != MB_PACE_USUAL;
}

bool mb_measured_is_settled(const struct mb_measured *point, double share)
{
    for (size_t i = 0; i < point->count; i++) {
        const struct mb_measure *figure = &point->figures[i];
        if (is_worth_rounds(figure) &&
            (is_of_spoiled_rounds(figure) ||
             !mb_series_is_within(figure->median, figure->counted, share * scale_of(figure))))
            return false;
    }
    return true;
}

static bool is_known_in(const struct mb_measured *point, int state, enum mb_block_pace pace,
                        double share)
{
    for (size_t i = 0; i < point->count; i++) {
        const struct mb_measure *figure = &point->figures[i];
        if (!is_worth_rounds(figure) || !is_timing(figure) || isnan(figure->floor))
            continue;
        struct summary summary = summarise(
            figure, state, pace == MB_PACE_USUAL ? choose_pace(point, figure, pace) : pace);
        if (!mb_series_is_within(summary.median, summary.count, share * summary.median.value))
            return false;
    }
    return true;
}

bool mb_measured_is_settled_in(const struct mb_measured *point, int state, double share)
{
    return state == MB_NO_STATE ||
           is_known_in(point, state, mb_states_prevailing_pace(point->states), share);
}

void mb_measured_vote(struct mb_measured *point, struct mb_states *states)
{
    mb_measured_sum_up(point);
    for (int state = 0; point->why_not == NULL && state < states->count; state++) {
        if (is_known_in(point, state, MB_PACE_USUAL, INFINITY))
            states->votes[MB_PACE_USUAL][state] +=
                FIGURE_VOTES + is_known_in(point, state, MB_PACE_USUAL, NARROW);
        if (is_known_in(point, state, MB_PACE_SLOWED, NARROW))
            states->votes[MB_PACE_SLOWED][state] += FIGURE_VOTES + 1;
    }
}

void mb_measured_count_states(const struct mb_measured *point, int from_round,
                              size_t blocks[MB_MOST_STATES])
{
    for (size_t i = 0; point->count > 0 && i < point->figures[0].round_count; i++) {
        const struct mb_measure_round *round = &point->figures[0].rounds[i];
        int state = mb_states_of(point->states, round->sample);
        if (round->turn.round >= from_round && state != MB_NO_STATE)
            blocks[state]++;
    }
}

bool mb_measured_ratios_are_settled(const struct mb_measured *point,
                                    const struct mb_measured *baseline, double share)
{
    for (size_t i = 0; i < point->count; i++) {
        const struct mb_measure *figure = &point->figures[i];
        const struct mb_measure *twin = find_twin(figure, baseline);
        if (twin == NULL || !is_worth_rounds(figure) || !is_timing(figure))
            continue;
        struct ratio ratio = pair_rounds(figure, twin);
        if (!mb_series_is_within(ratio.estimate, ratio.pairs, share * ratio.estimate.value))
            return false;
    }
    return true;
}

/* ---- Writing ---- */

/* The fields with an entry for each round that gave a value. */
static void write_rounds(const struct mb_measure *figure, json_t *record)
{
    struct mb_sample *samples = mb_memory_or_exit(calloc(figure->round_count, sizeof *samples));
    size_t count = 0;
    json_t *lists = json_pack("{s:[], s:[], s:[]}", "counted", "disturbed", "paces");
    for (size_t i = 0; i < figure->round_count; i++) {
        const struct mb_measure_round *round = &figure->rounds[i];
        if (!has_value(round))
            continue;
        samples[count++] = round->sample;
        json_array_append_new(mb_json_group(lists, "counted"), json_boolean(round->counted));
        if (round->kernel != NULL)
            json_array_append(mb_json_group(lists, "kernel"), round->kernel);
        if (isnan(round->paces[0]))
            continue;
        json_array_append_new(mb_json_group(lists, "disturbed"), json_boolean(round->disturbed));
        json_array_append_new(mb_json_group(lists, "paces"),
                              mb_stats_pair(round->paces[0], round->paces[1]));
    }
    mb_stats_record(samples, count, record);
    json_object_update_new(record, lists);
    free(samples);
}

/* A new object. */
static json_t *describe(struct mb_estimate median, double floor)
{
    return json_pack("{s:o, s:o, s:o}", "median", mb_json_number(median.value), "ci95",
                     mb_stats_pair(median.low, median.high), "floor", mb_json_number(floor));
}

static void write_other_states(const struct mb_measure *figure, json_t *record)
{
    for (int state = 0; figure->state != MB_NO_STATE && state < MB_MOST_STATES; state++) {
        struct summary summary = summarise(figure, state, figure->pace);
        if (state == figure->state || summary.count < FEWEST_FOR_OTHER_STATE)
            continue;
        json_t *other = describe(summary.median, summary.floor);
        json_object_set_new(other, "rounds", json_integer((json_int_t)summary.count));
        json_array_append_new(mb_json_group(record, "states"), other);
    }
}

json_t *mb_measure_record(const struct mb_measured *point, const struct mb_measure *figure)
{
    json_t *record = json_pack("{s:s, s:o, s:s, s:O, s:s}", "type", "measure", "target",
                               mb_json_text(point->target), "bench", point->bench, "params",
                               figure->params, "unit", figure->unit);
    if (isnan(figure->median.value)) {
        mb_stats_record(NULL, 0, record);
    } else {
        write_rounds(figure, record);
        json_object_update_new(record, describe(figure->median, figure->floor));
        write_other_states(figure, record);
        if (is_unknown(figure))
            json_object_set_new(record, "unknown", json_true());
        if (!isnan(figure->p99))
            json_object_set_new(record, "p99", json_real(figure->p99));
        json_t *warnings = mb_json_group(record, "warnings");
        for (size_t i = 0; i < figure->warnings.count; i++)
            json_array_append_new(warnings, json_string(figure->warnings.texts[i]));
    }
    if (figure->detail != NULL)
        json_object_set_new(record, "detail", mb_json_text(figure->detail));
    if (figure->better != NULL)
        json_object_set_new(record, "better", json_string(figure->better));
    if (figure->round_count > 0) {
        json_t *method = json_pack("{s:s*, s:I}", "what", point->what, "rounds",
                                   (json_int_t)figure->round_count);
        json_object_update(method, figure->method);
        json_object_set_new(record, "method", method);
    }
    return record;
}

void mb_measure_record_ratio(const struct mb_measure *figure, const struct mb_measured *baseline,
                             json_t *record)
{
    const struct mb_measure *twin = find_twin(figure, baseline);
    if (twin == NULL)
        return;
    struct ratio ratio = pair_rounds(figure, twin);
    struct mb_estimate estimate = ratio.estimate;
    bool unknown =
        ratio.pairs >= MB_SERIES_FEWEST && mb_series_reach(estimate) > UNKNOWN * estimate.value;
    json_object_set_new(
        record, "baseline",
        json_pack("{s:o, s:o, s:o, s:I, s:o*}", "target", mb_json_text(baseline->target), "ratio",
                  mb_json_number(estimate.value), "ci95",
                  mb_stats_pair(estimate.low, estimate.high), "pairs", (json_int_t)ratio.pairs,
                  "unknown", unknown ? json_true() : NULL));
}
