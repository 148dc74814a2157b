/* A trial is one collective with all that decides its arguments. A part is one rank's side of it:
 * buffers, arguments, and what the buffers must hold afterwards. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_COLL_TRIAL_H
#define MB_CONFORMANCE_CASES_MPI_SITE_COLL_TRIAL_H

#include "conformance/cases/mpi/site/typemap.h"

/* clang-format off */
enum kind {
    BARRIER, BCAST, GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV,
    ALLTOALLW, REDUCE, ALLREDUCE, REDUCE_SCATTER_BLOCK, REDUCE_SCATTER, SCAN, EXSCAN, KINDS
};
/* clang-format on */

/* Sets of kinds. */
#define OF(kind) (1U << (kind))
#define IS(trial, set) ((OF((trial)->kind) & (set)) != 0)
#define ALL_KINDS (OF(KINDS) - 1)
#define WITH_DATA (ALL_KINDS & ~OF(BARRIER))
#define REDUCTIONS (OF(KINDS) - OF(REDUCE))
#define MOVES (WITH_DATA & ~REDUCTIONS)
#define GATHERS (OF(GATHER) | OF(GATHERV))
#define SCATTERS (OF(SCATTER) | OF(SCATTERV))
#define ALLGATHERS (OF(ALLGATHER) | OF(ALLGATHERV))
#define ALLTOALLS (OF(ALLTOALL) | OF(ALLTOALLV) | OF(ALLTOALLW))
#define REDUCE_SCATTERS (OF(REDUCE_SCATTER_BLOCK) | OF(REDUCE_SCATTER))
#define SCANS (OF(SCAN) | OF(EXSCAN))
#define FROM_ROOT (OF(BCAST) | SCATTERS)
#define TO_ROOT (OF(REDUCE) | GATHERS)
#define ROOTED (FROM_ROOT | TO_ROOT)
#define DISPLACED (OF(GATHERV) | OF(SCATTERV) | OF(ALLGATHERV) | OF(ALLTOALLV) | OF(ALLTOALLW))
#define WITH_LISTS (DISPLACED | OF(REDUCE_SCATTER))
#define WITH_IN_PLACE (WITH_DATA & ~OF(BCAST))

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* Which of the first so many ranks a communicator has, and in what order. */
enum comm {
    COMM_FIRST,
    COMM_REVERSED,
    COMM_INTERLEAVED, /* the even ranks, then the odd */
    /* One of these leaves rank 0 alone on its host, however ranks are dealt to two hosts. */
    COMM_AND_UPPER, /* rank 0 and the upper half */
    COMM_AND_ODD,   /* rank 0 and the odd ranks */
    COMM_SELF,
    COMM_INTER_HALVES,
    COMM_INTER_PARITY,
    COMM_INTER_ONE, /* rank 0 faces the rest */
    COMMS,
};

/* Beside those of enum mb_layout. */
enum {
    LAYOUT_WHOLE = MB_LAYOUTS, /* a block is one contiguous item */
    LAYOUT_BOTTOM,             /* MPI_BOTTOM, and a type with the address */
    LAYOUT_BASIC,
};
#define STOCK_ELEMENTS 6

/* Who describes its data by the layout. The others use the basic type. */
enum via { VIA_ALL, VIA_SEND, VIA_RECEIVE, VIA_ODD, VIAS };

/* Of the lists of counts and displacements. */
enum shape {
    SHAPE_EVEN,
    SHAPE_UNEVEN,
    SHAPE_GAPS,     /* uneven, with empty blocks, out of order */
    SHAPE_NEGATIVE, /* the same, with the buffer's address after the last block */
    SHAPE_SINGLE,   /* only one rank's blocks have data */
    SHAPE_IDLE,     /* uneven, and one rank has no data in any block */
    SHAPE_FAR,      /* FAR_BYTES from the buffer's address */
};
#define FAR_BYTES (INT64_C(1) << 32)

/* Beside those of enum mb_reduce_op. They work on MPI_UINT64_T. */
enum { OP_COMMUTING = MB_REDUCE_OPS, OP_ORDERED };

enum { SEND, RECEIVE };

