/* The table that opens a report on several targets: all that bears on choosing among them. */
#include "results/record/label.h"
#include "results/record/unit.h"
#include "results/report/html/page.h"
#include "results/verdict/areas.h"
#include "results/verdict/touches.h"
#include "support/memory.h"
#include <math.h>
#include <string.h>

/* One library: the column with its verdict, and the one with its figures. Either may be NULL. */
struct choice {
    const struct mb_column *judged, *measured;
};

struct table {
    FILE *out;
    const struct mb_view *view;
    struct choice *choices;
    size_t count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): name is declared here. */
#define EACH_CHOICE(name, table)                                                                   \
    for (const struct choice *name = (table)->choices; (name) < (table)->choices + (table)->count; \
         (name)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A figure has the first of these sizes that was measured. */
static const struct figure {
    const char *title, *bench, *unit, *op;
    double bytes[2];
} figures[] = {
    {"latency", "latency", "ns", "", {8, 8}},
    {"message rate", "rate", "msg/s", "", {8, 8}},
    {"bandwidth", "bandwidth", "B/s", "", {1 << 20, 4 << 20}},
    {"allreduce", "coll", "ns", "allreduce", {8, 8}},
    {"allreduce", "coll", "ns", "allreduce", {1 << 20, 64 << 10}},
    {"alltoall", "coll", "ns", "alltoall", {4 << 10, 8}},
};

static bool same_library(const struct mb_column *a, const struct mb_column *b)
{
    return json_equal(json_object_get(a->record, "library"), json_object_get(b->record, "library"));
}

/* A benchmark joins the verdict that has its label, or else the only one on its target. */
static struct choice *choice_for(const struct table *table, const struct mb_column *measured)
{
    struct choice *alike = NULL;
    size_t alikes = 0;
    for (struct choice *choice = table->choices; choice < table->choices + table->count; choice++) {
        if (choice->judged == NULL || choice->measured != choice->judged ||
            !same_library(choice->judged, measured))
            continue;
        if (strcmp(mb_target_label(choice->judged->target, choice->judged->record).text,
                   mb_target_label(measured->target, measured->record).text) == 0 &&
            (strcmp(choice->judged->target, measured->target) == 0 ||
             strchr(measured->target, '=') != NULL))
            return choice;
        if (strcmp(choice->judged->target, measured->target) != 0)
            continue;
        alike = choice;
        alikes++;
    }
    return alikes == 1 ? alike : NULL;
}

static void list_choices(struct table *table)
{
    const struct mb_view *view = table->view;
    table->choices = mb_memory_or_exit(calloc(view->column_count + 1, sizeof *table->choices));
    for (const struct mb_column *column = view->columns;
         column < view->columns + view->column_count; column++)
        if (column->verdict != NULL)
            table->choices[table->count++] = (struct choice){column, column};
    for (const struct mb_column *column = view->columns;
         column < view->columns + view->column_count; column++) {
        if (column->verdict != NULL)
            continue;
        struct choice *choice = choice_for(table, column);
        (choice != NULL ? choice : &table->choices[table->count++])->measured = column;
    }
}

static bool hits_correct_programs(const struct mb_defect *defect)
{
    return mb_defect_is_serious(defect) && defect->record.affects == MB_AFFECTS_CORRECT;
}

/* "2 wrong data, 1 hang" */
static struct mb_label count_effects(const struct mb_defects *defects)
{
    static const char *const words[][2] = {{"gives wrong data", "give wrong data"},
                                           {"crashes", "crash"},
                                           {"hangs", "hang"},
                                           {"gives a wrong status", "give a wrong status"}};
    struct mb_label text = {""};
    for (enum mb_effect effect = 0; effect < MB_COUNT(words); effect++) {
        size_t count = 0;
        MB_EACH_DEFECT (defect, defects)
            count += hits_correct_programs(defect) && defect->record.effect == effect;
        char part[48];
        snprintf(part, sizeof part, "%zu %s", count, words[effect][count != 1]);
        mb_label_add(&text, ", ", count > 0 ? part : "");
    }
    return text;
}

/* Lower is better. No number of lesser defects outweighs one that gives wrong data. */
static double harm(const struct mb_column *column)
{
    double sum = 0;
    MB_EACH_DEFECT (defect, &column->judgement.defects)
        sum += !hits_correct_programs(defect)                  ? 0
               : defect->record.effect == MB_EFFECT_WRONG_DATA ? 1e4
                                                               : 1;
    return sum;
}

/* What was not tested whole may have any number of defects, so it is never the best. */
static bool tested_whole(const struct mb_column *column)
{
    const struct mb_judgement *judgement = &column->judgement;
    return *judgement->coverage.unfinished == '\0' &&
           mb_field_is(column->verdict, "narrowed", "") && mb_stored_run_is_whole(column->run) &&
           !mb_field_is(column->verdict, "verdict", "incomplete");
}

static const char *harm_class(const struct table *table, const struct mb_column *column)
{
    bool better_than_one = false, worse_than_one = false;
    EACH_CHOICE (other, table) {
        better_than_one |= other->judged != NULL && harm(column) < harm(other->judged);
        worse_than_one |= other->judged != NULL && harm(column) > harm(other->judged);
    }
    if (better_than_one == worse_than_one)
        return "";
    return worse_than_one ? "worst" : tested_whole(column) ? "best" : "";
}

typedef void cell_fn(const struct table *table, const struct mb_column *column, const void *which);

static void print_row(const struct table *table, const char *title, cell_fn *cell,
                      const void *which)
{
    mb_markup(table->out, "<tr><th>%s</th>", title);
    EACH_CHOICE (choice, table) {
        if (choice->judged != NULL)
            cell(table, choice->judged, which);
        else
            fputs("<td class=\"skip\">not tested</td>", table->out);
    }
    fputs("</tr>\n", table->out);
}

static void verdict_cell(const struct table *table, const struct mb_column *column,
                         const void *which)
{
    (void)which;
    const char *verdict = mb_stored_run_verdict(column->run, column->target);
    mb_markup(table->out, "<td><a href=\"#target-%zu\"><span class=\"badge %s\">%s</span></a></td>",
              (size_t)(column - table->view->columns), verdict, verdict);
}

static void defects_cell(const struct table *table, const struct mb_column *column,
                         const void *which)
{
    (void)which;
    struct mb_label effects = count_effects(&column->judgement.defects);
    mb_markup(table->out, "<td class=\"%s\">%s", harm_class(table, column),
              *effects.text != '\0'  ? effects.text
              : tested_whole(column) ? "none"
                                     : "none in what ran");
    MB_EACH_DEFECT (defect, &column->judgement.defects) {
        if (!hits_correct_programs(defect))
            continue;
        mb_markup(table->out, "<small>Such as: %s</small>", defect->record.summary);
        break;
    }
    fputs("</td>", table->out);
}

static void application_cell(const struct table *table, const struct mb_column *column,
                             const void *name)
{
    json_t *sentence = NULL, *application;
    size_t index;
    json_array_foreach (column->applications, index, application)
        if (sentence == NULL && mb_field_is(application, "name", name))
            sentence = mb_touches_sentence(&column->judgement.defects, application);
    mb_markup(table->out, "<td>%s</td>",
              sentence != NULL ? json_string_value(sentence) : "not asked");
    json_decref(sentence);
}

static void area_cell(const struct table *table, const struct mb_column *column, const void *which)
{
    static const char *const words[] = {"sound", "not all tested", "", "-"};
    static const char *const classes[] = {"pass", "warn", "fail", "skip"};
    enum mb_area area = *(const enum mb_area *)which;
    enum mb_verdict verdict = mb_areas_verdict(json_object_get(column->verdict, "areas"), area);
    size_t count = mb_defects_in_area(&column->judgement.defects, area);
    if (verdict == MB_VERDICT_REJECTED)
        mb_markup(table->out, "<td class=\"fail\">%zu defect%s</td>", count, count == 1 ? "" : "s");
    else
        mb_markup(table->out, "<td class=\"%s\">%s</td>", classes[verdict], words[verdict]);
}

static void workaround_cell(const struct table *table, const struct mb_column *column,
                            const void *which)
{
    (void)which;
    size_t all = 0, avoided = 0;
    const char *first = NULL;
    MB_EACH_DEFECT (defect, &column->judgement.defects) {
        bool has = *defect->record.workaround != '\0';
        all += hits_correct_programs(defect);
        avoided += has && hits_correct_programs(defect);
        first = first == NULL && has && hits_correct_programs(defect) ? defect->record.workaround
                                                                      : first;
    }
    if (avoided > 0)
        mb_markup(table->out, "<td>for %zu of %zu%s<small><code>%s</code></small></td>", avoided,
                  all, avoided > 1 ? ", such as" : "", first);
    else
        mb_markup(table->out, "<td class=\"skip\">%s</td>", all > 0 ? "none known" : "-");
}

static void print_verdict_rows(const struct table *table)
{
    json_t *names = json_object(), *application;
    size_t index;
    EACH_CHOICE (choice, table)
        json_array_foreach (choice->judged != NULL ? choice->judged->applications : NULL, index,
                            application)
            json_object_set(names, mb_field_text(application, "name"), json_true());
    print_row(table, "verdict", verdict_cell, NULL);
    print_row(table, "defects in correct programs", defects_cell, NULL);
    const char *name;
    json_object_foreach (names, name, application)
        print_row(table, name, application_cell, name);
    json_decref(names);
    print_row(table, "workaround", workaround_cell, NULL);
    for (enum mb_area area = 0; area < MB_AREA_COUNT; area++) {
        bool offered = false;
        EACH_CHOICE (choice, table)
            offered |= choice->judged != NULL &&
                       mb_areas_verdict(json_object_get(choice->judged->verdict, "areas"), area) !=
                           MB_VERDICT_ABSENT;
        if (offered)
            print_row(table, mb_area_words[area], area_cell, &area);
    }
}

/* Of a collective it is the target's own, and never our helper thread's. */
static json_t *measure_of(const struct mb_column *column, const struct figure *figure, double bytes)
{
    json_t *found = NULL, *measure;
    size_t index;
    json_array_foreach (column->judgement.measures, index, measure) {
        const json_t *params = json_object_get(measure, "params");
        if (mb_field_is(measure, "bench", figure->bench) &&
            mb_field_is(measure, "unit", figure->unit) && mb_field_is(params, "op", figure->op) &&
            mb_field_number(params, "bytes") == bytes && !mb_field_is(params, "engine", "thread") &&
            !isnan(mb_field_number(measure, "median")) &&
            (found == NULL || mb_field_is(params, "engine", "native") ||
             mb_field_is(params, "engine", "own")))
            found = measure;
    }
    return found;
}

/* False if no target has the figure at this size. */
static bool print_figure_row(const struct table *table, const struct figure *figure, double bytes)
{
    json_t *place = json_array();
    EACH_CHOICE (choice, table)
        json_array_append(place, measure_of(choice->measured, figure, bytes));
    bool measured = json_array_size(place) > 0;
    if (measured)
        mb_markup(table->out, "<tr class=\"figures\"><th>%s, %s</th>", figure->title,
                  mb_param_text(
                      "bytes",
                      json_object_get(json_object_get(json_array_get(place, 0), "params"), "bytes"))
                      .text);
    for (size_t i = 0; measured && i < table->count; i++) {
        const json_t *measure = measure_of(table->choices[i].measured, figure, bytes);
        mb_markup(table->out, "<td class=\"%s\" title=\"%s\">%s</td>",
                  mb_page_figure_class(place, measure), mb_figure_text(measure).text,
                  mb_figure_value_text(measure).text);
    }
    fputs(measured ? "</tr>\n" : "", table->out);
    json_decref(place);
    return measured;
}

void mb_page_choice(FILE *out, const struct mb_view *view)
{
    struct table table = {.out = out, .view = view};
    list_choices(&table);
    if (table.count > 1 || view->run_count > 1) {
        fputs("<div class=\"scroll\"><table class=\"choice\"><thead><tr><th></th>", out);
        EACH_CHOICE (choice, &table)
            mb_markup(out, "<th>%s</th>",
                      json_string_value(
                          (choice->judged != NULL ? choice->judged : choice->measured)->name));
        fputs("</tr></thead><tbody>\n", out);
        print_verdict_rows(&table);
        for (const struct figure *figure = figures; figure < figures + MB_COUNT(figures); figure++)
            if (!print_figure_row(&table, figure, figure->bytes[0]))
                print_figure_row(&table, figure, figure->bytes[1]);
        fputs("</tbody></table></div>\n<p class=\"dim\">Among defects, wrong data weighs most. A "
              "figure is marked best or worst only where its 95% interval is clear of the "
              "others'.</p>\n",
              out);
    }
    free(table.choices);
}
