/* Cases whose body runs in the supervisor, and starts jobs of its own. */
#ifndef MB_CONFORMANCE_RUNNER_SUPERVISOR_CASE_H
#define MB_CONFORMANCE_RUNNER_SUPERVISOR_CASE_H

#include "conformance/rank/case.h"
#include "conformance/runner/certify.h"
#include "impl/util/compiler.h"
#include "results/verdict/signature.h"

/* Define such a case, whose body sees r. Of mb_case_def, the fields that choose whether it runs
 * apply, and so do threads and env. On libfabric it runs once for each way of carrying the
 * source, unless .one_source_mode is set. */
#define MB_SUPERVISOR_CASE(group, id, ...)                                                         \
    MB_CASE_OF_KIND(supervise, struct mb_case_result *r, group, id, __VA_ARGS__)

const struct mb_certify *mb_case_result_options(const struct mb_case_result *r);

/* The target's attributes, with only the capabilities that passed their trial. */
const struct mb_attr *mb_case_result_attr(const struct mb_case_result *r);

/* As mb_case_owes(). */
bool mb_case_result_owes(const struct mb_case_result *r, const char *rule);

/* Start a job with the target, site, layer and environment of this case, and make its connections.
 * After an error the case gives up. */
mb_status mb_jobs_start_own(struct mb_case_result *r, int ranks, struct mb_job **job);

/* Close a job in which nothing has failed, and judge how it ends. job may be NULL. */
void mb_jobs_close_own(struct mb_case_result *r, struct mb_job *job);

/* Whether the case may leave out what is still to come: see conformance/runner/budget.c. */
bool mb_budget_may_cut(const struct mb_case_result *r);

struct mb_failure {
    struct mb_signature signature; /* a NULL rule means the case's own, and a NULL frame none */
    const char *variant;           /* "key=value key=value", or NULL */
    const char *way;      /* failures with the same signature and way share a record; or NULL */
    const char *expected; /* both are phrases */
    const char *seen;
    int rank; /* or -1 */

    /* The rest may be zero. */
    const struct mb_job_stacks *stacks;
    json_t *after;     /* of a bad close: the names of the cases that those ranks had run */
    const char *trace; /* these two are from mb_evidence_attach() */
    const char *reproducer;
    enum mb_answer recurs; /* if so, `certify --replay` on the trace is how to run it again */
};

/* Fill in the cause, the rank, the stacks and what was expected, and of a crash its check and
 * frame. The failure borrows from the outcome. */
void mb_failure_from_outcome(struct mb_failure *failure, const struct mb_job_outcome *outcome);

void mb_case_result_fail(struct mb_case_result *r, const struct mb_failure *failure);

/* Write a file in the run's directory, under a name made from the target, the case and suffix,
 * such as ".trace". Returns a new string with its path from that directory; NULL if the run keeps
 * no files, or on an error. */
char *mb_evidence_attach(struct mb_case_result *r, const char *suffix, const char *text,
                         size_t len);

/* Add to the record's "checks". A case that neither checks, fails nor skips is an error. */
void mb_case_result_count(struct mb_case_result *r, uint64_t checks);

/* Say how many parts the case has, and how many of them ran to their end. */
void mb_case_result_progress(struct mb_case_result *r, size_t planned, size_t ran);

/* As mb_case_skip() and the notes of conformance/rank/case.h. */
void mb_case_result_skip(struct mb_case_result *r, const char *format, ...) MB_PRINTF(2, 3);
void mb_case_result_note_number(struct mb_case_result *r, const char *name, int64_t number);
void mb_case_result_note_flag(struct mb_case_result *r, const char *name, bool flag);
void mb_case_result_note_text(struct mb_case_result *r, const char *name, const char *text);

/* Say that the case could not be finished, for the cause in mb_last_error(), as when its ranks
 * do not start. The run is then incomplete. */
void mb_case_result_give_up(struct mb_case_result *r);

#endif
