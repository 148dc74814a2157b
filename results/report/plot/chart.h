/* Sorting figures into charts, whatever benchmark they come from. */
#ifndef MB_RESULTS_REPORT_PLOT_CHART_H
#define MB_RESULTS_REPORT_PLOT_CHART_H

#include "results/record/figure.h"
#include <matchbench.h>

enum mb_chart_kind {
    MB_CHART_LINES, /* a figure against one numeric parameter */
    MB_CHART_BARS,  /* figures that lie on no line */
    MB_CHART_MAP,   /* one target's figure for each pair of hosts */
};

struct mb_chart {
    enum mb_chart_kind kind;
    json_t *measures; /* of one benchmark and unit; for lines, in the order of the axis */
    json_t *shared;   /* the parameters that they all have in common */
    const char *axis; /* the parameter along the x axis of lines */
    struct mb_label title;
    char name[112]; /* of its files, with no suffix */
    bool drawn;     /* its SVG is there */
};

struct mb_charts {
    struct mb_chart *items;
    size_t count;
    size_t room;
};

/* Put each "measure" record in a chart. Charts of one benchmark follow one another. A record's
 * "series" is its target's name in the report. Free the charts also after an error. */
void mb_charts_make(const json_t *measures, struct mb_charts *charts);
void mb_charts_free(struct mb_charts *charts);

/* A field that all of a chart's records have in common, such as "unit". */
const char *mb_chart_text(const struct mb_chart *chart, const char *field);

bool mb_chart_has_figure(const struct mb_chart *chart);

/* What a record's line or bar is called: its target, and its engine if it has one. */
struct mb_label mb_chart_series(const json_t *measure);

/* The parameters that set a record apart from the others of its series in a chart. */
struct mb_label mb_chart_place(const struct mb_chart *chart, const json_t *measure);

/* A chart's records by series, or by place, as a new object of arrays. */
json_t *mb_chart_by_series(const struct mb_chart *chart);
json_t *mb_chart_by_place(const struct mb_chart *chart);

#endif
