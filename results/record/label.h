/* What pages and the terminal call a target. */
#ifndef MB_RESULTS_RECORD_LABEL_H
#define MB_RESULTS_RECORD_LABEL_H

#include "results/record/figure.h"

/* The name that the user gave, or else the library and its version: "Open MPI 5.0.11". Our own
 * links and plug-ins keep the target as typed. record is its "target" record, or NULL. */
struct mb_label mb_target_label(const char *target, const json_t *record);

#endif
