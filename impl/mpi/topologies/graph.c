/* Graph topologies, which every rank knows whole, and distributed ones. */
#include "impl/mpi/collectives/collective.h"
#include "impl/mpi/topologies/topology.h"
#include <stdlib.h>

static int check_list(int count, const int *list)
{
    return MB_REQUIRE(count == 0 || (count > 0 && list != NULL), MPI_ERR_ARG,
                      "a list is NULL, or its length is negative");
}

static int check_ranks(int count, const int *ranks, int size)
{
    MB_TRY(check_list(count, ranks));
    for (int i = 0; i < count; i++)
        MB_TRY(MB_REQUIRE(ranks[i] >= 0 && ranks[i] < size, MPI_ERR_RANK,
                          "there is no rank %d in a graph of %d", ranks[i], size));
    return MPI_SUCCESS;
}

static void copy(int *to, const int *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* Give the program as much of a list as it has room for. */
static int give(int *to, int room, const int *from, int count)
{
    count = room < count ? room : count;
    MB_TRY(check_list(count, to));
    copy(to, from, count);
    return MPI_SUCCESS;
}

static int map(MPI_Comm handle, int nodes, const int *index, const int *edges,
               struct mb_mpi_comm **comm, int *rank)
{
    MB_TRY(mb_mpi_intracomm_find(handle, comm));
    MB_TRY(check_list(nodes, index));
    MB_TRY(MB_REQUIRE(nodes <= (*comm)->size, MPI_ERR_ARG,
                      "the graph is larger than the communicator of %d", (*comm)->size));
    for (int i = 0; i < nodes; i++)
        MB_TRY(MB_REQUIRE(index[i] >= (i > 0 ? index[i - 1] : 0), MPI_ERR_ARG,
                          "the index falls at node %d", i));
    MB_TRY(check_ranks(nodes > 0 ? index[nodes - 1] : 0, edges, nodes));
    return mb_mpi_answer(rank, (*comm)->rank < nodes ? (*comm)->rank : MPI_UNDEFINED);
}

MB_MPI_CALL(Graph_map, MPI_Comm handle, int nodes, const int index[], const int edges[], int *rank)
{
    return MB_RAISE(handle, map(handle, nodes, index, edges, &(struct mb_mpi_comm *){NULL}, rank));
}

MB_MPI_CALL(Graph_create, MPI_Comm handle, int nodes, const int index[], const int edges[],
            int reorder, MPI_Comm *out)
{
    (void)reorder;
    struct mb_mpi_comm *comm;
    int rank;
    MB_CHECK(handle, MB_GIVEN(out));
    *out = MPI_COMM_NULL;
    MB_CHECK(handle, map(handle, nodes, index, edges, &comm, &rank));
    struct mb_mpi_topology *graph =
        mb_mpi_topology_new(MPI_GRAPH, nodes, nodes > 0 ? index[nodes - 1] : 0);
    MB_CHECK(handle, MB_ALLOCATED(graph));
    copy(mb_mpi_topology_list(graph, 0), index, nodes);
    copy(mb_mpi_topology_list(graph, 1), edges, graph->lengths[1]);
    return MB_RAISE(handle,
                    mb_mpi_topology_attach(comm, rank == MPI_UNDEFINED ? rank : 0, graph, out));
}

MB_MPI_CALL(Graphdims_get, MPI_Comm handle, int *nodes, int *edges)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_GRAPH, &comm));
    MB_CHECK(handle, mb_mpi_answer(nodes, comm->topology->lengths[0]));
    return MB_RAISE(handle, mb_mpi_answer(edges, comm->topology->lengths[1]));
}

MB_MPI_CALL(Graph_get, MPI_Comm handle, int index_room, int edge_room, int index[], int edges[])
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_GRAPH, &comm));
    struct mb_mpi_topology *graph = comm->topology;
    MB_CHECK(handle, give(index, index_room, mb_mpi_topology_list(graph, 0), graph->lengths[0]));
    return MB_RAISE(handle,
                    give(edges, edge_room, mb_mpi_topology_list(graph, 1), graph->lengths[1]));
}

static int edges_of(MPI_Comm handle, int rank, const int **edges, int *count)
{
    struct mb_mpi_comm *comm;
    MB_TRY(mb_mpi_topology_find(handle, MPI_GRAPH, &comm));
    MB_TRY(check_ranks(1, &rank, comm->size));
    int first = mb_mpi_first_edge(comm->topology, rank);
    *edges = mb_mpi_topology_list(comm->topology, 1) + first;
    return mb_mpi_answer(count, mb_mpi_first_edge(comm->topology, rank + 1) - first);
}

