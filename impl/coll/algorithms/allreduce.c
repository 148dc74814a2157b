/* Allreduce and scan: reductions that leave a result on every rank. Each element of an allreduce
 * is computed either on one rank or from the same operands in the same order on all, so that
 * floating-point results agree. */
#include "impl/coll/algorithms/algorithm.h"
#include "impl/util/compiler.h"

enum {
    DOUBLING_TO = 8,       /* recursive doubling takes data of up to this many long blocks */
    PAIR_DOUBLING_TO = 32, /* and so many between two ranks */
    STREAMS = 2,           /* a ring reduces one segment while another is on its way */
};

/* Recursive doubling. The lowest ranks pair up first, to leave a power of two. */
static void by_doubling(struct mb_builder *b, const struct mb_team *team, struct mb_span in,
                        struct mb_place out)
{
    int power = 1;
    while (2 * power <= team->size)
        power *= 2;
    int pairs = team->size - power;
    bool paired = team->me < 2 * pairs;
    if (paired && team->me % 2 == 0) {
        mb_build_send(b, mb_team_at(team, team->me + 1), in.start, in.len);
        mb_build_recv(b, mb_team_at(team, team->me + 1), out, in.len);
        return;
    }
    /* With one exchange, the other operand can land where the result goes. */
    bool lands_in_out = team->size == 2 && !b->user && !mb_place_equal(in.start, out);
    struct mb_span theirs = {lands_in_out ? out : mb_build_scratch(b, in.len), in.len};
    if (paired) {
        mb_build_recv(b, mb_team_at(team, team->me - 1), theirs.start, in.len);
        mb_build_calc(b, out, theirs.start, in.start, in.len);
        in.start = out;
    }
    int me = paired ? team->me / 2 : team->me - pairs;
    for (int bit = 1; bit < power; bit *= 2) {
        int other = me ^ bit;
        int peer = mb_team_at(team, other < pairs ? 2 * other + 1 : other + pairs);
        mb_build_exchange(b, peer, in, peer, theirs);
        if (other < me)
            mb_build_calc(b, out, theirs.start, in.start, in.len);
        else
            mb_build_calc(b, out, in.start, theirs.start, in.len);
        in.start = out;
    }
    mb_build_copy(b, out, in.start, in.len);
    if (paired)
        mb_build_send(b, mb_team_at(team, team->me - 1), out, in.len);
}

/* The data is cut into segments, and a segment into one chunk for each rank. A segment takes
 * size - 1 turns of reduce-scatter round the ring, and as many of allgather. */
struct ring {
    const struct mb_team *team;
    struct mb_span in;
    struct mb_span out;
    size_t chunk;
    size_t turns;
    bool in_place;
    struct mb_place landing; /* in place, a chunk for each stream */
};

/* The chunk of data that a stream sends in a turn (behind = 0), or receives (behind = 1). */
static struct mb_span ring_chunk(const struct ring *ring, struct mb_span data, size_t stream,
                                 size_t turn, size_t behind)
{
    size_t size = (size_t)ring->team->size;
    size_t segment = turn / ring->turns * STREAMS + stream;
    size_t index = ((size_t)ring->team->me + 2 * size - turn % ring->turns - behind) % size;
    return mb_span_part(data, (segment * size + index) * ring->chunk, ring->chunk);
}

static bool ring_reduces(const struct ring *ring, size_t turn)
{
    return turn % ring->turns < ring->turns / 2;
}

static struct mb_span ring_arrival(const struct ring *ring, size_t stream, size_t turn)
{
    struct mb_span arrival = ring_chunk(ring, ring->out, stream, turn, 1);
    if (ring->in_place && ring_reduces(ring, turn))
        arrival.start = mb_place_plus(ring->landing, stream * ring->chunk);
    return arrival;
}

static void ring_start_turn(struct mb_builder *b, const struct ring *ring, size_t stream,
                            size_t turn)
{
    const struct mb_team *team = ring->team;
    struct mb_span source = turn % ring->turns == 0 ? ring->in : ring->out;
    mb_build_exchange(b, mb_team_at(team, team->me + 1), ring_chunk(ring, source, stream, turn, 0),
                      mb_team_at(team, team->me - 1), ring_arrival(ring, stream, turn));
}

static void ring_end_turn(struct mb_builder *b, const struct ring *ring, size_t stream, size_t turn)
{
    if (!ring_reduces(ring, turn))
        return;
    struct mb_place out = ring_chunk(ring, ring->out, stream, turn, 1).start;
    struct mb_span mine = ring_chunk(ring, ring->in, stream, turn, 1);
    struct mb_place theirs = ring_arrival(ring, stream, turn).start;
    if (ring->in_place)
        mb_build_calc(b, out, theirs, mine.start, mine.len);
    else
        mb_build_calc(b, out, mine.start, theirs, mine.len);
}

