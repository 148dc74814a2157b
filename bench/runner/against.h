/* The rounds that a run adds so that it can be compared with a stored one. */
#ifndef MB_BENCH_RUNNER_AGAINST_H
#define MB_BENCH_RUNNER_AGAINST_H

#include "bench/runner/rounds.h"

struct mb_rounds;

/* It starts all zero. */
struct mb_against {
    uint64_t asked_at;     /* when a round was last asked for */
    uint64_t until;        /* no round is asked for from then on */
    uint64_t confirmed_ns; /* the time of those rounds that were at the stored run's floor */
};

/* Whether the stored run has a figure of any target and benchmark that are asked for. */
bool mb_against_has_figures(const struct mb_bench_request *request);

/* Before each later round: clear `settled` for the points that the comparison needs. Returns the
 * time by which their rounds will have ended, or 0 if it needs none. */
uint64_t mb_against_unsettle(struct mb_rounds *runner, uint64_t now);

#endif
