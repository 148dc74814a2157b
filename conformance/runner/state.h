/* The supervisor's state while it certifies one target. Not for cases. */
#ifndef MB_CONFORMANCE_RUNNER_STATE_H
#define MB_CONFORMANCE_RUNNER_STATE_H

#include "conformance/case_task.h"
#include "conformance/defects/known.h"
#include "conformance/runner/supervisor_case.h"
#include "support/paths.h"

#define MB_MAX_ENV 16

struct mb_certify_state {
    const struct mb_certify *options;
    const json_t *asked;              /* the rules that the profile requires, or NULL */
    struct mb_attr attr;              /* with the capabilities that have passed their trial */
    const char *keys;                 /* of the pass, such as "source=tag"; or "" */
    const char *setting;              /* the variable that goes with keys, or NULL */
    struct mb_memory_pairing pairing; /* the memory that goes with them */
    json_t *memory;       /* for the "coverage" record; NULL if only the host's is asked for */
    bool passing_tried;   /* progress.passes has been tried with these keys */
    bool holds_up;        /* and it was broken */
    char no_threads[512]; /* the target's words, if it has refused threads */

    json_t *variables; /* the notes of MB_CASE_READS_VARIABLES, once it has run */

    struct mb_job *job; /* kept for the next case that can use it; or NULL */
    const struct mb_case_def *job_def;
    int job_ranks;
    json_t *job_cases;              /* the names of those that it has run */
    struct mb_case_result *closing; /* gathers the bad ends of jobs */
    json_t *hosts; /* as mb_job_host_names(), of jobs whose traffic has been checked */

    struct mb_records *records;
    json_t *target;         /* the first of them, from the first job on */
    size_t announced;       /* how many of them take_record has been told of */
    bool described;         /* the "target" record is complete */
    bool failed;            /* a required rule has been broken */
    bool rejected;          /* so that no waiver, and no --expect-known, excuses it */
    bool unreachable;       /* its ranks cannot exchange a message */
    unsigned hangs;         /* since it was rejected */
    json_t *known_hangs;    /* that have been seen: each has its "entry" and "variants" */
    unsigned failed_starts; /* in a row */
    mb_status status;       /* why the run is incomplete, or MB_OK */
    char cause[1024];
};

/* One case on its way to its records. */
struct mb_case_result {
    struct mb_certify_state *run;
    const struct mb_case_def *def;
    const char *env[MB_MAX_ENV];
    uint64_t started;
    uint64_t checks;
    size_t planned;  /* variants, less those that the target lawfully cannot run */
    size_t ran;      /* to an outcome */
    size_t presumed; /* left out, since a known defect would fail them too */
    bool unfinished;
    bool has_known_defect;      /* under a required rule, and not waived */
    struct mb_records failures; /* variants that failed alike share one */
    json_t *ways;               /* the "way" of each of those */
    json_t *notes;
    json_t *skipped;
    uint64_t missing; /* capabilities */
};

/* ---- certify.c ---- */

/* Note that the run is incomplete, for the cause in mb_last_error(). The first cause counts. */
void mb_certify_spoil(struct mb_certify_state *run, mb_status status);

/* How many ranks a case runs on. */
int mb_certify_ranks(const struct mb_certify *options, const struct mb_case_def *def);

/* ---- case_result.c ---- */

void mb_case_result_begin(struct mb_case_result *r, struct mb_certify_state *run,
                          const struct mb_case_def *def);

/* Add the case's records to the run's, and free r. Returns whether it passed. */
bool mb_case_result_end(struct mb_case_result *r);

/* Free r, and leave no record of it. */
void mb_case_result_drop(struct mb_case_result *r);

struct mb_recorded {
    bool rejects;      /* its rule is required, and no waiver covers it */
    const char *known; /* the pattern of variants of the known defect that it is, or NULL */
};

/* As mb_case_result_fail(), for a variant that has the run's keys already. */
struct mb_recorded mb_case_result_record(struct mb_case_result *r,
                                         const struct mb_failure *failure);

/* ---- resume.c ---- */

/* Run the case's body on so many ranks, and resume it in new ones after a hang or a crash. */
void mb_resume_case(struct mb_case_result *r, int ranks);

/* ---- site_cases.c ---- */

