/* The course of a run: plan a round, have it run, record it, and so on; then judge and report. What
 * runs a round is the caller's, so a simulation takes the same course as real jobs. */
#ifndef MB_ACCEPT_COURSE_H
#define MB_ACCEPT_COURSE_H

#include "accept/judge.h"
#include "accept/planner.h"
#include "results/record/writer.h"
#include <dirent.h>

struct mb_course {
    struct mb_cluster cluster;
    struct mb_writer *log;
    DIR *lock;     /* the directory of the records */
    json_t *head;  /* the "run" record */
    size_t rounds; /* of this sitting */
};

/* Runs a round, and calls mb_course_record() for each trial. An error stops the run. */
typedef mb_status mb_round_fn(void *context, struct mb_course *course,
                              const struct mb_round *round);

/* Start the records of a new run, as mb_writer_open() and mb_writer_begin() do. accepts says what
 * is tested, and must be the same for the run to be resumed; it is borrowed. */
mb_status mb_course_begin(struct mb_course *course, const char *dir, int argc, char **argv,
                          json_t *accepts);

/* A stored run's "run" record, as a new value. MB_ERR_UNAVAILABLE if the directory has no run. */
mb_status mb_course_peek(const char *dir, json_t **head);

/* Take in the stored trials, one line at a time, and go on after them. */
mb_status mb_course_resume(struct mb_course *course, const char *dir);

/* Forget what is known of a set of hosts, so that they are tested anew. */
mb_status mb_course_retest(struct mb_course *course, json_t *hosts);

/* Takes the reference to result. */
mb_status mb_course_record(struct mb_course *course, const struct mb_trial *trial, json_t *result);

mb_status mb_course_run(struct mb_course *course, mb_round_fn *run, void *context);

/* Write the verdict's records and files. */
mb_status mb_course_end(struct mb_course *course, const struct mb_acceptance *acceptance,
                        bool finished);

void mb_course_free(struct mb_course *course);

#endif
