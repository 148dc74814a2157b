/* The types that are tried: every constructor, with each shape of arguments that libraries treat
 * apart, over every other constructor; and seeded trees. */
#include "conformance/cases/mpi/site/datatype/shared.h"
#include <stdio.h>
#include <string.h>

#define MOST_SAMPLES 256
#define QUICK_OLDS 3

#define KIND(id) (1U << MB_TYPEMAP_##id)
#define VECTORS (KIND(VECTOR) | KIND(HVECTOR))
#define UNEVEN (KIND(INDEXED) | KIND(HINDEXED) | KIND(STRUCT))
#define LISTS (UNEVEN | KIND(INDEXED_BLOCK) | KIND(HINDEXED_BLOCK))
#define IN_BYTES                                                                                   \
    (KIND(HVECTOR) | KIND(HINDEXED) | KIND(HINDEXED_BLOCK) | KIND(STRUCT) | KIND(RESIZED))

/* clang-format off */
#define WHOLE(n) {.size = (n), .distrib = MB_DISTRIBUTE_NONE, .psize = 1}
#define BLOCK(n, arg, p) {.size = (n), .distrib = MB_DISTRIBUTE_BLOCK, .darg = (arg), .psize = (p)}
#define CYCLIC(n, arg, p) {.size = (n), .distrib = MB_DISTRIBUTE_CYCLIC, .darg = (arg), .psize = (p)}

/* Every distance is in extents of the old type. A shape's rows are tried in one variant. */
static const struct pattern {
    unsigned kinds;
    const char *shape;
    struct mb_typemap_node node;
} patterns[] = {
    {KIND(DUP), "dense", {0}},
    {KIND(CONTIGUOUS), "dense", {.count = 1}},
    {KIND(CONTIGUOUS), "dense", {.count = 5}},
    {VECTORS, "dense", {.count = 3, .length = 2, .stride = 2}},
    {VECTORS, "dense", {.count = 1, .length = 3, .stride = -7}},
    {LISTS, "dense", {.count = 3, .lengths = {2, 2, 2}, .displs = {0, 2, 4}}},
    {LISTS, "dense", {.count = 1, .lengths = {3}, .displs = {2}}},
    {KIND(SUBARRAY), "dense", {.count = 2, .dims = {{2, 2, 0}, {3, 3, 0}}}},
    {KIND(SUBARRAY), "dense", {.count = 2, .dims = {{4, 1, 3}, {3, 1, 1}}}},
    {KIND(DARRAY), "dense", {.count = 2, .dims = {WHOLE(2), CYCLIC(5, 2, 1)}}},
    {KIND(RESIZED), "dense", {.extent = 1}},

    {VECTORS, "gaps", {.count = 3, .length = 2, .stride = 4}},
    {VECTORS, "gaps", {.count = 9, .length = 1, .stride = 3}},
    {LISTS, "gaps", {.count = 3, .lengths = {2, 2, 2}, .displs = {1, 4, 7}}},
    {LISTS, "gaps", {.count = 5, .lengths = {1, 1, 1, 1, 1}, .displs = {0, 2, 4, 6, 7}}},
    {UNEVEN, "gaps", {.count = 4, .lengths = {1, 3, 2, 1}, .displs = {0, 2, 5, 9}}},
    {KIND(SUBARRAY), "gaps", {.count = 1, .dims = {{7, 3, 2}}}},
    {KIND(SUBARRAY), "gaps", {.count = 2, .dims = {{4, 2, 1}, {3, 3, 0}}}},
    {KIND(SUBARRAY), "gaps", {.count = 3, .dims = {{3, 2, 1}, {4, 2, 0}, {5, 3, 1}}}},
    {KIND(RESIZED), "gaps", {.lb = 1, .extent = 3}},

    {LISTS, "shuffled", {.count = 3, .lengths = {2, 2, 2}, .displs = {0, 4, 2}}},
    {LISTS, "shuffled", {.count = 4, .lengths = {1, 1, 1, 1}, .displs = {0, 2, 1, 3}}},
    {UNEVEN, "shuffled", {.count = 3, .lengths = {3, 1, 2}, .displs = {5, 0, 2}}},

    {VECTORS, "negative", {.count = 3, .length = 2, .stride = -3}},
    {LISTS, "negative", {.count = 3, .lengths = {2, 2, 2}, .displs = {-3, 1, -7}}},
    {LISTS, "negative", {.count = 2, .lengths = {1, 1}, .displs = {-3, -2}}},
    {KIND(RESIZED), "negative", {.lb = -2, .extent = 4}},
    {VECTORS, "reversed", {.count = 4, .length = 1, .stride = -1}},
    {VECTORS, "reversed", {.count = 3, .length = 2, .stride = -2}},
    {LISTS, "reversed", {.count = 3, .lengths = {1, 1, 1}, .displs = {2, 1, 0}}},
    {KIND(RESIZED), "reversed", {.extent = -1}},

    {VECTORS, "overlap", {.count = 3, .length = 2, .stride = 1}},
    {VECTORS, "overlap", {.count = 3, .length = 1, .stride = 0}},
    {LISTS, "overlap", {.count = 4, .lengths = {1, 1, 1, 1}, .displs = {0, 1, 1, 3}}},
    {UNEVEN, "overlap", {.count = 4, .lengths = {3, 1, 1, 2}, .displs = {0, 2, 4, 4}}},
    {KIND(RESIZED), "overlap", {.extent = 0}},

    {UNEVEN, "empty_blocks", {.count = 3, .lengths = {0, 2, 1}, .displs = {-9, 0, 2}}},
    {UNEVEN, "empty_blocks", {.count = 4, .lengths = {1, 0, 2, 0}, .displs = {1, 2, 4, 20}}},
    {UNEVEN, "empty_blocks", {.count = 2, .lengths = {0, 3}, .displs = {0, 2}}},

    {KIND(CONTIGUOUS) | VECTORS | LISTS, "empty", {.length = 2, .stride = 3}},
    {VECTORS | LISTS, "empty", {.count = 2, .stride = 3, .displs = {1, 4}}},

    {KIND(DARRAY), "block", {.count = 1, .dims = {BLOCK(8, 0, 3)}}},
    {KIND(DARRAY), "block", {.count = 2, .dims = {BLOCK(5, 3, 2), BLOCK(4, 0, 2)}}},
    {KIND(DARRAY), "cyclic", {.count = 1, .dims = {CYCLIC(11, 2, 3)}}},
    {KIND(DARRAY), "cyclic", {.count = 2, .dims = {CYCLIC(5, 0, 2), CYCLIC(7, 2, 2)}}},
    {KIND(DARRAY), "mixed", {.count = 3, .dims = {CYCLIC(5, 2, 2), WHOLE(2), BLOCK(5, 0, 3)}}},
    {KIND(DARRAY), "empty", {.count = 2, .dims = {BLOCK(2, 2, 2), CYCLIC(3, 4, 2)}}},
};
/* clang-format on */

