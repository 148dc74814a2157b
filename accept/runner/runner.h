/* Running the trials of a round as real jobs. */
#ifndef MB_ACCEPT_RUNNER_RUNNER_H
#define MB_ACCEPT_RUNNER_RUNNER_H

#include "accept/course.h"
#include "conformance/runner/certify.h"

/* The cases that a pair runs, unless --only names others. */
#define MB_ACCEPT_CASES                                                                            \
    "match/tag_selects,message/arrives_whole,order/small_and_large_do_not_overtake,"               \
    "probe/reports_the_envelope"

struct mb_accept_runner {
    struct mb_site site;     /* with no hosts, and each adapter in turn for its device */
    struct mb_certify cases; /* its target is that of every trial */
    size_t bytes;            /* of the messages that measure bandwidth */
    int ranks_per_host;      /* under load */
    double soak;             /* seconds */
    size_t most_at_once;     /* jobs; 0 for the default */
    void (*on_trial)(const struct mb_course *course, const struct mb_round *round, size_t done);
};

/* Build what the target needs, and start agents if the launcher cannot choose hosts. */
mb_status mb_accept_runner_start(struct mb_accept_runner *runner, const struct mb_cluster *cluster);
void mb_accept_runner_stop(struct mb_accept_runner *runner);

/* An mb_round_fn. Each trial has a supervisor of its own, in a child process. */
mb_status mb_accept_run_round(void *runner, struct mb_course *course, const struct mb_round *round);

/* Run one trial, and return its new result. */
json_t *mb_accept_run_trial(const struct mb_accept_runner *runner, const struct mb_cluster *cluster,
                            const struct mb_trial *trial);

#endif
