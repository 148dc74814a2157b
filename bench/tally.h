/* What the rounds have given for one point on one target. */
#ifndef MB_BENCH_TALLY_H
#define MB_BENCH_TALLY_H

#include "bench/plan.h"
#include "results/record/measure.h"

struct mb_tally {
    json_t *replies; /* of its blocks, or NULL */
    json_t *why_not; /* once this text is set, the point has no figure and is not run again */
    bool drop_is_logged;
};

/* Keep a block's reply, which is borrowed. */
void mb_tally_add(struct mb_tally *tally, json_t *reply);

/* Takes the reference to why. The first reason stands. */
void mb_tally_drop(struct mb_tally *tally, json_t *why);

/* The point as records are made from it. It borrows from all three. */
struct mb_measured mb_tally_measured(const struct mb_tally *tally, const struct mb_planned *item,
                                     const char *target);

void mb_tally_free(struct mb_tally *tally);

#endif
