/* A figure or a verdict over time, as SVG inside the page. Runs are evenly spaced, in their order.
 * Where there are more than columns, two dots stand for the range of several. */
#include "results/record/unit.h"
#include "results/trend/trend_parts.h"
#include "support/escape.h"
#include <math.h>

enum { WIDTH = 390, HEIGHT = 132, LEFT = 84, RIGHT = 382, TOP = 8, BOTTOM = 112, COLUMNS = 100 };

#define MOST_STATES 8 /* whose levels are drawn */

struct plot {
    FILE *out;
    const struct mb_trend *trend;
    double low, high; /* the ends of the axis */
};

static double x_of(const struct mb_trend *trend, double run)
{
    return LEFT + (RIGHT - LEFT) * (run + 0.5) / (double)trend->run_count;
}

static double y_of(const struct plot *plot, double value)
{
    double share = (value - plot->low) / (plot->high - plot->low);
    return BOTTOM - (BOTTOM - TOP) * fmin(fmax(share, 0), 1);
}

static void open_svg(FILE *out, const struct mb_trend *trend, int height, const char *name)
{
    mb_markup(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s over time\">", WIDTH,
              height, name);
    /* The times were checked, and hold only digits and dashes here. */
    fprintf(out,
            "<text x=\"%d\" y=\"%d\">%.10s</text>"
            "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%.10s</text>",
            LEFT, height - 5, trend->runs[0].started, RIGHT, height - 5,
            trend->runs[trend->run_count - 1].started);
}

/* The axis starts at zero, so that noise does not look like a change. */
static void draw_axis(struct plot *plot, const struct mb_trend_figure *figure)
{
    for (size_t i = 0; i < figure->count; i++) {
        plot->low = fmin(plot->low, 1.1 * figure->points[i].value);
        plot->high = fmax(plot->high, 1.1 * figure->points[i].value);
    }
    const char *unit = mb_field_text(figure->about, "unit");
    double factor;
    mb_unit_fit(plot->high, unit, &factor);
    double span = plot->high > plot->low ? (plot->high - plot->low) / factor : 1;
    double step = pow(10, floor(log10(span)));
    step *= factor * (span / step < 2 ? 0.5 : span / step < 5 ? 1 : 2);
    plot->high = plot->low + span * factor;
    for (int tic = (int)ceil(plot->low / step); tic * step <= plot->high; tic++) {
        double y = y_of(plot, tic * step);
        fprintf(plot->out,
                "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">",
                LEFT, y, RIGHT, LEFT - 5, y + 4);
        mb_markup(plot->out, "%s</text>", tic == 0 ? "0" : mb_unit_text(tic * step, unit).text);
    }
}

static size_t column_of(const struct mb_trend *trend, size_t run)
{
    return run * mb_min(trend->run_count, COLUMNS) / trend->run_count;
}

/* One path: the values or the intervals of the points that are in the last one's state, or not. */
static void draw_marks(const struct plot *plot, const struct mb_trend_figure *figure, bool is_like,
                       bool intervals)
{
    const struct mb_trend_point *points = figure->points;
    fprintf(plot->out, "<path class=\"%s %s\" d=\"", intervals ? "interval" : "value",
            is_like ? "like" : "unlike");
    for (size_t first = 0, end = 0; first < figure->count; first = end) {
        size_t column = column_of(plot->trend, points[first].run);
        double low = NAN, high = NAN, run = 0;
        for (; end < figure->count && column_of(plot->trend, points[end].run) == column; end++) {
            if ((points[end].state == 0) != is_like)
                continue;
            low = fmin(low, intervals ? points[end].low : points[end].value);
            high = fmax(high, intervals ? points[end].high : points[end].value);
            run = points[end].run;
        }
        if (isnan(low) || isnan(high))
            continue;
        double x = x_of(plot->trend, run);
        fprintf(plot->out, "M%.0f %.1f", x, y_of(plot, low));
        if (intervals)
            fprintf(plot->out, "V%.1f", y_of(plot, high));
        else if (high > low)
            fprintf(plot->out, "v0M%.0f %.1fv0", x, y_of(plot, high));
        else
            fputs("v0", plot->out);
    }
    fputs("\"/>", plot->out);
}

/* The levels of one state, and a line at each change in it. */
static void draw_levels(const struct plot *plot, const struct mb_trend_figure *figure,
                        uint16_t state)
{
    const struct mb_trend_point *first = NULL, *last = NULL;
    for (size_t i = 0; i <= figure->count; i++) {
        const struct mb_trend_point *point = i < figure->count ? &figure->points[i] : NULL;
        if (point != NULL && (point->state != state || isnan(point->level)))
            continue;
        if (last != NULL && (point == NULL || point->level != last->level)) {
            fprintf(plot->out, "<path class=\"level\" d=\"M%.1f %.1fH%.1f\"/>",
                    x_of(plot->trend, first->run - 0.5), y_of(plot, last->level),
                    x_of(plot->trend, last->run + 0.5));
            first = NULL;
        }
        if (point == NULL)
            break;
        if (first == NULL && last != NULL) {
            fprintf(plot->out, "<path class=\"change\" d=\"M%.1f %dV%d\">",
                    x_of(plot->trend, point->run - 0.5), TOP, BOTTOM);
            mb_markup(plot->out, "<title>%s</title></path>",
                      mb_trend_run_label(plot->trend, point->run).text);
        }
        first = first != NULL ? first : point;
        last = point;
    }
}

void mb_trend_plot_figure(FILE *out, const struct mb_trend *trend,
                          const struct mb_trend_figure *figure)
{
    struct plot plot = {out, trend};
    open_svg(out, trend, HEIGHT, mb_figure_name(figure->about).text);
    draw_axis(&plot, figure);
    for (int is_like = 0; is_like < 2; is_like++) {
        if (trend->run_count <= COLUMNS)
            draw_marks(&plot, figure, is_like, true);
        draw_marks(&plot, figure, is_like, false);
    }
    for (uint16_t state = 0; state < MOST_STATES; state++)
        draw_levels(&plot, figure, state);
    fputs("</svg>", out);
}

void mb_trend_plot_verdicts(FILE *out, const struct mb_trend *trend,
                            const struct mb_trend_target *target)
{
    enum { ROW = 17 };
    open_svg(out, trend, MB_TREND_CERTIFIED * ROW + 26, "the verdict");
    for (int verdict = MB_TREND_CERTIFIED; verdict > MB_TREND_NO_VERDICT; verdict--) {
        int y = (MB_TREND_CERTIFIED - verdict) * ROW + 12;
        mb_markup(out,
                  "<path class=\"grid\" d=\"M%d %dH%d\"/>"
                  "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>"
                  "<path class=\"value verdict%d\" d=\"",
                  LEFT, y, RIGHT, LEFT - 5, y + 4, mb_trend_verdict_words[verdict], verdict);
        size_t drawn = SIZE_MAX;
        for (const struct mb_trend_entry *entry = target->entries;
             entry < target->entries + target->entry_count; entry++) {
            if ((int)entry->verdict != verdict || column_of(trend, entry->run) == drawn)
                continue;
            drawn = column_of(trend, entry->run);
            fprintf(out, "M%.0f %dv6", x_of(trend, entry->run), y - 3);
        }
        fputs("\"/>", out);
    }
    fputs("</svg>", out);
}
