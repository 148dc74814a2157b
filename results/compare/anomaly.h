/* Figures of one target that are slower than its other figures show they need be. */
#ifndef MB_RESULTS_COMPARE_ANOMALY_H
#define MB_RESULTS_COMPARE_ANOMALY_H

#include <jansson.h>

/* A new array of "finding" records for an array of measures. A target gets at most one of each
 * kind, which names the worst case:
 *   larger_is_quicker      a larger message takes less time than a smaller one
 *   equivalent_is_quicker  other calls do a collective's work in less time */
json_t *mb_anomalies(const json_t *measures);

#endif
