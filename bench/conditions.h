/* Where the ranks ran during a block, and what may have spoiled its figure. */
#ifndef MB_BENCH_CONDITIONS_H
#define MB_BENCH_CONDITIONS_H

#include "bench/bench.h"

struct mb_conditions {
    uint64_t started;
    uint64_t kept_waiting; /* ns that this thread had spent ready to run, and not running */
    double pace;
};

struct mb_conditions mb_conditions_start(void);

/* A barrier. On rank 0 it sets the method's placement and timer cost, and the reply's "warnings"
 * "paces" and "disturbed". */
void mb_conditions_finish(struct mb_block *block, struct mb_conditions start);

#endif
