/* Loading the code that the site's mpicc has built for a block's benchmark. */
#ifndef MB_BENCH_MPI_LOAD_H
#define MB_BENCH_MPI_LOAD_H

#include "bench/bench.h"

/* The address of a name in that code, or NULL if the block has none, as on a target that is no MPI
 * library. It fails the block if the code could not be built or loaded. */
const void *mb_bench_site_symbol(struct mb_block *block, const char *name);

#endif
