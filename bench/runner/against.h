/* The rounds that a run adds so that it can be compared with a stored one. */
#ifndef MB_BENCH_RUNNER_AGAINST_H
#define MB_BENCH_RUNNER_AGAINST_H

#include "bench/runner/rounds.h"
#include "results/stats/states.h"

struct mb_rounds;

/* It starts all zero. */
struct mb_against {
    int first_rounds;      /* that the run had before any was added */
    uint64_t until;        /* when the added rounds must end */
    uint64_t compared_at;  /* when the figures so far were last compared */
    uint64_t confirmed_ns; /* for how long a figure has looked worse, at the stored run's floors */
    struct mb_states old_states; /* for mb_states_free() */
};

/* Whether the stored run has a figure of any target and benchmark that are asked for. */
bool mb_against_has_figures(const struct mb_bench_request *request);

/* After the first rounds, and each that was added: whether every point is to have another. */
bool mb_against_needs_round(struct mb_rounds *runner, uint64_t now);

#endif