/* The last two are the dense rows, over a type with no elements and over a distributed array. */
static const char *const shapes[] = {
    "dense",  "gaps",  "shuffled",     "negative", "reversed",  "overlap",   "block",
    "cyclic", "mixed", "empty_blocks", "empty",    "empty_old", "darray_old"};

struct mb_typemap record(void)
{
    struct mb_typemap type = mb_typemap_basic(MB_BASIC_CHAR);
    mb_typemap_add(&type, NODE(BASIC, .basic = MB_BASIC_DOUBLE));
    mb_typemap_add(&type, NODE(BASIC, .basic = MB_BASIC_INT32_T));
    mb_typemap_add(&type, NODE(STRUCT, .count = 3, .old = {0, 1, 2}, .lengths = {3, 1, 2},
                               .displs = {0, 8, 20}));
    WRAP(&type, RESIZED, .extent = 32);
    return type;
}

/* Old types: first those for --quick, then one of every other constructor. */
#define OLDS (MB_LAYOUTS + 8)
static struct mb_typemap old_type(int number)
{
    struct mb_typemap type = mb_typemap_basic(MB_BASIC_INT);
    switch (number) {
    case 0: break;
    case 1: return record();
    case 2: return mb_typemap_basic(MB_BASIC_CHAR);
    case 3: WRAP(&type, INDEXED_BLOCK, .count = 2, .length = 1, .displs = {3, 1}); break;
    case 4: WRAP(&type, HINDEXED_BLOCK, .count = 2, .length = 2, .displs = {-8, 4}); break;
    case 5: WRAP(&type, DUP, 0); break;
    case 6: return mb_typemap_basic(MB_BASIC_DOUBLE);
    case 7: WRAP(&type, HVECTOR, .count = 2, .length = 2, .stride = 12); break;
    case 8 + MB_LAYOUT_DARRAY: return mb_typemap_basic(MB_BASIC_LONG_DOUBLE); /* see darray_old */
    default: return mb_typemap_stock((enum mb_layout)(number - 8), MB_BASIC_SHORT, 4);
    }
    return type;
}

struct samples {
    struct sample *at;
    int count;
};

/* The other layout is an array, where the signature allows, since that has the least to go wrong.
 */
static void add_sample(struct samples *samples, struct mb_typemap type)
{
    struct sample *sample = &samples->at[samples->count++];
    sample->type = type;
    sample->other = mb_typemap_basic(type.nodes[0].basic);
    sample->others = mb_typemap_shape(&type).elements;
    if (!mb_typemap_same_signature(&type, 1, &sample->other, sample->others)) {
        sample->other = mb_typemap_relayout(0, 0, &type);
        sample->others = 1;
    }
}

