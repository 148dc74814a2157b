/* The parts of the HTML pages. A page has no script, and loads nothing. */
#ifndef MB_RESULTS_REPORT_HTML_PAGE_H
#define MB_RESULTS_REPORT_HTML_PAGE_H

#include "results/report/view.h"
#include "support/escape.h"

/* The head and the heading. */
void mb_page_open(FILE *out, const char *title, const char *more_style);

/* The same, and notices of what is wrong with the records. */
void mb_page_begin(FILE *out, const struct mb_view *view, const char *title);
void mb_page_end(FILE *out);

/* Any value: an object as a list of terms, and an array as a list or a table. */
void mb_page_value(FILE *out, const json_t *value);

/* One term of a <dl>, unless the value is absent or empty. */
void mb_page_term(FILE *out, const char *name, const json_t *value);

/* The terms for some of a record's fields. names ends with NULL. */
void mb_page_terms(FILE *out, const json_t *record, const char *const *names);

/* The term for a file of the run, which opens to its text. Nothing if name is "". */
void mb_page_file(FILE *out, const struct mb_stored_run *run, const char *term, const char *name);

/* A target's verdict, with its reasons and its defects. */
void mb_page_verdict(FILE *out, const struct mb_view *view, const struct mb_column *column);

/* "best" or "worst" if a figure's interval is clear of all the others' in place; otherwise "". */
const char *mb_page_figure_class(const json_t *place, const json_t *measure);

/* A case that failed or was waived: one line, which opens to the evidence. */
void mb_page_failure(FILE *out, const struct mb_column *column, const json_t *record);

/* A new array of the hosts that a page speaks of: for a run of certify, those that ran cases. */
json_t *mb_page_hosts_of(const struct mb_stored_run *run);

/* An array of hosts, with those that are alike shown once. */
void mb_page_hosts(FILE *out, const json_t *hosts);

/* Whether the text of a page has this run in its heading. */
bool mb_page_shows(const char *page, const struct mb_stored_run *run);

/* Sections of report.html. */
void mb_page_choice(FILE *out, const struct mb_view *view);
void mb_page_glance(FILE *out, const struct mb_view *view);
void mb_page_rules(FILE *out, const struct mb_view *view);
void mb_page_plots(FILE *out, const struct mb_view *view);

#endif
