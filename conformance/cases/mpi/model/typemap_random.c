/* Seeded trees of constructors. Every node that is drawn is plain, and its extent is at least its
 * true extent, so copies that lie an extent or more apart never overlap. */
#include "conformance/cases/mpi/model/typemap.h"
#include "impl/util/random.h"
#include <sys/param.h>

/* A tree that comes out too big or too sparse is drawn again, less deep after a few tries. The
 * limit on nodes leaves room for another layout of the same signature. */
enum { DEPTH = 3, TRIES_AT_A_DEPTH = 8, DRAWN_NODES = 14, SPARSENESS = 6, SMALL_SPAN = 2048 };

struct draw {
    struct mb_typemap type;
    uint64_t state;
    unsigned features;
    int most_nodes;
    bool full;
};

/* Copies of a node, which are yet to be placed. */
struct part {
    int node;
    int64_t copies;
};

static int64_t below(struct draw *d, int64_t bound)
{
    return (int64_t)mb_random_below(&d->state, (uint64_t)bound);
}

/* True one time in so many, if the feature is wanted. */
static bool feature(struct draw *d, enum mb_typemap_feature wanted, int64_t times)
{
    return (d->features & wanted) != 0 && below(d, times) == 0;
}

/* Half of all gaps are none, since libraries merge blocks that touch. */
static int64_t gap(struct draw *d)
{
    return below(d, 2) == 0 ? 0 : 1 + below(d, 3);
}

static int64_t divisor(struct draw *d, int64_t n, int64_t most)
{
    int64_t chosen = 1, seen = 0;
    for (int64_t small = 1; small * small <= n; small++) {
        if (n % small != 0)
            continue;
        if (small <= most && below(d, ++seen) == 0)
            chosen = small;
        if (n / small <= most && below(d, ++seen) == 0)
            chosen = n / small;
    }
    return chosen;
}

static struct mb_typemap_shape shape_of(const struct draw *d, int node)
{
    return mb_typemap_node_shape(&d->type, node);
}

/* What displacements in bytes are multiples of. */
static int64_t unit_of(const struct draw *d, int node)
{
    return (d->features & MB_TYPEMAP_UNALIGNED) != 0 ? 1 : shape_of(d, node).align;
}

/* Once the tree is full the draw goes on with its first node, and is then thrown away. */
static int add(struct draw *d, struct mb_typemap_node node)
{
    d->full |= d->type.count == d->most_nodes;
    node.large = node.kind > MB_TYPEMAP_DUP && feature(d, MB_TYPEMAP_LARGE, 4);
    return d->full ? 0 : mb_typemap_add(&d->type, node);
}

static int resize(struct draw *d, int old, int64_t lb, int64_t extent)
{
    return add(d, (struct mb_typemap_node){
                      .kind = MB_TYPEMAP_RESIZED, .old = {old}, .lb = lb, .extent = extent});
}

/* The lower bound moves no element, so it may lie anywhere. */
static int enclose(struct draw *d, int old)
{
    struct mb_typemap_shape shape = shape_of(d, old);
    int64_t unit = unit_of(d, old), lb = shape.true_lb + (1 - below(d, 4)) * unit;
    return resize(d, old, (d->features & MB_TYPEMAP_NEGATIVE) != 0 ? lb : MAX(lb, 0),
                  roundup(shape.true_extent, unit) + gap(d) * unit);
}

static int finish(struct draw *d, struct mb_typemap_node node)
{
    int number = add(d, node);
    struct mb_typemap_shape shape = shape_of(d, number);
    bool misfit = shape.extent < shape.true_extent || shape.extent % unit_of(d, number) != 0;
    if (!shape.plain || misfit || below(d, 8) == 0)
        return enclose(d, number);
    if (below(d, 12) == 0)
        return add(d, (struct mb_typemap_node){.kind = MB_TYPEMAP_DUP, .old = {number}});
    return number;
}

/* ---- Constructors ---- */

