/* What the files of a report are written from. */
#ifndef MB_RESULTS_REPORT_VIEW_H
#define MB_RESULTS_REPORT_VIEW_H

#include "results/record/outcome.h"
#include "results/record/reader.h"
#include "results/report/plot/chart.h"
#include "results/report/report.h"
#include "results/verdict/verdict.h"
#include "support/file.h"

#define MB_BUG_REPORT_DIR "bug-reports"

/* One target of one run. Its "case" and "measure" records have its name in "series", and the
 * number that it shares with the same target in other runs in "colour". */
struct mb_column {
    const struct mb_stored_run *run;
    const char *target;
    const json_t *record;  /* its "target" record, or null */
    const json_t *verdict; /* what its records earn; NULL in a run of bench */
    json_t *name;          /* its label, with its target or run if another has that too */
    json_t *cases;
    json_t *applications;          /* those that its defects are matched with, or NULL */
    struct mb_judgement judgement; /* begun, so that it has the defects */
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
mb_status mb_view_load(const struct mb_report_request *request, struct mb_view *view);
void mb_view_free(struct mb_view *view);

/* The files. Their subject is the view. */
mb_print_fn mb_page_report, mb_page_certificate, mb_junit_print, mb_csv_print,
    mb_waiver_draft_print;

/* Write one for each defect, into MB_BUG_REPORT_DIR under dir, by these names. */
mb_status mb_bug_reports_write(const struct mb_view *view, const char *dir);
struct mb_label mb_bug_report_name(const struct mb_column *column, const struct mb_defect *defect);

/* The text of a file that a record names, for the caller to free. Records may come from elsewhere,
 * so it is NULL unless the file is inside their own directory. */
char *mb_view_attachment(const struct mb_stored_run *run, const char *name);

#endif
