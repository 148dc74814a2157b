/* Each neighbourhood collective over topologies, sizes and datatypes. */
#include "conformance/cases/mpi/site/topology/exchange.h"

#define FUNCTIONS (KINDS * FORMS * 2)
#define MOST_TOPOLOGIES 16
#define MOST_AT_ONCE 6

/* A grid, or else a graph of so many ranks. */
struct topology {
    const char *grid;
    enum graph_maker maker;
    enum graph_shape shape;
    int ranks;
};

/* Each communicator is made once, since that takes blocking steps. */
struct sweep {
    struct mb_case *c;
    const struct topology *topologies;
    struct graph graphs[MOST_TOPOLOGIES];
    struct neighbourhood places[MOST_TOPOLOGIES];
    bool made[MOST_TOPOLOGIES];
    uint64_t seed;
};

static struct sweep *begin(struct mb_case *c, const struct topology *topologies, int count)
{
    struct sweep *s = mb_case_scratch(c, sizeof *s);
    s->c = c;
    s->topologies = topologies;
    s->seed = mb_case_random(c);
    for (int i = 0; i < count; i++)
        s->graphs[i] =
            graph_drawn(c, topologies[i].shape, topologies[i].ranks, topologies[i].maker == GRAPH);
    return s;
}

static void end(struct sweep *s)
{
    for (int i = 0; i < MOST_TOPOLOGIES; i++)
        if (s->made[i])
            mb_mpi_comm_free(s->c, &s->places[i].comm);
}

static void make_grid(struct mb_case *c, struct grid grid, struct neighbourhood *place)
{
    CALL(MPI_Cart_create, mb_mpi_world(), grid.ndims, grid.dims, grid.periods, 0, &place->comm);
    for (int direction = OUT; direction <= IN; direction++) {
        place->lists[direction].count = 2 * grid.ndims;
        for (int i = 0; i < 2 * grid.ndims; i++)
            place->lists[direction].ranks[i] = grid_step(&grid, place->rank, i / 2, i % 2 ? 1 : -1);
    }
}

static const struct neighbourhood *find(struct sweep *s, int number)
{
    struct mb_case *c = s->c;
    const struct topology *t = &s->topologies[number];
    struct neighbourhood *place = &s->places[number];
    if (s->made[number])
        return place;
    s->made[number] = true;
    *place = (struct neighbourhood){MPI_COMM_NULL, mb_case_rank(c), t->grid != NULL};
    if (t->grid != NULL) {
        make_grid(c, grid_named(t->grid), place);
        return place;
    }
    MPI_Comm parent = mb_mpi_first(c, t->ranks);
    if (parent == MPI_COMM_NULL)
        return place;
    place->comm = graph_create(c, parent, t->maker, &s->graphs[number], false, false);
    place->lists[OUT] = graph_neighbours(&s->graphs[number], place->rank, OUT);
    place->lists[IN] =
        graph_neighbours(&s->graphs[number], place->rank, t->maker == GRAPH ? OUT : IN);
    if (t->maker == DISTRIBUTED)
        graph_ask(c, place->comm, place->lists);
    return place;
}

/* On a grid, a rank is its own neighbour, or has another on both sides. */
static bool repeats(const struct topology *t)
{
    struct grid grid = grid_named(t->grid != NULL ? t->grid : "");
    bool found = t->grid == NULL && t->shape == GRAPH_REPEATED;
    for (int d = 0; d < grid.ndims; d++)
        found |= grid.periods[d] && grid.dims[d] <= 2;
    return found;
}

static const char *layout_name(int layout)
{
    return layout == LAYOUT_BASIC ? "basic" : mb_layout_name(layout);
}

/* So many alike are in flight at once, and are finished in an order that differs between ranks. */
static void try_plan(struct sweep *s, const struct plan *plan, int number, int at_once)
{
    static const char *const forms[] = {"blocking", "nonblocking", "persistent"};
    static const char *const makers[] = {"graph", "adjacent", "distributed"};
    struct mb_case *c = s->c;
    const struct topology *t = &s->topologies[number];
    struct exchange *all[MOST_AT_ONCE];
    if (!mb_mpi_variant(
            c, exchange_function(plan),
            "form=%s comm=%s shape=%s neighbours=%s type=%s size=%zu layout=%s/%s count=%d",
            forms[plan->form], t->grid != NULL ? "cartesian" : makers[t->maker],
            t->grid != NULL ? t->grid : graph_shape_name(t->shape),
            repeats(t) ? "repeated" : "distinct", mb_basic_info(plan->type)->name, plan->bytes,
            layout_name(plan->layouts[OUT]), layout_name(plan->layouts[IN]), at_once))
        return;
    /* The old ones may hold stray messages. */
    for (int i = 0; i < MOST_TOPOLOGIES; i++)
        s->made[i] &= !mb_case_view(c)->after_failure;
    const struct neighbourhood *place = find(s, number);
    if (place->comm == MPI_COMM_NULL)
        return;
    for (int i = 0; i < at_once; i++)
        all[i] = exchange_open(c, plan, place, mb_case_random(c));
    for (int round = 0; round < (plan->form == PERSISTENT ? 3 : 1); round++) {
        for (int i = 0; i < at_once; i++)
            exchange_start(c,
                           all[plan->form == PERSISTENT ? (i + round * place->rank) % at_once : i]);
        for (int i = 0; i < at_once; i++)
            exchange_finish(c, all[(i + place->rank) % at_once]);
    }
    for (int i = 0; i < at_once; i++)
        exchange_close(c, all[i]);
}

