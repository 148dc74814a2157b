#include "cli/bench_table.h"
#include "bench/bench.h"
#include "cli/terminal.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "results/stats/series.h"
#include "results/stats/states.h"
#include "support/json.h"
#include "support/memory.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PAGE_WIDTH 120

struct run {
    json_t *records;
    json_t *headings; /* by target */
    json_t *floors;   /* the usual one of each target, and its kind */
    bool brief;
};

struct table {
    const struct run *run;
    json_t *rows;    /* by label, its lines: by their own label, the text for each target */
    json_t *widths;  /* by target, in the order of the columns */
    json_t *reasons; /* the footnotes so far */
    size_t label_width;
};

static void print_padded(const char *text, size_t width, bool last)
{
    fputs("  ", stdout);
    mb_terminal_cell(text, last ? 0 : width);
}

/* End a line with text that may come from a library or a rank. */
static void end_line(const char *text)
{
    mb_terminal_cell(text, 0);
    putchar('\n');
}

static const char *heading_of(const struct run *run, const char *target)
{
    const char *label = mb_field_text(run->headings, target);
    return *label != '\0' ? label : target;
}

static void add_footnote(struct table *table, struct mb_label *cell, const char *reason)
{
    size_t i = 0;
    while (i < json_array_size(table->reasons) &&
           strcmp(json_string_value(json_array_get(table->reasons, i)), reason) != 0)
        i++;
    if (i == json_array_size(table->reasons))
        json_array_append_new(table->reasons, json_string(reason));
    char mark[32];
    snprintf(mark, sizeof mark, "[%zu]", i + 1);
    mb_label_add(cell, " ", mark);
}

/* The interval of a share is in points. */
static void add_reach(struct mb_label *cell, struct mb_estimate estimate, const char *unit)
{
    double percent =
        mb_series_reach(estimate) * (strcmp(unit, "%") == 0 ? 1 : 100 / fabs(estimate.value));
    char text[32] = "±?";
    if (percent < 100)
        snprintf(text, sizeof text, "±%.0f%s", percent, strcmp(unit, "%") == 0 ? "" : "%");
    if (!isnan(percent))
        mb_label_add(cell, " ", text);
}

static void add_ratio(struct mb_label *cell, const json_t *measure)
{
    struct mb_estimate ratio = mb_figure_ratio(measure);
    if (isnan(ratio.value) || mb_figure_is_unknown(json_object_get(measure, "baseline"))) {
        mb_label_add(cell, " ", "× unknown");
        return;
    }
    char text[32];
    snprintf(text, sizeof text, ratio.value < 99.95 ? "×%#.3g" : "×%.0f", ratio.value);
    mb_label_add(cell, " ", text);
    add_reach(cell, ratio, "");
}

static struct mb_label median_cell(struct table *table, const json_t *measure)
{
    struct mb_label cell = {"-"};
    struct mb_estimate figure = mb_figure_estimate(measure);
    const char *unit = mb_field_text(measure, "unit");
    if (isnan(figure.value)) {
        add_footnote(table, &cell, mb_field_text(measure, "detail"));
        return cell;
    }
    cell = mb_figure_value_text(measure);
    if (json_object_get(measure, "baseline") != NULL)
        add_ratio(&cell, measure);
    else if (!mb_figure_is_unknown(measure))
        add_reach(&cell, figure, unit);
    const json_t *usual = json_object_get(table->run->floors, mb_field_text(measure, "target"));
    if (json_array_size(json_object_get(measure, "warnings")) > 0)
        mb_label_add(&cell, " ", "*");
    if (!mb_figure_floors_agree(measure, usual))
        add_footnote(table, &cell, "at another floor than the rest: the report gives it");
    return cell;
}

static void set_cell(struct table *table, json_t *row, const char *label, const char *target,
                     const char *text)
{
    json_object_set_new(mb_json_table(row, label), target, mb_json_text(text));
    table->label_width = mb_max(table->label_width, mb_terminal_width(label));
    size_t width =
        mb_max(mb_terminal_width(text), mb_terminal_width(heading_of(table->run, target)));
    if ((json_int_t)width > mb_field_integer(table->widths, target))
        json_object_set_new(table->widths, target, json_integer((json_int_t)width));
}

