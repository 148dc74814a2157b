/* One block of a benchmark that calls MPI itself. */
#ifndef MB_BENCH_MPI_RUN_H
#define MB_BENCH_MPI_RUN_H

#include "bench/bench.h"

/* Time and check the trial that the block's site code opens for the benchmark of this name. A
 * target that is no MPI library is skipped. */
void mb_bench_run_on_mpi(struct mb_block *block, const char *bench);

#endif
