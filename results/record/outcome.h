/* What the "case" records of a file say, for its reports. */
#ifndef MB_RESULTS_RECORD_OUTCOME_H
#define MB_RESULTS_RECORD_OUTCOME_H

#include "results/record/figure.h"
#include "results/record/schema.h"

enum mb_outcome mb_outcome_of(const json_t *case_record);
enum mb_outcome mb_outcome_worst(const json_t *cases);
const char *mb_outcome_name(enum mb_outcome outcome);
bool mb_outcome_fell_short(const json_t *case_record);
struct mb_label mb_outcome_signature(const json_t *case_record);

/* Such as "118 passed, 2 failed, 4 skipped", with each case counted once. */
struct mb_label mb_outcome_counts(const json_t *cases);

/* A record's case with its variant, if it has one. */
struct mb_label mb_outcome_title(const json_t *case_record);

#endif
