/* The script and data of a heat map of all pairs of hosts. */
#include "results/record/unit.h"
#include "results/report/plot/plot.h"
#include "results/stats/outlier.h"
#include "support/escape.h"
#include "support/json.h"
#include <math.h>
#include <string.h>

#define MAX_NAMES 24
#define MAX_NUMBERED 6 /* hosts up to which each cell shows its figure */

/* Each host's number, by name. */
static json_t *number_hosts(const struct mb_chart *chart)
{
    json_t *hosts = json_object();
    for (size_t i = 0; i < 2 * json_array_size(chart->measures); i++) {
        size_t size = json_array_size(chart->measures);
        struct mb_label name =
            mb_pair_host(json_array_get(chart->measures, i % size), i < size ? "from" : "to");
        if (json_object_get(hosts, name.text) == NULL)
            json_object_set_new_nocheck(hosts, name.text,
                                        json_integer((json_int_t)json_object_size(hosts)));
    }
    return hosts;
}

static void print_cells(FILE *out, const json_t *pairs, const json_t *hosts)
{
    size_t index;
    json_t *pair;
    json_array_foreach (pairs, index, pair) {
        fprintf(out, "%g %g", mb_field_number(hosts, mb_pair_host(pair, "from").text),
                mb_field_number(hosts, mb_pair_host(pair, "to").text));
        mb_plot_columns(out, pair);
    }
}

void mb_map_data(FILE *out, const void *subject)
{
    const struct mb_chart *chart = subject;
    json_t *hosts = number_hosts(chart);
    const char *name;
    json_t *number;
    json_object_foreach (hosts, name, number) {
        fprintf(out, "# host %g: ", json_number_value(number));
        mb_escape_line(out, name);
        fputc('\n', out);
    }
    fputs("# Columns: host, host, median, its 95% interval, p99, floor in ns.\n", out);
    print_cells(out, chart->measures, hosts);
    json_t *slow = json_array();
    json_decref(mb_outliers_find(chart->measures, slow));
    fputs("\n\n# The pairs that stand out.\nNaN NaN NaN NaN NaN NaN NaN\n", out);
    print_cells(out, slow, hosts);
    json_decref(slow);
    json_decref(hosts);
}

static void print_host_axis(FILE *out, const char *axis, json_t *hosts)
{
    size_t step = (json_object_size(hosts) + MAX_NAMES - 1) / MAX_NAMES;
    size_t number = 0;
    const char *name;
    json_t *value;
    fprintf(out, "set %stics scale 0 (", axis);
    json_object_foreach (hosts, name, value) {
        if (number % step == 0) {
            fputs(number > 0 ? ", " : "", out);
            mb_escape_gnuplot_tic(out, mb_plot_shorten(name, 18).text);
            fprintf(out, " %zu", number);
        }
        number++;
    }
    fputs(")\n", out);
}

/* Up to its colon, a sentence names the host or link. */
static void print_finding(FILE *out, const struct mb_chart *chart)
{
    json_t *sentences = mb_outliers_find(chart->measures, NULL);
    const char *first = json_string_value(json_array_get(sentences, 0));
    struct mb_label label = {""};
    mb_label_add(&label, "", first != NULL ? first : "no host or link stands out");
    char *detail = strstr(label.text, " stands out: ");
    if (detail != NULL)
        detail[strlen(" stands out")] = '\0';
    mb_label_add(&label, ", ", json_array_size(sentences) > 1 ? "among others" : "");
    fputs("set xlabel ", out);
    mb_escape_gnuplot(out, mb_plot_shorten(label.text, 80).text);
    fprintf(out, " textcolor '%s'\n", first != NULL ? "#b03000" : "#222222");
    json_decref(sentences);
}

static void print_figures(FILE *out, const struct mb_chart *chart, const json_t *hosts)
{
    size_t index;
    json_t *pair;
    json_array_foreach (chart->measures, index, pair) {
        double ends[] = {mb_field_number(hosts, mb_pair_host(pair, "from").text),
                         mb_field_number(hosts, mb_pair_host(pair, "to").text)};
        for (int side = 0; side < 2; side++) {
            fputs("set label ", out);
            mb_escape_gnuplot(
                out,
                mb_unit_text(mb_field_number(pair, "median"), mb_field_text(pair, "unit")).text);
            fprintf(out, " at %g,%g center front\n", ends[side], ends[1 - side]);
        }
    }
}

void mb_map_script(FILE *out, const void *subject)
{
    const struct mb_chart *chart = subject;
    json_t *hosts = number_hosts(chart);
    size_t count = json_object_size(hosts);
    struct mb_plot_scale scale = mb_plot_scale(chart, NAN);
    bool more_is_better = mb_figure_direction(json_array_get(chart->measures, 0)) > 0;
    /* Pairs that are all alike must get a calm colour. */
    if (!more_is_better)
        scale.high = fmax(scale.high, 4 * scale.least);
    mb_plot_begin(out, chart, 600);
    mb_plot_axis(out, chart, "cb", &scale);
    print_host_axis(out, "x", hosts);
    print_host_axis(out, "y", hosts);
    print_finding(out, chart);
    if (count <= MAX_NUMBERED)
        print_figures(out, chart, hosts);
    fprintf(out,
            "set xtics rotate by 45 right\nset xrange [-0.5:%1$zu.5]\nset yrange "
            "[%1$zu.5:-0.5]\nunset key\nset border 0\n"
            "set rmargin at screen 0.8\nset palette %2$s defined (0 '#f3f7fb', 1 '#a9cdea', 2 "
            "'#f6d37a', 3 '#e8843a')\n"
            "# Each pair is drawn on both sides of the diagonal.\n"
            "plot for [side=1:2] data index 0 using side:3-side:(0.5):(0.5):($3/unit) \\\n"
            "    with boxxyerror fill solid noborder linecolor palette, \\\n"
            "  for [side=1:2] data index 1 using side:3-side:(0.47):(0.47) \\\n"
            "    with boxxyerror fill empty linecolor 'black' linewidth %3$d",
            count - 1, more_is_better ? "negative" : "positive", count <= MAX_NAMES ? 2 : 1);
    fputc('\n', out);
    json_decref(hosts);
}
