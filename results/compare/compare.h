/* What changed between two runs. */
#ifndef MB_RESULTS_COMPARE_COMPARE_H
#define MB_RESULTS_COMPARE_COMPARE_H

#include "results/compare/significance.h"
#include "results/record/reader.h"
#include "results/verdict/exit_status.h"

#define MB_COMPARE_TOLERANCE 0.10

struct mb_comparison {
    struct mb_shift *shifts; /* one for each figure that both runs have */
    size_t shift_count;
    size_t kinds[MB_SHIFT_KINDS]; /* how many shifts are of each kind */
    size_t cases;                 /* that both runs have */
    /* Arrays of sentences. */
    json_t *lost;        /* targets, capabilities, cases and figures that went missing */
    json_t *worse;       /* cases and verdicts */
    json_t *changed;     /* those that got better, and what is new */
    json_t *differences; /* between the machines, libraries and settings */
    json_t *doubts;      /* what keeps it from saying that all is well */
    struct mb_exit_comparison found; /* for mb_exit_of_comparison() */
};

/* The runs must outlive the comparison. */
void mb_compare(const struct mb_stored_run *old, const struct mb_stored_run *new, double tolerance,
                struct mb_comparison *comparison);
void mb_compare_free(struct mb_comparison *comparison);

#endif