MB_MPI_CALL(Graph_neighbors_count, MPI_Comm comm, int rank, int *count)
{
    return MB_RAISE(comm, edges_of(comm, rank, &(const int *){NULL}, count));
}

MB_MPI_CALL(Graph_neighbors, MPI_Comm comm, int rank, int room, int neighbors[])
{
    const int *edges;
    int count;
    MB_CHECK(comm, edges_of(comm, rank, &edges, &count));
    return MB_RAISE(comm, give(neighbors, room, edges, count));
}

/* ---- Distributed graphs ---- */

static int check_edges(const struct mb_mpi_comm *comm, int count, const int *ranks,
                       const int *weights)
{
    MB_TRY(check_ranks(count, ranks, comm->size));
    if (weights == MPI_UNWEIGHTED)
        return MPI_SUCCESS;
    MB_TRY(check_list(count, weights == MPI_WEIGHTS_EMPTY ? NULL : weights));
    for (int i = 0; i < count; i++)
        MB_TRY(MB_REQUIRE(weights[i] >= 0, MPI_ERR_ARG, "weight %d is negative", i));
    return MPI_SUCCESS;
}

static int find_parent(MPI_Comm handle, MPI_Info info, MPI_Comm *out, struct mb_mpi_comm **comm)
{
    MB_TRY(MB_GIVEN(out));
    *out = MPI_COMM_NULL;
    MB_TRY(mb_mpi_intracomm_find(handle, comm));
    return mb_mpi_info_check(info);
}

MB_MPI_CALL(Dist_graph_create_adjacent, MPI_Comm handle, int in_degree, const int sources[],
            const int *source_weights, int out_degree, const int dests[], const int *dest_weights,
            MPI_Info info, int reorder, MPI_Comm *out)
{
    (void)reorder;
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, find_parent(handle, info, out, &comm));
    MB_CHECK(handle, check_edges(comm, in_degree, sources, source_weights));
    MB_CHECK(handle, check_edges(comm, out_degree, dests, dest_weights));
    struct mb_mpi_topology *graph = mb_mpi_topology_new(MPI_DIST_GRAPH, in_degree, out_degree);
    MB_CHECK(handle, MB_ALLOCATED(graph));
    graph->weighted = source_weights != MPI_UNWEIGHTED && dest_weights != MPI_UNWEIGHTED;
    for (int side = 0; side < 2; side++) {
        copy(mb_mpi_topology_list(graph, side), side ? dests : sources, graph->lengths[side]);
        if (graph->weighted)
            copy(mb_mpi_topology_second(graph, side), side ? dest_weights : source_weights,
                 graph->lengths[side]);
    }
    return MB_RAISE(handle, mb_mpi_topology_attach(comm, 0, graph, out));
}

/* One end of an edge, as it is sent to the rank there. */
struct end {
    int rank;
    int outgoing;
    int other;
    int weight;
};

enum { END_INTS = sizeof(struct end) / sizeof(int) };

static int by_rank(const void *first, const void *second)
{
    return ((const struct end *)first)->rank - ((const struct end *)second)->rank;
}

/* Send each end to its rank. lists has room for four lists with an entry for each rank. */
static int deliver(struct mb_mpi_comm *comm, struct end *ends, int *count, int *lists,
                   struct end **mine)
{
    size_t size = (size_t)comm->size;
    int *counts[2] = {lists, lists + size};
    int *displs[2] = {lists + 2 * size, lists + 3 * size};
    qsort(ends, (size_t)*count, sizeof *ends, by_rank);
    for (int i = 0; i < *count; i++)
        counts[0][ends[i].rank] += END_INTS;
    struct mb_mpi_collective_call call = {
        .kind = MB_COLL_ALLTOALL, .send = {counts[0], 1, MPI_INT}, .recv = {counts[1], 1, MPI_INT}};
    MB_TRY(mb_mpi_collective(&call, mb_mpi_comm_handle(comm), MB_MPI_BLOCKING, NULL));
    for (size_t i = 2; i < 2 * size; i++)
        displs[i % 2][i / 2] = displs[i % 2][i / 2 - 1] + counts[i % 2][i / 2 - 1];
    *count = (displs[1][size - 1] + counts[1][size - 1]) / END_INTS;
    *mine = calloc((size_t)*count + 1, sizeof **mine);
    MB_TRY(MB_ALLOCATED(*mine));
    call = (struct mb_mpi_collective_call){
        .kind = MB_COLL_ALLTOALLV,
        .send = {ends, 0, MPI_INT, .listed = true, .counts = counts[0], .displs = displs[0]},
        .recv = {*mine, 0, MPI_INT, .listed = true, .counts = counts[1], .displs = displs[1]}};
    return mb_mpi_collective(&call, mb_mpi_comm_handle(comm), MB_MPI_BLOCKING, NULL);
}

