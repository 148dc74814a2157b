/* Finding the hosts and links that stand out among pairs of hosts. */
#ifndef MB_RESULTS_STATS_OUTLIER_H
#define MB_RESULTS_STATS_OUTLIER_H

#include "results/record/figure.h"

/* The name of the host at one end of a pair: "from" or "to". */
struct mb_label mb_pair_host(const json_t *pair, const char *end);

/* pairs holds "measure" records of one target and figure, whose params have "from" and "to".
 * Returns a new array of sentences, empty if nothing stands out. If slow is not NULL, the records
 * that stand out are appended to it. */
json_t *mb_outliers_find(const json_t *pairs, json_t *slow);

#endif
