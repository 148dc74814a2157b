/* The top of report.html: the figures that decide most choices, and what stands out. */
#include "results/record/unit.h"
#include "results/report/html/page.h"
#include "results/report/plot/plot.h"
#include "results/stats/outlier.h"
#include <math.h>
#include <string.h>

#define OPEN_WARNINGS 4

/* Whether one figure for each target sums the chart up. The terms of a model, such as loggp's, do
 * not rank targets. */
static bool ranks_targets(const struct mb_chart *chart)
{
    const json_t *first = json_array_get(chart->measures, 0);
    return chart->kind != MB_CHART_MAP && mb_chart_has_figure(chart) &&
           mb_figure_direction(first) != 0 && !mb_field_is(first, "bench", "loggp") &&
           json_object_get(json_object_get(first, "params"), "engine") == NULL;
}

/* The place that speaks for a chart: small messages for a time or a rate, else the far end. */
static json_t *headline_of(const struct mb_chart *chart, json_t *places)
{
    bool wants_small =
        chart->kind != MB_CHART_LINES ||
        (strcmp(chart->axis, "bytes") == 0 && strcmp(mb_chart_text(chart, "unit"), "B/s") != 0) ||
        strcmp(mb_chart_text(chart, "unit"), "msg/s") == 0;
    json_t *chosen = NULL;
    const char *name;
    json_t *place;
    json_object_foreach (places, name, place) {
        if (chosen == NULL || !wants_small || strcmp(name, "8 B") == 0)
            chosen = place;
    }
    return chosen;
}

const char *mb_page_figure_class(const json_t *place, const json_t *measure)
{
    struct mb_estimate own = mb_figure_estimate(measure);
    size_t others = 0, above = 0, below = 0, index;
    json_t *item;
    json_array_foreach (place, index, item) {
        struct mb_estimate other = mb_figure_estimate(item);
        others += item != measure && !isnan(other.value);
        above += other.low > own.high;
        below += other.high < own.low;
    }
    int direction = mb_figure_direction(measure);
    if (direction == 0 || others == 0 || (above < others && below < others))
        return "";
    return (below == others) == (direction > 0) ? "best" : "worst";
}

static void print_row(FILE *out, const struct mb_chart *chart, json_t *series, const json_t *place)
{
    const char *unit = mb_chart_text(chart, "unit");
    json_t *by_series = mb_json_group_by(place, "series");
    mb_markup(out, "<tr><th>%s<small>%s</small></th>", mb_chart_text(chart, "bench"),
              mb_params_text(json_object_get(json_array_get(place, 0), "params")).text);
    const char *name;
    json_t *all;
    json_object_foreach (series, name, all) {
        const json_t *measure = json_array_get(json_object_get(by_series, name), 0);
        struct mb_estimate figure = mb_figure_estimate(measure);
        mb_markup(out, "<td class=\"%s\">%s", mb_page_figure_class(place, measure),
                  mb_figure_value_text(measure).text);
        if (!isnan(figure.low))
            mb_markup(out, "<small>%s to %s</small>", mb_unit_text(figure.low, unit).text,
                      mb_unit_text(figure.high, unit).text);
        fputs("</td>", out);
    }
    fputs("</tr>\n", out);
    json_decref(by_series);
}

static void print_head(FILE *out, json_t *series)
{
    fputs(
        "<h2 id=\"glance\">At a glance</h2>\n<p class=\"dim\">Medians with their 95% intervals. "
        "A figure is marked best or worst only where its interval is clear of all the others.</p>\n"
        "<div class=\"scroll\"><table><thead><tr><th></th>",
        out);
    const char *name;
    json_t *all;
    json_object_foreach (series, name, all)
        mb_markup(out, "<th><span class=\"swatch\" style=\"background:%s\"></span>%s</th>",
                  mb_plot_colour((int)mb_field_number(json_array_get(all, 0), "colour")), name);
    fputs("</tr></thead><tbody>\n", out);
}

/* One row for each benchmark and unit, from its first chart. */
static void print_table(FILE *out, const struct mb_view *view)
{
    json_t *series = mb_json_group_by(view->measures, "series");
    json_t *shown = json_object();
    for (size_t i = 0; i < view->charts.count; i++) {
        const struct mb_chart *chart = &view->charts.items[i];
        const char *unit = mb_chart_text(chart, "unit");
        if (!ranks_targets(chart) ||
            json_object_get(json_object_get(shown, mb_chart_text(chart, "bench")), unit) != NULL)
            continue;
        if (json_object_size(shown) == 0)
            print_head(out, series);
        json_object_set(mb_json_table(shown, mb_chart_text(chart, "bench")), unit, json_true());
        json_t *places = mb_chart_by_place(chart);
        print_row(out, chart, series, headline_of(chart, places));
        json_decref(places);
    }
    fputs(json_object_size(shown) > 0 ? "</tbody></table></div>\n" : "", out);
    json_decref(shown);
    json_decref(series);
}

static void print_outliers(FILE *out, const struct mb_chart *chart)
{
    json_t *sentences = mb_outliers_find(chart->measures, NULL);
    size_t index;
    json_t *sentence;
    json_array_foreach (sentences, index, sentence)
        mb_markup(out, "<p class=\"notice\"><b>%s</b>: %s.</p>\n", chart->title.text,
                  json_string_value(sentence));
    json_decref(sentences);
}

static void print_warnings(FILE *out, const json_t *warnings)
{
    if (json_array_size(warnings) == 0)
        return;
    mb_markup(out,
              "<details class=\"notice\"%s><summary>Warnings that bear on these figures: "
              "%zu</summary><ul>\n",
              json_array_size(warnings) <= OPEN_WARNINGS ? " open" : "", json_array_size(warnings));
    for (size_t i = 0; i < json_array_size(warnings); i++)
        mb_markup(out, "<li>%s</li>\n", mb_field_text(json_array_get(warnings, i), "text"));
    fputs("</ul></details>\n", out);
}

static void print_findings(FILE *out, const json_t *findings)
{
    size_t index;
    json_t *finding;
    json_array_foreach (findings, index, finding) {
        bool repeats = index > 0 && json_equal(finding, json_array_get(findings, index - 1));
        /* What stands out among pairs is told from the figures themselves. */
        if (!repeats && !mb_field_is(finding, "bench", "pairs"))
            mb_markup(out, "<p><b>%s on %s</b>: %s</p>\n", mb_field_text(finding, "bench"),
                      mb_field_text(finding, "target"), mb_field_text(finding, "text"));
    }
}

void mb_page_glance(FILE *out, const struct mb_view *view)
{
    for (size_t i = 0; i < view->charts.count; i++) {
        if (view->charts.items[i].kind == MB_CHART_MAP)
            print_outliers(out, &view->charts.items[i]);
    }
    json_t *all = json_array();
    for (size_t i = 0; i < view->run_count; i++)
        json_array_extend(all, view->runs[i].remarks);
    json_t *remarks = mb_json_group_by(all, "type");
    print_warnings(out, json_object_get(remarks, "warning"));
    print_table(out, view);
    print_findings(out, json_object_get(remarks, "finding"));
    json_decref(remarks);
    json_decref(all);
}
