/* Graph and distributed graph topologies, and which constructors pass a topology on. */
#include "conformance/cases/mpi/site/topology/topology.h"
#include <string.h>

static const char *const functions[GRAPH_MAKERS] = {
    "MPI_Graph_create", "MPI_Dist_graph_create_adjacent", "MPI_Dist_graph_create"};

const char *graph_shape_name(enum graph_shape shape)
{
    static const char *const names[GRAPH_SHAPES] = {"ring",   "complete", "star",
                                                    "random", "repeated", "empty"};
    return names[shape];
}

static int multiplicity(struct mb_case *c, enum graph_shape shape, int nodes, int from, int to)
{
    uint64_t drawn = mb_case_random(c);
    switch (shape) {
    case GRAPH_RING: return to == (from + 1) % nodes;
    case GRAPH_COMPLETE: return 1;
    case GRAPH_STAR: return from == 0 && to > 0 && (to < nodes - 1 || nodes == 2);
    case GRAPH_RANDOM: return drawn % 3 != 0;
    case GRAPH_REPEATED: return from == 0 && to <= 1 ? 2 + to : drawn % nodes < 2 ? 2 : 0;
    default: return 0;
    }
}

/* Each edge goes to a seeded place among the earlier ones. */
static void add_edge(struct mb_case *c, struct graph *graph, int from, int to)
{
    uint64_t drawn = mb_case_random(c);
    struct edge *place = &graph->edges[drawn % (graph->count + 1)];
    graph->edges[graph->count++] = *place;
    *place = (struct edge){from, to, (int)(drawn >> 32) & (drawn >> 8 & 3 ? 0xfffff : 0)};
}

struct graph graph_drawn(struct mb_case *c, enum graph_shape shape, int nodes, bool symmetric)
{
    struct graph graph = {nodes};
    for (int from = 0; from < nodes; from++) {
        for (int to = symmetric ? from : 0; to < nodes; to++) {
            for (int n = multiplicity(c, shape, nodes, from, to);
                 n > 0 && graph.count < MOST_EDGES - 2; n--) {
                add_edge(c, &graph, from, to);
                if (symmetric && to != from)
                    add_edge(c, &graph, to, from);
            }
        }
    }
    return graph;
}

struct neighbours graph_neighbours(const struct graph *graph, int node, int direction)
{
    struct neighbours found = {0};
    for (const struct edge *e = graph->edges; e < graph->edges + graph->count; e++) {
        if ((direction == OUT ? e->from : e->to) != node)
            continue;
        found.ranks[found.count] = direction == OUT ? e->to : e->from;
        found.weights[found.count++] = e->weight;
    }
    return found;
}

static void flatten(const struct graph *graph, int *index, int *edges)
{
    for (int node = 0, count = 0; node < graph->nodes; node++) {
        struct neighbours out = graph_neighbours(graph, node, OUT);
        for (int i = 0; i < out.count; i++)
            edges[count++] = out.ranks[i];
        index[node] = count;
    }
}

static int *weights_of(struct neighbours *list, bool weighted)
{
    return !weighted ? MPI_UNWEIGHTED : list->count == 0 ? MPI_WEIGHTS_EMPTY : list->weights;
}

/* Any rank but the last may name any edge, and a source more than once. */
static void create_distributed(struct mb_case *c, MPI_Comm parent, const struct graph *graph,
                               int rank, bool weighted, bool reorder, MPI_Comm *comm)
{
    struct neighbours named = {0};
    int sources[MOST_EDGES], degrees[MOST_EDGES] = {0}, n = 0;
    for (int i = 0; i < graph->count; i++) {
        const struct edge *e = &graph->edges[i];
        if (i % (graph->nodes > 1 ? graph->nodes - 1 : 1) != rank)
            continue;
        if (n == 0 || sources[n - 1] != e->from)
            sources[n++] = e->from;
        degrees[n - 1]++;
        named.ranks[named.count] = e->to;
        named.weights[named.count++] = e->weight;
    }
    CALL(MPI_Dist_graph_create, parent, n, sources, degrees, named.ranks,
         weights_of(&named, weighted), MPI_INFO_NULL, reorder, comm);
}

