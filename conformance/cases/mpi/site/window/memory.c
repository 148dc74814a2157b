/* Memory that ranks share, and memory that is attached to a dynamic window. */
#include "conformance/cases/mpi/site/window/window.h"

/* ---- Shared windows ---- */

struct segment {
    unsigned char *base;
    MPI_Aint size, unit;
};

static struct segment query(struct mb_case *c, const struct window *w, int rank, bool large)
{
    struct segment s = {NULL, -1, -1};
    int unit = -1;
    if (large) {
        CALL(MPI_Win_shared_query_c, w->win, rank, &s.size, &s.unit, &s.base);
        return s;
    }
    CALL(MPI_Win_shared_query, w->win, rank, &s.size, &unit, &s.base);
    s.unit = unit;
    return s;
}

/* A library may give a rank more than it asked for. */
static bool expect_segment(struct mb_case *c, const char *check, struct segment s,
                           const struct window_part *part)
{
    return mb_case_expect(c, check, s.size >= (MPI_Aint)part->size && s.unit == part->unit,
                          "the size and unit that the rank gave",
                          "%td and %td for rank %d, which gave %zu and %d", (ptrdiff_t)s.size,
                          (ptrdiff_t)s.unit, part->rank, part->size, part->unit);
}

/* False if the segments cannot be trusted with loads and stores. */
static bool query_all(struct mb_case *c, const struct window *w, struct segment *segments)
{
    bool sound = true;
    int lowest = -1, last = -1;
    for (int i = 0; i < w->ranks; i++) {
        segments[i] = query(c, w, i, w->plan.large);
        if (w->parts[i].size == 0)
            continue;
        sound &= expect_segment(c, "segment", segments[i], &w->parts[i]);
        if (last >= 0 && w->plan.hint == NULL)
            sound &=
                mb_case_expect_equal(c, "contiguous", "distance from the segment before",
                                     segments[i].base - segments[last].base, w->parts[last].size);
        lowest = lowest < 0 ? i : lowest;
        last = i;
    }
    struct segment any = query(c, w, MPI_PROC_NULL, w->plan.large);
    if (lowest < 0)
        mb_case_expect_equal(c, "null_segment", "size for MPI_PROC_NULL", any.size, 0);
    else if (expect_segment(c, "null_segment", any, &w->parts[lowest]))
        mb_case_expect(c, "null_segment", any.base == segments[lowest].base,
                       "for MPI_PROC_NULL, the first segment that is not empty", "another address");
    return sound;
}

static void order_memory(struct mb_case *c, const struct window *w)
{
    CALL(MPI_Win_sync, w->win);
    mb_case_barrier(c);
    CALL(MPI_Win_sync, w->win);
}

static void expect_payload(struct mb_case *c, const char *check, const void *buf,
                           struct mb_payload payload)
{
    size_t at = payload.len > 0 ? mb_buffer_check(buf, payload, payload.len) : 0;
    mb_case_expect(c, check, at == payload.len, "what was written there", "a wrong byte %zu of %zu",
                   at, payload.len);
}

/* Each rank stores to its own segment and loads all; then it stores to the next rank's. A segment
 * of size 0 is one that this rank cannot reach. */
static void share(struct mb_case *c, const struct window *w, const struct segment *segments)
{
    int next = (w->rank + 1) % w->ranks;
    bool all_reach = mb_case_least(c, segments[next].size >= (MPI_Aint)w->parts[next].size);
    CALL(MPI_Win_lock_all, MPI_MODE_NOCHECK, w->win);
    if (w->plan.size > 0)
        mb_buffer_fill(w->base, mb_case_payload(c, w->rank, w->plan.size));
    order_memory(c, w);
    for (int i = 0; i < w->ranks; i++)
        if (segments[i].size > 0)
            expect_payload(c, "data.load", segments[i].base,
                           mb_case_payload(c, i, w->parts[i].size));
    order_memory(c, w);
    if (all_reach && w->parts[next].size > 0)
        mb_buffer_fill(segments[next].base,
                       mb_case_payload(c, w->ranks + next, w->parts[next].size));
    order_memory(c, w);
    if (all_reach)
        expect_payload(c, "data.store", w->base,
                       mb_case_payload(c, w->ranks + w->rank, w->plan.size));
    CALL(MPI_Win_unlock_all, w->win);
}

