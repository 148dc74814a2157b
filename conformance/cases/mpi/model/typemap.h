/* A derived datatype as plain data: a tree of MPI's constructors, with no pointers, and what the
 * definitions of MPI 4.1 §5.1 make of it. site/typemap.h builds the library's datatype from it. */
#ifndef MB_CONFORMANCE_CASES_MPI_MODEL_TYPEMAP_H
#define MB_CONFORMANCE_CASES_MPI_MODEL_TYPEMAP_H

#include "conformance/cases/mpi/model/basic.h"

#define MB_TYPEMAP_NODES 24
#define MB_TYPEMAP_BLOCKS 6
#define MB_TYPEMAP_DIMS 3

/* Each with the fields of a node that it uses, beside old[0]. */
enum mb_typemap_kind {
    MB_TYPEMAP_BASIC, /* basic, and no old */
    MB_TYPEMAP_DUP,
    MB_TYPEMAP_CONTIGUOUS,     /* count */
    MB_TYPEMAP_VECTOR,         /* count, length, stride */
    MB_TYPEMAP_HVECTOR,        /* count, length, stride */
    MB_TYPEMAP_INDEXED,        /* count, lengths, displs */
    MB_TYPEMAP_HINDEXED,       /* count, lengths, displs */
    MB_TYPEMAP_INDEXED_BLOCK,  /* count, length, displs */
    MB_TYPEMAP_HINDEXED_BLOCK, /* count, length, displs */
    MB_TYPEMAP_STRUCT,         /* count, lengths, displs, an old for each block */
    MB_TYPEMAP_SUBARRAY,       /* count, fortran_order; size, subsize and start of dims */
    MB_TYPEMAP_DARRAY,         /* count, fortran_order, rank; the rest of dims, and size */
    MB_TYPEMAP_RESIZED,        /* lb, extent */
    MB_TYPEMAP_KINDS,
};

enum mb_typemap_distrib { MB_DISTRIBUTE_NONE, MB_DISTRIBUTE_BLOCK, MB_DISTRIBUTE_CYCLIC };

/* In the standard ABI this number is MPI_DISTRIBUTE_DFLT_DARG, so no block can have that length. */
#define MB_DARG_RESERVED 19

struct mb_typemap_dim {
    int64_t size, subsize, start;
    enum mb_typemap_distrib distrib;
    int darg; /* 0 means MPI_DISTRIBUTE_DFLT_DARG */
    int psize;
};

struct mb_typemap_node {
    enum mb_typemap_kind kind;
    enum mb_basic basic;
    bool large; /* made by the _c form, if the library has it */
    bool fortran_order;
    int rank;
    int old[MB_TYPEMAP_BLOCKS]; /* numbers of earlier nodes */
    int64_t count;              /* of copies, blocks or dimensions */
    int64_t length, stride, lb, extent;
    int64_t lengths[MB_TYPEMAP_BLOCKS], displs[MB_TYPEMAP_BLOCKS];
    struct mb_typemap_dim dims[MB_TYPEMAP_DIMS];
};

/* The last node is the type. A node may serve several later ones, or none. */
struct mb_typemap {
    int count;
    struct mb_typemap_node nodes[MB_TYPEMAP_NODES];
};

/* Here an element is one predefined type, so a pair such as MPI_DOUBLE_INT counts once. The flat
 * form of some elements has them in the signature's order, each taking its own type's extent: if
 * all are of one type, it is a C array. */
struct mb_typemap_shape {
    int64_t size, lb, extent, true_lb, true_extent;
    int64_t elements;
    int64_t flat;  /* bytes in the flat form */
    int64_t align; /* the greatest of any element */
    bool marked;   /* it has explicit bounds */
    /* No bound depends on padding, on an empty part, or on explicit bounds that leave out another
     * block. Libraries differ over those, which is for the cases of bounds alone to report. */
    bool plain;
};

/* What a drawn type may have. With none it is plain, aligned and not empty, and any count of it may
 * be received into. */
enum mb_typemap_feature {
    MB_TYPEMAP_NEGATIVE = 1 << 0,     /* strides, displacements and lower bounds */
    MB_TYPEMAP_EMPTY_BLOCKS = 1 << 1, /* of length 0 */
    MB_TYPEMAP_MIXED = 1 << 2,        /* elements of other C types too */
    MB_TYPEMAP_LARGE = 1 << 3,        /* _c forms */
    MB_TYPEMAP_EMPTY_PARTS = 1 << 4,  /* members of a struct that have no elements */
    MB_TYPEMAP_UNALIGNED = 1 << 5,    /* elements at any address */
    MB_TYPEMAP_OVERLAP = 1 << 6,      /* for sending only */
    MB_TYPEMAP_USUAL = MB_TYPEMAP_NEGATIVE | MB_TYPEMAP_EMPTY_BLOCKS | MB_TYPEMAP_LARGE,
};

/* What libraries handle by code of its own. Drawn types are sorted into variants by these, so that
 * a fault in one such place does not hide all others. */
enum mb_typemap_trait {
    MB_TRAIT_COMPLEX = 1 << 0,      /* complex elements, which are wider than their alignment */
    MB_TRAIT_CYCLIC = 1 << 1,       /* a cyclic distribution */
    MB_TRAIT_BYTE_BACK = 1 << 2,    /* a stride of -1 byte */
    MB_TRAIT_LOWEST_LATER = 1 << 3, /* first blocks that would need padding, and then a lower one */
};

