/* What the files of a comparison share. */
#ifndef MB_RESULTS_COMPARE_COMPARE_PARTS_H
#define MB_RESULTS_COMPARE_COMPARE_PARTS_H

#include "results/compare/compare.h"

struct mb_pairing {
    const struct mb_stored_run *old;
    const struct mb_stored_run *new;
    double tolerance;
    struct mb_comparison *out;
    const char *old_target; /* the pair in hand, and what sentences call it */
    const char *new_target;
    const char *name;
};

/* List the differences between the runs' hosts, and between the pair's libraries and settings. */
void mb_compare_machines(struct mb_pairing *pairing);
void mb_compare_libraries(struct mb_pairing *pairing);

/* The pair's arrays of "case" records, or of "measure" records. */
void mb_compare_cases(struct mb_pairing *pairing, const json_t *old, const json_t *new);
void mb_compare_figures(struct mb_pairing *pairing, const json_t *old, const json_t *new);

/* Once the shifts are judged, count their kinds and how many could be compared. */
void mb_compare_count_figures(struct mb_pairing *pairing);

#endif
