/* The supervisor's state while it certifies one target. Not for cases. */
#ifndef MB_CONFORMANCE_RUN_H
#define MB_CONFORMANCE_RUN_H

#include "conformance/drive.h"

#define MB_MAX_ENV 16

struct mb_run {
    const struct mb_certify *options;
    struct mb_site site;       /* the user's, but its timeout shrinks when hangs pile up */
    double patience;           /* the timeout at the start */
    double lost;               /* seconds spent on hangs and restarts */
    double lost_to_advisories; /* the same for advisory rules, which lost leaves out */
    struct mb_attr attr;       /* with the capabilities that have passed their trial */
    const char *keys;          /* "source=tag", or "" */
    const char *setting;       /* the variable that goes with keys, or NULL */
    bool passing_tried;        /* with these keys; and if so, whether progress.passes was broken: */
    bool holds_up;

    struct mb_job *job; /* kept for the next case that can use it; or NULL */
    const struct mb_case_def *job_def;
    int job_ranks;
    const char *job_env[MB_MAX_ENV];

    json_t *records;
    size_t announced; /* how many of them on_record has been told of */
    bool described;   /* the "target" record is among them */
    bool failed;      /* a required rule has been broken */
    mb_status status; /* why the run is incomplete, or MB_OK */
    char cause[1024];
};

/* One case on its way to its records. */
struct mb_drive {
    struct mb_run *run;
    const struct mb_case_def *def;
    const char *env[MB_MAX_ENV];
    uint64_t started;
    uint64_t checks;
    size_t variants;
    bool unfinished;
    json_t *failures; /* a record for each way, under a key for it */
    json_t *notes;
    json_t *skipped;
    uint64_t missing; /* capabilities */
};

void mb_drive_begin(struct mb_drive *d, struct mb_run *run, const struct mb_case_def *def);

/* Run the case's body on so many ranks, and resume it in new ones after a hang or a crash. */
void mb_drive_body(struct mb_drive *d, int ranks);

/* Add the case's records to the run's, and free d. Returns whether it passed. */
bool mb_drive_end(struct mb_drive *d);

/* Free d, and leave no record of it. */
void mb_drive_drop(struct mb_drive *d);

/* As mb_drive_fail(). Returns the pattern of variants of the known defect that it is, or NULL. */
const char *mb_drive_record(struct mb_drive *d, const struct mb_failure *failure);

/* Each returns a new value for a failure's record. The first is where a known defect's reproducer
 * is: beside the results, if it can be put there. The second is the command that runs the case
 * again, or the trace if replay is not NULL. */
json_t *mb_evidence_reproducer(const struct mb_certify *options, const char *name);
json_t *mb_evidence_rerun(const struct mb_drive *d, const char *replay);

/* The variables that a case's ranks get. */
void mb_run_list_env(const struct mb_run *run, const struct mb_case_def *def,
                     const char *env[MB_MAX_ENV]);

/* Have a job in run->job that suits the case. */
mb_status mb_run_start_job(struct mb_drive *d, int ranks);
void mb_run_stop_job(struct mb_run *run);

/* Note that the run is incomplete, for the cause in mb_last_error(). The first cause counts. */
void mb_run_spoil(struct mb_run *run, mb_status status);

/* Count time that a hang or restart has cost. */
void mb_run_lose(struct mb_run *run, double seconds, bool advisory);

/* Whether the run must start nothing more. */
bool mb_run_over(const struct mb_run *run);

#endif
