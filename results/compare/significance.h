/* Deciding which of many figures have shifted between two runs. */
#ifndef MB_RESULTS_COMPARE_SIGNIFICANCE_H
#define MB_RESULTS_COMPARE_SIGNIFICANCE_H

#include "results/stats/stats.h"
#include <matchbench.h>

enum mb_shift_kind {
    MB_SHIFT_SLOWER,
    MB_SHIFT_FASTER,
    MB_SHIFT_SAME,
    MB_SHIFT_NOISY,
    MB_SHIFT_UNJUDGED, /* neither direction is better */
    MB_SHIFT_KINDS,
};

struct mb_shift {
    const json_t *old; /* two "measure" records that have a median */
    const json_t *new;
    struct mb_estimate ratio; /* new over old, with its 95% interval */
    enum mb_shift_kind kind;
    bool by_load; /* it is too noisy to tell only because the host was busier in one run */
};

/* Set ratio and kind in each. tolerance is the share, such as 0.05, that counts as no change. */
void mb_significance_judge(struct mb_shift *shifts, size_t count, double tolerance);

/* False for a figure that is too noisy to tell, and either has too few like rounds or looks worse
 * by more than the tolerance. */
bool mb_shift_was_compared(const struct mb_shift *shift, double tolerance);

/* Whether it is not called slower, though its whole interval is worse than the tolerance allows, or
 * though it would be on an equally busy host. */
bool mb_shift_is_unconfirmed(const struct mb_shift *shift, double tolerance);

/* Runs drift apart, so no number of rounds shows a ratio to be the same within less than this. */
double mb_shift_least_tolerance(void);

const char *mb_shift_name(enum mb_shift_kind kind);

#endif
