/* The buffers and arguments of a neighbourhood collective, and what must come of it. */
#include "conformance/cases/mpi/site/topology/exchange.h"

#define UNIT 6 /* elements in an item of a layout. Every block has a multiple of them. */

struct side {
    struct mb_typemap map;
    struct mb_mpi_items items;
    int blocks;
    int64_t firsts[MOST_EDGES], units[MOST_EDGES];

    void *address;
    MPI_Count count;
    MPI_Datatype type, types[MOST_EDGES];
    void *counts, *displs; /* of the width that the function takes */
};

struct exchange {
    struct plan plan;
    const struct neighbourhood *place;
    struct mb_typemap basic;
    struct side sides[2];
    MPI_Request request;
    uint64_t seed, round;
};

#define S (&x->sides[OUT])
#define R (&x->sides[IN])
#define ONE(side) (side)->address, (side)->count, (side)->type
#define LISTS(side) (side)->address, (side)->counts, (side)->displs, (side)->type
#define TYPED_LISTS(side) (side)->address, (side)->counts, (side)->displs, (side)->types

#define EACH_KIND(X)                                                                               \
    X(ALLGATHER, allgather, ONE(S), ONE(R))                                                        \
    X(ALLGATHERV, allgatherv, ONE(S), LISTS(R))                                                    \
    X(ALLTOALL, alltoall, ONE(S), ONE(R))                                                          \
    X(ALLTOALLV, alltoallv, LISTS(S), LISTS(R))                                                    \
    X(ALLTOALLW, alltoallw, TYPED_LISTS(S), TYPED_LISTS(R))

#define FORM_NAMES(name, c)                                                                        \
    {                                                                                              \
        "MPI_Neighbor_" #name c, "MPI_Ineighbor_" #name c, "MPI_Neighbor_" #name "_init" c         \
    }
#define NAMES(kind, name, ...) [kind] = {FORM_NAMES(name, ""), FORM_NAMES(name, "_c")},

const char *exchange_function(const struct plan *plan)
{
    static const char *const names[KINDS][2][FORMS] = {EACH_KIND(NAMES)};
    return names[plan->kind][plan->large][plan->form];
}

#define CALL_FORM(blocking, nonblocking, persistent, ...)                                          \
    (x->plan.form == BLOCKING      ? CALL(blocking, __VA_ARGS__)                                   \
     : x->plan.form == NONBLOCKING ? CALL(nonblocking, __VA_ARGS__, &x->request)                   \
                                   : CALL(persistent, __VA_ARGS__, MPI_INFO_NULL, &x->request))