/* An array is tried in both orders, and a distributed one for every rank. */
static void add_pattern(struct samples *samples, struct mb_typemap_node node, struct mb_typemap old)
{
    int64_t unit = (1U << node.kind & IN_BYTES) != 0 ? mb_typemap_shape(&old).extent : 1;
    node.stride *= unit;
    node.lb *= unit;
    node.extent *= unit;
    for (int i = 0; i < MB_TYPEMAP_BLOCKS; i++) {
        node.displs[i] *= unit;
        node.old[i] = old.count - 1;
    }
    if ((1U << node.kind & LISTS) != 0 && node.count != 0)
        node.length = node.lengths[0];
    int forms = node.kind == MB_TYPEMAP_SUBARRAY || node.kind == MB_TYPEMAP_DARRAY ? 2 : 1;
    for (int i = 0; node.kind == MB_TYPEMAP_DARRAY && i < node.count; i++)
        forms *= node.dims[i].psize;
    for (int form = 0; form < forms && samples->count < MOST_SAMPLES; form++) {
        struct mb_typemap type = old;
        node.fortran_order = form % 2 != 0;
        node.rank = form / 2;
        mb_typemap_add(&type, node);
        add_sample(samples, type);
    }
}

static void try_shape(struct mb_case *c, trial_fn *trial, struct samples samples,
                      enum mb_typemap_kind kind, bool large, const char *shape)
{
    bool empty_old = strcmp(shape, "empty_old") == 0;
    bool one_old = empty_old || strcmp(shape, "darray_old") == 0;
    struct mb_typemap the_old =
        mb_typemap_stock(MB_LAYOUT_DARRAY, MB_BASIC_SHORT, empty_old ? 0 : 4);
    const struct pattern *rows[COUNT(patterns)];
    size_t count = 0;
    for (const struct pattern *row = patterns; row < patterns + COUNT(patterns); row++)
        if ((row->kinds >> kind & 1) != 0 && strcmp(row->shape, one_old ? "dense" : shape) == 0)
            rows[count++] = row;
    char call[64];
    snprintf(call, sizeof call, "%s%s", mb_typemap_function(kind), large ? "_c" : "");
    if (count == 0 || !mb_mpi_variant(c, call, "shape=%s", shape))
        return;
    int olds = one_old ? 1 : large || mb_case_view(c)->quick ? QUICK_OLDS : OLDS;
    for (int old = 0; old < olds; old++)
        for (size_t i = 0; i < count; i++) {
            struct mb_typemap_node node = rows[i]->node;
            node.kind = kind;
            node.large = large;
            add_pattern(&samples, node, one_old ? the_old : old_type(old));
        }
    trial(c, samples.at, samples.count);
}

/* clang-format off */
static const struct family {
    const char *name;
    unsigned features, traits;
} families[] = {
    {"forward"},
    {"usual", MB_TYPEMAP_USUAL},
    {"mixed", MB_TYPEMAP_USUAL | MB_TYPEMAP_MIXED},
    {"unaligned", MB_TYPEMAP_MIXED | MB_TYPEMAP_UNALIGNED},
    {"overlap", MB_TYPEMAP_MIXED | MB_TYPEMAP_OVERLAP},
    {"empty_parts", MB_TYPEMAP_MIXED | MB_TYPEMAP_EMPTY_PARTS},
    {"complex", MB_TYPEMAP_USUAL | MB_TYPEMAP_MIXED, MB_TRAIT_COMPLEX},
    {"cyclic", MB_TYPEMAP_USUAL | MB_TYPEMAP_MIXED, MB_TRAIT_CYCLIC},
    {"lowest_later", MB_TYPEMAP_USUAL | MB_TYPEMAP_MIXED, MB_TRAIT_LOWEST_LATER},
};
/* clang-format on */

static void try_drawn(struct mb_case *c, trial_fn *trial, struct samples samples,
                      const struct family *family)
{
    if (!mb_mpi_variant(c, "MPI_Type_commit", "shape=drawn_%s", family->name))
        return;
    const struct mb_case_view *view = mb_case_view(c);
    int wanted = view->quick ? 8 : view->thorough ? MOST_SAMPLES : family->traits != 0 ? 30 : 90;
    while (samples.count < wanted) {
        enum mb_basic basic = (enum mb_basic)(mb_case_random(c) % MB_BASIC_PACKED);
        struct mb_typemap type = mb_typemap_random(mb_case_random(c), family->features, basic, 100);
        if (mb_typemap_traits(&type) != family->traits)
            continue;
        add_sample(&samples, type);
        if ((mb_typemap_traits(&samples.at[samples.count - 1].other) & ~family->traits) != 0)
            samples.count--;
    }
    trial(c, samples.at, samples.count);
}

void each_sample(struct mb_case *c, trial_fn *trial)
{
    static struct sample room[MOST_SAMPLES];
    struct samples none = {room, 0};
    for (enum mb_typemap_kind kind = MB_TYPEMAP_DUP; kind < MB_TYPEMAP_KINDS; kind++)
        for (size_t shape = 0; shape < COUNT(shapes); shape++) {
            try_shape(c, trial, none, kind, false, shapes[shape]);
            if (kind != MB_TYPEMAP_DUP)
                try_shape(c, trial, none, kind, true, shapes[shape]);
        }
    for (size_t i = 0; i < COUNT(families); i++)
        try_drawn(c, trial, none, &families[i]);
}
