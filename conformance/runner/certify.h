/* Running the cases on one target. */
#ifndef MB_CONFORMANCE_RUNNER_CERTIFY_H
#define MB_CONFORMANCE_RUNNER_CERTIFY_H

#include "harness/job.h"
#include "results/record/schema.h"

struct mb_case_def;
struct mb_profile;

/* Only site and target are needed; the rest may be zero. */
struct mb_certify {
    const struct mb_site *site;
    const char *target;
    const char *layer;    /* a planted fault, for mb_job_spec */
    const char *only;     /* globs with commas between, each for a "group/name" or a group */
    const char *variants; /* a pattern that variants must fit: see conformance/variant.h */
    uint64_t seed;
    int ranks; /* -n: cases that need more are skips; 0 means no limit */
    bool quick;
    bool thorough;
    double soak;          /* seconds */
    const char *replay;   /* a trace: run only the case that replays traces, on this file */
    const char *engines;  /* names with commas between */
    bool stop_at_failure; /* return after the first failure of a required rule */
    bool expect_known;    /* a known defect is no reason to cut the run short */
    const struct mb_profile *profile; /* for the rules that it requires, and its waivers */
    const char *dir;                  /* where cases may leave files */
    const json_t *defects;            /* entries from mb_known_load() */
    const char *defects_dir;          /* where their reproducers are */

    /* Told of each case as it starts, and of each record as it is known. */
    void (*on_case)(void *context, const char *name, size_t done, size_t total);
    void (*take_record)(void *context, const struct mb_record *record);
    void *context;
};

/* Run the cases on one target. records, which must be empty, gains the "target" record, the
 * "traffic" and "case" records, and last the "coverage" record, also after an error. Returns MB_OK
 * if nothing kept a case from an outcome, whatever that was. Otherwise MB_ERR_CANCELLED if the user
 * stopped it, or why the target could not run. */
mb_status mb_certify_run(const struct mb_certify *options, struct mb_records *records);

/* Whether these options choose a case, for a target in one of these mb_families. */
bool mb_certify_chooses(const struct mb_certify *options, const struct mb_case_def *def,
                        unsigned families);

#endif