MPI_Comm graph_create(struct mb_case *c, MPI_Comm parent, enum graph_maker maker,
                      const struct graph *graph, bool weighted, bool reorder)
{
    MPI_Comm comm = MPI_COMM_SELF;
    int index[MB_MPI_MOST_MEMBERS], edges[MOST_EDGES], rank;
    CALL(MPI_Comm_rank, parent, &rank);
    struct neighbours in = graph_neighbours(graph, rank, IN);
    struct neighbours out = graph_neighbours(graph, rank, OUT);
    flatten(graph, index, edges);
    if (maker == GRAPH)
        CALL(MPI_Graph_create, parent, graph->nodes, index, edges, reorder, &comm);
    else if (maker == ADJACENT)
        CALL(MPI_Dist_graph_create_adjacent, parent, in.count, in.ranks, weights_of(&in, weighted),
             out.count, out.ranks, weights_of(&out, weighted), MPI_INFO_NULL, reorder, &comm);
    else
        create_distributed(c, parent, graph, rank, weighted, reorder, &comm);
    return comm;
}

static void unset(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = UNSET;
}

static void expect_graph(struct mb_case *c, MPI_Comm comm, const struct graph *graph)
{
    int sizes[2] = {UNSET, UNSET}, seen[2][MOST_EDGES], due[2][MOST_EDGES];
    topology_expect_kind(c, comm, MPI_GRAPH);
    CALL(MPI_Graphdims_get, comm, &sizes[0], &sizes[1]);
    if (!mb_mpi_expect_ints(c, "graph_size", "nodes and edges:", sizes,
                            (int[]){graph->nodes, graph->count}, 2))
        return;
    for (int i = 0; i < 2; i++) {
        unset(seen[i], MOST_EDGES);
        unset(due[i], MOST_EDGES);
    }
    flatten(graph, due[0], due[1]);
    CALL(MPI_Graph_get, comm, graph->nodes, graph->count, seen[0], seen[1]);
    mb_mpi_expect_ints(c, "index", "index", seen[0], due[0], graph->nodes + 1);
    mb_mpi_expect_ints(c, "edges", "edges", seen[1], due[1], graph->count + 1);
    for (int node = 0; node < graph->nodes; node++) {
        struct neighbours out = graph_neighbours(graph, node, OUT);
        int count = UNSET;
        CALL(MPI_Graph_neighbors_count, comm, node, &count);
        mb_mpi_expect_int(c, "degree", "degree", count, out.count);
        unset(seen[0], MOST_EDGES);
        out.ranks[out.count] = UNSET;
        CALL(MPI_Graph_neighbors, comm, node, out.count, seen[0]);
        mb_mpi_expect_ints(c, "neighbours", "neighbours", seen[0], out.ranks, out.count + 1);
    }
}

/* The counts say how many to ask for. */
static void ask_lists(struct mb_case *c, MPI_Comm comm, struct neighbours told[2], bool weights)
{
    for (int direction = OUT; direction <= IN; direction++) {
        unset(told[direction].ranks, MOST_EDGES);
        unset(told[direction].weights, MOST_EDGES);
    }
    CALL(MPI_Dist_graph_neighbors, comm, told[IN].count, told[IN].ranks,
         weights ? told[IN].weights : MPI_UNWEIGHTED, told[OUT].count, told[OUT].ranks,
         weights ? told[OUT].weights : MPI_UNWEIGHTED);
}

bool graph_ask(struct mb_case *c, MPI_Comm comm, struct neighbours told[2])
{
    int weighted = 0;
    told[IN].count = told[OUT].count = UNSET;
    CALL(MPI_Dist_graph_neighbors_count, comm, &told[IN].count, &told[OUT].count, &weighted);
    mb_case_require(c, mb_case_expect(c, "degree",
                                      (unsigned)told[IN].count < MOST_EDGES &&
                                          (unsigned)told[OUT].count < MOST_EDGES,
                                      "the graph's degrees", "%d and %d", told[IN].count,
                                      told[OUT].count));
    ask_lists(c, comm, told, true);
    return weighted != 0;
}

static void swap(int *values, int i)
{
    int value = values[i];
    values[i] = values[i - 1];
    values[i - 1] = value;
}

static struct neighbours sorted(struct neighbours list)
{
    for (int end = 1; end < list.count; end++) {
        for (int i = end;
             i > 0 && (list.ranks[i - 1] != list.ranks[i] ? list.ranks[i - 1] > list.ranks[i]
                                                          : list.weights[i - 1] > list.weights[i]);
             i--) {
            swap(list.ranks, i);
            swap(list.weights, i);
        }
    }
    return list;
}

