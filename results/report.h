/* Everything that is made from stored records: pages, tables and plots. */
#ifndef MB_RESULTS_REPORT_H
#define MB_RESULTS_REPORT_H

#include <matchbench.h>

/* Read DIR/results.jsonl, whole or cut short, and write beside it report.html, results.csv and
 * plots/, and for a run of certify also certificate.html and junit.xml. Prints where they are on
 * standard output, and what is missing, such as gnuplot, on standard error.
 *   MB_ERR_ARG     the records cannot be read
 *   MB_ERR_SYSTEM  a file cannot be written */
mb_status mb_report_write(const char *dir);

#endif
