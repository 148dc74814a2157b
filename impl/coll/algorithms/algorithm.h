/* The collectives' algorithms. Each chooses by length and group, alike on every member. Where a
 * collective is in place, its input is given as the place where it lies in the output. */
#ifndef MB_COLL_ALGORITHMS_ALGORITHM_H
#define MB_COLL_ALGORITHMS_ALGORITHM_H

#include "impl/coll/builder.h"

/* A block for each member. */
struct mb_blocks {
    struct mb_place base;
    size_t bytes;          /* of each, unless there are lists */
    const size_t *lengths; /* NULL, or with offsets */
    const ptrdiff_t *offsets;
};

static inline struct mb_span mb_block_of(const struct mb_blocks *blocks, int rank)
{
    if (blocks->lengths == NULL)
        return (struct mb_span){mb_place_plus(blocks->base, (size_t)rank * blocks->bytes),
                                blocks->bytes};
    struct mb_place start = {blocks->base.area, blocks->base.offset + blocks->offsets[rank]};
    return (struct mb_span){start, blocks->lengths[rank]};
}

/* At most limit bytes of span, from at on; empty past its end. */
static inline struct mb_span mb_span_part(struct mb_span span, size_t at, size_t limit)
{
    size_t left = at < span.len ? span.len - at : 0;
    return (struct mb_span){mb_place_plus(span.start, at), left < limit ? left : limit};
}

/* tree.c */
enum mb_tree_form mb_plan_tree_form(const struct mb_builder *b, size_t bytes);
void mb_plan_tree_down(struct mb_builder *b, const struct mb_tree *tree, struct mb_span data);
void mb_plan_tree_up(struct mb_builder *b, const struct mb_tree *tree, struct mb_span in,
                     struct mb_place out);
void mb_plan_barrier(struct mb_builder *b);
void mb_plan_bcast(struct mb_builder *b, int root, struct mb_span data);
void mb_plan_reduce(struct mb_builder *b, int root, struct mb_span in, struct mb_place out);

/* allreduce.c */
void mb_plan_allreduce(struct mb_builder *b, struct mb_span in, struct mb_place out);
void mb_plan_scan(struct mb_builder *b, bool exclusive, struct mb_span in, struct mb_place out);

/* gather.c. Only the root reads all. */
void mb_plan_gather(struct mb_builder *b, int root, struct mb_span mine,
                    const struct mb_blocks *all, bool even);
void mb_plan_scatter(struct mb_builder *b, int root, const struct mb_blocks *all,
                     struct mb_span mine, bool even);
void mb_plan_reduce_scatter(struct mb_builder *b, const struct mb_blocks *in, struct mb_place out);

/* allgather.c */
void mb_plan_allgather(struct mb_builder *b, struct mb_place mine, const struct mb_blocks *all);

/* alltoall.c */
void mb_plan_alltoall(struct mb_builder *b, const struct mb_blocks *in,
                      const struct mb_blocks *out);

#endif
