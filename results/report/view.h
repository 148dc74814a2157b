/* What the files of a report are written from. */
#ifndef MB_RESULTS_REPORT_VIEW_H
#define MB_RESULTS_REPORT_VIEW_H

#include "results/record/outcome.h"
#include "results/record/reader.h"
#include "results/report/plot/chart.h"
#include "results/report/report.h"
#include "support/file.h"

/* One target of one run. Its "case" and "measure" records have its name in "series", and the
 * number that it shares with the same target in other runs in "colour". */
struct mb_column {
    const struct mb_stored_run *run;
    const char *target;
    const json_t *record;  /* its "target" record, or null */
    const json_t *verdict; /* what its records earn; NULL in a run of bench */
    json_t *name;          /* the target, and with several runs also the run */
    json_t *cases;
};

struct mb_view {
    struct mb_stored_run runs[MB_REPORT_MAX_RUNS];
    size_t run_count;
    struct mb_column *columns;
    size_t column_count;
    json_t *measures; /* of all runs */
    struct mb_charts charts;
    char plot_dir[PATH_MAX];
};

/* view starts all zero. Free it also after an error. */
mb_status mb_view_load(const char *const *dirs, size_t count, struct mb_view *view);
void mb_view_free(struct mb_view *view);

/* The files. Their subject is the view. */
mb_print_fn mb_page_report, mb_page_certificate, mb_junit_print, mb_csv_print;

#endif