static int attach_ends(struct mb_mpi_comm *comm, const struct end *ends, int count, bool weighted,
                       MPI_Comm *out)
{
    int outgoing = 0;
    for (int i = 0; i < count; i++)
        outgoing += ends[i].outgoing;
    struct mb_mpi_topology *graph = mb_mpi_topology_new(MPI_DIST_GRAPH, count - outgoing, outgoing);
    MB_TRY(MB_ALLOCATED(graph));
    graph->weighted = weighted;
    int filled[2] = {0, 0};
    for (const struct end *end = ends; end < ends + count; end++) {
        mb_mpi_topology_list(graph, end->outgoing)[filled[end->outgoing]] = end->other;
        mb_mpi_topology_second(graph, end->outgoing)[filled[end->outgoing]++] = end->weight;
    }
    return mb_mpi_topology_attach(comm, 0, graph, out);
}

static int count_edges(int n, const int *degrees, int *edges)
{
    MB_TRY(check_list(n, degrees));
    for (int i = 0; i < n; *edges += degrees[i++])
        MB_TRY(MB_REQUIRE(degrees[i] >= 0 && degrees[i] <= INT32_MAX / 2 / END_INTS - *edges,
                          MPI_ERR_ARG, "degree %d is negative or too large", i));
    return MPI_SUCCESS;
}

MB_MPI_CALL(Dist_graph_create, MPI_Comm handle, int n, const int sources[], const int degrees[],
            const int dests[], const int *weights, MPI_Info info, int reorder, MPI_Comm *out)
{
    (void)reorder;
    struct mb_mpi_comm *comm;
    int edges = 0;
    MB_CHECK(handle, find_parent(handle, info, out, &comm));
    MB_CHECK(handle, check_ranks(n, sources, comm->size));
    MB_CHECK(handle, count_edges(n, degrees, &edges));
    MB_CHECK(handle, check_edges(comm, edges, dests, weights));
    struct end *ends = calloc(2 * (size_t)edges + (size_t)comm->size, sizeof *ends);
    MB_CHECK(handle, MB_ALLOCATED(ends));
    int count = 0;
    for (int i = 0; i < n; i++) {
        for (int left = degrees[i]; left > 0; left--) {
            int dest = dests[count / 2];
            int weight = weights != MPI_UNWEIGHTED ? weights[count / 2] : 0;
            ends[count++] = (struct end){sources[i], true, dest, weight};
            ends[count++] = (struct end){dest, false, sources[i], weight};
        }
    }
    struct end *mine = NULL;
    int result = deliver(comm, ends, &count, (int *)(ends + count), &mine);
    if (result == MPI_SUCCESS)
        result = attach_ends(comm, mine, count, weights != MPI_UNWEIGHTED, out);
    free(mine);
    free(ends);
    return MB_RAISE(handle, result);
}

MB_MPI_CALL(Dist_graph_neighbors_count, MPI_Comm handle, int *in_degree, int *out_degree,
            int *weighted)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_DIST_GRAPH, &comm));
    MB_CHECK(handle, mb_mpi_answer(in_degree, comm->topology->lengths[0]));
    MB_CHECK(handle, mb_mpi_answer(out_degree, comm->topology->lengths[1]));
    return MB_RAISE(handle, mb_mpi_answer(weighted, comm->topology->weighted));
}

static int give_side(struct mb_mpi_topology *graph, int side, int room, int *ranks, int *weights)
{
    MB_TRY(give(ranks, room, mb_mpi_topology_list(graph, side), graph->lengths[side]));
    if (!graph->weighted || weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY)
        return MPI_SUCCESS;
    return give(weights, room, mb_mpi_topology_second(graph, side), graph->lengths[side]);
}

MB_MPI_CALL(Dist_graph_neighbors, MPI_Comm handle, int in_room, int sources[], int *source_weights,
            int out_room, int dests[], int *dest_weights)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_DIST_GRAPH, &comm));
    MB_CHECK(handle, give_side(comm->topology, 0, in_room, sources, source_weights));
    return MB_RAISE(handle, give_side(comm->topology, 1, out_room, dests, dest_weights));
}
