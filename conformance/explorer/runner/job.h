/* Running programs from the supervisor. The ranks check what they are given, and the supervisor
 * checks their history, out of the reach of a target that corrupts memory. */
#ifndef MB_CONFORMANCE_EXPLORER_RUNNER_JOB_H
#define MB_CONFORMANCE_EXPLORER_RUNNER_JOB_H

#include "conformance/explorer/generate.h"
#include "conformance/explorer/rank/execute.h"
#include "conformance/runner/supervisor_case.h"

/* Set r, and leave the rest zero. */
struct mb_explorer_job {
    struct mb_case_result *r;
    struct mb_job *job;
    int ranks;
    struct mb_job_outcome crash; /* the latest */
    struct mb_job_stacks hang;   /* likewise; empty if a rank itself gave up waiting */
    uint64_t operations;         /* in the runs that passed */
    uint64_t busy; /* nanoseconds of processor time that the busiest rank of each took */
};

/* See to it that so many ranks are running. Errors are those of mb_job_start(). */
mb_status mb_explorer_job_start(struct mb_explorer_job *runner, int ranks);

/* Close the ranks, and judge how they end. */
void mb_explorer_job_stop(struct mb_explorer_job *runner);

/* Run a settled program once. If it has a recipe, the ranks are sent that instead, which is
 * shorter. After a finding the ranks are stopped, so that no run meets what another left behind.
 * An error means that nothing could be told: MB_ERR_CANCELLED if the user asked to stop. */
mb_status mb_explorer_job_run(struct mb_explorer_job *runner, const struct mb_program *program,
                              const struct mb_recipe *recipe, struct mb_pace pace,
                              struct mb_finding *finding);

#endif
