/* The axes that the runner varies for a case: room, mode, arrival, wildcard and size. */
#include "conformance/rank/task.h"
#include "impl/util/random.h"
#include <stdlib.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define MAX_SIZES 512
#define RUNGS 24

struct sizes {
    size_t at[MAX_SIZES];
    size_t count;
    size_t low;
    size_t high;
};

/* Keeps them sorted, distinct and within bounds. */
static void add(struct sizes *sizes, size_t size)
{
    size_t place = 0;
    while (place < sizes->count && sizes->at[place] < size)
        place++;
    if (size < sizes->low || size > sizes->high || sizes->count == MAX_SIZES ||
        (place < sizes->count && sizes->at[place] == size))
        return;
    for (size_t i = sizes->count++; i > place; i--)
        sizes->at[i] = sizes->at[i - 1];
    sizes->at[place] = size;
}

static void add_round(struct sizes *sizes, size_t size)
{
    add(sizes, size - 1);
    add(sizes, size);
    add(sizes, size + 1);
}

static void add_edges(struct sizes *sizes, const struct mb_case *c, bool all)
{
    for (size_t i = 0; i < MB_MAX_EDGES; i++) {
        size_t edge = c->view.attr->edges[i];
        if (edge == 0)
            continue;
        add(sizes, edge + 1);
        if (all)
            add_round(sizes, edge);
        else if (!c->view.quick)
            add(sizes, edge);
    }
    if (all)
        add_round(sizes, c->view.attr->max_message);
}

/* So that a fault in a narrow band of sizes cannot hide. */
static void add_ladder(struct sizes *sizes, uint64_t *seed)
{
    for (size_t base = 1; base < 256 * KIB; base *= 2)
        for (size_t rung = 0; rung < RUNGS; rung++)
            add(sizes, base + (base * rung + mb_random_below(seed, base)) / RUNGS);
}

static struct sizes sizes_of(const struct mb_case *c, uint64_t seed)
{
    const struct mb_case_view *view = &c->view;
    bool all = (c->def->vary & MB_VARY_ALL_SIZES) != 0;
    size_t top = view->quick ? 128 * KIB : view->thorough ? 64 * MIB : 4 * MIB;
    struct sizes sizes = {.low = c->def->min_size,
                          .high = mb_min(view->attr->max_message, top + 1)};
    add(&sizes, mb_max(8, sizes.low));
    if (!all && (c->def->vary & MB_VARY_SIZE) == 0)
        return sizes;
    add(&sizes, mb_min(view->quick ? top : MIB, sizes.high));
    add_edges(&sizes, c, all);
    if (all || !view->quick)
        add(&sizes, sizes.low);
    if (view->quick)
        return sizes;
    add(&sizes, mb_spread(&seed, 1, 256));
    add(&sizes, mb_spread(&seed, 257, 8 * KIB));
    add(&sizes, mb_spread(&seed, 8 * KIB + 1, 256 * KIB));
    if ((c->def->vary & MB_VARY_LADDER) != 0)
        add_ladder(&sizes, &seed);
    for (size_t power = 1; all && power <= top; power *= 2)
        add_round(&sizes, power);
    return sizes;
}

static void run_sizes(struct mb_case *c, struct mb_case_view point, const char *rest)
{
    bool named = (c->def->vary & (MB_VARY_SIZE | MB_VARY_ALL_SIZES)) != 0;
    struct sizes sizes = sizes_of(c, mb_random_fold(c->seed, rest));
    for (size_t i = 0; i < sizes.count; i++) {
        point.size = sizes.at[i];
        if (named ? mb_case_variant(c, "size=%zu%s", point.size, rest)
                  : mb_case_variant(c, "%s", rest + 1)) {
            c->view = point;
            c->def->body(c);
        }
    }
}

static bool is_on_axes(const struct mb_case *c, const struct mb_case_view *point)
{
    unsigned vary = c->def->vary;
    uint64_t needs = (point->any_source ? MB_CAP_ANY_SOURCE : 0) |
                     (point->any_tag ? MB_CAP_ANY_TAG : 0) |
                     (point->synchronous ? MB_CAP_SSEND : 0);
    bool half_open = point->any_source != point->any_tag;
    if (point->quick && half_open && mb_case_has(c, MB_CAP_ANY_SOURCE | MB_CAP_ANY_TAG))
        return false;
    return mb_case_has(c, needs) && (!point->synchronous || (vary & MB_VARY_MODE) != 0) &&
           (!point->unexpected || (vary & MB_VARY_ARRIVAL) != 0) &&
           (!(point->any_source || point->any_tag) || (vary & MB_VARY_WILDCARD) != 0);
}

void mb_case_run_axes(struct mb_case *c)
{
    static const char *const arrivals[] = {" arrival=expected", " arrival=unexpected"};
    static const char *const modes[] = {" mode=standard", " mode=synchronous"};
    static const char *const wildcards[] = {" wildcard=none", " wildcard=source", " wildcard=tag",
                                            " wildcard=both"};
    static const char *const rooms[] = {" room=all_but_one", " room=part", " room=none"};
    unsigned vary = c->def->vary;
    struct mb_case_view point = c->view;
    for (unsigned bits = 0; bits < 16 * ((vary & MB_VARY_ROOM) != 0 ? MB_ROOM_COUNT : 1U); bits++) {
        point.room = bits / 16;
        point.any_source = (bits & 1) != 0;
        point.any_tag = (bits & 2) != 0;
        point.unexpected = (bits & 4) != 0;
        point.synchronous = (bits & 8) != 0;
        char rest[MB_VARIANT_MAX];
        snprintf(rest, sizeof rest, "%s%s%s%s",
                 (vary & MB_VARY_ARRIVAL) != 0 ? arrivals[point.unexpected] : "",
                 (vary & MB_VARY_WILDCARD) != 0 ? wildcards[bits & 3] : "",
                 (vary & MB_VARY_MODE) != 0 ? modes[point.synchronous] : "",
                 (vary & MB_VARY_ROOM) != 0 ? rooms[point.room] : "");
        if (!is_on_axes(c, &point))
            continue;
        point.unexpected |= c->def->unexpected;
        point.synchronous |= c->def->synchronous;
        run_sizes(c, point, rest);
    }
}
