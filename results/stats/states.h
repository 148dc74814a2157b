/* The states of a machine during a run, told apart by their floors. A host may move a guest's two
 * cores near each other or far apart, and every figure moves with them. */
#ifndef MB_RESULTS_STATS_STATES_H
#define MB_RESULTS_STATS_STATES_H

#include "results/stats/stats.h"

#define MB_MOST_STATES 8
#define MB_NO_STATE (-1)

/* It starts all zero. */
struct mb_states {
    double usual[MB_MOST_STATES]; /* each state's floor, with the commonest state first */
    int count;
    double *floors; /* of every block so far */
    size_t blocks;
};

/* Take in a block of any figure and target, by its floors as records have them: [before, after]. */
void mb_states_add(struct mb_states *states, const json_t *floors);

/* Find the states among the blocks so far. */
void mb_states_find(struct mb_states *states);

/* The state in which a block began and ended, or MB_NO_STATE. states may be NULL. */
int mb_states_of(const struct mb_states *states, struct mb_sample block);

void mb_states_free(struct mb_states *states);

#endif