/* MPI 4.1 lets a program ask about other flavors, and a size of 0 is the lawful refusal. */
static bool query_optional(struct mb_case *c, const struct window *w, struct segment *segments)
{
    bool sound = true;
    for (int i = 0; i < w->ranks; i++) {
        segments[i] = query(c, w, i, w->plan.large);
        if (segments[i].size != 0 && w->parts[i].size > 0)
            sound &= expect_segment(c, "segment", segments[i], &w->parts[i]);
    }
    struct segment any = query(c, w, MPI_PROC_NULL, w->plan.large);
    mb_case_expect(c, "null_segment", any.size >= 0, "a size", "%td", (ptrdiff_t)any.size);
    return sound;
}

static const struct filling {
    const char *name;
    unsigned empty; /* a bit for each rank */
} fillings[] = {{"uneven", 0},    {"first_empty", 1}, {"middle_empty", 6},
                {"last_only", 7}, {"first_only", 14}, {"all_empty", 15}};

static void try_sharing(struct mb_case *c, struct window_plan plan, const struct filling *filling)
{
    int rank = mb_case_rank(c);
    struct window w;
    if (!mb_mpi_variant(c, plan.large ? "MPI_Win_shared_query_c" : "MPI_Win_shared_query",
                        "flavor=%s layout=%s shape=%s", flavor_names[plan.flavor], filling->name,
                        plan.hint != NULL ? "noncontiguous" : "default"))
        return;
    plan.unit = 1 + rank;
    if ((filling->empty >> rank & 1) == 0)
        plan.size = mb_case_spread(c, 1, 20000) + 13 * rank;
    if (!window_open(c, &w, plan))
        return;
    struct segment *segments = mb_case_scratch(c, w.ranks * sizeof *segments);
    bool sound = (plan.flavor == SHARED ? query_all : query_optional)(c, &w, segments);
    /* The separate model gives loads and stores of other ranks' memory no meaning. */
    if (mb_case_least(c, sound) && window_is_unified(c, &w))
        share(c, &w, segments);
    window_close(c, &w);
}

MB_MPI_BODY(shared)
{
    bool has_large = mb_mpi_has("MPI_Win_shared_query_c"), quick = mb_case_view(c)->quick;
    draws_begin(c);
    unsigned turn = draw(2);
    for (size_t i = 0; i < (quick ? 2 : COUNT(fillings)); i++)
        for (unsigned apart = 0; apart < (quick ? 1 : 2); apart++) {
            struct window_plan plan = {SHARED, has_large && (i + apart + turn) % 2 == 0,
                                       .lockable = true};
            plan.hint = apart ? "alloc_shared_noncontig=true" : NULL;
            try_sharing(c, plan, &fillings[i]);
        }
    for (enum flavor flavor = CREATE; flavor <= ALLOCATE && mb_mpi_version() >= 41; flavor++)
        for (size_t i = 0; i < (quick ? 1 : 2); i++)
            try_sharing(c, (struct window_plan){flavor, has_large && i == turn, .lockable = true},
                        &fillings[i]);
}

/* ---- Dynamic windows ---- */

#define REGIONS 12
#define ROOM 6000 /* for each region */
#define ROUNDS 5

enum spacing { ADJACENT, APART, PAGES };
static const char *const spacing_names[] = {"adjacent", "apart", "pages"};

/* Both ranks attach and detach the same regions, each at its own addresses. */
struct regions {
    const struct window *w;
    enum spacing spacing;
    unsigned char *arena, *bases[REGIONS];
    size_t sizes[REGIONS]; /* 0 while detached */
    MPI_Aint addresses[REGIONS];
};

static void detach(struct mb_case *c, struct regions *r, int i)
{
    CALL(MPI_Win_detach, r->w->win, r->bases[i]);
    r->sizes[i] = 0;
    /* Other pages may then come at the same address, which a cache of registrations must notice. */
    if (r->spacing == PAGES)
        mb_buffer_free_pages(r->bases[i]);
}

static void attach(struct mb_case *c, struct regions *r, int i)
{
    r->sizes[i] = r->spacing == ADJACENT ? ROOM : mb_case_spread(c, 2, ROOM - 100);
    r->bases[i] = r->spacing == PAGES ? mb_buffer_alloc_pages(ROOM) : r->arena + i * ROOM;
    if (r->bases[i] == NULL)
        mb_case_out_of_memory(c, ROOM);
    r->bases[i] += r->spacing == APART ? mb_case_random(c) % 64 : 0;
    mb_buffer_set(r->bases[i], MB_POISON, r->sizes[i]);
    r->addresses[i] = window_attach(c, r->w, r->bases[i], r->sizes[i]);
}