#define CASE(kind, name, ...)                                                                      \
    case kind:                                                                                     \
        if (x->plan.large)                                                                         \
            CALL_FORM(MPI_Neighbor_##name##_c, MPI_Ineighbor_##name##_c,                           \
                      MPI_Neighbor_##name##_init_c, __VA_ARGS__, x->place->comm);                  \
        else                                                                                       \
            CALL_FORM(MPI_Neighbor_##name, MPI_Ineighbor_##name, MPI_Neighbor_##name##_init,       \
                      __VA_ARGS__, x->place->comm);                                                \
        break;

static void call(struct mb_case *c, struct exchange *x)
{
    switch (x->plan.kind) {
        EACH_KIND(CASE)
    default: break;
    }
}

static bool gathers(const struct exchange *x)
{
    return x->plan.kind <= ALLGATHERV;
}

static bool has_lists(const struct exchange *x)
{
    return x->plan.kind != ALLGATHER && x->plan.kind != ALLTOALL;
}

/* The standard lets a count depend on the two ranks, and not on which of their edges it is for. */
static int64_t units(const struct exchange *x, int direction, int block)
{
    int64_t size = UNIT * (int64_t)mb_basic_info(x->plan.type)->size;
    int64_t usual = ((int64_t)x->plan.bytes + size - 1) / size;
    int me = x->place->rank, peer = x->place->lists[direction].ranks[block];
    int from = direction == OUT ? me : peer, to = direction == OUT ? peer : me;
    if (!has_lists(x) || usual == 0)
        return usual;
    uint64_t pair = 64 * (uint64_t)(from & 63) + (gathers(x) ? 0 : to & 63) + 1;
    uint64_t drawn = (x->seed + pair) * pair * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return drawn % 8 == 0 ? 0 : 1 + (int64_t)(drawn / 8 % (2 * usual));
}

/* Tells apart the blocks that go between two ranks. On a grid, what is sent in one direction is
 * received from the other. In a graph, repeated edges match in order. */
static uint64_t payload(const struct exchange *x, int direction, int block)
{
    const int *peers = x->place->lists[direction].ranks;
    int me = x->place->rank, edge = x->place->cartesian ? block ^ direction : 0;
    for (int i = 0; i < block && !x->place->cartesian; i++)
        edge += peers[i] == peers[block];
    uint64_t from = direction == OUT ? me : peers[block], to = direction == OUT ? peers[block] : me;
    return (x->seed + x->round) << 24 | from << 16 | (gathers(x) ? 0 : to << 8 | edge);
}

static void store(void *list, int i, int64_t value, bool wide)
{
    if (wide)
        ((MPI_Count *)list)[i] = value;
    else
        ((int *)list)[i] = (int)value;
}

/* MPI_Neighbor_alltoallw takes every other block as one item of a type of its own. */
static void list_block(struct mb_case *c, struct exchange *x, struct side *side, int i,
                       int64_t items, MPI_Aint origin)
{
    bool typed = x->plan.kind == ALLTOALLW, whole = typed && i % 2 == 1;
    side->types[i] = side->type;
    if (whole) {
        CALL(MPI_Type_contiguous, (int)items, side->type, &side->types[i]);
        CALL(MPI_Type_commit, &side->types[i]);
    }
    store(side->counts, i, whole ? 1 : items, x->plan.large);
    if (typed)
        ((MPI_Aint *)side->displs)[i] = origin + side->firsts[i] * side->items.shape.extent;
    else if (x->plan.large)
        ((MPI_Aint *)side->displs)[i] = side->firsts[i];
    else
        ((int *)side->displs)[i] = (int)side->firsts[i];
}

/* With lists, the blocks lie in the opposite order, and have gaps between. */
static void lay_out(struct mb_case *c, struct exchange *x, int direction)
{
    struct side *side = &x->sides[direction];
    int layout = x->plan.layouts[direction], per_unit = layout == LAYOUT_BASIC ? UNIT : 1;
    bool single = direction == OUT && gathers(x), listed = has_lists(x) && !single;
    int64_t at = 0;
    MPI_Aint origin = 0;
    side->map = layout == LAYOUT_BASIC ? x->basic : mb_typemap_stock(layout, x->plan.type, UNIT);
    side->type = mb_mpi_type(c, &side->map);
    side->blocks = single ? 1 : x->place->lists[direction].count;
    for (int n = 0; n < side->blocks; n++) {
        int i = listed ? side->blocks - 1 - n : n;
        side->units[i] = units(x, direction, i);
        side->firsts[i] = at + (listed ? (i + 1) % 3 : 0);
        at = side->firsts[i] + side->units[i] * per_unit;
    }
    side->items = mb_mpi_items(c, &side->map, at + 1);
    side->address = side->items.base;
    side->count = units(x, direction, 0) * per_unit;
    if (x->plan.kind == ALLTOALLW && x->plan.layouts[!direction] != LAYOUT_BASIC) {
        CALL(MPI_Get_address, side->address, &origin);
        side->address = MPI_BOTTOM;
    }
    side->counts = mb_case_scratch(c, (side->blocks + 1) * sizeof(MPI_Count));
    side->displs = mb_case_scratch(c, (side->blocks + 1) * sizeof(MPI_Aint));
    for (int i = 0; i < side->blocks; i++)
        list_block(c, x, side, i, side->units[i] * per_unit, origin);
}

struct exchange *exchange_open(struct mb_case *c, const struct plan *plan,
                               const struct neighbourhood *place, uint64_t seed)
{
    struct exchange *x = mb_case_scratch(c, sizeof *x);
    x->plan = *plan;
    x->place = place;
    x->basic = mb_typemap_basic(plan->type);
    x->seed = seed;
    x->request = MPI_REQUEST_NULL;
    lay_out(c, x, OUT);
    lay_out(c, x, IN);
    if (plan->form == PERSISTENT)
        call(c, x);
    return x;
}

void exchange_start(struct mb_case *c, struct exchange *x)
{
    x->round++;
    for (int direction = OUT; direction <= IN; direction++) {
        struct side *side = &x->sides[direction];
        for (int i = 0; i < side->blocks; i++) {
            int64_t elements = side->units[i] * UNIT;
            if (elements == 0 || (direction == IN && x->place->lists[IN].ranks[i] == MPI_PROC_NULL))
                continue;
            (direction == OUT ? mb_mpi_items_write : mb_mpi_items_due)(
                &side->items, side->firsts[i], elements,
                mb_mpi_values(c, &x->basic, elements, payload(x, direction, i)));
        }
    }
    if (x->plan.form == PERSISTENT)
        CALL(MPI_Start, &x->request);
    else
        call(c, x);
}

void exchange_finish(struct mb_case *c, struct exchange *x)
{
    mb_mpi_wait(c, &x->request, MPI_STATUS_IGNORE);
    bool stays = x->plan.form == PERSISTENT;
    mb_case_require(c, mb_case_expect(c, "request", (x->request != MPI_REQUEST_NULL) == stays,
                                      stays ? "the request to stay" : "MPI_REQUEST_NULL",
                                      stays ? "MPI_REQUEST_NULL" : "another handle"));
    mb_mpi_items_expect(c, "data", &R->items);
    mb_mpi_items_expect(c, "data.send_buffer", &S->items);
}

void exchange_close(struct mb_case *c, struct exchange *x)
{
    if (x->plan.form == PERSISTENT)
        CALL(MPI_Request_free, &x->request);
    for (struct side *side = x->sides; side < x->sides + 2; side++) {
        for (int i = 0; i < side->blocks; i++)
            if (side->types[i] != side->type)
                CALL(MPI_Type_free, &side->types[i]);
        mb_mpi_type_free(c, &side->type);
    }
}
