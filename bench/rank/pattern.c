#include "bench/rank/pattern.h"
#include "bench/rank/block.h"
#include "impl/util/random.h"
#include <string.h>

/* No byte is zero, so that a buffer which was never written cannot pass. */
static inline uint64_t word_at(size_t offset, uint64_t mixed_seed)
{
    uint64_t word = (offset + mixed_seed) * UINT64_C(0x9e3779b97f4a7c15);
    return (word ^ (word >> 32)) | UINT64_C(0x0101010101010101);
}

void mb_pattern_fill(struct mb_block *block, char *base, size_t offset, size_t len, uint64_t seed)
{
    uint64_t mixed = mb_random_mix(seed + 1);
    size_t end = offset + len;
    for (; offset + 8 <= end; offset += 8) {
        uint64_t word = word_at(offset, mixed);
        memcpy(base + offset, &word, 8);
        if (offset % MB_STEP_BYTES == 0)
            mb_rank_step(block->harness);
    }
    uint64_t last = word_at(offset, mixed);
    memcpy(base + offset, &last, end - offset);
}

void mb_pattern_check(struct mb_block *block, const char *base, size_t offset, size_t len,
                      uint64_t seed)
{
    uint64_t mixed = mb_random_mix(seed + 1);
    for (size_t at = offset, end = offset + len; at < end; at += 8) {
        uint64_t word = word_at(at, mixed);
        if ((end - at >= 8 ? memcmp(base + at, &word, 8) : memcmp(base + at, &word, end - at)) != 0)
            mb_block_corrupt(block, "rank %d got wrong bytes near byte %zu of %zu", block->rank,
                             at - offset, len);
        if (at % MB_STEP_BYTES == 0)
            mb_rank_step(block->harness);
    }
}
