/* Alltoall: by Bruck's method for short blocks, and pair by pair for the rest. */
#include "impl/coll/algorithms/algorithm.h"
#include "impl/util/compiler.h"

/* Bruck's method copies each block many times, so its blocks are this fraction of a long one. */
enum { BRUCK_SHARE = 32, BRUCK_RANKS = 5 };

/* Block i of the turned buffer has i ranks to go. The round for a bit moves on every block whose
 * number has that bit, which is at most half of them, as one gather. */
static void by_bruck(struct mb_builder *b, struct mb_place in, struct mb_place out, size_t block)
{
    struct mb_team all = mb_team_all(b->shape);
    size_t whole = (size_t)all.size * block;
    size_t before = (size_t)all.me * block;
    struct mb_place turned = mb_build_scratch(b, whole);
    struct mb_place landing = mb_build_scratch(b, whole / 2);
    mb_build_copy(b, turned, mb_place_plus(in, before), whole - before);
    mb_build_copy(b, mb_place_plus(turned, whole - before), in, before);
    for (int bit = 1; bit < all.size; bit *= 2) {
        size_t run = (size_t)bit * block;
        size_t tail = whole % (2 * run);
        struct mb_span moved = {mb_place_plus(turned, run),
                                (whole - tail) / 2 + (tail > run ? tail - run : 0)};
        mb_build_gather(b, mb_team_at(&all, all.me + bit), moved, run, 2 * run,
                        mb_team_at(&all, all.me - bit), landing);
        mb_build_spread(b, moved.start, run, (ptrdiff_t)(2 * run),
                        (struct mb_span){landing, moved.len});
    }
    /* Now block i is from the rank i before this one. */
    size_t lower = before + block;
    mb_build_spread(b, mb_place_plus(out, before), block, -(ptrdiff_t)block,
                    (struct mb_span){turned, lower});
    mb_build_spread(b, mb_place_plus(out, whole - block), block, -(ptrdiff_t)block,
                    (struct mb_span){mb_place_plus(turned, lower), whole - lower});
}

static void by_pairs(struct mb_builder *b, const struct mb_blocks *in, const struct mb_blocks *out)
{
    struct mb_team all = mb_team_all(b->shape);
    for (int distance = 1; distance < all.size; distance++) {
        int to = mb_team_at(&all, all.me + distance);
        int from = mb_team_at(&all, all.me - distance);
        mb_build_exchange(b, to, mb_block_of(in, to), from, mb_block_of(out, from));
    }
    struct mb_span own = mb_block_of(in, all.me);
    mb_build_copy(b, mb_block_of(out, all.me).start, own.start, own.len);
}

/* In each round, the ranks whose numbers add up to it swap their blocks through scratch. */
static void by_swapping(struct mb_builder *b, const struct mb_blocks *blocks)
{
    struct mb_team all = mb_team_all(b->shape);
    size_t slot = 0;
    for (int rank = 0; rank < all.size; rank++)
        slot = mb_max(slot, mb_min(mb_block_of(blocks, rank).len, b->limits.fragment));
    struct mb_place leaving = mb_build_scratch(b, 2 * slot);
    size_t swaps = 0;
    for (int round = 0; round < all.size; round++) {
        int peer = mb_team_at(&all, round - all.me);
        struct mb_span block = mb_block_of(blocks, peer);
        for (size_t at = 0; peer != all.me && at < block.len; at += b->limits.fragment) {
            struct mb_span part = mb_span_part(block, at, b->limits.fragment);
            struct mb_span copy = {mb_place_plus(leaving, swaps++ % 2 * slot), part.len};
            mb_build_copy(b, copy.start, part.start, part.len);
            mb_build_exchange(b, peer, copy, peer, part);
        }
    }
}

void mb_plan_alltoall(struct mb_builder *b, const struct mb_blocks *in, const struct mb_blocks *out)
{
    size_t size = (size_t)b->shape->size;
    if (out->lengths == NULL && out->bytes != 0 &&
        out->bytes <= b->limits.long_block / BRUCK_SHARE && size >= BRUCK_RANKS &&
        size * out->bytes / 2 <= b->limits.max_message)
        by_bruck(b, in->base, out->base, out->bytes);
    else if (in->base.area == out->base.area)
        by_swapping(b, out);
    else
        by_pairs(b, in, out);
}
