/* Allgather: round a ring for long blocks, and by Bruck's method for short ones. */
#include "impl/coll/algorithms/algorithm.h"
#include <stdlib.h>

static void by_ring(struct mb_builder *b, struct mb_place mine, const struct mb_blocks *all)
{
    struct mb_team ring = mb_team_by_host(b->shape);
    struct mb_span own = mb_block_of(all, b->shape->rank);
    struct mb_span sent = {mine, own.len};
    for (int turn = 1; turn < ring.size; turn++) {
        struct mb_span next = mb_block_of(all, mb_team_at(&ring, ring.me - turn));
        mb_build_exchange(b, mb_team_at(&ring, ring.me + 1), sent, mb_team_at(&ring, ring.me - 1),
                          next);
        sent = next;
    }
    mb_build_copy(b, own.start, mine, own.len);
}

/* The blocks end to end, with each host's together. */
struct packing {
    struct mb_place start;
    const size_t *edges; /* where each block starts, and the last one ends */
    const int *first;    /* if not NULL, a share is a host's blocks and not one block */
};

static struct mb_span shares(const struct packing *packing, int from, int to)
{
    size_t start = packing->edges[packing->first != NULL ? packing->first[from] : from];
    size_t end = packing->edges[packing->first != NULL ? packing->first[to] : to];
    return (struct mb_span){mb_place_plus(packing->start, start), end - start};
}

/* count shares from one on, which lie in two pieces if they wrap round. */
static void wrapped_shares(const struct packing *packing, int size, int from, int count,
                           struct mb_span pieces[2])
{
    int over = from + count > size ? from + count - size : 0;
    pieces[0] = shares(packing, from, from + count - over);
    pieces[1] = shares(packing, 0, over);
}

/* Before the round at a distance, a rank has that many shares, from its own on. */
static void by_bruck(struct mb_builder *b, const struct mb_team *team,
                     const struct packing *packing)
{
    for (int distance = 1; distance < team->size; distance *= 2) {
        int count = 2 * distance <= team->size ? distance : team->size - distance;
        struct mb_span sent[2];
        struct mb_span theirs[2];
        wrapped_shares(packing, team->size, team->me, count, sent);
        wrapped_shares(packing, team->size, (team->me + distance) % team->size, count, theirs);
        for (int i = 0; i < 2; i++)
            mb_build_exchange(b, mb_team_at(team, team->me - distance), sent[i],
                              mb_team_at(team, team->me + distance), theirs[i]);
    }
}

static void in_two_levels(struct mb_builder *b, struct packing packing)
{
    const struct mb_shape *shape = b->shape;
    struct mb_team local = mb_team_local(shape);
    int me = shape->position[shape->rank];
    if (local.me != 0) {
        struct mb_span own = shares(&packing, me, me + 1);
        mb_build_send(b, mb_team_at(&local, 0), own.start, own.len);
    } else {
        for (int i = 1; i < local.size; i++) {
            struct mb_span block = shares(&packing, me + i, me + i + 1);
            mb_build_recv(b, mb_team_at(&local, i), block.start, block.len);
        }
        struct mb_team leaders = mb_team_leaders(shape);
        by_bruck(b, &leaders, &(struct packing){packing.start, packing.edges, shape->first});
    }
    struct mb_tree tree = mb_tree_of_team(&local, 0, MB_TREE_BINOMIAL);
    mb_plan_tree_down(b, &tree, shares(&packing, 0, shape->size));
}

static void by_packing(struct mb_builder *b, struct mb_place mine, const struct mb_blocks *all,
                       size_t *edges)
{
    struct mb_team team = mb_team_by_host(b->shape);
    bool packed_already = true;
    for (int i = 0; i < team.size; i++) {
        struct mb_span block = mb_block_of(all, mb_team_at(&team, i));
        packed_already &= mb_place_equal(block.start, mb_place_plus(all->base, edges[i]));
        edges[i + 1] = edges[i] + block.len;
    }
    struct packing packing = {.edges = edges};
    packing.start = packed_already ? all->base : mb_build_scratch(b, edges[team.size]);
    struct mb_span own = shares(&packing, team.me, team.me + 1);
    mb_build_copy(b, own.start, mine, own.len);
    if (b->shape->hosts == 0)
        by_bruck(b, &team, &packing);
    else
        in_two_levels(b, packing);
    mb_build_await_all(b);
    for (int i = 0; i < team.size && !packed_already; i++) {
        struct mb_span block = mb_block_of(all, mb_team_at(&team, i));
        mb_build_copy(b, block.start, mb_place_plus(packing.start, edges[i]), block.len);
    }
}

void mb_plan_allgather(struct mb_builder *b, struct mb_place mine, const struct mb_blocks *all)
{
    size_t size = (size_t)b->shape->size;
    size_t total = 0;
    for (int rank = 0; rank < b->shape->size; rank++)
        total += mb_block_of(all, rank).len;
    if (size <= 2 || total / size >= b->limits.long_block) {
        by_ring(b, mine, all);
        return;
    }
    size_t *edges = calloc(size + 1, sizeof *edges);
    if (edges == NULL) {
        b->failed = true;
        return;
    }
    by_packing(b, mine, all, edges);
    free(edges);
}
