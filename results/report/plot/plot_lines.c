/* The script and data of a chart with one line for each target. */
#include "results/record/unit.h"
#include "results/report/plot/plot.h"
#include "support/escape.h"
#include "support/json.h"
#include <math.h>
#include <string.h>

#define MAX_TICS 9
#define MAX_FLOORS 3
#define KEY_BYTES 60

static double x_of(const struct mb_chart *chart, const json_t *measure)
{
    return mb_field_number(json_object_get(measure, "params"), chart->axis);
}

void mb_lines_data(FILE *out, const void *subject)
{
    const struct mb_chart *chart = subject;
    json_t *all = mb_chart_by_series(chart);
    fputs("# One block for each line. Columns: x, median, its 95% interval, p99, floor in ns.\n",
          out);
    const char *name;
    json_t *series;
    json_object_foreach (all, name, series) {
        fputs("# ", out);
        mb_escape_line(out, name);
        fputc('\n', out);
        size_t index;
        json_t *measure;
        json_array_foreach (series, index, measure) {
            fprintf(out, "%.15g", x_of(chart, measure));
            mb_plot_columns(out, measure);
        }
        fputs("\n\n", out);
    }
    json_decref(all);
}

/* Label the measured values, from the largest down, as densely as there is room. On a
 * logarithmic axis, 0 stands at the place that is given. */
static void print_x_axis(FILE *out, const struct mb_chart *chart)
{
    double first = x_of(chart, json_array_get(chart->measures, 0));
    double last =
        x_of(chart, json_array_get(chart->measures, json_array_size(chart->measures) - 1));
    double least = last;
    size_t index;
    json_t *measure;
    json_array_foreach (chart->measures, index, measure)
        least = x_of(chart, measure) > 0 ? fmin(least, x_of(chart, measure)) : least;
    bool log = first >= 0 && last >= 16 * least;
    double zero = log ? least / fmax(4, pow(last / least, 1.0 / (MAX_TICS - 2))) : 0;
    double left = first == 0 ? zero : first;
    double span = log ? log2(last / left) : last - left;
    fprintf(out, "place(x) = x == 0 ? %#.10g : x\n", zero);
    if (log)
        fprintf(out, "set logscale x 2\nset xrange [%#.10g:%#.10g]\n", left / exp2(span / 30),
                last * exp2(span / 30));
    else
        fprintf(out, "set xrange [%#.10g:%#.10g]\n", left - span / 30, last + span / 30);
    fputs("set xtics (", out);
    double previous = INFINITY;
    for (size_t i = json_array_size(chart->measures); i-- > 0;) {
        measure = json_array_get(chart->measures, i);
        double x = x_of(chart, measure) == 0 ? zero : x_of(chart, measure);
        if ((log ? log2(previous / x) : previous - x) < span / (MAX_TICS + 3))
            continue;
        fputs(isinf(previous) ? "" : ", ", out);
        mb_escape_gnuplot_tic(
            out, mb_param_text(chart->axis,
                               json_object_get(json_object_get(measure, "params"), chart->axis))
                     .text);
        fprintf(out, " %.10g", x);
        previous = x;
    }
    fputs(")\nset xlabel ", out);
    bool bytes = strcmp(chart->axis, "bytes") == 0;
    mb_escape_gnuplot(out, bytes                               ? "message size"
                           : strcmp(chart->axis, "depth") == 0 ? "queue depth"
                                                               : chart->axis);
    fputc('\n', out);
}

/* The chart's floors, one for each kind: a cache line and a socket lie far apart. They bound the
 * time of a trip, and not of a search through a queue. Returns how many there are. */
static size_t find_floors(const struct mb_chart *chart, double floors[MAX_FLOORS])
{
    size_t size = json_array_size(chart->measures);
    bool trips =
        strcmp(mb_chart_text(chart, "unit"), "ns") == 0 && strcmp(chart->axis, "depth") != 0;
    double *all = trips ? calloc(size, sizeof *all) : NULL;
    if (all == NULL)
        return 0;
    for (size_t i = 0; i < size; i++)
        all[i] = mb_field_number(json_array_get(chart->measures, i), "floor");
    size = mb_stats_sort(all, size);
    size_t count = 0;
    for (size_t first = 0, end = 1; first < size && count < MAX_FLOORS; first = end++) {
        while (end < size && all[end] < 4 * all[end - 1])
            end++;
        floors[count++] = mb_stats_percentile(all + first, end - first, 0.5);
    }
    free(all);
    return count;
}

/* Returns the height that the key takes. */
static int size_key(json_t *all, size_t floors, size_t *columns)
{
    size_t longest = 16;
    const char *name;
    json_t *series;
    json_object_foreach (all, name, series)
        longest = mb_max(longest, mb_min(strlen(name), KEY_BYTES));
    *columns = mb_max(1, 68 / (longest + 7));
    return 21 * (int)((json_object_size(all) + floors + *columns - 1) / *columns);
}

/* Lines of one target share its colour, and differ in their dashes and points. */
static void print_series(FILE *out, const char *name, int block, int colour, int earlier)
{
    static const int points[] = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10};
    int point = points[(size_t)(colour + 5 * earlier + earlier / 2) % MB_COUNT(points)];
    fprintf(
        out,
        "  data index %d using (place($1)):($2/unit):($3/unit):($4/unit) with yerrorbars "
        "linecolor '%s' pointtype -1 notitle, \\\n"
        "  data index %d using (place($1)):($2/unit) with linespoints linecolor '%s' linewidth 2 "
        "dashtype %d pointtype %d pointsize 0.7 title ",
        block, mb_plot_colour(colour), block, mb_plot_colour(colour), earlier % 5 + 1, point);
    mb_escape_gnuplot(out, mb_plot_shorten(name, KEY_BYTES).text);
}

static void print_lines(FILE *out, json_t *all)
{
    json_t *seen = json_object();
    int block = 0;
    const char *name;
    json_t *series;
    json_object_foreach (all, name, series) {
        const json_t *first = json_array_get(series, 0);
        json_t *earlier = mb_json_group(seen, mb_field_text(first, "target"));
        fputs(block > 0 ? ", \\\n" : "plot \\\n", out);
        print_series(out, name, block++, (int)mb_field_number(first, "colour"),
                     (int)json_array_size(earlier));
        json_array_append(earlier, json_true());
    }
    json_decref(seen);
}

void mb_lines_script(FILE *out, const void *subject)
{
    const struct mb_chart *chart = subject;
    json_t *all = mb_chart_by_series(chart);
    double floors[MAX_FLOORS];
    size_t floor_count = find_floors(chart, floors);
    struct mb_plot_scale scale = mb_plot_scale(chart, floor_count > 0 ? floors[0] : NAN);
    size_t columns;
    int key_height = size_key(all, floor_count, &columns);
    mb_plot_begin(out, chart, 440 + key_height);
    print_x_axis(out, chart);
    mb_plot_axis(out, chart, "y", &scale);
    fprintf(out,
            "set grid xtics ytics linetype 1 linecolor '#e6e6e6'\nset bars 0.5\n"
            "set key below horizontal Left reverse samplen 2.5 height 1 maxcols %zu\n",
            columns);
    print_lines(out, all);
    for (size_t i = 0; i < floor_count && floors[i] < scale.high; i++)
        fprintf(out,
                ", \\\n  %#.6g/unit with lines linecolor '#777777' dashtype 3 linewidth 1.5 title "
                "'floor, %s'",
                floors[i], mb_unit_text(floors[i], "ns").text);
    fputc('\n', out);
    json_decref(all);
}
