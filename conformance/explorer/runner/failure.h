/* What the explorer does with a failure: run it again, shrink it, and report it. */
#ifndef MB_CONFORMANCE_EXPLORER_RUNNER_FAILURE_H
#define MB_CONFORMANCE_EXPLORER_RUNNER_FAILURE_H

#include "conformance/explorer/runner/job.h"
#include "conformance/runner/supervisor_case.h"

struct mb_explorer_failure {
    struct mb_program *program;
    struct mb_finding finding;
    bool recurs; /* the program has failed in ranks that had run no other */
};

/* Run a program at changing paces until it fails, at most so many times, and until a time. */
struct mb_repeat {
    unsigned runs; /* counts down */
    uint64_t until;
    uint64_t patience;
};
mb_status mb_explorer_repeat(struct mb_explorer_job *runner, const struct mb_program *program,
                             struct mb_repeat *repeat, struct mb_finding *finding);

/* Replace a failure with the smallest that fails alike and can be found in about so long. It is
 * still valid after an error. */
mb_status mb_explorer_shrink(struct mb_explorer_job *runner, uint64_t ns,
                             struct mb_explorer_failure *failure);

/* Make a hang MB_SYMPTOM_BLOCKED if the program waits behind a message that has no receive, and a
 * trial shows that the target does hold up what follows the program's messages. */
mb_status mb_explorer_excuse(struct mb_explorer_job *runner, struct mb_explorer_failure *failure);

/* Record a failure of the case, with its trace, and a reproducer if one can be written. */
void mb_explorer_report(const struct mb_explorer_job *runner,
                        const struct mb_explorer_failure *failure);

#endif
