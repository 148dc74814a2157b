/* Where accesses land: in windows at odd addresses, with sizes and units that differ between ranks,
 * and in groups of every size. */
#include "conformance/cases/mpi/site/window/window.h"

/* The accesses that one origin makes to one target. There is one for each slot, and the calls take
 * the slots in turn. Bytes that come from a rank's window are that rank's payload. */
struct slots {
    const struct window *w;
    int target;
    size_t first, apart, count; /* offsets in the window */
    size_t width;
    MPI_Datatype type;
    unsigned turn;
    unsigned char *operands, *results;
};

static struct mb_payload contents(struct mb_case *c, const struct slots *s, int rank)
{
    return mb_case_payload(c, 2 * (s->turn * s->w->ranks + rank), s->w->parts[rank].size);
}

static struct mb_payload operands(struct mb_case *c, const struct slots *s)
{
    return mb_case_payload(c, 2 * (s->turn * s->w->ranks + s->target) + 1,
                           s->w->parts[s->target].size);
}

static int call_of(const struct slots *s, size_t slot)
{
    return (int)((slot + s->turn) % KINDS);
}

static void start_slots(struct mb_case *c, struct slots *s)
{
    struct mb_payload sent = operands(c, s);
    s->operands = mb_case_buffer(c, sent.len);
    s->results = mb_case_buffer(c, sent.len);
    mb_buffer_fill(s->operands, sent);
    for (size_t i = 0, at = s->first; i < s->count; i++, at += s->apart) {
        struct access a = access_plain(s->w, call_of(s, i), s->target, at, 1, s->type);
        a.origin.at = s->operands + at;
        a.result.at = s->results + at;
        a.op = MPI_BXOR;
        access_start(c, s->w, &a);
    }
}

static void check_results(struct mb_case *c, const struct slots *s)
{
    for (size_t i = 0, at = s->first; i < s->count; i++, at += s->apart)
        if (fetches(call_of(s, i)) &&
            !mb_case_expect(c, "data.result",
                            mb_buffer_check_part(s->results + at, contents(c, s, s->target), at,
                                                 s->width) == s->width,
                            "what the window held", "%s of byte %zu of rank %d gave something else",
                            call_names[call_of(s, i)], at, s->target))
            return;
}

/* Change an image of the target's window as the accesses must. */
static void apply_slots(struct mb_case *c, const struct slots *s, unsigned char *image)
{
    unsigned char operand[sizeof(int)];
    for (size_t i = 0, at = s->first; i < s->count; i++, at += s->apart) {
        mb_buffer_fill_part(operand, operands(c, s), at, s->width);
        for (size_t k = 0; k < s->width && call_of(s, i) != GET; k++)
            image[at + k] = operand[k] ^ (call_of(s, i) == PUT ? 0 : image[at + k]);
    }
}

typedef struct slots slots_fn(const struct window *w, int origin, int target, unsigned turn);

/* An epoch in which each pair of ranks makes the accesses that slots_of gives it, if any. */
static void try_slots(struct mb_case *c, const struct window *w, enum sync sync, unsigned turn,
                      slots_fn *slots_of)
{
    int *targets = mb_case_scratch(c, w->ranks * sizeof(int));
    int *origins = mb_case_scratch(c, w->ranks * sizeof(int));
    struct slots *out = mb_case_scratch(c, w->ranks * sizeof *out);
    struct epoch e = {w, sync, .targets.list = targets, .origins.list = origins};
    unsigned char *image = mb_case_scratch(c, w->plan.size + 1);
    struct slots own = slots_of(w, w->rank, w->rank, turn);
    mb_buffer_fill(image, contents(c, &own, w->rank));
    window_store(c, w, sync, 0, image, w->plan.size);
    for (int peer = w->ranks - 1; peer >= 0; peer--) {
        struct slots in = slots_of(w, peer, w->rank, turn);
        apply_slots(c, &in, image);
        if (in.count > 0)
            origins[e.origins.count++] = peer;
        out[e.targets.count] = slots_of(w, w->rank, peer, turn);
        if (out[e.targets.count].count > 0)
            targets[e.targets.count++] = peer;
    }
    epoch_open(c, &e);
    for (int i = 0; i < e.targets.count; i++)
        start_slots(c, &out[i]);
    epoch_complete(c, &e);
    for (int i = 0; i < e.targets.count; i++)
        check_results(c, &out[i]);
    epoch_settle(c, &e);
    size_t at = w->plan.size > 0 ? mb_buffer_compare(w->base, image, w->plan.size) : 0;
    mb_case_expect(c, "data.window", at == w->plan.size, "each access at its own displacement",
                   "a wrong byte %zu of %zu, with a unit of %d, after %s", at, w->plan.size,
                   w->plan.unit, sync_names[sync]);
    epoch_close(c, &e);
}

/* ---- Addresses, sizes and units ---- */

static size_t width_of(const struct window_plan *plan)
{
    return plan->skew % sizeof(int) == 0 && plan->unit % sizeof(int) == 0 ? sizeof(int) : 1;
}

