/* What the parts of mb_reproduce() share. */
#ifndef MB_CONFORMANCE_RUNNER_REPRODUCE_STATE_H
#define MB_CONFORMANCE_RUNNER_REPRODUCE_STATE_H

#include "conformance/runner/state.h"

struct mb_reproduction {
    const struct mb_certify *options;
    const json_t *target;
    const struct mb_case_record *failure;
    FILE *log; /* of what was run, and what it printed */
};

/* Whether a trace shows it again, so that its case need not be run. */
static inline bool mb_reproduce_replays(const struct mb_case_record *failure)
{
    return failure->recurs == MB_ANSWER_YES && *failure->trace != '\0';
}

/* ---- reproduce_write.c: each writes a reproducer, or is false if its kind does not suit ---- */

/* One variant of an MPI case, cut from its source. */
bool mb_reproduce_write_case(FILE *to, const struct mb_reproduction *r);

/* A plain MPI program with the one message of a portable case's variant. */
bool mb_reproduce_write_message(FILE *to, const struct mb_reproduction *r);

/* A script that has matchbench run the variant again, or else all that led to the failure. */
bool mb_reproduce_write_variant_script(FILE *to, const struct mb_reproduction *r);
bool mb_reproduce_write_script(FILE *to, const struct mb_reproduction *r);

/* ---- reproduce_run.c ---- */

/* Whether a C file or a script in the run's folder fails within so many tries. MB_ANSWER_NONE if
 * that cannot be told. */
enum mb_answer mb_reproduce_run(const struct mb_reproduction *r, const char *name, int tries);

#endif
