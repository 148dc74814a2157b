/* What "case" records say. */
#ifndef MB_RESULTS_RECORD_OUTCOME_H
#define MB_RESULTS_RECORD_OUTCOME_H

#include "results/record/figure.h"
#include "results/record/schema.h"

enum mb_outcome mb_outcome_of(const json_t *case_record);
enum mb_outcome mb_outcome_worst(const json_t *cases);
const char *mb_outcome_name(enum mb_outcome outcome);

/* Whether variants that had to run did not. Those that a known defect is presumed to fail stand or
 * fall with that defect. */
bool mb_outcome_fell_short(const json_t *case_record);

/* A failure's signature for people: "truncate.bounds, mismatch, overrun". */
struct mb_label mb_outcome_signature(const json_t *case_record);

/* Such as "118 passed, 2 failed, 4 skipped", with each case counted once. */
struct mb_label mb_outcome_counts(const json_t *cases);

/* A record's case with its variant, if it has one. */
struct mb_label mb_outcome_title(const json_t *case_record);

#endif
