/* What tells one way of failing from another, in any run and in any wording. */
#ifndef MB_RESULTS_VERDICT_SIGNATURE_H
#define MB_RESULTS_VERDICT_SIGNATURE_H

#include "results/record/figure.h"
#include "results/record/schema.h"

/* The id of every check that finds a write outside a buffer. */
#define MB_CHECK_OVERRUN "overrun"

/* No text is NULL. Records of release 1.0 have an empty check and frame. */
struct mb_signature {
    const char *rule;
    enum mb_cause cause;
    const char *check; /* the id of what was checked or waited for; of a crash, the signal */
    const char *frame; /* of a crash, the top frame in the library: "libmpi.so:MPI_Finalize" */
};

/* "mismatch", "timeout" or "crash". */
const char *mb_cause_name(enum mb_cause cause);

/* The signature of a case that failed or was waived. It borrows the record's texts. */
struct mb_signature mb_signature_of(const struct mb_case_record *record);

/* The same for people: "truncate.bounds, mismatch, overrun". */
struct mb_label mb_signature_label(const struct mb_case_record *record);

/* Whether two failures are the same. A check or frame that either lacks does not count. */
bool mb_signature_same(const struct mb_signature *a, const struct mb_signature *b);

/* Whether it is a crash, a hang or an overrun, as against a plain mismatch. */
bool mb_signature_is_grave(const struct mb_signature *signature);

#endif
