/* Certifying targets into one folder of results. */
#ifndef MB_CLI_CERTIFY_TARGET_H
#define MB_CLI_CERTIFY_TARGET_H

#include "cli/certify_setup.h"

struct mb_certification {
    struct mb_certify_setup *setup;
    struct mb_certify options; /* the setup's, with this folder and the latest target */
    struct mb_writer *log;
    struct mb_exit_run run;
    uint64_t progress_shown; /* when, off a terminal */
};

/* Begin the folder that setup->shared.out names. Returns an mb_exit, as mb_shared_begin() does. */
int mb_certification_begin(struct mb_certification *c, struct mb_certify_setup *setup, int argc,
                           char **argv);

/* Run the cases on a target, measure what the profile limits, and judge it. judgement is all zero,
 * and the caller frees it. */
void mb_certification_judge(struct mb_certification *c, const char *target,
                            struct mb_judgement *judgement);

/* Give each of its defects a reproducer, and write them and its verdict. False, with the cause
 * printed, if the records cannot be written. */
bool mb_certification_record(struct mb_certification *c, struct mb_judgement *judgement);

/* End the records, write the report, and close the folder. Returns the run's mb_exit. */
int mb_certification_end(struct mb_certification *c, bool quiet);

/* Write a judgement's "defect" records, and then its "verdict" record. */
mb_status mb_certification_write(struct mb_writer *log, const struct mb_judgement *judgement);

#endif
