/* The floor of a figure in device memory: a bare copy of its bytes. */
#ifndef MB_BENCH_RANK_COPY_FLOOR_H
#define MB_BENCH_RANK_COPY_FLOOR_H

#include "bench/bench.h"

/* Every rank calls this after the benchmark, whose figure has this unit. If the job has GPUs, it
 * names them in the method, and adds the figure "floor=copy". */
void mb_copy_floor_measure(struct mb_block *block, const char *unit);

#endif
