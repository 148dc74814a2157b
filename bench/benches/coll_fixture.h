/* What the benchmarks of collectives share: their points, buffers, and synchronised starts. */
#ifndef MB_BENCH_BENCHES_COLL_FIXTURE_H
#define MB_BENCH_BENCHES_COLL_FIXTURE_H

#include "bench/bench.h"
#include <matchbench/coll.h>

#define MB_BENCH_FIXTURE_MOST_SAMPLES 2000

/* The user's engines, or else each target's own. The list ends with NULL. */
const char *const *mb_bench_fixture_engines(const struct mb_plan *plan);

/* Add a point, unless only MPI has op. Takes the reference to more_params. A barrier has no
 * length. */
void mb_bench_fixture_plan(struct mb_plan *plan, const char *op, uint64_t bytes, const char *engine,
                           json_t *more_params, const char *const *metrics);

struct mb_bench_fixture {
    struct mb_block *block;
    mb_group *group; /* on the engine that is measured */
    struct mb_coll_desc desc;
    void *copy;        /* of one of its buffers, where elements are written and checked */
    mb_group *control; /* on the host engine */
    int64_t skew;      /* rank 0's clock less this rank's */
    uint64_t notice;   /* how far ahead a start is set */
};

/* False if the point was skipped. Otherwise the collective has run once, and was right. */
bool mb_bench_fixture_open(struct mb_block *block, struct mb_bench_fixture *fixture);

/* Check the collective once more, and close the groups. */
void mb_bench_fixture_close(struct mb_bench_fixture *fixture);

/* Agree on a moment, wait for it on the clock, and return the clock's first reading after it. */
uint64_t mb_bench_fixture_start(struct mb_bench_fixture *fixture);

/* How many calls of once fit in share of the block's time, and at least 5. The calls that find
 * this out also warm up. */
size_t mb_bench_fixture_iterations(struct mb_bench_fixture *fixture, double share,
                                   void (*once)(void *context), void *context);

/* The median over iterations of the slowest rank's value. It leaves those in values, sorted. */
double mb_bench_fixture_median(struct mb_bench_fixture *fixture, double *values, size_t count);

#endif
