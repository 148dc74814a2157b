/* A block's memory, and the bytes that it sends. */
#include "bench/rank/block.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/buffers.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Work on a large buffer reports a step after each piece of this size. */
#define STEP_BYTES ((size_t)16 << 20)

#define WARMING_BYTES ((size_t)2 << 20)
#define WARMING_TIME (30 * MB_MS)

struct mb_block_allocation {
    struct mb_block_allocation *next;
    void *memory;
    void (*release)(void *memory);
};

static void *keep(struct mb_block *block, char *memory, size_t bytes, void (*release)(void *))
{
    struct mb_block_allocation *allocation = malloc(sizeof *allocation);
    if (allocation == NULL || memory == NULL)
        mb_block_fail(block, "no memory for a buffer of %zu bytes", bytes);
    *allocation = (struct mb_block_allocation){block->state->allocations, memory, release};
    block->state->allocations = allocation;
    for (size_t at = 0; at < bytes; at += STEP_BYTES) {
        mb_buffer_set(memory + at, 0, mb_min(bytes - at, STEP_BYTES));
        mb_rank_step(block->harness);
    }
    return memory;
}

void *mb_block_memory(struct mb_block *block, size_t bytes)
{
    return keep(block, mb_buffer_alloc_host_pages(bytes + 1), bytes, free);
}

void *mb_block_buffer(struct mb_block *block, size_t bytes)
{
    return keep(block, mb_buffer_alloc_pages(bytes + 1), bytes, mb_buffer_free_pages);
}

/* After a launch, which is mostly idle, long copies can be a quarter slower until much has been
 * copied; spinning does not help. malloc() is not used, since that would move its mmap threshold.
 */
void mb_block_warm_caches(struct mb_block *block)
{
    static bool warm;
    if (warm)
        return;
    warm = true;
    char *memory = mmap(NULL, 2 * WARMING_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        mb_block_fail(block, "no memory for a buffer of %zu bytes", 2 * WARMING_BYTES);
    for (uint64_t end = mb_clock_ns() + WARMING_TIME; mb_clock_ns() < end;)
        memcpy(memory, memory + WARMING_BYTES, WARMING_BYTES);
    munmap(memory, 2 * WARMING_BYTES);
}

void mb_block_free_memory(struct mb_block *block)
{
    while (block->state->allocations != NULL) {
        struct mb_block_allocation *allocation = block->state->allocations;
        block->state->allocations = allocation->next;
        allocation->release(allocation->memory);
        free(allocation);
    }
}

/* An odd seed makes the first byte odd, so that a buffer which is still zero cannot pass. */
static struct mb_payload endless_payload(uint64_t seed)
{
    return (struct mb_payload){mb_random_mix(seed + 1) | 1, SIZE_MAX};
}

void mb_block_fill(struct mb_block *block, char *base, size_t offset, size_t len, uint64_t seed)
{
    for (size_t at = offset, end = offset + len; at < end; at += STEP_BYTES) {
        mb_buffer_fill_part(base + at, endless_payload(seed), at, mb_min(end - at, STEP_BYTES));
        mb_rank_step(block->harness);
    }
}

void mb_block_check(struct mb_block *block, const char *base, size_t offset, size_t len,
                    uint64_t seed)
{
    for (size_t at = offset, end = offset + len; at < end; at += STEP_BYTES) {
        size_t run = mb_min(end - at, STEP_BYTES);
        size_t right = mb_buffer_check_part(base + at, endless_payload(seed), at, run);
        if (right < run)
            mb_block_corrupt(block, "rank %d got wrong bytes near byte %zu of %zu", block->rank,
                             at - offset + right, len);
        mb_rank_step(block->harness);
    }
}
