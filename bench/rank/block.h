/* The part of a block that benchmarks do not see. */
#ifndef MB_BENCH_RANK_BLOCK_H
#define MB_BENCH_RANK_BLOCK_H

#include "bench/bench.h"
#include "bench/rank/kernel.h"
#include <pthread.h>

/* Sums over slices of a loop. */
struct mb_block_timed {
    struct mb_kernel_counts kernel;
    double paces;
    double slices;
};

struct mb_block_state {
    json_t *reply;
    json_t *figures; /* in reply */
    json_t *latest;  /* the last of figures */
    json_t *method;  /* in reply */
    struct mb_block_allocation *allocations;
    uint64_t limit_ns; /* for the set-up, and again for each timing */
    uint64_t deadline;
    struct mb_block_timed timed; /* after the warm-ups */
    pthread_t main_thread;
};

/* Copy memory for a while, in a rank's first block. */
void mb_block_warm_caches(struct mb_block *block);

void mb_block_free_memory(struct mb_block *block);

#endif
