/* Barrier, broadcast and reduce: what runs up and down trees, a fragment at a time. */
#include "impl/coll/algorithms/algorithm.h"
#include "impl/util/compiler.h"

/* One fragment is arriving, one is being reduced, and one is leaving. */
enum { STAGES = 3 };

enum mb_tree_form mb_plan_tree_form(const struct mb_builder *b, size_t bytes)
{
    return bytes / 2 > b->limits.fragment ? MB_TREE_BINARY : MB_TREE_BINOMIAL;
}

void mb_plan_tree_down(struct mb_builder *b, const struct mb_tree *tree, struct mb_span data)
{
    size_t fragment = b->limits.fragment;
    if (tree->parent >= 0)
        mb_build_recv(b, tree->parent, data.start, mb_min(data.len, fragment));
    for (size_t at = 0; at < data.len && !b->failed; at += fragment) {
        struct mb_span next = mb_span_part(data, at + fragment, fragment);
        if (tree->parent >= 0)
            mb_build_recv(b, tree->parent, next.start, next.len);
        struct mb_span part = mb_span_part(data, at, fragment);
        for (int i = tree->count - 1; i >= 0; i--)
            mb_build_send(b, tree->children[i], part.start, part.len);
    }
}

/* Where each child's copy of each fragment arrives. */
struct inbox {
    struct mb_place start;
    size_t slot;
    size_t children;
    int last; /* the child whose copy lands where the result goes, or -1 */
    struct mb_place out;
};

static struct mb_place inbox_slot(const struct inbox *inbox, size_t fragment, int child)
{
    if (child == inbox->last)
        return mb_place_plus(inbox->out, fragment * inbox->slot);
    return mb_place_plus(inbox->start,
                         (fragment % STAGES * inbox->children + (size_t)child) * inbox->slot);
}

static void expect_children(struct mb_builder *b, const struct mb_tree *tree,
                            const struct inbox *inbox, struct mb_span in, size_t fragment)
{
    size_t len = mb_span_part(in, fragment * inbox->slot, inbox->slot).len;
    for (int i = 0; i < tree->count; i++)
        mb_build_recv(b, tree->children[i], inbox_slot(inbox, fragment, i), len);
}

void mb_plan_tree_up(struct mb_builder *b, const struct mb_tree *tree, struct mb_span in,
                     struct mb_place out)
{
    struct inbox inbox = {.slot = mb_min(in.len, b->limits.fragment), .children = tree->count};
    inbox.last = tree->parent < 0 && !b->user && in.start.area != out.area ? tree->count - 1 : -1;
    inbox.out = out;
    size_t stages = in.len > inbox.slot ? STAGES : 1;
    inbox.start = mb_build_scratch(b, stages * inbox.children * inbox.slot);
    expect_children(b, tree, &inbox, in, 0);
    for (size_t fragment = 0; fragment * inbox.slot < in.len && !b->failed; fragment++) {
        expect_children(b, tree, &inbox, in, fragment + 1);
        struct mb_span part = mb_span_part(in, fragment * inbox.slot, inbox.slot);
        struct mb_place result = mb_place_plus(out, fragment * inbox.slot);
        for (int i = 0; i < tree->count; i++) {
            struct mb_place theirs = inbox_slot(&inbox, fragment, i);
            struct mb_place sum = tree->parent < 0 && i == tree->count - 1 ? result : theirs;
            mb_build_calc(b, sum, part.start, theirs, part.len);
            part.start = sum;
        }
        if (tree->parent >= 0)
            mb_build_send(b, tree->parent, part.start, part.len);
        else
            mb_build_copy(b, result, part.start, part.len);
    }
}

static void hear_from(struct mb_builder *b, int peer)
{
    mb_build_recv(b, peer, mb_build_scratch(b, 1), 1);
}

/* After the round at a distance, a rank has heard of twice that many before it. */
static void disseminate(struct mb_builder *b, const struct mb_team *team, struct mb_place token)
{
    for (int distance = 1; distance < team->size; distance *= 2) {
        mb_build_send(b, mb_team_at(team, team->me + distance), token, 1);
        hear_from(b, mb_team_at(team, team->me - distance));
        mb_build_await_recvs(b);
    }
}

void mb_plan_barrier(struct mb_builder *b)
{
    struct mb_place token = mb_build_scratch(b, 1);
    if (b->shape->hosts == 0) {
        struct mb_team all = mb_team_all(b->shape);
        disseminate(b, &all, token);
        return;
    }
    struct mb_team local = mb_team_local(b->shape);
    struct mb_tree tree = mb_tree_of_team(&local, 0, MB_TREE_BINOMIAL);
    for (int i = 0; i < tree.count; i++)
        hear_from(b, tree.children[i]);
    mb_build_await_recvs(b);
    if (tree.parent >= 0) {
        mb_build_send(b, tree.parent, token, 1);
        hear_from(b, tree.parent);
        mb_build_await_recvs(b);
    } else {
        struct mb_team leaders = mb_team_leaders(b->shape);
        disseminate(b, &leaders, token);
    }
    for (int i = tree.count - 1; i >= 0; i--)
        mb_build_send(b, tree.children[i], token, 1);
}

void mb_plan_bcast(struct mb_builder *b, int root, struct mb_span data)
{
    struct mb_tree tree = mb_tree_of_group(b->shape, root, mb_plan_tree_form(b, data.len));
    mb_plan_tree_down(b, &tree, data);
}

void mb_plan_reduce(struct mb_builder *b, int root, struct mb_span in, struct mb_place out)
{
    if (!b->ordered) {
        struct mb_tree tree = mb_tree_of_group(b->shape, root, mb_plan_tree_form(b, in.len));
        mb_plan_tree_up(b, &tree, in, out);
        return;
    }
    /* Only this tree keeps the ranks in order, so rank 0 passes the result on. */
    struct mb_team all = mb_team_all(b->shape);
    struct mb_tree tree = mb_tree_of_team(&all, 0, MB_TREE_BINOMIAL);
    bool passes = root != 0 && all.me == 0;
    struct mb_place result = passes ? mb_build_scratch(b, in.len) : out;
    mb_plan_tree_up(b, &tree, in, result);
    if (passes)
        mb_build_send(b, root, result, in.len);
    else if (root != 0 && all.me == root)
        mb_build_recv(b, 0, out, in.len);
}