/* Stock layouts. Each is plain and aligned, and any count of it may be received into. */
enum mb_layout {
    MB_LAYOUT_CONTIGUOUS,
    MB_LAYOUT_VECTOR,     /* every other element */
    MB_LAYOUT_REVERSED,   /* a negative stride, and so a negative lower bound */
    MB_LAYOUT_SHIFTED,    /* no gaps, but it begins after the buffer's address */
    MB_LAYOUT_PADDED,     /* no gaps inside, but a negative lower bound and room at both ends */
    MB_LAYOUT_STRUCT,     /* members out of order, with gaps */
    MB_LAYOUT_INDEXED,    /* blocks out of order, one empty, one at a negative displacement */
    MB_LAYOUT_BLOCKS,     /* a vector with blocks of three, and then the rest */
    MB_LAYOUT_SWAPPED,    /* no gaps, but the second half comes first */
    MB_LAYOUT_SUBARRAY,   /* the inside of a matrix */
    MB_LAYOUT_DARRAY,     /* one rank's share of a cyclic distribution */
    MB_LAYOUT_DESCENDING, /* a contiguous type of elements whose extent is negative, resized */
    MB_LAYOUTS,
};

/* n elements that lie one after another, the first at offset. False ends the walk. */
typedef bool mb_typemap_visit_fn(void *arg, enum mb_basic basic, int64_t offset, int64_t n);

/* The bytes that some items touch, from the buffer's address. Both are 0 if there are none. */
struct mb_typemap_span {
    int64_t low, high;
};

#define MB_TYPEMAP_ALL INT64_MAX /* as a number of elements */

#pragma GCC visibility push(default)

/* ---- Making trees ---- */

struct mb_typemap mb_typemap_basic(enum mb_basic basic);

/* Append a node, and give its number. There must be room. */
int mb_typemap_add(struct mb_typemap *type, struct mb_typemap_node node);

/* The same, with the type so far as its old[0]. */
int mb_typemap_wrap(struct mb_typemap *type, struct mb_typemap_node node);

/* One item has just so many elements, which may be 0. */
struct mb_typemap mb_typemap_stock(enum mb_layout layout, enum mb_basic basic, int64_t elements);
const char *mb_layout_name(enum mb_layout layout); /* "reversed" */

/* A nested type with 1 to most elements. features is a set of mb_typemap_feature. */
struct mb_typemap mb_typemap_random(uint64_t seed, unsigned features, enum mb_basic basic,
                                    int64_t most);

/* The same with just so many, which may be 0, all of them basic. */
struct mb_typemap mb_typemap_random_exact(uint64_t seed, unsigned features, enum mb_basic basic,
                                          int64_t elements);

/* Another layout with the signature of type. Type must come from the functions above. */
struct mb_typemap mb_typemap_relayout(uint64_t seed, unsigned features,
                                      const struct mb_typemap *type);

/* ---- What a tree means ---- */

/* Whether every constructor has lawful arguments. All that follows needs it. */
bool mb_typemap_valid(const struct mb_typemap *type);

/* This is arithmetic only, so the type may be of any size. */
struct mb_typemap_shape mb_typemap_shape(const struct mb_typemap *type);
struct mb_typemap_shape mb_typemap_node_shape(const struct mb_typemap *type, int node);
struct mb_typemap_span mb_typemap_span(const struct mb_typemap *type, int64_t count);

/* A set of mb_typemap_trait. */
unsigned mb_typemap_traits(const struct mb_typemap *type);

/* How many of a node's old are in use. */
int mb_typemap_olds(const struct mb_typemap_node *node);

/* Visit the type map of count items, in order. */
void mb_typemap_walk(const struct mb_typemap *type, int64_t count, mb_typemap_visit_fn *visit,
                     void *arg);

/* Whether a byte belongs to two elements of count items. */
bool mb_typemap_overlaps(const struct mb_typemap *type, int64_t count);

bool mb_typemap_same_signature(const struct mb_typemap *one, int64_t one_count,
                               const struct mb_typemap *other, int64_t other_count);

const char *mb_typemap_kind_name(enum mb_typemap_kind kind); /* "hvector" */
const char *mb_typemap_function(enum mb_typemap_kind kind);  /* "MPI_Type_create_hvector" */

/* For a message: "vector(3,1,-2,MPI_INT)". It is cut short to fit. */
void mb_typemap_describe(const struct mb_typemap *type, char *text, size_t room);

/* ---- Data. All of it is in ordinary memory; base is what MPI would be given. ---- */

/* Seeded values for count items, in flat form. Each is a lawful value of its type, and no NaN. */
void mb_typemap_values(const struct mb_typemap *type, int64_t count, uint64_t seed, void *flat);

/* Copy the first so many elements of count items from flat form to their places, or back. */
void mb_typemap_scatter(const struct mb_typemap *type, int64_t count, int64_t elements,
                        const void *flat, void *base);
void mb_typemap_gather(const struct mb_typemap *type, int64_t count, int64_t elements,
                       const void *base, void *flat);

/* A copy of a long double need not keep its padding. Make that alike in two images of count items,
 * by copying it from one to the other, so that they can be compared as bytes. */
void mb_typemap_copy_padding(const struct mb_typemap *type, int64_t count, const void *from_base,
                             void *to_base);

#pragma GCC visibility pop

#endif