/* Rows take their turns at types, layouts and classes of size, whatever the seed. */
static struct plan dealt(const struct sweep *s, int function, int row)
{
    static const enum mb_basic types[] = {MB_BASIC_INT, MB_BASIC_DOUBLE, MB_BASIC_BYTE,
                                          MB_BASIC_SHORT, MB_BASIC_LONG};
    static const size_t lows[] = {4, 100, 40000, 1, 2000, 9000, 0};
    struct plan plan = {function / 2 / FORMS, function / 2 % FORMS, function % 2};
    int turn = row + function;
    plan.type = types[turn % COUNT(types)];
    plan.bytes = lows[row % COUNT(lows)];
    plan.bytes += s->seed % (plan.bytes + 1);
    plan.layouts[OUT] = turn % 4 < 2 ? LAYOUT_BASIC : turn / 4 % MB_LAYOUTS;
    plan.layouts[IN] = turn % 2 == 0 ? LAYOUT_BASIC : (turn / 4 + 5) % MB_LAYOUTS;
    return plan;
}

static void sweep(struct mb_case *c, const struct topology *topologies, int count, int rows,
                  bool large)
{
    struct sweep *s = begin(c, topologies, count);
    rows = mb_case_view(c)->quick ? 1 : mb_case_view(c)->thorough ? 7 * rows : rows;
    /* A failure has all communicators made again, so each one's variants come together. */
    for (int number = 0; number < count; number++) {
        for (int function = 0; function < FUNCTIONS; function += 2 - large) {
            for (int row = 0; row < rows; row++) {
                struct plan plan =
                    dealt(s, function, row + (rows < 7 ? number + function : 7 * number));
                bool wanted = !mb_case_view(c)->quick || (number + function / 2) % 3 == 0;
                if (wanted && (mb_mpi_has(exchange_function(&plan)) || number + row == 0))
                    try_plan(s, &plan, number, 1);
            }
        }
    }
    end(s);
}

MB_MPI_BODY(neighbours)
{
    static const struct topology topologies[] = {
        {"2"},
        {"2px1p"},
        {"1x2p"},
        {"1p"},
        {"none"},
        {NULL, GRAPH, GRAPH_COMPLETE, 2},
        {NULL, GRAPH, GRAPH_REPEATED, 2},
        {NULL, ADJACENT, GRAPH_COMPLETE, 2},
        {NULL, ADJACENT, GRAPH_STAR, 2},
        {NULL, ADJACENT, GRAPH_REPEATED, 2},
        {NULL, ADJACENT, GRAPH_EMPTY, 2},
        {NULL, DISTRIBUTED, GRAPH_COMPLETE, 2},
        {NULL, DISTRIBUTED, GRAPH_REPEATED, 2},
    };
    sweep(c, topologies, COUNT(topologies), 7, true);
}

MB_MPI_BODY(neighbours_of_four)
{
    static const struct topology topologies[] = {
        {"4p"},
        {"2x2"},
        {"2px2p"},
        {"3px1"},
        {NULL, GRAPH, GRAPH_RANDOM, 4},
        {NULL, ADJACENT, GRAPH_RANDOM, 4},
        {NULL, ADJACENT, GRAPH_STAR, 4},
        {NULL, ADJACENT, GRAPH_REPEATED, 3},
        {NULL, DISTRIBUTED, GRAPH_RANDOM, 4},
    };
    sweep(c, topologies, COUNT(topologies), 1, false);
}

MB_MPI_BODY(neighbours_of_nine)
{
    static const struct topology topologies[] = {
        {"3px3p"}, {"2x2x2"}, {NULL, ADJACENT, GRAPH_RANDOM, 9}};
    sweep(c, topologies, mb_case_view(c)->quick ? 1 : COUNT(topologies), 1, false);
}

MB_MPI_BODY(outstanding)
{
    static const struct topology topologies[] = {{"2x1"}, {NULL, ADJACENT, GRAPH_COMPLETE, 2}};
    struct sweep *s = begin(c, topologies, COUNT(topologies));
    for (int function = 0; function < FUNCTIONS; function += 2) {
        for (int row = 0; row < (mb_case_view(c)->quick ? 1 : 4); row++) {
            struct plan plan = dealt(s, function, row);
            if (plan.form != BLOCKING)
                try_plan(s, &plan, row % 2, MOST_AT_ONCE);
        }
    }
    end(s);
}
