/* The plots of report.html, each with its caption and its figures. */
#include "results/record/unit.h"
#include "results/report/html/page.h"
#include "results/report/plot/plot.h"
#include <math.h>
#include <string.h>

#define MAX_SVG_BYTES (16 << 20)
#define MAX_ROWS 300

/* As an image, nothing in the SVG can act on the page. */
static void print_image(FILE *out, const struct mb_view *view, const struct mb_chart *chart)
{
    char name[sizeof chart->name + 8];
    char path[PATH_MAX];
    char *svg;
    size_t length;
    snprintf(name, sizeof name, "%s.svg", chart->name);
    if (!chart->drawn || mb_file_path(view->plot_dir, name, path) != MB_OK ||
        mb_file_read(path, MAX_SVG_BYTES, &svg, &length) != MB_OK) {
        mb_markup(out,
                  "<p class=\"notice\"><b>%s</b>: the plot is missing. Draw it with <code>gnuplot "
                  "%s.gp</code> in %s/.</p>\n",
                  chart->title.text, chart->name, MB_PLOT_DIR);
        return;
    }
    mb_markup(out, "<img alt=\"%s\" src=\"data:image/svg+xml;base64,", chart->title.text);
    mb_escape_base64(out, svg, length);
    fputs("\">\n", out);
    free(svg);
}

/* Each reason for a missing figure, once for a series. */
static void print_gaps(FILE *out, const struct mb_chart *chart)
{
    json_t *said = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (chart->measures, index, measure) {
        struct mb_label series = mb_chart_series(measure);
        if (!isnan(mb_field_number(measure, "median")) ||
            json_object_get(said, series.text) != NULL)
            continue;
        json_object_set_nocheck(said, series.text, json_true());
        mb_label_add(&series, ", at ", mb_chart_place(chart, measure).text);
        mb_markup(out, "<p class=\"dim\">%s: %s</p>\n", series.text, mb_figure_text(measure).text);
    }
    json_decref(said);
}

static void print_ratio(FILE *out, const json_t *measure)
{
    const json_t *baseline = json_object_get(measure, "baseline");
    struct mb_estimate ratio = mb_figure_ratio(measure);
    if (baseline == NULL)
        return;
    mb_markup(out, "<small>to %s: ", mb_field_text(baseline, "target"));
    if (isnan(ratio.value) || mb_figure_is_unknown(baseline))
        fputs("unknown", out);
    else
        fprintf(out, "×%.3g", ratio.value);
    if (!isnan(ratio.low))
        fprintf(out, " (%.3g to %.3g)", ratio.low, ratio.high);
    fputs("</small>", out);
}

static void print_other_states(FILE *out, const json_t *measure)
{
    const char *unit = mb_field_text(measure, "unit");
    size_t index;
    json_t *state;
    json_array_foreach (json_object_get(measure, "states"), index, state) {
        struct mb_estimate figure = mb_figure_estimate(state);
        mb_markup(out, "<small>at a floor of %s: %s (%s to %s)</small>",
                  mb_unit_text(mb_field_number(state, "floor"), "ns").text,
                  mb_unit_text(figure.value, unit).text, mb_unit_text(figure.low, unit).text,
                  mb_unit_text(figure.high, unit).text);
    }
}

static void print_row(FILE *out, const struct mb_chart *chart, const json_t *measure)
{
    struct mb_estimate figure = mb_figure_estimate(measure);
    const char *unit = mb_field_text(measure, "unit");
    mb_markup(
        out,
        "<tr><td>%s</td><td>%s</td><td><b>%s</b></td><td>%s to %s</td><td>%s</td><td>%s</td><td>",
        mb_chart_place(chart, measure).text, mb_chart_series(measure).text,
        mb_figure_value_text(measure).text, mb_unit_text(figure.low, unit).text,
        mb_unit_text(figure.high, unit).text,
        mb_unit_text(mb_field_number(measure, "p99"), "ns").text,
        mb_unit_text(mb_field_number(measure, "floor"), "ns").text);
    print_ratio(out, measure);
    print_other_states(out, measure);
    mb_escape_markup(out, mb_field_text(measure, "detail"));
    if (json_array_size(json_object_get(measure, "warnings")) > 0)
        mb_page_value(out, json_object_get(measure, "warnings"));
    fputs("</td></tr>\n", out);
}

