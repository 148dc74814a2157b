/* Sorting figures into charts, whatever benchmark they come from.
 *
 * The numeric parameter with the most values is tried first as an x axis, and gives one chart for
 * each setting of the other parameters. What no such line reaches is drawn as bars. */
#include "results/report/plot/chart.h"
#include "support/json.h"
#include "support/memory.h"
#include <ctype.h>
#include <string.h>

#define MAX_BARS 36
#define MAX_AXES 8

struct sorter {
    struct mb_charts *charts;
    json_t *names; /* of files, with how often each was asked for */
    bool many_pairs;
};

static json_t *params_of(const json_t *measure)
{
    return json_object_get(measure, "params");
}

static json_t *shared_params(const json_t *measures)
{
    json_t *shared = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (params_of(json_array_get(measures, 0)), name, value) {
        bool same = strcmp(name, "engine") != 0;
        for (size_t i = 1; same && i < json_array_size(measures); i++)
            same = json_equal(value, json_object_get(params_of(json_array_get(measures, i)), name));
        if (same)
            json_object_set(shared, name, value);
    }
    return shared;
}

/* Only letters, digits and hyphens, so that it is safe as a path and inside a script. */
static void name_files(struct sorter *sorter, struct mb_chart *chart)
{
    char stem[81];
    size_t used = 0;
    for (const char *at = chart->title.text; *at != '\0' && used + 1 < sizeof stem; at++) {
        if (isascii(*at) && isalnum((unsigned char)*at))
            stem[used++] = (char)tolower((unsigned char)*at);
        else if (used > 0 && stem[used - 1] != '-')
            stem[used++] = '-';
    }
    stem[used > 0 && stem[used - 1] == '-' ? used - 1 : used] = '\0';
    json_int_t earlier = json_integer_value(json_object_get(sorter->names, stem));
    json_object_set_new(sorter->names, stem, json_integer(earlier + 1));
    if (earlier == 0 && used > 0)
        snprintf(chart->name, sizeof chart->name, "%s", stem);
    else
        snprintf(chart->name, sizeof chart->name, "%s_%d", stem, (int)earlier + 1);
}

static void add_chart(struct sorter *sorter, enum mb_chart_kind kind, json_t *measures,
                      const char *axis)
{
    struct mb_charts *charts = sorter->charts;
    if (charts->count == charts->room) {
        charts->room = 2 * charts->room + 8;
        charts->items =
            mb_memory_or_exit(reallocarray(charts->items, charts->room, sizeof *charts->items));
    }
    struct mb_chart *chart = &charts->items[charts->count++];
    *chart = (struct mb_chart){
        .kind = kind, .measures = json_incref(measures), .shared = shared_params(measures)};
    if (axis != NULL) /* the copy of the name that lives as long as the chart's records */
        chart->axis =
            json_object_iter_key(json_object_iter_at(params_of(json_array_get(measures, 0)), axis));
    mb_label_add(&chart->title, "", mb_chart_text(chart, "bench"));
    mb_label_add(&chart->title, ": ", mb_params_text(chart->shared).text);
    if (kind == MB_CHART_MAP)
        mb_label_add(&chart->title, ", on ", mb_chart_text(chart, "series"));
    name_files(sorter, chart);
}

/* Add a record to the group of those with the same params. Takes the reference to params. */
static void join(json_t *groups, json_t *measure, json_t *params)
{
    char *key = mb_figure_key(measure, params);
    json_array_append(mb_json_group(groups, key), measure);
    free(key);
    json_decref(params);
}

static json_t *params_without(const json_t *measure, const char *first, const char *second)
{
    json_t *params = json_copy(params_of(measure));
    json_object_del(params, first);
    json_object_del(params, second);
    return params;
}

/* For each numeric parameter, the set of its values. */
static json_t *numeric_values(const json_t *measures)
{
    json_t *sets = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (measures, index, measure) {
        const char *name;
        json_t *value;
        json_object_foreach (params_of(measure), name, value) {
            if (json_is_number(value))
                json_object_set(mb_json_table(sets, name), mb_param_text("", value).text,
                                json_true());
        }
    }
    return sets;
}

static const char *widest(json_t *sets)
{
    const char *best = NULL;
    size_t most = 1;
    const char *name;
    json_t *set;
    json_object_foreach (sets, name, set) {
        if (json_object_size(set) > most) {
            most = json_object_size(set);
            best = name;
        }
    }
    return best;
}

/* Whether a group spans the axis, and shows a figure that no line has shown yet. */
static bool worth_lines(const json_t *group, const char *axis)
{
    double first = mb_field_number(params_of(json_array_get(group, 0)), axis);
    bool spans = false;
    bool fresh = false;
    size_t index;
    json_t *measure;
    json_array_foreach (group, index, measure) {
        spans |= mb_field_number(params_of(measure), axis) != first;
        fresh |= json_object_get(measure, "on_a_line") == NULL;
    }
    return spans && fresh;
}

static int along_axis(const void *a, const void *b, void *axis)
{
    double x = mb_field_number(params_of(*(json_t *const *)a), axis);
    double y = mb_field_number(params_of(*(json_t *const *)b), axis);
    double order = x != y ? x - y
                          : mb_field_number(*(json_t *const *)a, "order") -
                                mb_field_number(*(json_t *const *)b, "order");
    return (order > 0) - (order < 0);
}

