/* One target's turn in a round, shared by the part that owns its job and the part that runs its
 * blocks. */
#ifndef MB_BENCH_VISIT_H
#define MB_BENCH_VISIT_H

#include "bench/runner.h"

struct mb_visit {
    struct mb_runner *runner;
    struct mb_entrant *entrant;
    struct mb_job *job; /* NULL between jobs */
    bool suspended;     /* a job was, so the rest of the turn is left out */
    json_t *failure;    /* the event that a rank emitted during the latest block */
    json_t *blocks;     /* for the next "round" record */
};

/* Start a job for this point, and make it ready for blocks. If that fails it returns false, and
 * has dealt with the points from index on that would have shared the job. */
bool mb_visit_start(struct mb_visit *visit, size_t index);

/* Whether the job's traffic takes the path that its figures would name. If not, the target is
 * ruled out, or its job has failed and been dealt with as in mb_visit_start(). */
bool mb_visit_check_path(struct mb_visit *visit, size_t index);

/* Whether a task ended by the target's fault. It notes a job that was suspended. */
bool mb_visit_failed(struct mb_visit *visit, const struct mb_job_outcome *outcome);

/* Close the job, if there is one, and write the "round" record. */
void mb_visit_end(struct mb_visit *visit);

#endif
