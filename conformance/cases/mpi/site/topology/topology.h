/* Virtual topologies as plain data, and the library's communicators for them. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_TOPOLOGY_TOPOLOGY_H
#define MB_CONFORMANCE_CASES_MPI_SITE_TOPOLOGY_TOPOLOGY_H

#include "conformance/cases/mpi/site/members.h"

#define UNSET MB_MPI_UNSET
#define MOST_DIMS 6
#define MOST_EDGES 128

struct grid {
    int ndims;
    int dims[MOST_DIMS], periods[MOST_DIMS];
};

struct edge {
    int from, to, weight;
};

/* A node's neighbours come in the order of the edges. */
struct graph {
    int nodes, count;
    struct edge edges[MOST_EDGES];
};

enum graph_shape {
    GRAPH_RING,
    GRAPH_COMPLETE, /* with loops */
    GRAPH_STAR,     /* from node 0 to all but the last, which is isolated */
    GRAPH_RANDOM,   /* with loops */
    GRAPH_REPEATED, /* the same, and with some edges several times */
    GRAPH_EMPTY,
    GRAPH_SHAPES,
};

/* Which function makes a graph's communicator. */
enum graph_maker { GRAPH, ADJACENT, DISTRIBUTED, GRAPH_MAKERS };

/* The ends of a node's edges in one direction. */
struct neighbours {
    int count;
    int ranks[MOST_EDGES], weights[MOST_EDGES];
};

enum { OUT, IN };

/* ---- grids.c ---- */

/* From a name such as "3px2", which has a periodic dimension of 3 and one of 2 that is not. */
struct grid grid_named(const char *name);
int grid_size(const struct grid *grid);

/* The rank so many steps away, or MPI_PROC_NULL. */
int grid_step(const struct grid *grid, int rank, int dim, int steps);

/* Check all that the library says of a grid. comm may be MPI_COMM_NULL. */
void grid_expect(struct mb_case *c, MPI_Comm comm, const struct grid *grid);

/* The members that follow from each rank's new rank, which must fill each place once. */
struct mb_mpi_members topology_placed(struct mb_case *c, int rank, int size);

/* Check the members of a topology that has been made for the first so many ranks of parent. Every
 * rank of the job calls it. */
void topology_expect_members(struct mb_case *c, MPI_Comm comm, const struct mb_mpi_members *parent,
                             int size, bool reorder);
void topology_expect_kind(struct mb_case *c, MPI_Comm comm, int kind);

/* ---- graphs.c ---- */

const char *graph_shape_name(enum graph_shape shape);
struct graph graph_drawn(struct mb_case *c, enum graph_shape shape, int nodes, bool symmetric);
struct neighbours graph_neighbours(const struct graph *graph, int node, int direction);
MPI_Comm graph_create(struct mb_case *c, MPI_Comm parent, enum graph_maker maker,
                      const struct graph *graph, bool weighted, bool reorder);

/* What the library says of a distributed graph. Returns whether it has weights. */
bool graph_ask(struct mb_case *c, MPI_Comm comm, struct neighbours told[2]);

#endif