/* A second call has the same order, and may ask for fewer, or for no weights. */
static void expect_repeatable(struct mb_case *c, MPI_Comm comm, const struct neighbours told[2],
                              int share)
{
    struct neighbours again[2] = {{told[0].count / share}, {told[1].count / share}};
    ask_lists(c, comm, again, share == 2);
    for (int direction = OUT; direction <= IN; direction++) {
        struct neighbours due = told[direction];
        int count = again[direction].count;
        due.ranks[count] = due.weights[count] = UNSET;
        mb_mpi_expect_ints(c, "first_neighbours", "neighbours", again[direction].ranks, due.ranks,
                           count + 1);
        if (share == 2)
            mb_mpi_expect_ints(c, "first_weights", "weights", again[direction].weights, due.weights,
                               count + 1);
    }
}

static void expect_distributed(struct mb_case *c, MPI_Comm comm, enum graph_maker maker,
                               const struct graph *graph, bool weighted)
{
    struct neighbours told[2];
    int rank;
    topology_expect_kind(c, comm, MPI_DIST_GRAPH);
    CALL(MPI_Comm_rank, comm, &rank);
    mb_mpi_expect_int(c, "weighted", "the flag", graph_ask(c, comm, told), weighted);
    for (int direction = OUT; direction <= IN; direction++) {
        struct neighbours due = graph_neighbours(graph, rank, direction), seen = told[direction];
        const char *what = direction == OUT ? "destinations" : "sources";
        if (!mb_mpi_expect_int(c, "degree", what, seen.count, due.count))
            return;
        unset(due.weights + (weighted ? due.count : 0), weighted ? 1 : due.count + 1);
        due.ranks[due.count] = UNSET;
        if (maker == ADJACENT)
            mb_mpi_expect_ints(c, "neighbour_order", what, seen.ranks, due.ranks, due.count);
        seen = sorted(seen);
        due = sorted(due);
        mb_mpi_expect_ints(c, "neighbours", what, seen.ranks, due.ranks, due.count + 1);
        mb_mpi_expect_ints(c, "weights", "weights", seen.weights, due.weights, due.count + 1);
    }
    expect_repeatable(c, comm, told, 1);
}

static void expect_made(struct mb_case *c, MPI_Comm comm, enum graph_maker maker,
                        const struct graph *graph, bool weighted)
{
    if (comm != MPI_COMM_NULL && maker == GRAPH)
        expect_graph(c, comm, graph);
    else if (comm != MPI_COMM_NULL)
        expect_distributed(c, comm, maker, graph, weighted);
}

static void try_graph(struct mb_case *c, enum graph_maker maker, enum graph_shape shape, int nodes,
                      bool weighted, bool reorder)
{
    weighted &= maker != GRAPH;
    if (!mb_mpi_variant(c, functions[maker], "shape=%s ranks=%d reorder=%s%s",
                        graph_shape_name(shape), nodes, reorder ? "yes" : "no",
                        weighted ? " uses=weights" : ""))
        return;
    struct mb_mpi_members members = mb_mpi_members_first(mb_case_ranks(c));
    struct graph graph = graph_drawn(c, shape, nodes, false);
    MPI_Comm parent = maker == GRAPH ? mb_mpi_world() : mb_mpi_first(c, nodes), comm = parent;
    if (parent != MPI_COMM_NULL)
        comm = graph_create(c, parent, maker, &graph, weighted, reorder);
    topology_expect_members(c, comm, &members, nodes, reorder);
    /* The standard does not say whose edges a rank has after reordering. */
    struct mb_mpi_members now = mb_mpi_comm_members(c, comm);
    bool moved = false;
    for (int i = 0; i < now.count; i++)
        moved |= now.ranks[i] != i;
    if (maker == GRAPH || !moved)
        expect_made(c, comm, maker, &graph, weighted);
    mb_mpi_comm_free(c, &comm);
}

static void check_map(struct mb_case *c, int nodes)
{
    struct graph graph = graph_drawn(c, GRAPH_RANDOM, nodes, true);
    int index[MB_MPI_MOST_MEMBERS], edges[MOST_EDGES], rank = UNSET;
    flatten(&graph, index, edges);
    CALL(MPI_Graph_map, mb_mpi_world(), nodes, index, edges, &rank);
    topology_placed(c, rank, nodes);
}

