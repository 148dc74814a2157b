/* Where the ranks ran during a block, and what may have spoiled its figure. */
#ifndef MB_BENCH_RANK_CONDITIONS_H
#define MB_BENCH_RANK_CONDITIONS_H

#include "bench/bench.h"
#include "bench/rank/kernel.h"

/* A rank's readings at one moment. */
struct mb_conditions {
    uint64_t started;      /* the clock, in ns */
    uint64_t kept_waiting; /* ns that this thread has spent ready to run, and not running */
    double pace;           /* ns for a fixed piece of arithmetic */
    struct mb_kernel_counts kernel;
};

/* The number at index among the first words of a file, or fallback. */
uint64_t mb_conditions_read(const char *path, int index, uint64_t fallback);

/* The size of the largest cache that one core can use. */
size_t mb_conditions_last_cache(void);

/* Nanoseconds for a fixed piece of work that fills the core's arithmetic units. It shows a change
 * of clock speed, and a busy hardware thread on the same core, even one in another guest. */
double mb_conditions_pace(void);

struct mb_conditions mb_conditions_start(void);

/* Every rank calls this after the block, and it is a barrier. Rank 0 adds "placement" and
 * "timer_ns" to the method, and "warnings", "paces", "kernel" and "disturbed" to the reply. */
void mb_conditions_finish(struct mb_block *block, struct mb_conditions start);

#endif