static void add_sorted_lines(struct sorter *sorter, const json_t *group, const char *axis)
{
    size_t count = json_array_size(group);
    json_t **order = mb_memory_or_exit(calloc(count, sizeof *order));
    for (size_t i = 0; i < count; i++)
        order[i] = json_array_get(group, i);
    qsort_r(order, count, sizeof *order, along_axis, (void *)axis);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append(sorted, order[i]);
        json_object_set(order[i], "on_a_line", json_true());
    }
    add_chart(sorter, MB_CHART_LINES, sorted, axis);
    json_decref(sorted);
    free(order);
}

static void add_lines_along(struct sorter *sorter, const json_t *family, const char *axis)
{
    json_t *groups = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (family, index, measure) {
        if (json_is_number(json_object_get(params_of(measure), axis)))
            join(groups, measure, params_without(measure, axis, "engine"));
    }
    const char *key;
    json_t *group;
    json_object_foreach (groups, key, group) {
        if (worth_lines(group, axis))
            add_sorted_lines(sorter, group, axis);
    }
    json_decref(groups);
}

static void add_lines(struct sorter *sorter, const json_t *family)
{
    json_t *sets = numeric_values(family);
    for (int tried = 0; tried < MAX_AXES && widest(sets) != NULL; tried++) {
        const char *axis = widest(sets);
        add_lines_along(sorter, family, axis);
        json_object_del(sets, axis);
    }
    json_decref(sets);
}

/* Figures with the same parameters stay side by side, in one chart. */
static void add_bars(struct sorter *sorter, const json_t *family)
{
    json_t *places = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (family, index, measure) {
        if (json_object_get(measure, "on_a_line") == NULL)
            join(places, measure, params_without(measure, "engine", ""));
    }
    json_t *bars = json_array();
    const char *key;
    json_t *place;
    json_object_foreach (places, key, place) {
        if (json_array_size(bars) > 0 &&
            json_array_size(bars) + json_array_size(place) > MAX_BARS) {
            add_chart(sorter, MB_CHART_BARS, bars, NULL);
            json_decref(bars);
            bars = json_array();
        }
        json_array_extend(bars, place);
    }
    if (json_array_size(bars) > 0)
        add_chart(sorter, MB_CHART_BARS, bars, NULL);
    json_decref(bars);
    json_decref(places);
}

static bool is_on_a_map(const struct sorter *sorter, const json_t *measure)
{
    return sorter->many_pairs && json_object_get(params_of(measure), "from") != NULL &&
           json_object_get(params_of(measure), "to") != NULL;
}

/* A single pair of hosts makes no map. */
static bool has_many_pairs(const json_t *measures)
{
    json_t *first = NULL;
    size_t index;
    json_t *measure;
    json_array_foreach (measures, index, measure) {
        json_t *to = json_object_get(params_of(measure), "to");
        first = first != NULL ? first : to;
        if (to != NULL && !json_equal(to, first))
            return true;
    }
    return false;
}

/* overlap is about its kinds of work, not its sizes, so each size gets bars of its own. */
static bool wants_bars(const json_t *measure)
{
    return mb_field_is(measure, "bench", "overlap");
}

/* What two records must share to be in one chart, beyond benchmark and unit. */
static json_t *family_of(const struct sorter *sorter, const json_t *measure)
{
    if (is_on_a_map(sorter, measure))
        return json_pack("[so]", mb_field_text(measure, "series"),
                         params_without(measure, "from", "to"));
    json_t *params = params_of(measure);
    if (wants_bars(measure))
        return json_pack("[O?O?O?]", json_object_get(params, "metric"),
                         json_object_get(params, "op"), json_object_get(params, "bytes"));
    return json_pack("[O?]", json_object_get(params, "metric"));
}

static void add_family(struct sorter *sorter, json_t *family)
{
    const json_t *first = json_array_get(family, 0);
    if (is_on_a_map(sorter, first)) {
        add_chart(sorter, MB_CHART_MAP, family, NULL);
        return;
    }
    if (!wants_bars(first))
        add_lines(sorter, family);
    add_bars(sorter, family);
}

void mb_charts_make(const json_t *measures, struct mb_charts *charts)
{
    struct sorter sorter = {
        .charts = charts, .names = json_object(), .many_pairs = has_many_pairs(measures)};
    json_t *benches = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (measures, index, measure) {
        json_object_set_new(measure, "order", json_integer((json_int_t)index));
        join(mb_json_table(benches, mb_field_text(measure, "bench")), measure,
             family_of(&sorter, measure));
    }
    const char *bench;
    json_t *families;
    json_object_foreach (benches, bench, families) {
        const char *key;
        json_t *family;
        json_object_foreach (families, key, family)
            add_family(&sorter, family);
    }
    json_decref(benches);
    json_decref(sorter.names);
}

void mb_charts_free(struct mb_charts *charts)
{
    for (size_t i = 0; i < charts->count; i++) {
        json_decref(charts->items[i].measures);
        json_decref(charts->items[i].shared);
    }
    free(charts->items);
}