MB_MPI_BODY(graphs)
{
    bool quick = mb_case_view(c)->quick;
    for (enum graph_shape shape = quick ? GRAPH_REPEATED : 0; shape < GRAPH_SHAPES; shape++)
        try_graph(c, GRAPH, shape, 4, false, shape % 2 == 1);
    for (int nodes = 0; nodes < 4; nodes++) {
        if (!quick)
            try_graph(c, GRAPH, GRAPH_REPEATED, nodes, false, nodes == 2);
        if (mb_mpi_variant(c, "MPI_Graph_map", "ranks=%d", nodes + 1))
            check_map(c, nodes + 1);
    }
}

MB_MPI_BODY(distributed_graphs)
{
    for (enum graph_maker maker = ADJACENT; maker <= DISTRIBUTED; maker++) {
        try_graph(c, maker, GRAPH_REPEATED, 4, true, false);
        if (mb_case_view(c)->quick)
            continue;
        for (enum graph_shape shape = 0; shape < GRAPH_SHAPES; shape++) {
            try_graph(c, maker, shape, 4, false, shape == GRAPH_RANDOM);
            try_graph(c, maker, shape, 1 + (shape + 1) % 4, true, shape == GRAPH_RING);
        }
    }
    if (mb_mpi_variant(c, "MPI_Dist_graph_neighbors", "shape=cut")) {
        struct graph graph = graph_drawn(c, GRAPH_COMPLETE, 4, false);
        struct neighbours told[2];
        MPI_Comm comm = graph_create(c, mb_mpi_world(), ADJACENT, &graph, true, false);
        graph_ask(c, comm, told);
        expect_repeatable(c, comm, told, 2);
        mb_mpi_comm_free(c, &comm);
    }
}

static void check_copies(struct mb_case *c, const char *function, int way, enum graph_maker maker)
{
    struct graph graph = graph_drawn(c, GRAPH_REPEATED, 2, false);
    struct grid grid = grid_named("1x2p");
    MPI_Comm comm, copy;
    MPI_Group group;
    MPI_Request request = MPI_REQUEST_NULL;
    if (maker == GRAPH_MAKERS)
        CALL(MPI_Cart_create, mb_mpi_world(), grid.ndims, grid.dims, grid.periods, 0, &comm);
    else
        comm = graph_create(c, mb_mpi_world(), maker, &graph, true, false);
    CALL(MPI_Comm_group, comm, &group);
    switch (way) {
    case 0: CALL(MPI_Comm_dup, comm, &copy); break;
    case 1: CALL(MPI_Comm_dup_with_info, comm, MPI_INFO_NULL, &copy); break;
    case 2: CALL(MPI_Comm_idup, comm, &copy, &request); break;
    case 3: CALL(MPI_Comm_idup_with_info, comm, MPI_INFO_NULL, &copy, &request); break;
    case 4: CALL(MPI_Comm_split, comm, 0, 0, &copy); break;
    default: CALL(MPI_Comm_create, comm, group, &copy);
    }
    mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
    mb_mpi_group_free(c, &group);
    mb_mpi_comm_free(c, &comm);
    if (strstr(function, "dup") == NULL)
        topology_expect_kind(c, copy, MPI_UNDEFINED);
    else if (maker == GRAPH_MAKERS)
        grid_expect(c, copy, &grid);
    else
        expect_made(c, copy, maker, &graph, true);
    mb_mpi_comm_free(c, &copy);
}

MB_MPI_BODY(copies)
{
    static const char *const ways[] = {"MPI_Comm_dup",   "MPI_Comm_dup_with_info",
                                       "MPI_Comm_idup",  "MPI_Comm_idup_with_info",
                                       "MPI_Comm_split", "MPI_Comm_create"};
    static const char *const kinds[] = {"graph", "adjacent", "distributed", "cartesian"};
    for (int way = 0; way < (int)COUNT(ways); way++)
        for (enum graph_maker maker = 0; maker <= GRAPH_MAKERS; maker++)
            if (mb_mpi_variant(c, ways[way], "comm=%s", kinds[maker]))
                check_copies(c, ways[way], way, maker);
}
