/* What "round" records hold, so that a run which is killed keeps its figures. */
#include "results/record/round_record.h"
#include "results/record/figure.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CUT_SHORT "cut short: the figure is from the rounds that the run finished"

enum { BENCH, PARAMS, VALUES, FLOORS, MORE };
enum { UNIT = PARAMS + 1, WHY };

/* ---- Writing ---- */

/* A new copy of a reply without what has a place of its own in a block. */
static json_t *rest_of(json_t *reply, const char *unit)
{
    json_t *rest = json_deep_copy(reply);
    json_object_del(rest, "floors");
    size_t i;
    json_t *figure;
    json_array_foreach (json_object_get(rest, "figures"), i, figure) {
        json_object_del(figure, "value");
        if (mb_field_is(figure, "unit", ""))
            json_object_set_new(figure, "unit", json_string(unit));
    }
    return rest;
}

json_t *mb_round_record_block(const struct mb_measured *point)
{
    size_t count = point->blocks;
    json_t *reply = json_array_get(point->replies, count - 1);
    json_t *more = rest_of(reply, point->unit);
    if (count == 1) {
        json_object_set_new(json_object_get(more, "method"), "what", json_string(point->what));
    } else {
        json_t *earlier = rest_of(json_array_get(point->replies, count - 2), point->unit);
        const char *key;
        json_t *value;
        json_object_foreach (earlier, key, value) {
            /* The method is long and its counts always differ, so the first round's stands. */
            if (strcmp(key, "method") == 0 || json_equal(value, json_object_get(more, key)))
                json_object_del(more, key);
        }
        json_decref(earlier);
    }
    json_t *values = json_array();
    size_t i;
    json_t *figure;
    json_array_foreach (json_object_get(reply, "figures"), i, figure)
        json_array_append(values, json_object_get(figure, "value"));
    return json_pack("[s, O, o, O?, o]", point->bench, point->params, values,
                     json_object_get(reply, "floors"), more);
}

json_t *mb_round_record_dropped(const struct mb_measured *point)
{
    return json_pack("[s, O, s, o]", point->bench, point->params, point->unit,
                     mb_json_text(point->why_not));
}

/* ---- Reading ---- */

/* Release 1.0 stored a block's values alone. These are its figures, in order. */
static const struct {
    const char *bench;
    const char *param; /* if set, only the points in which it is word */
    const char *word;
    const char *unit;
    const char *metric;
    const char *better;
} bare_figures[] = {
    {"latency", .unit = "ns"},
    {"bandwidth", .unit = "B/s"},
    {"bibandwidth", .unit = "B/s"},
    {"rate", .unit = "msg/s"},
    {"iovec", .unit = "ns"},
    {"put", "metric", "latency", .unit = "ns"},
    {"put", "metric", "bandwidth", .unit = "B/s"},
    {"get", "metric", "latency", .unit = "ns"},
    {"get", "metric", "bandwidth", .unit = "B/s"},
    {"match", .unit = "ns"},
    {"probe", .unit = "ns"},
    {"unexpected", .unit = "B", "memory"},
    {"unexpected", .unit = "B", "sender_memory", "none"},
    {"unexpected", .unit = "msg", "backpressure", "none"},
    {"unexpected", .unit = "ns", "recovery"},
    {"incast", "view", "sink", .unit = "B/s", "throughput"},
    {"incast", "view", "sink", .unit = "%", "fairness"},
    {"incast", "view", "quiet_pair", .unit = "ns", "latency"},
    {"loggp", .unit = "ns", "L", "none"},
    {"loggp", .unit = "ns", "o_send", "none"},
    {"loggp", .unit = "ns", "o_recv", "none"},
    {"loggp", .unit = "ns", "g", "none"},
    {"loggp", .unit = "ns", "G", "none"},
    {"loggp", .unit = "%", "fit", "none"},
    {"coll", .unit = "ns"},
    {"overlap", .unit = "%", "overlap"},
    {"overlap", .unit = "ns", "alone"},
    {"overlap", .unit = "ns", "post"},
    {"overlap", .unit = "ns", "wait"},
    {"overlap", .unit = "ns", "cpu"},
};

static json_t *describe_bare_block(const json_t *point)
{
    json_t *figures = json_array();
    for (size_t i = 0; i < MB_COUNT(bare_figures); i++) {
        const char *param = bare_figures[i].param;
        const char *metric = bare_figures[i].metric;
        if (mb_field_is(point, "bench", bare_figures[i].bench) &&
            (param == NULL ||
             mb_field_is(json_object_get(point, "params"), param, bare_figures[i].word)))
            json_array_append_new(
                figures, json_pack("{s:o?, s:s, s:s*}", "params",
                                   metric != NULL ? json_pack("{s:s}", "metric", metric) : NULL,
                                   "unit", bare_figures[i].unit, "better", bare_figures[i].better));
    }
    return json_pack("{s:o}", "figures", figures);
}

/* What is known of the point that an entry of a round names; NULL if it names none. */
static json_t *find_point(json_t *points, const json_t *entry)
{
    json_t *fresh = json_pack("{s:O, s:O}", "bench", json_array_get(entry, BENCH), "params",
                              json_array_get(entry, PARAMS));
    json_t *params = json_object_get(fresh, "params");
    json_t *point = NULL;
    if (!mb_field_is(fresh, "bench", "") && json_is_object(params)) {
        char *key = mb_figure_key(fresh, params);
        point = mb_json_table(points, key);
        json_object_update_missing(point, fresh);
        free(key);
    }
    json_decref(fresh);
    return point;
}