/* A figure's name without the parameters that go without saying. */
static struct mb_label brief_name(const json_t *measure)
{
    json_t *plain =
        json_pack("{s:s, s:s, s:s, s:i, s:i, s:i}", "buffers", "reused", "wildcard", "none",
                  "engine", MB_BENCH_OWN_ENGINE, "pairs", 1, "threads", 1, "ranks", 2);
    json_t *params = json_copy(json_object_get(measure, "params")), *value;
    const char *name;
    json_object_foreach (plain, name, value) {
        if (json_equal(value, json_object_get(params, name)))
            json_object_del(params, name);
    }
    struct mb_label label = {""};
    mb_label_add(&label, "", mb_field_text(measure, "bench"));
    mb_label_add(&label, ", ", mb_params_text(params).text);
    json_decref(params);
    json_decref(plain);
    return label;
}

static void add_measure(struct table *table, const json_t *measure)
{
    const char *target = mb_field_text(measure, "target");
    const json_t *params = json_object_get(measure, "params");
    /* The points under a fit are for plotting. */
    if (mb_field_is(params, "metric", "curve"))
        return;
    struct mb_label label = table->run->brief ? brief_name(measure) : mb_params_text(params);
    json_t *row = mb_json_table(table->rows, label.text);
    set_cell(table, row, label.text, target, median_cell(table, measure).text);
    if (table->run->brief)
        return;
    double tail = mb_field_number(measure, "p99");
    if (!isnan(tail) && !mb_figure_is_unknown(measure))
        set_cell(table, row, "  p99", target, mb_unit_text(tail, "ns").text);
    const json_t *other = json_array_get(json_object_get(measure, "states"), 0);
    if (other == NULL)
        return;
    struct mb_label text = {""};
    mb_label_add(
        &text, "",
        mb_unit_text(mb_field_number(other, "median"), mb_field_text(measure, "unit")).text);
    mb_label_add(&text, " at ", mb_unit_text(mb_field_number(other, "floor"), "ns").text);
    set_cell(table, row, "  at another floor", target, text.text);
}

/* texts has one for some of the columns. */
static void print_line(const struct table *table, const char *label, const json_t *texts,
                       json_t *columns)
{
    size_t left = json_object_size(columns);
    print_padded(label, table->label_width, false);
    const char *target;
    json_t *width;
    json_object_foreach (columns, target, width) {
        print_padded(texts != NULL ? mb_field_text(texts, target) : heading_of(table->run, target),
                     (size_t)json_integer_value(width), --left == 0);
    }
    putchar('\n');
}

static void print_page(const struct table *table, json_t *columns)
{
    print_line(table, "", NULL, columns);
    const char *name, *label;
    json_t *row, *texts;
    json_object_foreach (table->rows, name, row)
        json_object_foreach (row, label, texts)
            print_line(table, label, texts, columns);
    json_object_clear(columns);
}

/* Each page has as many columns as fit. */
static void print_pages(const struct table *table)
{
    json_t *columns = json_object(), *width;
    size_t used = 2 + table->label_width;
    const char *target;
    json_object_foreach (table->widths, target, width) {
        size_t more = 2 + (size_t)json_integer_value(width);
        if (used + more > PAGE_WIDTH && json_object_size(columns) > 0) {
            print_page(table, columns);
            used = 2 + table->label_width;
        }
        json_object_set(columns, target, width);
        used += more;
    }
    print_page(table, columns);
    json_decref(columns);
}

/* A new object of the labels that only one target has. */
static json_t *headings_of(json_t *records)
{
    json_t *by_label = json_object(), *headings = json_object(), *item;
    size_t i;
    json_array_foreach (records, i, item)
        if (mb_field_is(item, "type", "target"))
            json_object_set(mb_json_table(by_label, mb_field_text(item, "label")),
                            mb_field_text(item, "target"), json_true());
    const char *label;
    json_object_foreach (by_label, label, item)
        if (json_object_size(item) == 1)
            json_object_set_new(headings, json_object_iter_key(json_object_iter(item)),
                                json_string(label));
    json_decref(by_label);
    return headings;
}

/* The figures of one benchmark, or of all if it is NULL. */
static void print_table(const struct run *run, const struct mb_bench *bench)
{
    struct table table = {run, json_object(), json_object(), json_array(), 0};
    size_t i;
    json_t *record;
    json_array_foreach (run->records, i, record) {
        if (mb_field_is(record, "type", "measure") &&
            (bench == NULL || mb_field_is(record, "bench", bench->name)))
            add_measure(&table, record);
    }
    if (json_object_size(table.widths) > 0) {
        if (bench != NULL)
            printf("\n%s%s%s: %s\n", mb_terminal_style(MB_STYLE_BOLD), bench->name,
                   mb_terminal_style(MB_STYLE_PLAIN), bench->summary);
        print_pages(&table);
    }
    json_array_foreach (table.reasons, i, record) {
        printf("  [%zu] ", i + 1);
        end_line(json_string_value(record));
    }
    json_array_foreach (run->records, i, record) {
        if (mb_field_is(record, "type", "finding") &&
            (bench == NULL || mb_field_is(record, "bench", bench->name))) {
            print_padded(heading_of(run, mb_field_text(record, "target")), 0, true);
            fputs(": ", stdout);
            end_line(mb_field_text(record, "text"));
        }
    }
    json_decref(table.rows);
    json_decref(table.widths);
    json_decref(table.reasons);
}

