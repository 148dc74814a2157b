/* Everything that is made from stored records: pages, tables and plots. */
#ifndef MB_RESULTS_REPORT_REPORT_H
#define MB_RESULTS_REPORT_REPORT_H

#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

#define MB_REPORT_MAX_RUNS 32

/* Read DIR/results.jsonl, whole or cut short, and write beside it report.html, results.csv and
 * plots/, and for a run of certify also certificate.html, junit.xml, defects.jsonl, bug-reports/
 * and, unless it is there, waivers.ini. Prints where they are on standard output, and a gnuplot
 * that is missing or fails on standard error. MB_ERR_ARG     the records cannot be read, or the
 * directory holds another run; or a line is damaged or a stored verdict is overruled, and the
 * report is written all the same MB_ERR_SYSTEM  a file cannot be written */
mb_status mb_report_write(const char *dir);

struct mb_report_request {
    const char *const *dirs; /* several are laid over one another, and get no certificate */
    size_t count;
    const char *out;            /* NULL: beside the records, or a new directory for several */
    const char *const *formats; /* "png" or "pdf", drawn as well as SVG */
    size_t format_count;
    json_t *applications; /* from mb_imports_read(), in place of those in the records; or NULL */
    bool quiet;           /* do not print where the files are */
};

/* The same, with choices. Where formats are asked for, a plot that is not drawn is an error. */
mb_status mb_report_make(const struct mb_report_request *request);

#endif
