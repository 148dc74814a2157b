/* One target's turn in a round, shared by the part that owns its job and the part that runs its
 * blocks. */
#ifndef MB_BENCH_RUNNER_TURN_H
#define MB_BENCH_RUNNER_TURN_H

#include "bench/runner/state.h"

struct mb_turn {
    struct mb_rounds *runner;
    struct mb_target_state *tested;
    struct mb_job *job;            /* NULL between jobs */
    int pass;                      /* over the job's points */
    bool suspended;                /* a job was, so the rest of the turn is left out */
    enum mb_block_failure failure; /* that a rank reported during the latest block, and: */
    struct mb_rounds_reason cause;
    json_t *blocks; /* for the next "round" record */
};

/* Start a job for this point, and make it ready for blocks. If that fails it returns false, and
 * has dealt with the points from index on that would have shared the job. */
bool mb_turn_start(struct mb_turn *turn, size_t index);

/* Whether the job's traffic takes the path that its figures would name. If not, the target is
 * ruled out, or its job has failed and been dealt with as in mb_turn_start(). */
bool mb_turn_check_path(struct mb_turn *turn, size_t index);

/* Whether a task ended by the target's fault. It notes a job that was suspended. */
bool mb_turn_failed(struct mb_turn *turn, const struct mb_job_outcome *outcome);

/* Close the job, if there is one, and write the "round" record. */
void mb_turn_end(struct mb_turn *turn);

#endif