static size_t divide_up(size_t total, size_t parts)
{
    return (total + parts - 1) / parts;
}

static void by_ring(struct mb_builder *b, const struct mb_team *team, struct mb_span in,
                    struct mb_place out)
{
    size_t size = (size_t)team->size;
    size_t segments = divide_up(divide_up(in.len, size), b->limits.fragment);
    struct ring ring = {
        .team = team,
        .in = in,
        .out = {out, in.len},
        .chunk = divide_up(in.len / b->element, segments * size) * b->element,
        .turns = 2 * (size - 1),
        .in_place = mb_place_equal(in.start, out),
    };
    if (ring.in_place)
        ring.landing = mb_build_scratch(b, STREAMS * ring.chunk);
    size_t turns = divide_up(segments, STREAMS) * ring.turns;
    for (size_t turn = 0; turn < turns && !b->failed; turn++) {
        for (size_t stream = 0; stream < STREAMS; stream++) {
            if (turn > 0)
                ring_end_turn(b, &ring, stream, turn - 1);
            ring_start_turn(b, &ring, stream, turn);
        }
    }
}

static void within_team(struct mb_builder *b, const struct mb_team *team, struct mb_span in,
                        struct mb_place out)
{
    /* Between two ranks a ring moves as many bytes, in twice the steps, and saves only arithmetic.
     */
    bool short_pair = team->size == 2 && in.len <= PAIR_DOUBLING_TO * b->limits.long_block;
    if (team->size > 1 && !short_pair && !b->ordered &&
        in.len / (size_t)team->size >= b->limits.long_block) {
        by_ring(b, team, in, out);
    } else if (short_pair || in.len <= DOUBLING_TO * b->limits.long_block) {
        by_doubling(b, team, in, out);
    } else {
        struct mb_tree tree = mb_tree_of_team(team, 0, MB_TREE_BINOMIAL);
        mb_plan_tree_up(b, &tree, in, out);
        mb_plan_tree_down(b, &tree, (struct mb_span){out, in.len});
    }
}

void mb_plan_allreduce(struct mb_builder *b, struct mb_span in, struct mb_place out)
{
    if (b->shape->hosts == 0 || b->ordered) {
        struct mb_team all = mb_team_all(b->shape);
        within_team(b, &all, in, out);
        return;
    }
    struct mb_team local = mb_team_local(b->shape);
    struct mb_team leaders = mb_team_leaders(b->shape);
    struct mb_tree tree = mb_tree_of_team(&local, 0, mb_plan_tree_form(b, in.len));
    struct mb_span result = {out, in.len};
    mb_plan_tree_up(b, &tree, in, out);
    if (leaders.me >= 0)
        within_team(b, &leaders, result, out);
    mb_plan_tree_down(b, &tree, result);
}

/* After the round at a distance, sum covers the caller and twice that many less one before it. */
static void scan_fragment(struct mb_builder *b, bool exclusive, struct mb_span in,
                          struct mb_place out, const struct mb_place scratch[2])
{
    int me = b->shape->rank;
    int size = b->shape->size;
    struct mb_place sum = exclusive ? scratch[1] : out;
    for (int distance = 1; distance < size; distance *= 2) {
        struct mb_span sent = {in.start, me + distance < size ? in.len : 0};
        struct mb_span theirs = {scratch[0], me >= distance ? in.len : 0};
        mb_build_exchange(b, me + distance, sent, me - distance, theirs);
        if (theirs.len == 0)
            continue;
        if (!exclusive || me + 2 * distance < size) {
            mb_build_calc(b, sum, theirs.start, in.start, in.len);
            in.start = sum;
        }
        if (exclusive && distance == 1)
            mb_build_copy(b, out, theirs.start, in.len);
        else if (exclusive)
            mb_build_calc(b, out, theirs.start, out, in.len);
    }
    if (!exclusive)
        mb_build_copy(b, out, in.start, in.len);
}

void mb_plan_scan(struct mb_builder *b, bool exclusive, struct mb_span in, struct mb_place out)
{
    size_t fragment = mb_min(in.len, b->limits.fragment);
    struct mb_place scratch[2];
    scratch[0] = mb_build_scratch(b, fragment);
    scratch[1] = mb_build_scratch(b, exclusive ? fragment : 0);
    for (size_t at = 0; at < in.len && !b->failed; at += fragment)
        scan_fragment(b, exclusive, mb_span_part(in, at, fragment), mb_place_plus(out, at),
                      scratch);
}
