/* The bytes that benchmarks send, which depend on a seed and on their place in a buffer. */
#ifndef MB_BENCH_RANK_PATTERN_H
#define MB_BENCH_RANK_PATTERN_H

#include "bench/bench.h"

/* Write, or check, len bytes at base + offset. offset is a multiple of 8. A wrong byte ends the
 * block with mb_block_corrupt(). */
void mb_pattern_fill(struct mb_block *block, char *base, size_t offset, size_t len, uint64_t seed);
void mb_pattern_check(struct mb_block *block, const char *base, size_t offset, size_t len,
                      uint64_t seed);

#endif