static void add_block(json_t *point, const json_t *block, json_t *round, struct mb_states *states)
{
    if (point == NULL)
        return;
    json_t *more = json_array_get(block, MORE);
    if (more == NULL) {
        json_object_set_new(point, "more", describe_bare_block(point));
        json_object_set(point, "bare_until", json_object_get(round, "round"));
    }
    json_object_update(mb_json_table(point, "more"), more);
    json_t *reply = json_deep_copy(json_object_get(point, "more"));
    json_object_set(reply, "floors", json_array_get(block, FLOORS));
    json_object_set(reply, "round", json_object_get(round, "round"));
    mb_states_add(states, reply);
    size_t i;
    json_t *figure;
    json_array_foreach (json_object_get(reply, "figures"), i, figure)
        json_object_set(figure, "value", json_array_get(json_array_get(block, VALUES), i));
    if (json_array_size(json_object_get(reply, "figures")) > 0)
        json_array_append(mb_json_group(point, "replies"), reply);
    json_decref(reply);
}

static void add_round(json_t *target, json_t *round, struct mb_states *states)
{
    json_t *points = mb_json_table(target, "points");
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(round, "blocks"), i, entry)
        add_block(find_point(points, entry), entry, round, states);
    json_array_foreach (json_object_get(round, "dropped"), i, entry) {
        json_t *point = find_point(points, entry);
        json_object_set(point, "unit", json_array_get(entry, UNIT));
        json_object_set(point, "why_not", json_array_get(entry, WHY));
    }
    json_object_set(target, "ruled_out", json_object_get(round, "ruled_out"));
}

static struct mb_measured replay(const char *name, const json_t *target, const json_t *point,
                                 const struct mb_states *states, double last_round)
{
    json_t *figures = json_object_get(json_object_get(point, "more"), "figures");
    const json_t *has_unit = mb_field_is(point, "unit", "") ? json_array_get(figures, 0) : point;
    struct mb_measured measured = {name,
                                   mb_field_text(point, "bench"),
                                   NULL,
                                   mb_field_text(has_unit, "unit"),
                                   json_object_get(point, "params"),
                                   states};
    if (json_object_get(target, "ruled_out") != NULL)
        mb_measured_drop(&measured, mb_field_text(target, "ruled_out"));
    if (json_object_get(point, "why_not") != NULL)
        mb_measured_drop(&measured, mb_field_text(point, "why_not"));
    /* Release 1.0 did not store a failure, but it shows as a whole round without the point. */
    if (mb_field_number(point, "bare_until") + 1 < last_round)
        mb_measured_drop(&measured, "the run stopped measuring it, and did not store why");
    size_t i;
    json_t *reply;
    json_array_foreach (json_object_get(point, "replies"), i, reply)
        mb_measured_add(&measured, (struct mb_measure_turn){(int)mb_field_integer(reply, "round")},
                        reply);
    return measured;
}

/* Append the point's "measure" records to the run's. */
static void add_measures(struct mb_stored_run *run, struct mb_measured *measured)
{
    mb_measured_finish(measured);
    for (size_t i = 0; i < measured->count; i++) {
        struct mb_measure *figure = &measured->figures[i];
        if (!isnan(figure->median.value)) {
            mb_measure_warn(&figure->warnings, CUT_SHORT);
            figure->detail = CUT_SHORT;
        }
        json_array_append_new(run->measures, mb_measure_record(measured, figure));
    }
}

/* A new text that is the same for all the figures of one benchmark on one target. */
static json_t *bench_key(const char *target, const json_t *record)
{
    return json_sprintf("%s %s", mb_field_text(record, "bench"), target);
}

/* Whether the run wrote a record for this point itself. Its params are among that record's. */
static bool was_written(const json_t *written, const char *target, const json_t *point)
{
    json_t *key = bench_key(target, point);
    const json_t *own = json_object_get(written, json_string_value(key));
    json_decref(key);
    bool found = false;
    for (size_t i = 0; i < json_array_size(own) && !found; i++) {
        json_t *params = json_copy(json_object_get(point, "params"));
        json_object_update_existing(params, json_array_get(own, i));
        found = json_equal(params, json_object_get(point, "params"));
        json_decref(params);
    }
    return found;
}

void mb_round_record_recover(struct mb_stored_run *run)
{
    if (run->end != NULL)
        return;
    json_t *written = json_object();
    json_t *targets = json_object();
    struct mb_states states = {0};
    double last_round = 0;
    size_t i;
    json_t *record;
    json_array_foreach (run->measures, i, record) {
        json_t *key = bench_key(mb_field_text(record, "target"), record);
        json_array_append(mb_json_group(written, json_string_value(key)),
                          json_object_get(record, "params"));
        json_decref(key);
    }
    json_array_foreach (run->rounds, i, record) {
        add_round(mb_json_table(targets, mb_field_text(record, "target")), record, &states);
        last_round = mb_field_number(record, "round");
    }
    mb_states_find(&states);
    const char *name, *key;
    json_t *target, *point;
    for (int voted = 0; voted <= 1; voted++) {
        json_object_foreach (targets, name, target) {
            json_object_foreach (json_object_get(target, "points"), key, point) {
                struct mb_measured measured = replay(name, target, point, &states, last_round);
                if (!voted)
                    mb_measured_vote(&measured, &states);
                else if (*measured.unit != '\0' && !was_written(written, name, point))
                    add_measures(run, &measured);
                mb_measured_free(&measured);
            }
        }
    }
    mb_states_free(&states);
    json_decref(targets);
    json_decref(written);
}
