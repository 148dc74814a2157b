/* From the blocks of one point on one target to its "measure" records. */
#include "results/record/measure.h"
#include "support/json.h"
#include "support/memory.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An interval that reaches further than this share from the median cannot tell much. */
#define NOISY 0.25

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

static void add_round(struct mb_measured *point, const json_t *reply, const json_t *given)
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
    };
    const char *unit = json_string_value(json_object_get(given, "unit"));
    figure->unit = unit != NULL ? unit : point->unit;
    figure->better = json_string_value(json_object_get(given, "better"));
    figure->method = json_object_get(reply, "method");
}

void mb_measured_add(struct mb_measured *point, json_t *reply)
{
    if (point->blocks++ == 0) {
        point->replies = json_array();
        point->places = json_object();
    }
    json_array_append(point->replies, reply);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(reply, "figures"), i, item)
        add_round(point, reply, item);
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

static bool floor_moved(const struct mb_measure *figure, size_t count, double usual)
{
    size_t strays = 0;
    for (size_t i = 0; i < figure->round_count; i++) {
        struct mb_sample sample = figure->rounds[i].sample;
        double low = fmin(fmin(sample.floor_before, sample.floor_after), usual);
        double high = fmax(fmax(sample.floor_before, sample.floor_after), usual);
        strays += !isnan(sample.value) && high > MB_FLOORS_AGREE * low;
    }
    return 3 * strays >= count;
}

/* count is how many rounds gave a value. */
static void add_warnings(const struct mb_measured *point, struct mb_measure *figure, size_t count,
                         double floor)
{
    /* A trouble in a few rounds leaves the median alone, so only one in a third of them is told. */
    for (size_t i = 0; i < point->warnings.count; i++) {
        if (3 * point->warnings.times[i] >= point->blocks)
            mb_measure_warn(&figure->warnings, point->warnings.texts[i]);
    }
    if (floor_moved(figure, count, floor))
        mb_measure_warn(&figure->warnings,
                        "moving floor: the bare path's speed changed between blocks");
    struct mb_estimate median = figure->median;
    if (!(fmax(median.value - median.low, median.high - median.value) <=
          NOISY * fabs(median.value)))
        mb_measure_warn(&figure->warnings, count < 2 ? "one round gives no interval"
                                                     : "too noisy to tell: the interval "
                                                       "reaches over 25% from the median");
}

/* The median of the rounds' tails. A round has none if it was too slow to time enough operations
 * singly, so it counts as slower than any other: leaving it out would favour the fast rounds. */
static double median_tail(double *tails, size_t count)
{
    size_t timed = mb_stats_sort(tails, count);
    return timed > count / 2 ? (tails[(count - 1) / 2] + tails[count / 2]) / 2 : NAN;
}

static void sum_up(const struct mb_measured *point, struct mb_measure *figure)
{
    size_t rounds = figure->round_count;
    double *values = mb_memory_or_exit(calloc(3 * rounds + 1, sizeof *values));
    double *tails = values + rounds;
    double *floors = tails + rounds;
    size_t count = 0;
    const char *detail =
        point->why_not != NULL ? point->why_not : "the run ended before this point";
    for (const struct mb_measure_round *round = figure->rounds; rounds-- > 0; round++) {
        if (isnan(round->sample.value)) {
            detail = round->detail != NULL ? round->detail : "not measured";
            continue;
        }
        values[count] = round->sample.value;
        tails[count] = round->p99;
        floors[count++] = (round->sample.floor_before + round->sample.floor_after) / 2;
    }
    /* What most rounds could not measure has no median. */
    if (2 * count <= figure->round_count)
        count = 0;
    figure->median = mb_stats_estimate(values, count);
    figure->p99 = median_tail(tails, count);
    if (count == 0)
        figure->detail = detail;
    else
        add_warnings(point, figure, count, mb_stats_median(floors, count));
    free(values);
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
    for (size_t i = 0; i < point->count; i++)
        sum_up(point, &point->figures[i]);
}

void mb_measured_free(struct mb_measured *point)
{
    free_figures(point);
    free(point->figures);
    free(point->why_not);
    json_decref(point->replies);
    json_decref(point->places);
}

/* ---- Writing ---- */

/* The fields with an entry for each round that counts towards the median. */
static void write_rounds(const struct mb_measure *figure, json_t *record)
{
    struct mb_sample *samples = mb_memory_or_exit(calloc(figure->round_count, sizeof *samples));
    size_t count = 0;
    json_t *disturbed = json_array();
    json_t *paces = json_array();
    for (size_t i = 0; i < figure->round_count; i++) {
        const struct mb_measure_round *round = &figure->rounds[i];
        if (isnan(round->sample.value))
            continue;
        samples[count++] = round->sample;
        if (isnan(round->paces[0]))
            continue;
        json_array_append_new(disturbed, json_boolean(round->disturbed));
        json_array_append_new(paces, json_pack("[f, f]", round->paces[0], round->paces[1]));
    }
    mb_stats_record(samples, count, record);
    free(samples);
    json_object_set_new(record, "disturbed", disturbed);
    json_object_set_new(record, "paces", paces);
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
