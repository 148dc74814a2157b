#include "cli/bench_table.h"
#include "bench/bench.h"
#include "cli/terminal.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "support/json.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

#define PAGE_WIDTH 110
#define CELL_WIDTH 20

/* One benchmark's records: rows maps a row's label to an object of records by target. */
struct table {
    json_t *rows;
    json_t *targets;
    json_t *reasons; /* the footnotes so far */
    size_t label_width;
    json_t *headings; /* by target */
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

static const char *target_at(const struct table *table, size_t column)
{
    return json_string_value(json_array_get(table->targets, column));
}

static const char *heading_at(const struct table *table, size_t column)
{
    const char *label = mb_field_text(table->headings, target_at(table, column));
    return *label != '\0' ? label : target_at(table, column);
}

static size_t column_width(const struct table *table, size_t column)
{
    return mb_max(CELL_WIDTH, mb_terminal_width(heading_at(table, column)));
}

static size_t footnote(struct table *table, const char *reason)
{
    for (size_t i = 0; i < json_array_size(table->reasons); i++) {
        if (strcmp(json_string_value(json_array_get(table->reasons, i)), reason) == 0)
            return i + 1;
    }
    json_array_append_new(table->reasons, json_string(reason));
    return json_array_size(table->reasons);
}

static struct mb_label median_cell(struct table *table, const json_t *measure)
{
    struct mb_label cell = {""};
    if (measure == NULL)
        return cell;
    struct mb_estimate figure = mb_figure_estimate(measure);
    if (isnan(figure.value)) {
        snprintf(cell.text, sizeof cell.text, "- [%zu]",
                 footnote(table, mb_field_text(measure, "detail")));
        return cell;
    }
    mb_label_add(&cell, "", mb_unit_text(figure.value, mb_field_text(measure, "unit")).text);
    double reach = fmax(figure.value - figure.low, figure.high - figure.value) / fabs(figure.value);
    char text[32];
    snprintf(text, sizeof text, "±%.0f%%", fmin(100 * reach, 999));
    if (isfinite(reach))
        mb_label_add(&cell, " ", text);
    if (json_array_size(json_object_get(measure, "warnings")) > 0)
        mb_label_add(&cell, " ", "*");
    return cell;
}

static void print_row(struct table *table, const char *label, json_t *row, size_t first, size_t end)
{
    bool has_tail = false;
    print_padded(label, table->label_width, false);
    for (size_t column = first; column < end; column++) {
        json_t *measure = json_object_get(row, target_at(table, column));
        print_padded(median_cell(table, measure).text, column_width(table, column),
                     column + 1 == end);
        has_tail |= !isnan(mb_field_number(measure, "p99"));
    }
    putchar('\n');
    if (!has_tail)
        return;
    print_padded("  p99", table->label_width, false);
    for (size_t column = first; column < end; column++) {
        double tail = mb_field_number(json_object_get(row, target_at(table, column)), "p99");
        print_padded(mb_unit_text(tail, "ns").text, column_width(table, column), column + 1 == end);
    }
    putchar('\n');
}

/* Print as many columns from first on as fit a page. Returns the next one. */
static size_t print_page(struct table *table, size_t first)
{
    size_t end = first + 1;
    size_t width = 4 + table->label_width + column_width(table, first);
    while (end < json_array_size(table->targets) &&
           (width += 2 + column_width(table, end)) <= PAGE_WIDTH)
        end++;
    print_padded("", table->label_width, false);
    for (size_t column = first; column < end; column++)
        print_padded(heading_at(table, column), column_width(table, column), column + 1 == end);
    putchar('\n');
    const char *label;
    json_t *row;
    json_object_foreach (table->rows, label, row)
        print_row(table, label, row, first, end);
    return end;
}

static void add_measure(struct table *table, json_t *measure)
{
    const char *target = mb_field_text(measure, "target");
    const json_t *params = json_object_get(measure, "params");
    /* The points under a fit are for plotting. */
    if (mb_field_is(params, "metric", "curve"))
        return;
    struct mb_label label = mb_params_text(params);
    json_object_set(mb_json_table(table->rows, label.text), target, measure);
    if (!mb_json_lists(table->targets, target))
        json_array_append_new(table->targets, json_string(target));
    table->label_width = mb_max(table->label_width, mb_terminal_width(label.text));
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

static void print_bench(const struct mb_bench *bench, json_t *records)
{
    struct table table = {json_object(), json_array(), json_array(), 0, headings_of(records)};
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        if (mb_field_is(record, "type", "measure") && mb_field_is(record, "bench", bench->name))
            add_measure(&table, record);
    }
    if (json_array_size(table.targets) > 0)
        printf("\n%s%s%s: %s\n", mb_terminal_style(MB_STYLE_BOLD), bench->name,
               mb_terminal_style(MB_STYLE_PLAIN), bench->summary);
    for (size_t column = 0; column < json_array_size(table.targets);)
        column = print_page(&table, column);
    json_array_foreach (table.reasons, i, record) {
        printf("  [%zu] ", i + 1);
        end_line(json_string_value(record));
    }
    json_array_foreach (records, i, record) {
        if (mb_field_is(record, "type", "finding") && mb_field_is(record, "bench", bench->name)) {
            printf("  %s: ", mb_field_text(record, "target"));
            end_line(mb_field_text(record, "text"));
        }
    }
    json_decref(table.headings);
    json_decref(table.rows);
    json_decref(table.targets);
    json_decref(table.reasons);
}

static void print_floor(const char *target, json_t *records)
{
    double *floors = calloc(json_array_size(records), sizeof *floors);
    size_t count = 0;
    const char *kind = "";
    for (size_t i = 0; floors != NULL && i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (mb_field_is(record, "target", target) && mb_field_number(record, "floor") > 0) {
            floors[count++] = mb_field_number(record, "floor");
            kind = mb_field_text(json_object_get(record, "method"), "floor");
        }
    }
    if (count > 0)
        printf("Floor under %s: %s one way (%s)\n", target,
               mb_unit_text(mb_stats_median(floors, count), "ns").text, kind);
    free(floors);
}

void mb_bench_table_print(json_t *records)
{
    for (const struct mb_bench *bench = mb_bench_first(); bench != NULL; bench = bench->next)
        print_bench(bench, records);
    printf("\nMedians over rounds; ± covers the 95%% interval; * has a warning.\n");
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        if (mb_field_is(record, "type", "target"))
            print_floor(mb_field_text(record, "target"), records);
    }
    json_array_foreach (records, i, record) {
        if (mb_field_is(record, "type", "warning"))
            printf("%sWarning:%s %s\n", mb_terminal_style(MB_STYLE_WARN),
                   mb_terminal_style(MB_STYLE_PLAIN), mb_field_text(record, "text"));
    }
}