/* A new object with the floor of most of these records, its kind, and the commonest other floor at
 * which they have a figure; or NULL if none has a floor. */
static json_t *usual_floor(const json_t *records)
{
    size_t count = json_array_size(records);
    double *floors = mb_memory_or_exit(calloc(2 * count + 1, sizeof *floors));
    const char *kind = NULL;
    for (size_t i = 0; i < count; i++) {
        const json_t *record = json_array_get(records, i);
        floors[i] = mb_field_number(record, "floor");
        floors[count + i] =
            mb_field_number(json_array_get(json_object_get(record, "states"), 0), "floor");
        if (floors[i] > 0)
            kind = mb_field_text(json_object_get(record, "method"), "floor");
    }
    double floor = mb_states_usual_floor(floors, count);
    double *others = floors + count;
    for (size_t i = 0; i < count; i++)
        others[i] = mb_floors_differ(others[i], floor) ? others[i] : NAN;
    json_t *usual = kind == NULL
                        ? NULL
                        : json_pack("{s:f, s:s, s:o}", "floor", floor, "kind", kind, "other",
                                    mb_json_number(mb_states_usual_floor(others, count)));
    free(floors);
    return usual;
}

/* A new object of those, by target. */
static json_t *floors_of(const json_t *records)
{
    json_t *by_target = mb_json_group_by(records, "target"), *floors = json_object(), *own;
    const char *target;
    json_object_foreach (by_target, target, own)
        json_object_set_new(floors, target, usual_floor(own));
    json_decref(by_target);
    return floors;
}

/* Targets whose floors agree share a line. */
static void print_floors(const struct run *run)
{
    json_t *left = json_copy(run->floors);
    while (json_object_size(left) > 0) {
        const json_t *first =
            json_object_get(run->floors, json_object_iter_key(json_object_iter(left)));
        double floor = mb_field_number(first, "floor"), other = NAN;
        struct mb_label names = {""};
        const char *target;
        json_t *usual;
        json_object_foreach (run->floors, target, usual) {
            if (mb_field_is(usual, "kind", mb_field_text(first, "kind")) &&
                !mb_floors_differ(floor, mb_field_number(usual, "floor")) &&
                json_object_del(left, target) == 0) {
                mb_label_add(&names, ", ", heading_of(run, target));
                other = fmax(other, mb_field_number(usual, "other"));
            }
        }
        printf("Floor: %s one way (%s) under ", mb_unit_text(floor, "ns").text,
               mb_field_text(first, "kind"));
        mb_terminal_cell(names.text, 0);
        if (!isnan(other))
            printf("; the report also has figures for a floor of %s",
                   mb_unit_text(other, "ns").text);
        putchar('\n');
    }
    json_decref(left);
}

static void print_legend(const struct run *run)
{
    const json_t *baseline = NULL;
    bool warned = false;
    for (size_t i = 0; i < json_array_size(run->records); i++) {
        const json_t *record = json_array_get(run->records, i);
        baseline = baseline != NULL ? baseline : json_object_get(record, "baseline");
        warned |= json_array_size(json_object_get(record, "warnings")) > 0;
    }
    fputs("\nMedians over rounds; ", stdout);
    if (baseline != NULL) {
        fputs("× is the ratio to ", stdout);
        mb_terminal_cell(heading_of(run, mb_field_text(baseline, "target")), 0);
        fputs(" in the same rounds; ", stdout);
    }
    printf("± covers the 95%% interval%s.%s\n", warned ? "; * has a warning" : "",
           run->brief ? " --all measures more." : "");
}

void mb_bench_table_print(json_t *records, bool brief)
{
    struct run run = {records, headings_of(records), floors_of(records), brief};
    if (brief)
        print_table(&run, NULL);
    for (const struct mb_bench *bench = mb_bench_first(); !brief && bench != NULL;
         bench = bench->next)
        print_table(&run, bench);
    print_legend(&run);
    print_floors(&run);
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        if (mb_field_is(record, "type", "warning"))
            printf("%sWarning:%s %s\n", mb_terminal_style(MB_STYLE_WARN),
                   mb_terminal_style(MB_STYLE_PLAIN), mb_field_text(record, "text"));
    }
    json_decref(run.headings);
    json_decref(run.floors);
}
