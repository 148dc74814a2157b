/* The calls on a block that the code in bench/mpi/site may make too. A site's mpicc compiles that,
 * so this file needs no other library's headers, and the rank's program exports what it declares.
 */
#ifndef MB_BENCH_RANK_BLOCK_CALLS_H
#define MB_BENCH_RANK_BLOCK_CALLS_H

#include "impl/util/compiler.h"
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

struct mb_block;

/* A parameter of the point: its number, or whether it is this word. */
uint64_t mb_block_number(const struct mb_block *block, const char *name);
bool mb_block_is(const struct mb_block *block, const char *name, const char *word);

/* Zeroed, page-aligned heap memory, which is freed when the block ends. */
void *mb_block_memory(struct mb_block *block, size_t bytes);

/* The same for what is sent and received: a buffer of support/buffers.h. */
void *mb_block_buffer(struct mb_block *block, size_t bytes);

/* Write, or check, len bytes at base + offset. They depend on the seed and on the offset. A wrong
 * byte ends the block with mb_block_corrupt(). */
void mb_block_fill(struct mb_block *block, char *base, size_t offset, size_t len, uint64_t seed);
void mb_block_check(struct mb_block *block, const char *base, size_t offset, size_t len,
                    uint64_t seed);

/* Does count iterations. Every rank is given the same count. */
typedef void mb_loop_fn(void *context, uint64_t count);

/* Say that a long set-up or loop has moved on. It fails the block if that has taken too long. */
void mb_block_step(struct mb_block *block);

/* The point cannot be measured on this target. Every rank must then return from run. */
void mb_block_skip(struct mb_block *block, const char *format, ...) MB_PRINTF(2, 3);

/* From any rank: the target went wrong. The point gets no figure, and the job ends. */
_Noreturn void mb_block_fail(struct mb_block *block, const char *format, ...) MB_PRINTF(2, 3);

/* The same, because the target delivered wrong bytes. It then gets no figure for any point. */
_Noreturn void mb_block_corrupt(struct mb_block *block, const char *format, ...) MB_PRINTF(2, 3);

/* The same, but the target did no wrong: the point is past a limit of its resources. */
_Noreturn void mb_block_refuse(struct mb_block *block, const char *format, ...) MB_PRINTF(2, 3);

#pragma GCC visibility pop

#endif
