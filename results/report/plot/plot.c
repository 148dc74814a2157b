/* What all gnuplot scripts have in common. */
#include "results/report/plot/plot.h"
#include "results/record/unit.h"
#include "support/escape.h"
#include "support/json.h"
#include <math.h>
#include <string.h>

#define LOG_FROM 25.0 /* the spread of values from which an axis is logarithmic */

/* Okabe and Ito's colours without their yellow, then some of Paul Tol's. */
const char *mb_plot_colour(int target)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000000", "#882255",
                                          "#999933", "#332288", "#44aa99", "#888888"};
    return colours[(size_t)target % MB_COUNT(colours)];
}

struct mb_label mb_plot_shorten(const char *text, size_t length)
{
    struct mb_label label = {""};
    if (strlen(text) <= length) {
        mb_label_add(&label, "", text);
        return label;
    }
    size_t head = (length - 3) / 2;
    const char *tail = text + strlen(text) - head;
    while (head > 0 && (text[head] & 0xc0) == 0x80)
        head--;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    memcpy(label.text, text, head);
    mb_label_add(&label, "...", tail);
    return label;
}

void mb_plot_begin(FILE *out, const struct mb_chart *chart, int height)
{
    fprintf(out,
            "# Draw it in this directory with: gnuplot %1$s.gp\n"
            "# or, as png or pdf, with: gnuplot -e \"format='pdf'\" %1$s.gp\n"
            "if (!exists('format')) format = 'svg'\n"
            "set encoding utf8\n"
            "width = %2$d\nheight = %3$d\n"
            "if (format eq 'svg') set terminal svg size width,height dynamic noenhanced "
            "font 'Arial,14' background 'white'\n"
            "if (format eq 'png') set terminal pngcairo size 2*width,2*height noenhanced "
            "font 'Arial,20' linewidth 2 pointscale 2\n"
            "if (format eq 'pdf') set terminal pdfcairo size width/120.,height/120. noenhanced "
            "font 'Arial,12' linewidth 0.8 pointscale 0.7\n"
            "if (!exists('piped')) set output '%1$s.'.format\n"
            "data = '%1$s.dat'\n"
            "set border 3 linecolor '#555555'\n"
            "set tics nomirror out scale 0.5 textcolor '#222222'\n"
            "set title  ",
            chart->name, MB_PLOT_WIDTH, height);
    mb_escape_gnuplot(out, mb_plot_shorten(chart->title.text, 80).text);
    fputc('\n', out);
}

struct mb_plot_scale mb_plot_scale(const struct mb_chart *chart, double also)
{
    struct mb_plot_scale scale = {also, also, also, also, 1, false};
    size_t index;
    json_t *measure;
    json_array_foreach (chart->measures, index, measure) {
        struct mb_estimate figure = mb_figure_estimate(measure);
        scale.least = fmin(scale.least, figure.value);
        scale.most = fmax(scale.most, figure.value);
        scale.low = fmin(scale.low, fmin(figure.value, figure.low));
        scale.high = fmax(scale.high, fmax(figure.value, figure.high));
    }
    bool share = strcmp(mb_chart_text(chart, "unit"), "%") == 0;
    /* A logarithmic axis would hide a twofold difference in peak bandwidth. */
    bool linear = share || strcmp(mb_chart_text(chart, "unit"), "B/s") == 0;
    scale.log =
        !linear && scale.least > 1e-9 && scale.most < 1e18 && scale.most > LOG_FROM * scale.least;
    if (scale.log) {
        scale.low = fmax(scale.low, scale.least / 2) / 1.3;
        scale.high = fmin(scale.high, scale.most * 3) * 1.3;
        return scale;
    }
    scale.low = fmin(scale.least, 0);
    scale.high = share ? fmax(scale.most, 100) : fmin(scale.high, scale.most * 1.5) * 1.05;
    if (!(scale.high > scale.low))
        scale.high = scale.low + 1;
    mb_unit_fit(scale.high / 2, mb_chart_text(chart, "unit"), &scale.factor);
    return scale;
}

static void print_log_tics(FILE *out, const char *axis, const struct mb_plot_scale *scale,
                           const char *unit)
{
    static const int steps[] = {1, 3};
    bool bytes = strcmp(unit, "B") == 0;
    size_t each_decade = !bytes && scale->high < 3000 * scale->low ? 2 : 1;
    double base = bytes ? 16 : 10;
    const char *separator = "";
    fprintf(out, "set logscale %s\nset %stics (", axis, axis);
    for (int power = (int)floor(log(scale->low) / log(base)); pow(base, power) <= scale->high;
         power++) {
        for (size_t i = 0; i < each_decade; i++) {
            double value = steps[i] * pow(base, power);
            fputs(separator, out);
            mb_escape_gnuplot_tic(out, mb_unit_text(value, unit).text);
            fprintf(out, " %.10g", value);
            separator = ", ";
        }
    }
    fputs(")\n", out);
}

static const char *quantity(const char *unit)
{
    static const char *const names[][2] = {
        {"ns", "time"}, {"B/s", "bandwidth"}, {"msg/s", "rate"}, {"B", "size"}, {"%", "share"}};
    for (size_t i = 0; i < MB_COUNT(names); i++) {
        if (strcmp(unit, names[i][0]) == 0)
            return names[i][1];
    }
    return "value";
}

void mb_plot_axis(FILE *out, const struct mb_chart *chart, const char *axis,
                  const struct mb_plot_scale *scale)
{
    static const char *const hints[] = {"lower is better", "", "higher is better"};
    const char *unit = mb_chart_text(chart, "unit");
    double factor;
    struct mb_label label = {""};
    mb_label_add(&label, "", quantity(unit));
    if (scale->log) {
        print_log_tics(out, axis, scale, unit);
        mb_label_add(&label, ", ", "log scale");
    } else {
        mb_label_add(&label, " in ", mb_unit_fit(scale->factor, unit, &factor));
    }
    mb_label_add(&label, "; ", hints[mb_figure_direction(json_array_get(chart->measures, 0)) + 1]);
    fprintf(out, "unit = %#.10g\nset %srange [%#.10g/unit:%#.10g/unit]\nset %slabel ",
            scale->factor, axis, scale->low, scale->high, axis);
    mb_escape_gnuplot(out, label.text);
    fputc('\n', out);
}

void mb_plot_columns(FILE *out, const json_t *measure)
{
    struct mb_estimate figure = mb_figure_estimate(measure);
    const double columns[] = {figure.value, figure.low, figure.high,
                              mb_field_number(measure, "p99"), mb_field_number(measure, "floor")};
    for (size_t i = 0; i < MB_COUNT(columns); i++) {
        if (isnan(columns[i]))
            fputs(" NaN", out);
        else
            fprintf(out, " %.6g", columns[i]);
    }
    fputc('\n', out);
}

mb_status mb_plot_write(const struct mb_chart *chart, const char *dir)
{
    static mb_print_fn *const printers[][2] = {
        [MB_CHART_LINES] = {mb_lines_script, mb_lines_data},
        [MB_CHART_BARS] = {mb_bars_script, mb_bars_data},
        [MB_CHART_MAP] = {mb_map_script, mb_map_data},
    };
    mb_status status = MB_OK;
    for (int i = 0; i < 2 && status == MB_OK; i++) {
        char name[sizeof chart->name + 8];
        snprintf(name, sizeof name, "%s.%s", chart->name, i == 0 ? "gp" : "dat");
        status = mb_file_write(dir, name, printers[chart->kind][i], chart);
    }
    return status;
}
