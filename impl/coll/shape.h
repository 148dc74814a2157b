/* How a group lies across hosts, and the teams and trees that algorithms run over. */
#ifndef MB_COLL_SHAPE_H
#define MB_COLL_SHAPE_H

#include <matchbench.h>
#include <stdbool.h>

/* All ranks here are ranks of the group. */
struct mb_shape {
    int rank;
    int size;
    /* The rest is set only for two levels: several hosts, and some with several members. */
    int hosts;
    int *host;     /* for each rank, its host, numbered in order of lowest rank */
    int *order;    /* the ranks, sorted by host */
    int *position; /* for each rank, where it is in order */
    int *first;    /* for each host, and one past the last, where its ranks start in order */
    int *leaders;  /* for each host, its lowest rank */
};

/* host has a number below MB_MAX_RANKS for each rank, or is NULL for one host. */
mb_status mb_shape_init(struct mb_shape *shape, int rank, int size, const int *host);
void mb_shape_fini(struct mb_shape *shape);

/* Some of a group's ranks, in an order. */
struct mb_team {
    const int *ranks; /* NULL for 0 to size - 1 */
    int size;
    int me; /* the caller's index, or -1 */
};

/* The member at index, which wraps round and may be as low as -size. */
static inline int mb_team_at(const struct mb_team *team, int index)
{
    index = (index + team->size) % team->size;
    return team->ranks != NULL ? team->ranks[index] : index;
}

struct mb_team mb_team_all(const struct mb_shape *shape);

/* Every rank, with each host's ranks together. */
struct mb_team mb_team_by_host(const struct mb_shape *shape);

/* For two levels only: the ranks of the caller's host, leader first; and the leaders. */
struct mb_team mb_team_local(const struct mb_shape *shape);
struct mb_team mb_team_leaders(const struct mb_shape *shape);

enum mb_tree_form {
    MB_TREE_BINOMIAL, /* fewest steps; rooted at index 0, it keeps the team's order */
    MB_TREE_BINARY,   /* at most two children, for a pipeline */
};

#define MB_TREE_MAX_CHILDREN 32

/* The caller's place in a tree. */
struct mb_tree {
    int parent; /* -1 at the root */
    int count;
    int children[MB_TREE_MAX_CHILDREN]; /* nearest first */
};

/* root is an index into the team, of which the caller is a member. */
struct mb_tree mb_tree_of_team(const struct mb_team *team, int root, enum mb_tree_form form);

/* A tree over the whole group, which enters each host once. */
struct mb_tree mb_tree_of_group(const struct mb_shape *shape, int root, enum mb_tree_form form);

#endif
