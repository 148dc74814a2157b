/* What changed between two runs. */
#ifndef MB_RESULTS_COMPARE_COMPARE_H
#define MB_RESULTS_COMPARE_COMPARE_H

#include "results/compare/significance.h"
#include "results/record/reader.h"
#include "results/verdict/exit_status.h"

#define MB_COMPARE_TOLERANCE 0.10

enum mb_compare_part {
    MB_COMPARE_VERDICTS = 1,
    MB_COMPARE_CASES = 2, /* and capabilities */
    MB_COMPARE_FIGURES = 4,
};

struct mb_compare_request {
    double tolerance;
    json_t *pairs;      /* from mb_pairs_read(), or NULL */
    bool only_pairs;    /* the other targets are neither paired nor missed */
    unsigned leave_out; /* a set of mb_compare_part */
};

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
    json_t *held;                    /* records that shifts point to, and neither run has */
};

/* The runs must outlive the comparison. They may be one run. */
void mb_compare(const struct mb_stored_run *old, const struct mb_stored_run *new,
                const struct mb_compare_request *request, struct mb_comparison *comparison);
void mb_compare_free(struct mb_comparison *comparison);

/* A new array of sentences: how the hosts of two runs differ, and a target's library and settings.
 */
json_t *mb_compare_conditions(const struct mb_stored_run *old, const char *old_target,
                              const struct mb_stored_run *new, const char *new_target);

bool mb_compare_same_but_for_numbers(const char *a, const char *b);

/* A new text: what a comparison calls a pair of targets. */
json_t *mb_compare_name(const char *old, const char *new);

/* Whether two shifts are of one pair of targets. */
bool mb_compare_same_pair(const struct mb_shift *a, const struct mb_shift *b);

/* How a figure's reused buffers were laid out, or "". Another layout makes another figure. */
const char *mb_compare_layout(const json_t *measure);

#endif
