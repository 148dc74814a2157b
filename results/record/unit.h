/* Figures with their units, as people read and type them. Records use ns, B/s, msg/s, % and B. */
#ifndef MB_RESULTS_RECORD_UNIT_H
#define MB_RESULTS_RECORD_UNIT_H

#include <matchbench.h>

struct mb_unit_text {
    char text[64];
};

/* Three significant digits in a fitting unit, such as "1.25 µs". NAN gives "-". */
struct mb_unit_text mb_unit_text(double value, const char *unit);

/* The fitting unit's name, and in *factor how many of the record's units it holds. */
const char *mb_unit_fit(double value, const char *unit, double *factor);

/* Read "2us", "2 µs", "10 GB/s" or "5 M/s" as a value in a record's unit. MB_ERR_ARG says what
 * is wrong. */
mb_status mb_unit_parse(const char *text, double *value, const char **unit);

#endif