/* Give displacements to the blocks of a list, whose lengths and olds are set. */
static void place_blocks(struct draw *d, struct mb_typemap_node *node)
{
    bool in_bytes = node->kind != MB_TYPEMAP_INDEXED && node->kind != MB_TYPEMAP_INDEXED_BLOCK;
    bool shuffled = below(d, 2) == 0;
    int order[MB_TYPEMAP_BLOCKS] = {0};
    for (int i = 0; i < node->count; i++) {
        int64_t other = shuffled ? below(d, i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    int64_t end = 0;
    for (int i = 0; i < node->count; i++) {
        int block = order[i], old = node->old[node->kind == MB_TYPEMAP_STRUCT ? block : 0];
        struct mb_typemap_shape shape = shape_of(d, old);
        int64_t unit = in_bytes ? unit_of(d, old) : 1, step = in_bytes ? shape.extent : 1;
        int64_t start = in_bytes ? shape.true_lb : 0, length = node->lengths[block];
        int64_t at = start + roundup(MAX(end - start, 0), unit) + gap(d) * unit;
        node->displs[block] = at - start;
        if (length == 0 || shape.elements == 0)
            node->displs[block] = below(d, 3 * end / unit + 4) * unit;
        else if (!feature(d, MB_TYPEMAP_OVERLAP, 3))
            end = at + (length - 1) * step + (in_bytes ? shape.true_extent : 1);
    }
    int64_t back = 0, grain = in_bytes ? MB_BASIC_MOST_EXTENT / 2 : 1;
    if (feature(d, MB_TYPEMAP_NEGATIVE, 3))
        back = (1 + below(d, end / grain + 2)) * grain;
    for (int i = 0; i < node->count; i++)
        node->displs[i] -= back;
}

static void append_block(struct mb_typemap_node *node, struct part part)
{
    node->old[node->count] = part.node;
    node->lengths[node->count++] = part.copies;
}

/* parts has at most MB_TYPEMAP_BLOCKS. */
static int draw_list(struct draw *d, enum mb_typemap_kind kind, const struct part *parts, int count)
{
    struct mb_typemap_node node = {.kind = kind};
    for (int i = 0; i <= count; i++) {
        int near = parts[MIN(i, count - 1)].node;
        bool room = node.count + count - i < MB_TYPEMAP_BLOCKS;
        if (room && kind == MB_TYPEMAP_STRUCT && feature(d, MB_TYPEMAP_EMPTY_PARTS, 5)) {
            struct mb_typemap_node empty = {.kind = MB_TYPEMAP_CONTIGUOUS, .old = {near}};
            append_block(&node, (struct part){add(d, empty), 1 + below(d, 2)});
        } else if (room && feature(d, MB_TYPEMAP_EMPTY_BLOCKS, 6))
            append_block(&node, (struct part){near, 0});
        if (i < count)
            append_block(&node, parts[i]);
    }
    place_blocks(d, &node);
    return finish(d, node);
}

static int draw_uneven(struct draw *d, enum mb_typemap_kind kind, struct part whole)
{
    struct part parts[4];
    int count = 1 + (int)below(d, MIN(whole.copies, 4));
    for (int i = 0, later = count - 1; i < count; i++, later--) {
        int64_t copies = later == 0 ? whole.copies : 1 + below(d, whole.copies - later);
        parts[i] = (struct part){whole.node, copies};
        whole.copies -= copies;
    }
    return draw_list(d, kind, parts, count);
}

static void draw_even(struct draw *d, struct mb_typemap_node *node, int64_t copies)
{
    node->count = divisor(d, copies, MB_TYPEMAP_BLOCKS);
    node->length = copies / node->count;
    for (int i = 0; i < node->count; i++)
        node->lengths[i] = node->length;
    place_blocks(d, node);
}

static void draw_vector(struct draw *d, struct mb_typemap_node *node, int64_t copies)
{
    node->length = divisor(d, copies, copies);
    node->count = copies / node->length;
    bool overlap = feature(d, MB_TYPEMAP_OVERLAP, 3);
    node->stride = overlap ? below(d, node->length) : node->length;
    if (node->kind == MB_TYPEMAP_HVECTOR)
        node->stride *= shape_of(d, node->old[0]).extent;
    if (!overlap)
        node->stride += gap(d) * (node->kind == MB_TYPEMAP_HVECTOR ? unit_of(d, node->old[0]) : 1);
    if (feature(d, MB_TYPEMAP_NEGATIVE, 3))
        node->stride = -node->stride;
}

/* A dimension in which the process at place has just n indices. */
static struct mb_typemap_dim draw_share(struct draw *d, int64_t n, int *place)
{
    struct mb_typemap_dim dim = {.distrib = (enum mb_typemap_distrib)below(d, 3), .psize = 1};
    if (dim.distrib != MB_DISTRIBUTE_NONE)
        dim.psize += (int)below(d, 3);
    *place = (int)below(d, dim.psize);
    bool cyclic = dim.distrib == MB_DISTRIBUTE_CYCLIC;
    int64_t run = cyclic ? 1 + below(d, 4) : n + gap(d), last = n - 1;
    run += run == MB_DARG_RESERVED;
    dim.size = (last / run * dim.psize + *place) * run + last % run + 1;
    if (n % run == 0)
        dim.size += below(d, (dim.psize - 1 - (cyclic ? 0 : *place)) * run + 1);
    bool usual = run == (cyclic ? 1 : howmany(dim.size, dim.psize));
    dim.darg = dim.distrib == MB_DISTRIBUTE_NONE || (usual && below(d, 4) != 0) ? 0 : (int)run;
    return dim;
}

static void draw_array(struct draw *d, struct mb_typemap_node *node, int64_t copies)
{
    node->count = 1 + below(d, MB_TYPEMAP_DIMS);
    node->fortran_order = below(d, 2) == 0;
    for (int i = 0; i < node->count; i++) {
        int64_t n = i == node->count - 1 ? copies : divisor(d, copies, copies);
        copies /= n;
        if (node->kind == MB_TYPEMAP_SUBARRAY) {
            int64_t start = gap(d);
            node->dims[i] =
                (struct mb_typemap_dim){.size = start + n + gap(d), .subsize = n, .start = start};
        } else {
            int place;
            node->dims[i] = draw_share(d, n, &place);
            node->rank = node->rank * node->dims[i].psize + place;
        }
    }
}

/* A matrix by columns, each resized to the width of one entry, so that copies interleave. */
static int draw_transpose(struct draw *d, struct part part)
{
    int64_t columns = divisor(d, part.copies, part.copies);
    struct mb_typemap_node column = {.kind = MB_TYPEMAP_VECTOR,
                                     .old = {part.node},
                                     .count = part.copies / columns,
                                     .length = 1,
                                     .stride = columns + gap(d)};
    int narrow = resize(d, add(d, column), 0, shape_of(d, part.node).extent);
    return finish(d, (struct mb_typemap_node){
                         .kind = MB_TYPEMAP_CONTIGUOUS, .old = {narrow}, .count = columns});
}

static int place(struct draw *d, struct part part)
{
    enum mb_typemap_kind kind = MB_TYPEMAP_CONTIGUOUS;
    kind += (unsigned)below(d, MB_TYPEMAP_KINDS - kind);
    struct mb_typemap_node node = {.kind = kind, .old = {part.node}, .count = part.copies};
    switch (kind) {
    case MB_TYPEMAP_VECTOR:
    case MB_TYPEMAP_HVECTOR: draw_vector(d, &node, part.copies); break;
    case MB_TYPEMAP_INDEXED:
    case MB_TYPEMAP_HINDEXED:
    case MB_TYPEMAP_STRUCT: return draw_uneven(d, kind, part);
    case MB_TYPEMAP_INDEXED_BLOCK:
    case MB_TYPEMAP_HINDEXED_BLOCK: draw_even(d, &node, part.copies); break;
    case MB_TYPEMAP_SUBARRAY:
    case MB_TYPEMAP_DARRAY: draw_array(d, &node, part.copies); break;
    case MB_TYPEMAP_RESIZED: return draw_transpose(d, part);
    default: break;
    }
    return finish(d, node);
}

/* ---- Trees ---- */

static struct part draw_part(struct draw *d, enum mb_basic basic, int64_t n, int depth);

/* One copy of the result has n elements, and n is not 0. */
static int draw_node(struct draw *d, enum mb_basic basic, int64_t n, int depth)
{
    if (n == 1 || below(d, (d->features & MB_TYPEMAP_MIXED) != 0 ? 2 : 5) != 0)
        return place(d, draw_part(d, basic, n, depth - 1));
    struct part parts[3];
    int count = 2 + (n > 2 && below(d, 2) == 0);
    for (int i = 0, later = count - 1; i < count; i++, later--) {
        int64_t share = later == 0 ? n : 1 + below(d, n - later);
        parts[i] = draw_part(d, basic, share, depth - 1);
        n -= share;
        if ((d->features & MB_TYPEMAP_MIXED) != 0)
            basic = (enum mb_basic)below(d, MB_BASIC_PACKED);
    }
    return draw_list(d, MB_TYPEMAP_STRUCT, parts, count);
}

static struct part draw_part(struct draw *d, enum mb_basic basic, int64_t n, int depth)
{
    if (depth <= 0 || below(d, 4) == 0)
        return (struct part){add(d, (struct mb_typemap_node){.basic = basic}), n};
    int64_t copies = divisor(d, n, n);
    return (struct part){draw_node(d, basic, n / copies, depth), copies};
}

/* The type of all of a node's elements, or MB_BASICS if they differ. It has some. */
static enum mb_basic sole_basic(const struct mb_typemap *type, int number)
{
    const struct mb_typemap_node *node = &type->nodes[number];
    enum mb_basic sole = node->basic;
    for (int i = 0; i < mb_typemap_olds(node); i++) {
        enum mb_basic basic = sole_basic(type, node->old[i]);
        sole = i == 0 || basic == sole ? basic : MB_BASICS;
    }
    return sole;
}

/* A part with the signature of some copies of a node of another tree, which has elements. */
static struct part follow(struct draw *d, const struct mb_typemap *type, struct part part,
                          int depth)
{
    const struct mb_typemap_node *node = &type->nodes[part.node];
    int64_t elements = part.copies * mb_typemap_node_shape(type, part.node).elements;
    enum mb_basic basic = sole_basic(type, part.node);
    if (basic != MB_BASICS)
        return draw_part(d, basic, elements, depth);
    if (node->kind != MB_TYPEMAP_STRUCT) {
        int64_t copies = elements / mb_typemap_node_shape(type, node->old[0]).elements;
        return follow(d, type, (struct part){node->old[0], copies}, depth);
    }
    struct part parts[MB_TYPEMAP_BLOCKS] = {0};
    int count = 0;
    for (int i = 0, last = -1; i < node->count; i++) {
        struct part member = {node->old[i], node->lengths[i]};
        if (member.copies == 0 || mb_typemap_node_shape(type, member.node).elements == 0 ||
            member.node == last)
            continue;
        /* Neighbours of one type are followed once, or the tree might outgrow the first. */
        for (int j = i + 1; j < node->count; j++) {
            if (node->old[j] == member.node)
                member.copies += node->lengths[j];
            else if (node->lengths[j] * mb_typemap_node_shape(type, node->old[j]).elements != 0)
                break;
        }
        last = member.node;
        parts[count++] = follow(d, type, member, depth - 1);
    }
    if (count == 1 && part.copies == 1)
        return parts[0];
    return (struct part){draw_list(d, MB_TYPEMAP_STRUCT, parts, count), part.copies};
}

static bool fits(const struct draw *d, int depth)
{
    struct mb_typemap_shape shape = mb_typemap_shape(&d->type);
    struct mb_typemap_span span = mb_typemap_span(&d->type, 1);
    int64_t reach = MAX(MAX(span.high, 0) - MIN(span.low, 0), shape.extent);
    return !d->full && (depth < 0 || reach <= SPARSENESS * shape.flat + SMALL_SPAN);
}

/* With a model, the result has its signature. */
static struct mb_typemap draw_tree(uint64_t seed, unsigned features, enum mb_basic basic, int64_t n,
                                   const struct mb_typemap *model)
{
    struct draw d = {.state = mb_random_mix(seed), .features = features};
    d.most_nodes = model != NULL ? MB_TYPEMAP_NODES - 2 : DRAWN_NODES;
    if (n == 0)
        return mb_typemap_stock((enum mb_layout)below(&d, MB_LAYOUT_PADDED), basic, 0);
    for (int tries = 0;; tries++) {
        int depth = DEPTH - tries / TRIES_AT_A_DEPTH;
        d.type.count = 0;
        d.full = false;
        if (model != NULL)
            place(&d, follow(&d, model, (struct part){model->count - 1, 1}, depth - 1));
        else
            draw_node(&d, basic, n, depth);
        if (fits(&d, depth))
            return d.type;
        if (model != NULL && depth < -DEPTH)
            return *model;
    }
}

struct mb_typemap mb_typemap_random(uint64_t seed, unsigned features, enum mb_basic basic,
                                    int64_t most)
{
    /* A product of small numbers can be nested in more ways than most numbers. */
    uint64_t state = ~seed;
    int64_t n = 1, enough = 1 + (int64_t)mb_random_below(&state, (uint64_t)most);
    for (int64_t factor = 1; n * factor <= enough; factor = 2 + (int64_t)mb_random_below(&state, 6))
        n *= factor;
    return draw_tree(seed, features, basic, n == 1 ? enough : n, NULL);
}

struct mb_typemap mb_typemap_random_exact(uint64_t seed, unsigned features, enum mb_basic basic,
                                          int64_t elements)
{
    return draw_tree(seed, features & ~(unsigned)MB_TYPEMAP_MIXED, basic, elements, NULL);
}

struct mb_typemap mb_typemap_relayout(uint64_t seed, unsigned features,
                                      const struct mb_typemap *type)
{
    return draw_tree(seed, features & ~(unsigned)MB_TYPEMAP_MIXED, type->nodes[0].basic,
                     mb_typemap_shape(type).elements, type);
}
