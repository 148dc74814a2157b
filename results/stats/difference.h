/* The difference between two "measure" records, in logarithms: what their ratio is made from. */
#ifndef MB_RESULTS_STATS_DIFFERENCE_H
#define MB_RESULTS_STATS_DIFFERENCE_H

#include "results/stats/stats.h"

struct mb_difference {
    double centre;
    double at_best;     /* the same, of the worse one's best block and the other's good ones */
    double deviation;   /* of one block */
    double wander;      /* the deviation of a figure's level between the quarters of a run */
    double freedom;     /* the degrees of freedom behind the deviation of one block */
    double weight;      /* n1 * n2 / (n1 + n2) for the blocks that were used */
    double floor_error; /* the part of the centre's standard error that unlike floors cause */
    double pace_error;  /* and the part that unlike paces cause */
};

/* Figures that were not measured in turns need by_pace: the cores' "paces" must then agree too. */
struct mb_difference mb_difference_of(const json_t *top, const json_t *bottom, bool by_pace);

/* The standard error of centre, if the blocks are independent. */
double mb_difference_error(struct mb_difference difference);

#endif