/* In a seeded order, each region stays, goes, or goes and comes back. */
static void change_regions(struct mb_case *c, struct regions *r)
{
    int first = (int)(mb_case_random(c) % REGIONS);
    for (int k = 0; k < REGIONS; k++) {
        int i = (first + 5 * k) % REGIONS;
        unsigned fate = mb_case_random(c) % 3;
        if (r->sizes[i] > 0 && fate != 0)
            detach(c, r, i);
        if (r->sizes[i] == 0 && fate != 1)
            attach(c, r, i);
    }
}

/* Get the first half of each of the peer's regions, and write the second. */
static void use_regions(struct mb_case *c, const struct regions *r, enum sync sync, int round)
{
    const struct window *w = r->w;
    int peer = 1 - w->rank;
    struct epoch e = {w, sync, {1, &peer}, {1, &peer}, false};
    MPI_Aint addresses[2][REGIONS];
    unsigned char *copies = mb_case_buffer(c, REGIONS * ROOM);
    struct mb_payload payloads[2][REGIONS];
    local_begin(c, w, sync);
    for (int i = 0; i < REGIONS; i++) {
        for (int rank = 0; rank < 2; rank++)
            payloads[rank][i] = mb_case_payload(c, 2 * (round * REGIONS + i) + rank, r->sizes[i]);
        if (r->sizes[i] > 0)
            mb_buffer_fill_part(r->bases[i], payloads[w->rank][i], 0, r->sizes[i] / 2);
    }
    local_end(c, w, sync);
    mb_case_allgather(c, r->addresses, sizeof r->addresses, addresses);
    epoch_open(c, &e);
    for (int i = 0; i < REGIONS; i++) {
        int half = (int)r->sizes[i] / 2, rest = (int)r->sizes[i] - half;
        if (half == 0)
            continue;
        struct access get = access_plain(w, GET, peer, 0, half, MPI_BYTE);
        struct access put = access_plain(w, i % 3 ? PUT : ACCUMULATE, peer, 0, rest, MPI_BYTE);
        get.result.at = copies + i * ROOM;
        get.disp = addresses[peer][i];
        put.origin.at = copies + i * ROOM + half;
        put.disp = get.disp + half;
        mb_buffer_fill_part(put.origin.at, payloads[peer][i], half, rest);
        access_start(c, w, &get);
        access_start(c, w, &put);
    }
    epoch_complete(c, &e);
    epoch_settle(c, &e);
    for (int i = 0; i < REGIONS; i++) {
        expect_payload(c, "data.result", copies + i * ROOM, payloads[peer][i]);
        expect_payload(c, "data.window", r->bases[i], payloads[w->rank][i]);
    }
    epoch_close(c, &e);
    mb_case_barrier(c);
}

static void try_regions(struct mb_case *c, enum spacing spacing, enum sync sync)
{
    struct window w;
    if (!mb_mpi_variant(c, "MPI_Win_attach", "flavor=dynamic sync=%s layout=%s", sync_names[sync],
                        spacing_names[spacing]) ||
        !window_open(c, &w, (struct window_plan){DYNAMIC, .unit = 1}))
        return;
    struct regions r = {&w, spacing, .arena = mb_case_buffer(c, REGIONS * ROOM)};
    for (int round = 0; round < ROUNDS; round++) {
        change_regions(c, &r);
        use_regions(c, &r, sync, round);
    }
    /* Freeing the window detaches what is left. */
    window_close(c, &w);
    for (int i = 0; i < REGIONS; i++)
        if (spacing == PAGES && r.sizes[i] > 0)
            mb_buffer_free_pages(r.bases[i]);
}

MB_MPI_BODY(dynamic)
{
    static const enum sync syncs[] = {FENCE, POST, LOCK, FLUSH_ALL};
    draws_begin(c);
    for (enum spacing spacing = ADJACENT; spacing <= PAGES; spacing++) {
        unsigned chosen = draw(COUNT(syncs));
        for (size_t i = 0; i < COUNT(syncs); i++)
            if (i == chosen || !mb_case_view(c)->quick)
                try_regions(c, spacing, syncs[i]);
    }
}
