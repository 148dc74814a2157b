/* From the blocks of one point on one target to its "measure" records. */
#include "results/record/measure.h"
#include "results/stats/stats.h"
#include "support/json.h"
#include <math.h>
#include <stdlib.h>

/* An interval that reaches further than this share from the median cannot tell much. */
#define NOISY 0.25

/* figure is one from a reply, or NULL. */
static json_t *start_record(const struct mb_measured *point, json_t *figure)
{
    json_t *params = json_copy(point->params);
    json_object_update(params, json_object_get(figure, "params"));
    const char *unit = json_string_value(json_object_get(figure, "unit"));
    return json_pack("{s:s, s:o, s:s, s:o, s:s}", "type", "measure", "target",
                     mb_json_text(point->target), "bench", point->bench, "params", params, "unit",
                     unit != NULL ? unit : point->unit);
}

/* For each figure, in order of appearance, a list of [figure, reply] from its rounds. */
static json_t *group_figures(json_t *replies)
{
    json_t *groups = json_object();
    for (size_t round = 0; round < json_array_size(replies); round++) {
        json_t *reply = json_array_get(replies, round);
        json_t *figures = json_object_get(reply, "figures");
        for (size_t i = 0; i < json_array_size(figures); i++) {
            json_t *figure = json_array_get(figures, i);
            char *key = json_dumps(json_object_get(figure, "params"), JSON_ENCODE_ANY);
            if (key != NULL && json_object_get(groups, key) == NULL)
                json_object_set_new(groups, key, json_array());
            json_array_append_new(json_object_get(groups, key), json_pack("[O, O]", figure, reply));
            free(key);
        }
    }
    return groups;
}

/* A trouble in a few rounds leaves the median alone, so only one in a third of them is told. */
static json_t *frequent_warnings(json_t *replies)
{
    json_t *counts = json_object();
    json_t *frequent = json_array();
    size_t rounds = json_array_size(replies);
    for (size_t round = 0; round < rounds; round++) {
        json_t *warnings = json_object_get(json_array_get(replies, round), "warnings");
        for (size_t i = 0; i < json_array_size(warnings); i++) {
            const char *text = json_string_value(json_array_get(warnings, i));
            json_int_t count = json_integer_value(json_object_get(counts, text)) + 1;
            json_object_set_new(counts, text, json_integer(count));
            if ((size_t)count == (rounds + 2) / 3)
                json_array_append(frequent, json_array_get(warnings, i));
        }
    }
    json_decref(counts);
    return frequent;
}

static bool floor_moved(const struct mb_sample *samples, size_t count, double usual)
{
    size_t strays = 0;
    for (size_t i = 0; i < count; i++) {
        double low = fmin(fmin(samples[i].floor_before, samples[i].floor_after), usual);
        double high = fmax(fmax(samples[i].floor_before, samples[i].floor_after), usual);
        strays += high > MB_FLOORS_AGREE * low;
    }
    return 3 * strays >= count;
}

static bool is_noisy(const json_t *record)
{
    double median = mb_field_number(record, "median");
    const json_t *interval = json_object_get(record, "ci95");
    double reach = fmax(median - mb_json_as_number(json_array_get(interval, 0)),
                        mb_json_as_number(json_array_get(interval, 1)) - median);
    return !(reach <= NOISY * fabs(median));
}

static void add_warnings(json_t *record, json_t *replies, const struct mb_sample *samples,
                         size_t count)
{
    json_t *warnings = frequent_warnings(replies);
    if (floor_moved(samples, count, mb_field_number(record, "floor")))
        json_array_append_new(warnings, json_string("moving floor: the bare path's speed changed "
                                                    "between blocks"));
    if (is_noisy(record))
        json_array_append_new(warnings,
                              json_string(count < 2 ? "one round gives no interval"
                                                    : "too noisy to tell: the interval "
                                                      "reaches over 25% from the median"));
    json_object_set_new(record, "warnings", warnings);
}

/* The median of the rounds' tails. A round has none if it was too slow to time enough operations
 * singly, so it counts as slower than any other: leaving it out would favour the fast rounds. */
static double median_tail(double *tails, size_t count)
{
    size_t timed = mb_stats_sort(tails, count);
    return timed > count / 2 ? (tails[(count - 1) / 2] + tails[count / 2]) / 2 : NAN;
}

/* samples and tails have room for each round of the group. */
static void fill_record(json_t *record, json_t *group, json_t *replies, struct mb_sample *samples,
                        double *tails)
{
    size_t count = 0;
    json_t *detail = NULL;
    json_t *each = json_pack("{s:[], s:[]}", "disturbed", "paces");
    for (size_t i = 0; i < json_array_size(group); i++) {
        json_t *figure = json_array_get(json_array_get(group, i), 0);
        json_t *reply = json_array_get(json_array_get(group, i), 1);
        json_t *floors = json_object_get(reply, "floors");
        samples[count] = (struct mb_sample){mb_field_number(figure, "value"),
                                            mb_json_as_number(json_array_get(floors, 0)),
                                            mb_json_as_number(json_array_get(floors, 1))};
        tails[count] = mb_field_number(figure, "p99");
        if (isnan(samples[count].value)) {
            detail = json_object_get(figure, "detail");
        } else {
            const char *key;
            json_t *list;
            json_object_foreach (each, key, list)
                json_array_append(list, json_object_get(reply, key));
            count++;
        }
    }
    /* What most rounds could not measure has no median. */
    if (2 * count <= json_array_size(group))
        count = 0;
    mb_stats_record(samples, count, record);
    if (count == 0) {
        json_decref(each);
        json_object_set_new(record, "detail",
                            detail != NULL ? json_incref(detail) : json_string("not measured"));
        return;
    }
    json_object_update(record, each);
    json_decref(each);
    double tail = median_tail(tails, count);
    if (!isnan(tail))
        json_object_set_new(record, "p99", json_real(tail));
    add_warnings(record, replies, samples, count);
}

static json_t *make_record(const struct mb_measured *point, json_t *group)
{
    size_t rounds = json_array_size(group);
    json_t *figure = json_array_get(json_array_get(group, rounds - 1), 0);
    json_t *reply = json_array_get(json_array_get(group, rounds - 1), 1);
    json_t *record = start_record(point, figure);
    struct mb_sample *samples = calloc(rounds, sizeof *samples);
    double *tails = calloc(rounds, sizeof *tails);
    if (samples != NULL && tails != NULL)
        fill_record(record, group, point->replies, samples, tails);
    free(samples);
    free(tails);
    json_object_set(record, "better", json_object_get(figure, "better"));
    json_t *method = json_pack("{s:s*, s:I}", "what", point->what, "rounds", (json_int_t)rounds);
    json_object_update(method, json_object_get(reply, "method"));
    json_object_set_new(record, "method", method);
    return record;
}

void mb_measure_records(const struct mb_measured *point, json_t *measures)
{
    json_t *groups = group_figures(point->why_not == NULL ? point->replies : NULL);
    const char *key;
    json_t *group;
    json_object_foreach (groups, key, group)
        json_array_append_new(measures, make_record(point, group));
    if (json_object_size(groups) == 0) {
        json_t *record = start_record(point, NULL);
        mb_stats_record(NULL, 0, record);
        json_object_set_new(record, "detail",
                            point->why_not != NULL
                                ? json_incref(point->why_not)
                                : json_string("the run ended before this point"));
        json_array_append_new(measures, record);
    }
    json_decref(groups);
}
