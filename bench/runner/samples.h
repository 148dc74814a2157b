/* What the rounds have given for one point on one target. */
#ifndef MB_BENCH_RUNNER_SAMPLES_H
#define MB_BENCH_RUNNER_SAMPLES_H

#include "bench/runner/plan.h"
#include "results/record/measure.h"

struct mb_samples {
    json_t *replies; /* of its blocks, or NULL */
    json_t *why_not; /* once this text is set, the point has no figure and is not run again */
    bool drop_is_logged;
};

/* Keep a block's reply, which is borrowed. */
void mb_samples_add(struct mb_samples *series, json_t *reply);

/* Takes the reference to why. The first reason stands. */
void mb_samples_drop(struct mb_samples *series, json_t *why);

/* The point as records are made from it. It borrows from all three. */
struct mb_measured mb_samples_measured(const struct mb_samples *series,
                                       const struct mb_planned *item, const char *target);

void mb_samples_free(struct mb_samples *series);

#endif
