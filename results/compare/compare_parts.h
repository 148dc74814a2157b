/* What the files of a comparison share. */
#ifndef MB_RESULTS_COMPARE_COMPARE_PARTS_H
#define MB_RESULTS_COMPARE_COMPARE_PARTS_H

#include "results/compare/compare.h"

struct mb_pairing {
    const struct mb_stored_run *old;
    const struct mb_stored_run *new;
    double tolerance;
    struct mb_comparison *out;
};

/* One target's arrays of "case" records, or of "measure" records. Either may be NULL. */
void mb_compare_cases(struct mb_pairing *pairing, const char *target, const json_t *old,
                      const json_t *new);
void mb_compare_figures(struct mb_pairing *pairing, const char *target, const json_t *old,
                        const json_t *new);

/* Once the shifts are judged, count their kinds and how many could be compared. */
void mb_compare_count_figures(struct mb_pairing *pairing);

#endif