static void print_figures(FILE *out, const struct mb_chart *chart)
{
    size_t count = json_array_size(chart->measures);
    size_t warned = 0;
    for (size_t i = 0; i < count; i++)
        warned +=
            json_array_size(json_object_get(json_array_get(chart->measures, i), "warnings")) > 0;
    mb_markup(out, "<details%s><summary>Figures and method", chart->drawn ? "" : " open");
    if (warned > 0)
        mb_markup(out, " <span class=\"warn\">%zu of %zu with a warning</span>", warned, count);
    fputs("</summary><div class=\"scroll\"><table "
          "class=\"figures\"><thead><tr><th></th><th>Target</th><th>Median</th>"
          "<th>95% interval</th><th>p99</th><th>Floor</th><th></th></tr></thead><tbody>\n",
          out);
    for (size_t i = 0; i < mb_min(count, MAX_ROWS); i++)
        print_row(out, chart, json_array_get(chart->measures, i));
    fputs("</tbody></table></div>\n", out);
    if (count > MAX_ROWS)
        mb_markup(out, "<p>The other %zu are in results.csv.</p>\n", count - MAX_ROWS);
    fputs("<dl>", out);
    mb_page_term(out, "method of the first row",
                 json_object_get(json_array_get(chart->measures, 0), "method"));
    if (mb_chart_has_figure(chart))
        mb_markup(out, "<dt>script</dt><dd><code>%s/%s.gp</code></dd>", MB_PLOT_DIR, chart->name);
    fputs("</dl></details>\n", out);
}

static void print_chart(FILE *out, const struct mb_view *view, const struct mb_chart *chart)
{
    fputs("<figure>", out);
    if (mb_chart_has_figure(chart))
        print_image(out, view, chart);
    else
        mb_markup(out, "<p><b>%s</b></p>\n", chart->title.text);
    fputs("<figcaption>", out);
    if (chart->kind != MB_CHART_MAP)
        print_gaps(out, chart);
    print_figures(out, chart);
    fputs("</figcaption></figure>\n", out);
}

static void print_heading(FILE *out, const struct mb_chart *chart)
{
    const char *bench = mb_chart_text(chart, "bench");
    const json_t *method = json_object_get(json_array_get(chart->measures, 0), "method");
    mb_markup(out, "<h3 id=\"bench-%s\">%s</h3>\n<p class=\"dim\">%s</p>\n", chart->name, bench,
              mb_field_text(method, "what"));
    if (strcmp(bench, "overlap") == 0)
        fputs("<p class=\"dim\">Busy work keeps the core, and idle work leaves it free. A helper "
              "thread needs a core of its own to overlap busy work: an engine that overlaps idle "
              "work alone is using the processor, not offloading.</p>\n",
              out);
}

static bool starts_bench(const struct mb_charts *charts, size_t index)
{
    return index == 0 || strcmp(mb_chart_text(&charts->items[index], "bench"),
                                mb_chart_text(&charts->items[index - 1], "bench")) != 0;
}

void mb_page_plots(FILE *out, const struct mb_view *view)
{
    const struct mb_charts *charts = &view->charts;
    fputs("<h2 id=\"plots\">Plots</h2>\n<nav>", out);
    for (size_t i = 0; i < charts->count; i++) {
        if (starts_bench(charts, i))
            mb_markup(out, "<a href=\"#bench-%s\">%s</a>\n", charts->items[i].name,
                      mb_chart_text(&charts->items[i], "bench"));
    }
    fputs("</nav>\n<p class=\"dim\">Each point is a median over rounds, with its 95% interval. The "
          "floor is the time of a bare cache-line or socket exchange between the same "
          "ranks.</p>\n",
          out);
    for (size_t i = 0; i < charts->count; i++) {
        if (starts_bench(charts, i)) {
            fputs(i > 0 ? "</div>\n" : "", out);
            print_heading(out, &charts->items[i]);
            fputs("<div class=\"plots\">\n", out);
        }
        print_chart(out, view, &charts->items[i]);
    }
    fputs("</div>\n", out);
}