/* Every displacement of the other rank's window. The last touches its last byte. */
static struct slots every_displacement(const struct window *w, int origin, int target,
                                       unsigned turn)
{
    const struct window_part *part = &w->parts[target];
    struct slots s = {w, target, .apart = part->unit, .width = width_of(&w->plan), .turn = turn};
    s.type = s.width == 1 ? MPI_BYTE : MPI_INT;
    if (origin != target && part->size > 0)
        s.count = (part->size - s.width) / s.apart + 1;
    return s;
}

static const struct address {
    const char *name;
    unsigned skew;
    int units[2];
} addresses[] = {
    {"aligned", 0, {4, 8}},    {"aligned_bytes", 0, {1, 3}}, {"past_4", 4, {4, 4}},
    {"past_8", 8, {24, 4100}}, {"past_48", 48, {12, 4}},     {"odd", 61, {7, 1}},
};
static const char *const fillings[] = {"even", "uneven", "first_empty", "last_empty", "all_empty"};

static void try_placement(struct mb_case *c, int maker, const struct address *address, int filling)
{
    int rank = mb_case_rank(c);
    enum sync sync = draw_sync(PUT);
    struct window_plan plan = {maker % FLAVORS, maker >= FLAVORS, .lockable = is_passive(sync)};
    plan.skew = address->skew;
    plan.unit = address->units[filling == 0 ? 0 : rank];
    if (!mb_mpi_variant(c, maker_names[maker], "type=%s flavor=%s sync=%s layout=%s shape=%s",
                        width_of(&plan) == 1 ? "MPI_BYTE" : "MPI_INT", flavor_names[plan.flavor],
                        sync_names[sync], fillings[filling], address->name))
        return;
    size_t slots[] = {mb_case_spread(c, 1, 40), mb_case_spread(c, 1, 40)};
    if (filling != 4 && filling != 2 + rank)
        plan.size = slots[filling == 0 ? 0 : rank] * plan.unit + width_of(&plan);
    struct window w;
    if (!window_open(c, &w, plan))
        return;
    for (unsigned turn = 0; turn < KINDS; turn++) {
        try_slots(c, &w, sync, turn, every_displacement);
        mb_case_barrier(c);
    }
    window_close(c, &w);
}

MB_MPI_BODY(placement)
{
    draws_begin(c);
    for (int maker = 0; maker < MAKERS; maker++)
        for (size_t i = 0; i < COUNT(addresses); i++)
            for (int filling = 0; filling < (int)COUNT(fillings); filling++) {
                /* Each address is tried with two windows that have memory, and the rest in turn. */
                bool always = filling == 1 && (addresses[i].skew == 4 || maker < FLAVORS);
                if (always || (sampled(c, 10) && (filling == 1 || (i + filling + maker) % 2 == 0)))
                    try_placement(c, maker, &addresses[i], filling);
            }
}

/* ---- Groups ---- */

#define SLOTS_EACH 4

static uint64_t graph;

/* Each origin has its own slots. In the first turn all pairs meet, and later about half. */
static struct slots neighbours(const struct window *w, int origin, int target, unsigned turn)
{
    struct slots s = {w, target, .apart = sizeof(int), .width = sizeof(int), .turn = turn};
    s.first = origin * SLOTS_EACH * sizeof(int);
    s.type = MPI_INT;
    if (turn == 0 || (graph >> (origin * 9 + target + 17 * turn) % 64 & 1) != 0)
        s.count = SLOTS_EACH;
    return s;
}

/* Two groups make their windows at the same time, each with its ranks in reverse order. */
static void try_groups(struct mb_case *c, enum flavor flavor, int first_ranks)
{
    const enum sync syncs[] = {FENCE_ASSERT, POST + draw(2),
                               LOCK_SHARED + draw(SYNCS - LOCK_SHARED)};
    unsigned start = draw(COUNT(syncs));
    int rank = mb_case_rank(c);
    if (!mb_mpi_variant(c, maker_names[flavor], "type=MPI_INT ranks=%d flavor=%s comm=split",
                        first_ranks, flavor_names[flavor]))
        return;
    graph = mb_case_random(c);
    MPI_Comm comm;
    struct window w;
    struct window_plan plan = {flavor, .lockable = true, .unit = sizeof(int), .comm = &comm};
    plan.group = rank < first_ranks;
    plan.size = (mb_case_ranks(c) + rank) * SLOTS_EACH * sizeof(int);
    CALL(MPI_Comm_split, mb_mpi_world(), plan.group, -rank, &comm);
    bool made = window_open(c, &w, plan);
    CALL(MPI_Comm_free, &comm);
    if (!made)
        return;
    for (unsigned turn = 0; turn < COUNT(syncs); turn++) {
        try_slots(c, &w, syncs[(start + turn) % COUNT(syncs)], turn, neighbours);
        mb_case_barrier(c);
    }
    window_close(c, &w);
}

MB_MPI_BODY(groups)
{
    const struct mb_case_view *view = mb_case_view(c);
    draws_begin(c);
    unsigned turn = draw(FLAVORS);
    /* The first group has 1, 2, 3 or 4 ranks, or all of them. */
    for (int first = 1; first <= 5; first++)
        for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
            bool in_turn = (flavor + turn + first) % FLAVORS == 0;
            if (view->quick ? in_turn && first % 3 == 2 : in_turn || first == 1 || view->thorough)
                try_groups(c, flavor, first == 5 ? view->ranks : first);
        }
}
