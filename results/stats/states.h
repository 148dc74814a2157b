/* The states of a machine during a run, told apart by their floors. A host may move a guest's two
 * cores near each other or far apart, and every figure moves with them. It may also run
 * another guest on the same core for a while, which shows in the ranks' paces. */
#ifndef MB_RESULTS_STATS_STATES_H
#define MB_RESULTS_STATS_STATES_H

#include "results/stats/stats.h"

#define MB_MOST_STATES 8
#define MB_NO_STATE (-1)

/* Blocks, by whether a core was slower than usual during them. */
enum mb_block_pace { MB_PACE_USUAL, MB_PACE_SLOWED, MB_PACE_ANY };

/* It starts all zero. */
struct mb_states {
    double usual[MB_MOST_STATES]; /* each state's floor, with the commonest state first */
    /* The figures are for the pace and state with most: mb_measured_vote(). */
    size_t votes[MB_PACE_ANY][MB_MOST_STATES];
    int count;
    double paces[2]; /* the usual ones of ranks 0 and 1 */
    struct mb_state_readings {
        double *at;
        size_t count;
    } floors, all_paces[2];
};

/* Take in a block of any figure and target, by the "floors" and "paces" of its reply. */
void mb_states_add(struct mb_states *states, const json_t *reply);

/* Take in a block of which only the floors, before and after, are known. */
void mb_states_add_floors(struct mb_states *states, const json_t *floors);

/* The same, of which only the paces of ranks 0 and 1 are known. */
void mb_states_add_paces(struct mb_states *states, const json_t *paces);

/* Find the states among the blocks so far, and clear their votes. */
void mb_states_find(struct mb_states *states);

/* The pace of the state with most votes, and of equals the usual one. states may be NULL. */
enum mb_block_pace mb_states_prevailing_pace(const struct mb_states *states);

/* Of the states with at least `fewest` blocks, the one with most votes at that pace, and of equals
 * the commonest. MB_NO_STATE if there is none. states may be NULL. */
int mb_states_prevailing(const struct mb_states *states, const size_t blocks[MB_MOST_STATES],
                         size_t fewest);

/* The floor of the commonest state among these, or NAN if none is a number. It sorts them. */
double mb_states_usual_floor(double *floors, size_t count);

/* The state in which a block began and ended, or MB_NO_STATE. states may be NULL. */
int mb_states_of(const struct mb_states *states, struct mb_sample block);

/* Of a block in which ranks 0 and 1 had these paces. states may be NULL. */
enum mb_block_pace mb_states_pace_of(const struct mb_states *states, const double paces[2]);

/* The share of the blocks in which the core of rank 0 or 1 was slowed; NAN if none has a pace. */
double mb_states_slowed_share(const struct mb_states *states, size_t rank);

void mb_states_free(struct mb_states *states);

#endif