/* The note of a failed case that lists the thresholds which it was given, with commas between. */
#define MB_NOTE_THRESHOLDS "thresholds"

/* Whether the run's planted fault is in that folder. */
bool mb_site_cases_are_planted(const struct mb_certify *options, const char *folder);

/* Have the site's mpicc build a folder of conformance/cases/mpi/site for this run. */
mb_status mb_site_cases_build(const struct mb_certify_state *run, const char *folder,
                              struct mb_path *object);

/* What the library's control variables tell, as a borrowed object, and the thresholds among that.
 */
const json_t *mb_site_cases_variables(struct mb_certify_state *run);
void mb_site_cases_thresholds(struct mb_certify_state *run, size_t *thresholds, size_t most);

/* Run a case in ranks of its own, with no effect on the verdict. The caller drops the result. */
void mb_site_cases_try(struct mb_case_result *trial, struct mb_certify_state *run,
                       const struct mb_case_def *def);

/* ---- memory.c ---- */

/* Whether a case runs with the memory of this pass. */
bool mb_memory_suits(const struct mb_certify_state *run, const struct mb_case_def *def);

/* Note that run->job has opened with that memory, or why the target would not. */
void mb_memory_note_job(struct mb_certify_state *run);
void mb_memory_note_refusal(struct mb_certify_state *run, const char *cause);

/* ---- evidence.c ---- */

/* Each returns a new string. The first is where a known defect's reproducer is: beside the results,
 * if it can be put there. The second is the command that shows a failure again. */
char *mb_evidence_reproducer(const struct mb_certify *options, const char *name);
char *mb_evidence_rerun(const struct mb_case_result *r, const struct mb_failure *failure);

/* That command in three parts. The second has the trace that was replayed, or the cases after which
 * ranks ended badly, or else the one case. */
void mb_evidence_quote_start(FILE *to, const struct mb_certify *options, const json_t *target);
void mb_evidence_quote_cases(FILE *to, const struct mb_certify *options, const char *case_name,
                             const json_t *after);
void mb_evidence_quote_options(FILE *to, const struct mb_certify *options);

/* As mb_evidence_attach(), under the name of a case or a defect. */
char *mb_evidence_write(const struct mb_certify *options, const char *case_name, const char *suffix,
                        const char *text, size_t len);

/* ---- jobs.c ---- */

/* The variables that a case's ranks get. */
void mb_jobs_list_env(const struct mb_certify_state *run, const struct mb_case_def *def,
                      const char *env[MB_MAX_ENV]);

/* Start two ranks in run->job, which have only opened the target. */
mb_status mb_jobs_open(struct mb_certify_state *run);

/* Make the connections of that job, and check where its traffic goes. */
void mb_jobs_connect(struct mb_certify_state *run);

/* Have a job in run->job that suits the case. */
mb_status mb_jobs_start(struct mb_case_result *r, int ranks);

/* Close run->job, if there is one, and judge how it ends. r is the case that is running, or NULL.
 */
void mb_jobs_close(struct mb_certify_state *run, struct mb_case_result *r);

/* End run->job with no such judgement. */
void mb_jobs_kill(struct mb_certify_state *run);

/* ---- budget.c ---- */

bool mb_budget_requires(const struct mb_certify_state *run, const char *rule);

/* Whether the target can be certified only if every variant of the case runs. */
bool mb_budget_must_finish(const struct mb_certify_state *run, const struct mb_case_def *def);

/* Whether a case has stopped its ranks so often that it should spend no more on failures that
 * decide nothing. */
bool mb_budget_stops_enough(const struct mb_case_def *def, unsigned stops);

/* A rejected target, and a quick run under --expect-known, wait for each known hang once. The first
 * notes such a hang, and the second leaves its variants out of a later case that its entry lists.
 */
void mb_budget_note_hang(struct mb_certify_state *run, const struct mb_known *known);
void mb_budget_omit_known_hangs(struct mb_case_result *r, struct mb_case_args *args);

/* Why no further case is started, or NULL. */
const char *mb_budget_why_abandoned(const struct mb_certify_state *run);

/* Whether the run must start nothing more, and record nothing more. */
bool mb_budget_over(const struct mb_certify_state *run);

#endif
