/* The points that a run will measure. */
#ifndef MB_BENCH_RUNNER_PLAN_H
#define MB_BENCH_RUNNER_PLAN_H

#include "bench/bench.h"

/* List the points for wanted, which is as in mb_bench_request. MB_ERR_ARG if an entry names no
 * benchmark, or has params that no point agrees with. Free the plan after an error too. */
mb_status mb_plan_make(json_t *wanted, const struct mb_bench_choices *choices,
                       struct mb_plan *plan);

void mb_plan_free(struct mb_plan *plan);

#endif
