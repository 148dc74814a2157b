/* What to try next. The plan follows from the trials so far and the seed alone. */
#ifndef MB_ACCEPT_PLANNER_H
#define MB_ACCEPT_PLANNER_H

#include "accept/cluster.h"

#define MB_SURVEY_TRIES 2          /* unanswered, that make a host silent */
#define MB_MOST_FOR_ALL_PAIRS 1024 /* hosts */

/* Trials that may run side by side: no host is in two of them. */
struct mb_round {
    const char *title; /* such as "retests" */
    struct mb_trial *trials;
    size_t count;
    size_t most_at_once;
};

/* False, with nothing to free, when no trial could tell more. */
bool mb_plan_round(const struct mb_cluster *cluster, struct mb_round *round);

void mb_round_free(struct mb_round *round);

#endif
