/* Gather, scatter and reduce-scatter: one block for each rank, to or from one place. */
#include "impl/coll/algorithms/algorithm.h"
#include "impl/util/compiler.h"

/* A tree saves a step from this many ranks, for blocks that cost little to pass on. */
enum { TREE_RANKS = 5 };

static size_t short_block(const struct mb_builder *b)
{
    return b->limits.long_block / 4;
}

/* The caller's part of a binomial tree, whose ranks are counted from the root. */
struct branch {
    struct mb_tree tree;
    struct mb_span packed; /* the blocks of the caller and all below it */
    size_t block;
};

static bool suits_tree(const struct mb_builder *b, size_t block, bool even)
{
    return even && block <= short_block(b) && b->shape->size >= TREE_RANKS;
}

static struct branch find_branch(struct mb_builder *b, int root, struct mb_span mine)
{
    struct mb_team all = mb_team_all(b->shape);
    struct branch branch = {mb_tree_of_team(&all, root, MB_TREE_BINOMIAL), mine, mine.len};
    if (branch.tree.count != 0) {
        size_t after = (size_t)(all.size - (all.me - root + all.size) % all.size);
        branch.packed.len = mb_min((size_t)1 << branch.tree.count, after) * mine.len;
        branch.packed.start = mb_build_scratch(b, branch.packed.len);
    }
    return branch;
}

static struct mb_span child_blocks(const struct branch *branch, int child)
{
    return mb_span_part(branch->packed, branch->block << child, branch->block << child);
}

static void gather_by_tree(struct mb_builder *b, int root, struct mb_span mine, struct mb_place all)
{
    struct branch branch = find_branch(b, root, mine);
    struct mb_span packed = branch.packed;
    for (int i = 0; i < branch.tree.count; i++) {
        struct mb_span blocks = child_blocks(&branch, i);
        mb_build_recv(b, branch.tree.children[i], blocks.start, blocks.len);
    }
    mb_build_copy(b, packed.start, mine.start, mine.len);
    if (branch.tree.parent >= 0) {
        mb_build_send(b, branch.tree.parent, packed.start, packed.len);
        return;
    }
    size_t before = (size_t)root * mine.len;
    mb_build_copy(b, mb_place_plus(all, before), packed.start, packed.len - before);
    mb_build_copy(b, all, mb_place_plus(packed.start, packed.len - before), before);
}

static void scatter_by_tree(struct mb_builder *b, int root, struct mb_place all,
                            struct mb_span mine)
{
    struct branch branch = find_branch(b, root, mine);
    struct mb_span packed = branch.packed;
    size_t before = (size_t)root * mine.len;
    if (branch.tree.parent >= 0) {
        mb_build_recv(b, branch.tree.parent, packed.start, packed.len);
    } else {
        mb_build_copy(b, packed.start, mb_place_plus(all, before), packed.len - before);
        mb_build_copy(b, mb_place_plus(packed.start, packed.len - before), all, before);
    }
    for (int i = branch.tree.count - 1; i >= 0; i--) {
        struct mb_span blocks = child_blocks(&branch, i);
        mb_build_send(b, branch.tree.children[i], blocks.start, blocks.len);
    }
    mb_build_copy(b, mine.start,
                  branch.tree.parent >= 0 ? packed.start : mb_place_plus(all, before), mine.len);
}

void mb_plan_gather(struct mb_builder *b, int root, struct mb_span mine,
                    const struct mb_blocks *all, bool even)
{
    int size = b->shape->size;
    if (suits_tree(b, mine.len, even)) {
        gather_by_tree(b, root, mine, all->base);
    } else if (b->shape->rank != root) {
        mb_build_send(b, root, mine.start, mine.len);
    } else {
        for (int rank = (root + 1) % size; rank != root; rank = (rank + 1) % size) {
            struct mb_span block = mb_block_of(all, rank);
            mb_build_recv(b, rank, block.start, block.len);
        }
        /* A long block holds its sender until the root has fetched it. */
        if (mine.len > b->limits.long_block)
            mb_build_await_recvs(b);
        mb_build_copy(b, mb_block_of(all, root).start, mine.start, mine.len);
    }
}

void mb_plan_scatter(struct mb_builder *b, int root, const struct mb_blocks *all,
                     struct mb_span mine, bool even)
{
    int size = b->shape->size;
    if (suits_tree(b, mine.len, even)) {
        scatter_by_tree(b, root, all->base, mine);
    } else if (b->shape->rank != root) {
        mb_build_recv(b, root, mine.start, mine.len);
    } else {
        for (int rank = (root + 1) % size; rank != root; rank = (rank + 1) % size) {
            struct mb_span block = mb_block_of(all, rank);
            mb_build_send(b, rank, block.start, block.len);
        }
        mb_build_copy(b, mine.start, mb_block_of(all, root).start, mine.len);
    }
}

/* Each rank sends every other its block, and reduces one fragment while the next arrives. */
static void reduce_directly(struct mb_builder *b, const struct mb_blocks *in, struct mb_place out)
{
    struct mb_team all = mb_team_all(b->shape);
    struct mb_span mine = mb_block_of(in, all.me);
    size_t fragment = b->limits.fragment;
    size_t slot = mb_min(mine.len, fragment);
    struct mb_place landing = mb_build_scratch(b, 2 * slot);
    struct mb_place sum = out.area == in->base.area ? mb_build_scratch(b, mine.len) : out;
    for (int distance = 1; distance < all.size; distance++) {
        int to = mb_team_at(&all, all.me + distance);
        struct mb_span block = mb_block_of(in, to);
        struct mb_span so_far = {distance == 1 ? mine.start : sum, mine.len};
        for (size_t n = 0; n * fragment < mb_max(block.len, mine.len) + fragment; n++) {
            struct mb_span theirs = {mb_place_plus(landing, n % 2 * slot),
                                     mb_span_part(mine, n * fragment, fragment).len};
            mb_build_exchange(b, to, mb_span_part(block, n * fragment, fragment),
                              mb_team_at(&all, all.me - distance), theirs);
            if (n == 0)
                continue;
            struct mb_span part = mb_span_part(so_far, (n - 1) * fragment, fragment);
            mb_build_calc(b, mb_place_plus(sum, (n - 1) * fragment),
                          mb_place_plus(landing, (n - 1) % 2 * slot), part.start, part.len);
        }
    }
    mb_build_copy(b, out, sum, mine.len);
}

void mb_plan_reduce_scatter(struct mb_builder *b, const struct mb_blocks *in, struct mb_place out)
{
    int size = b->shape->size;
    struct mb_span last = mb_block_of(in, size - 1);
    struct mb_span whole = {in->base, (size_t)(last.start.offset - in->base.offset) + last.len};
    if (size > 1 && !b->ordered && (size == 2 || whole.len / (size_t)size > short_block(b))) {
        reduce_directly(b, in, out);
        return;
    }
    struct mb_blocks sums = *in;
    sums.base = mb_build_scratch(b, b->shape->rank == 0 ? whole.len : 0);
    mb_plan_reduce(b, 0, whole, sums.base);
    struct mb_span mine = {out, mb_block_of(in, b->shape->rank).len};
    mb_plan_scatter(b, 0, &sums, mine, in->lengths == NULL);
}
