/* gnuplot scripts and their data, and running gnuplot on them. */
#ifndef MB_RESULTS_REPORT_PLOT_PLOT_H
#define MB_RESULTS_REPORT_PLOT_PLOT_H

#include "results/report/plot/chart.h"
#include "support/file.h"

#define MB_PLOT_DIR "plots"
#define MB_PLOT_WIDTH 720

/* Write NAME.gp and NAME.dat in dir. A record's "colour" numbers its target in the report. */
mb_status mb_plot_write(const struct mb_chart *chart, const char *dir);

/* Run gnuplot on the script, to make NAME.FORMAT. MB_ERR_UNAVAILABLE if gnuplot is not there. */
mb_status mb_plot_draw(const struct mb_chart *chart, const char *dir, const char *format);

/* A record's colour, as "#rrggbb". */
const char *mb_plot_colour(int target);

/* The rest is for the files that write one kind of chart. Their subject is the chart. */
mb_print_fn mb_lines_script, mb_lines_data, mb_bars_script, mb_bars_data, mb_map_script,
    mb_map_data;

/* The start of every script: terminal, output, title and style. */
void mb_plot_begin(FILE *out, const struct mb_chart *chart, int height);

/* How a chart's values are laid along an axis. */
struct mb_plot_scale {
    double least; /* of the medians */
    double most;
    double low; /* the ends of the axis */
    double high;
    double factor; /* the script divides values by this */
    bool log;
};

/* Cover the medians, and their intervals as far as leaves the medians readable. */
struct mb_plot_scale mb_plot_scale(const struct mb_chart *chart, double also);

/* Set the range, tics and label of an axis: "x", "y" or "cb". */
void mb_plot_axis(FILE *out, const struct mb_chart *chart, const char *axis,
                  const struct mb_plot_scale *scale);

/* The columns median, low, high, p99 and floor, and the end of the line. */
void mb_plot_columns(FILE *out, const json_t *measure);

/* A label that keeps its two ends, and has at most length bytes. */
struct mb_label mb_plot_shorten(const char *text, size_t length);

#endif
