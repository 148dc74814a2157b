/* The script and data of a chart of horizontal bars, with the targets side by side. */
#include "results/record/unit.h"
#include "results/report/plot/plot.h"
#include "support/escape.h"
#include "support/json.h"
#include <math.h>
#include <string.h>

#define ROW_HEIGHT 23
#define NAME_BYTES 34

/* Each place has a row for its heading, unless it needs none, and then one for each bar. */
typedef void row_fn(FILE *out, const struct mb_chart *chart, int row, const char *heading,
                    const json_t *measure);

static int each_row(FILE *out, const struct mb_chart *chart, row_fn *visit)
{
    json_t *places = mb_chart_by_place(chart);
    int row = 0;
    const char *place;
    json_t *bars;
    json_object_foreach (places, place, bars) {
        for (size_t i = *place != '\0' ? 0 : 1; i <= json_array_size(bars); i++, row++) {
            if (visit != NULL)
                visit(out, chart, row, place, i > 0 ? json_array_get(bars, i - 1) : NULL);
        }
    }
    json_decref(places);
    return row;
}

static void print_data_row(FILE *out, const struct mb_chart *chart, int row, const char *heading,
                           const json_t *measure)
{
    (void)chart;
    fputs("# ", out);
    mb_escape_line(out, measure != NULL ? mb_chart_series(measure).text : heading);
    fputc('\n', out);
    if (measure == NULL)
        return;
    fprintf(out, "%d", row);
    mb_plot_columns(out, measure);
}

void mb_bars_data(FILE *out, const void *subject)
{
    fputs("# Columns: row, median, its 95% interval, p99, floor in ns.\n", out);
    each_row(out, subject, print_data_row);
}

static void print_labels(FILE *out, const struct mb_chart *chart, int row, const char *heading,
                         const json_t *measure)
{
    fputs("set label ", out);
    if (measure == NULL) {
        mb_escape_gnuplot(out, mb_plot_shorten(heading, 70).text);
        fprintf(out, " at graph 0, first %d.1 left offset 0.5,0  front\n", row);
        return;
    }
    double median = mb_field_number(measure, "median");
    mb_escape_gnuplot(out, isnan(median) ? "no figure"
                                         : mb_unit_text(median, mb_chart_text(chart, "unit")).text);
    fprintf(out, " at graph 1, first %d left offset 1,0\nset ytics add (", row);
    mb_escape_gnuplot_tic(out, mb_plot_shorten(mb_chart_series(measure).text, NAME_BYTES).text);
    fprintf(out, " %d)\ncolours[%d] = 0x%s\n", row, row + 1,
            mb_plot_colour((int)mb_field_number(measure, "colour")) + 1);
}

void mb_bars_script(FILE *out, const void *subject)
{
    const struct mb_chart *chart = subject;
    struct mb_plot_scale scale = mb_plot_scale(chart, NAN);
    int rows = each_row(out, chart, NULL);
    mb_plot_begin(out, chart, 130 + ROW_HEIGHT * rows);
    mb_plot_axis(out, chart, "x", &scale);
    fprintf(out,
            "set yrange [%d.6:-0.6]\nset ytics ('' -1) scale 0\nset rmargin 13\nunset key\n"
            "set grid xtics linetype 1 linecolor '#e6e6e6'\nset bars 0.5\narray colours[%d]\n",
            rows - 1, rows);
    each_row(out, chart, print_labels);
    /* The length of a bar means nothing on an axis that has no zero. */
    if (scale.log)
        fputs("plot data using ($2/unit):1:(colours[int($1)+1]) with points pointtype 7 pointsize "
              "1.2 linecolor rgb variable, \\\n",
              out);
    else
        fputs("plot data using ($2/unit):1:(0):($2/unit):($1-0.35):($1+0.35):(colours[int($1)+1]) "
              "\\\n"
              "    with boxxyerror fill solid 0.85 noborder linecolor rgb variable, \\\n",
              out);
    fputs("  data using ($2/unit):1:($3/unit):($4/unit) with xerrorbars pointtype -1 linecolor "
          "'#444444'\n",
          out);
}