/* The same on every rank. */
struct trial {
    enum kind kind;
    enum form form;
    bool large; /* the _c function */
    enum comm comm;
    int ranks;
    int root; /* among the members of both groups */
    bool in_place;
    enum mb_basic type;
    int op;
    bool large_op; /* from MPI_Op_create_c */
    size_t bytes;  /* in a block, before rounding up. Lists have up to twice as many. */
    int layout;
    enum via via;
    enum shape shape;
    bool nulls;   /* arguments that are not significant are null */
    char *far[2]; /* for SHAPE_FAR: this rank's mappings */
};

/* This rank in a communicator. */
struct place {
    MPI_Comm comm; /* MPI_COMM_NULL if it is no member */
    int rank;
    int size;
    int group; /* 0, or 1 in the second group of an intercommunicator */
    int peer_group;
    int peers;
};

struct datatype {
    struct mb_typemap map;
    enum mb_basic basic;
    int64_t elements; /* in an item */
    MPI_Datatype handle;
};

struct block {
    struct datatype *type;
    int64_t items;
    int64_t offset; /* in bytes from the side's address */
};

/* The send or the receive arguments. */
struct side {
    void *address;
    MPI_Count count;
    MPI_Datatype type;
    void *counts, *displs; /* of the width that the function takes */
    MPI_Datatype *types;

    struct datatype datatypes[3];
    struct block *blocks;
    int block_count;
    char *buffer;
    char *image; /* what the buffer must hold */
    size_t len;
    int64_t origin; /* the address, from the start of the buffer */
};

struct part {
    struct trial trial;
    struct place place;
    int root; /* the argument */
    bool is_root;
    bool in_place;
    bool significant[2];
    struct side sides[2];
    MPI_Op op;
    MPI_Request request;
    uint64_t seed;  /* of the lists */
    uint64_t round; /* how often it has been filled */
    char *flat;     /* room for any block */
};

uint64_t coll_hash(uint64_t a, uint64_t b);

/* ---- calls.c ---- */

const char *coll_function(const struct trial *t);
void coll_call(struct mb_case *c, struct part *p);

/* ---- comms.c ---- */

const char *coll_comm_name(enum comm comm);
bool coll_is_inter(enum comm comm);
int coll_members(enum comm comm, int ranks);

/* The size of the first group. */
int coll_first_group(enum comm comm, int ranks);

/* Every rank calls it. */
struct place coll_place(struct mb_case *c, enum comm comm, int ranks);

/* ---- user_op.c ---- */

MPI_Op coll_op_create(struct mb_case *c, int op, bool large);
uint64_t coll_op_apply(int op, uint64_t in, uint64_t inout);

/* Tell the operators what a handle means, until they are told that it means NULL. */
void coll_op_learn(MPI_Datatype handle, const struct mb_typemap *map);

/* Check that they have been called with no other handle. */
void coll_op_expect_known_types(struct mb_case *c);

/* ---- sides.c ---- */

/* How many elements a block has, unless a list says otherwise. */
int64_t coll_elements(const struct trial *t);

void coll_lay_out(struct mb_case *c, struct part *p);
void coll_free_types(struct mb_case *c, struct part *p);

/* For a reduce-scatter: the items in the blocks of the ranks before this one. */
int64_t coll_items_before(const struct part *p, int rank);

/* ---- contents.c ---- */

/* Elements, from number first on, of the reduction over ranks from to to - 1 of so many. */
void coll_reduced(const struct mb_reduce_operands *operands, int from, int to, int64_t first,
                  int64_t count, char *flat);

/* Write new inputs, and work out what the buffers must hold afterwards. */
void coll_fill(struct part *p);
void coll_check(struct mb_case *c, struct part *p);

/* ---- part.c ---- */

/* Begin the trial's variant, as mb_mpi_variant() does. more is further terms, each after a space.
 */
bool coll_variant(struct mb_case *c, const struct trial *t, const char *more);

/* Every rank calls it, and one that is no member gets NULL. */
struct part *coll_open(struct mb_case *c, const struct trial *t);

/* Make a persistent request, before the buffers hold any input. The other forms need nothing. */
void coll_init(struct mb_case *c, struct part *p);
void coll_start(struct mb_case *c, struct part *p);

/* Wait, and check. */
void coll_finish(struct mb_case *c, struct part *p);
void coll_close(struct mb_case *c, struct part *p);

/* All of that from coll_open() on, with new contents in each round. */
void coll_run(struct mb_case *c, const struct trial *t, int rounds);

#endif
