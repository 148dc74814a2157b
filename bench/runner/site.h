/* Giving a block the code that an MPI target's own mpicc builds for its benchmark. */
#ifndef MB_BENCH_RUNNER_SITE_H
#define MB_BENCH_RUNNER_SITE_H

#include "bench/runner/rounds.h"

/* Add "site" to the arguments of a block, if the benchmark has such code and the target is an MPI
 * library. A run's first call for each compiles it, so make none while a block is being timed. */
void mb_bench_site_attach(json_t *args, const struct mb_bench *bench,
                          const struct mb_bench_request *request,
                          const struct mb_bench_target *target, const struct mb_job *job);

#endif
