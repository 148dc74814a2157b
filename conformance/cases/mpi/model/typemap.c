/* Sizes, bounds and type maps of trees of constructors. */
#include "conformance/cases/mpi/model/typemap.h"
#include <assert.h>
#include <sys/param.h>

struct mb_typemap mb_typemap_basic(enum mb_basic basic)
{
    return (struct mb_typemap){.count = 1, .nodes = {{.basic = basic}}};
}

int mb_typemap_add(struct mb_typemap *type, struct mb_typemap_node node)
{
    assert(type->count < MB_TYPEMAP_NODES);
    type->nodes[type->count] = node;
    return type->count++;
}

int mb_typemap_wrap(struct mb_typemap *type, struct mb_typemap_node node)
{
    node.old[0] = type->count - 1;
    return mb_typemap_add(type, node);
}

int mb_typemap_olds(const struct mb_typemap_node *node)
{
    return node->kind == MB_TYPEMAP_STRUCT ? (int)node->count : node->kind != MB_TYPEMAP_BASIC;
}

static bool is_array(const struct mb_typemap_node *node)
{
    return node->kind == MB_TYPEMAP_SUBARRAY || node->kind == MB_TYPEMAP_DARRAY;
}

static bool has_list(const struct mb_typemap_node *node)
{
    return node->kind >= MB_TYPEMAP_INDEXED && node->kind <= MB_TYPEMAP_STRUCT;
}

/* ---- Every constructor but the two for arrays is a list of these ---- */

/* repeats blocks, stride bytes apart, each of length copies of old. */
struct blocks {
    int old;
    int64_t displ, length, repeats, stride;
};

static int64_t list_length(const struct mb_typemap_node *node)
{
    return has_list(node) ? node->count : 1;
}

static struct blocks blocks_of(const struct mb_typemap_node *node, int64_t i,
                               const struct mb_typemap_shape *shapes)
{
    int old = node->old[node->kind == MB_TYPEMAP_STRUCT ? i : 0];
    int64_t extent = shapes[old].extent, displ = node->displs[i];
    switch (node->kind) {
    case MB_TYPEMAP_CONTIGUOUS: return (struct blocks){old, 0, node->count, 1, 0};
    case MB_TYPEMAP_VECTOR:
        return (struct blocks){old, 0, node->length, node->count, node->stride * extent};
    case MB_TYPEMAP_HVECTOR:
        return (struct blocks){old, 0, node->length, node->count, node->stride};
    case MB_TYPEMAP_INDEXED: return (struct blocks){old, displ * extent, node->lengths[i], 1, 0};
    case MB_TYPEMAP_HINDEXED:
    case MB_TYPEMAP_STRUCT: return (struct blocks){old, displ, node->lengths[i], 1, 0};
    case MB_TYPEMAP_INDEXED_BLOCK: return (struct blocks){old, displ * extent, node->length, 1, 0};
    case MB_TYPEMAP_HINDEXED_BLOCK: return (struct blocks){old, displ, node->length, 1, 0};
    default: return (struct blocks){old, 0, 1, 1, 0};
    }
}

/* ---- Arrays ---- */

/* The indices that one dimension keeps: so many, in runs that begin step apart. */
struct indices {
    int64_t size, first, run, step, count;
};

static int64_t index_at(const struct indices *kept, int64_t i)
{
    return kept->first + i / kept->run * kept->step + i % kept->run;
}

/* level 0 is the dimension that varies slowest. */
static struct indices indices_of(const struct mb_typemap_node *node, int64_t level)
{
    int64_t number = node->fortran_order ? node->count - 1 - level : level;
    const struct mb_typemap_dim *dim = &node->dims[number];
    if (node->kind == MB_TYPEMAP_SUBARRAY)
        return (struct indices){dim->size, dim->start, dim->subsize, dim->size, dim->subsize};
    /* The grid of processes is row-major in both orders. */
    int64_t place = node->rank, run = dim->darg;
    for (int64_t later = node->count - 1; later > number; later--)
        place /= node->dims[later].psize;
    if (dim->distrib == MB_DISTRIBUTE_NONE)
        run = dim->size;
    else if (run == 0)
        run = dim->distrib == MB_DISTRIBUTE_BLOCK ? howmany(dim->size, dim->psize) : 1;
    int64_t first = place % dim->psize * run, step = run * dim->psize;
    int64_t left = MAX(dim->size - first, 0);
    return (struct indices){dim->size, first, run, step, left / step * run + MIN(left % step, run)};
}

/* ---- Shapes ---- */

struct range {
    bool any;
    int64_t low, high;
};

/* Take in low to high, moved by the least and the greatest of moves. */
static void widen(struct range *range, int64_t low, int64_t high, struct range moves)
{
    range->low = range->any ? MIN(range->low, low + moves.low) : low + moves.low;
    range->high = range->any ? MAX(range->high, high + moves.high) : high + moves.high;
    range->any = true;
}

static struct range moves_of(struct blocks blocks, int64_t extent)
{
    int64_t within = (blocks.length - 1) * extent, across = (blocks.repeats - 1) * blocks.stride;
    return (struct range){true, blocks.displ + MIN(within, 0) + MIN(across, 0),
                          blocks.displ + MAX(within, 0) + MAX(across, 0)};
}

static void add_copies(struct mb_typemap_shape *shape, struct range *data,
                       const struct mb_typemap_shape *old, int64_t copies, struct range moves)
{
    shape->plain &= old->plain && old->elements != 0 && old->extent >= 0;
    if (old->elements == 0 || copies == 0)
        return;
    shape->size += copies * old->size;
    shape->elements += copies * old->elements;
    shape->flat += copies * old->flat;
    shape->align = MAX(shape->align, old->align);
    widen(data, old->true_lb, old->true_lb + old->true_extent, moves);
    shape->true_lb = data->low;
    shape->true_extent = data->high - data->low;
}

static struct mb_typemap_shape basic_shape(enum mb_basic basic)
{
    const struct mb_basic_info *info = mb_basic_info(basic);
    bool pair = info->class == MB_CLASS_PAIR;
    size_t end = pair ? info->index_at + mb_basic_info(info->index)->size : info->size;
    return (struct mb_typemap_shape){.size = (int64_t)info->size,
                                     .extent = (int64_t)info->extent,
                                     .true_extent = (int64_t)end,
                                     .elements = 1,
                                     .flat = (int64_t)info->extent,
                                     .align = (int64_t)info->align,
                                     .plain = true};
}

static struct mb_typemap_shape array_shape(const struct mb_typemap_node *node,
                                           const struct mb_typemap_shape *old)
{
    int64_t copies = 1, all = 1, first = 0, last = 0;
    for (int64_t level = 0; level < node->count; level++) {
        struct indices kept = indices_of(node, level);
        copies *= kept.count;
        all *= kept.size;
        first = first * kept.size + kept.first;
        last = last * kept.size + index_at(&kept, MAX(kept.count - 1, 0));
    }
    struct mb_typemap_shape shape = {
        .extent = all * old->extent, .align = 1, .marked = true, .plain = true};
    first *= old->extent;
    last *= old->extent;
    add_copies(&shape, &(struct range){0}, old, copies,
               (struct range){true, MIN(first, last), MAX(first, last)});
    return shape;
}

static struct mb_typemap_shape list_shape(const struct mb_typemap_node *node,
                                          const struct mb_typemap_shape *shapes)
{
    struct mb_typemap_shape shape = {.align = 1, .plain = true};
    struct range data = {0}, markers = {0}, olds = {0};
    for (int64_t i = 0; i < list_length(node); i++) {
        struct blocks blocks = blocks_of(node, i, shapes);
        const struct mb_typemap_shape *old = &shapes[blocks.old];
        if (blocks.length == 0 || blocks.repeats == 0)
            continue;
        struct range moves = moves_of(blocks, old->extent);
        add_copies(&shape, &data, old, blocks.length * blocks.repeats, moves);
        widen(&olds, old->lb, old->lb + old->extent, moves);
        if (old->marked)
            widen(&markers, old->lb, old->lb + old->extent, moves);
    }
    shape.marked = markers.any;
    shape.lb = markers.any ? markers.low : data.low;
    shape.extent =
        markers.any ? markers.high - markers.low : roundup(shape.true_extent, shape.align);
    shape.plain &= shape.lb == olds.low && shape.extent == olds.high - olds.low &&
                   (node->kind != MB_TYPEMAP_STRUCT || shape.extent % shape.align == 0);
    return shape;
}

/* Whether the places of a node's elements are beyond dispute, if not its bounds. */
static bool has_plain_olds(const struct mb_typemap *type, int number,
                           const struct mb_typemap_shape *shapes)
{
    const struct mb_typemap_node *node = &type->nodes[number];
    for (int i = 0; i < mb_typemap_olds(node); i++)
        if (!shapes[node->old[i]].plain)
            return false;
    return true;
}

static void find_shapes(const struct mb_typemap *type, int last, struct mb_typemap_shape *shapes)
{
    for (int i = 0; i <= last; i++) {
        const struct mb_typemap_node *node = &type->nodes[i];
        if (node->kind == MB_TYPEMAP_BASIC)
            shapes[i] = basic_shape(node->basic);
        else if (node->kind == MB_TYPEMAP_DUP || node->kind == MB_TYPEMAP_RESIZED)
            shapes[i] = shapes[node->old[0]];
        else if (is_array(node))
            shapes[i] = array_shape(node, &shapes[node->old[0]]);
        else
            shapes[i] = list_shape(node, shapes);
        if (node->kind == MB_TYPEMAP_RESIZED) {
            shapes[i].lb = node->lb;
            shapes[i].extent = node->extent;
            shapes[i].marked = true;
            shapes[i].plain |= has_plain_olds(type, node->old[0], shapes);
        }
    }
}

struct mb_typemap_shape mb_typemap_node_shape(const struct mb_typemap *type, int node)
{
    struct mb_typemap_shape shapes[MB_TYPEMAP_NODES] = {0};
    find_shapes(type, node, shapes);
    return shapes[node];
}

struct mb_typemap_shape mb_typemap_shape(const struct mb_typemap *type)
{
    return mb_typemap_node_shape(type, type->count - 1);
}

struct mb_typemap_span mb_typemap_span(const struct mb_typemap *type, int64_t count)
{
    struct mb_typemap_shape shape = mb_typemap_shape(type);
    struct range data = {0};
    if (count != 0 && shape.elements != 0)
        widen(&data, shape.true_lb, shape.true_lb + shape.true_extent,
              moves_of((struct blocks){.length = count, .repeats = 1}, shape.extent));
    return (struct mb_typemap_span){data.low, data.high};
}

/* ---- Traits ---- */

static unsigned node_traits(const struct mb_typemap_node *node,
                            const struct mb_typemap_shape *shapes, int64_t true_lb)
{
    if (node->kind == MB_TYPEMAP_BASIC)
        return mb_basic_info(node->basic)->class == MB_CLASS_COMPLEX ? MB_TRAIT_COMPLEX : 0;
    for (int i = 0; node->kind == MB_TYPEMAP_DARRAY && i < node->count; i++)
        if (node->dims[i].distrib == MB_DISTRIBUTE_CYCLIC)
            return MB_TRAIT_CYCLIC;
    for (struct mb_typemap_node first = *node; has_list(node) && --first.count > 0;) {
        struct mb_typemap_shape shape = list_shape(&first, shapes);
        if (!shape.plain && shape.true_lb > true_lb)
            return MB_TRAIT_LOWEST_LATER;
    }
    return blocks_of(node, 0, shapes).stride == -1 ? MB_TRAIT_BYTE_BACK : 0;
}

unsigned mb_typemap_traits(const struct mb_typemap *type)
{
    struct mb_typemap_shape shapes[MB_TYPEMAP_NODES] = {0};
    find_shapes(type, type->count - 1, shapes);
    unsigned traits = 0;
    for (int i = 0; i < type->count; i++)
        traits |= node_traits(&type->nodes[i], shapes, shapes[i].true_lb);
    return traits;
}

/* ---- Walking ---- */

struct walk {
    const struct mb_typemap *type;
    struct mb_typemap_shape shapes[MB_TYPEMAP_NODES];
    mb_typemap_visit_fn *visit;
    void *arg;
};

static bool walk_copies(const struct walk *walk, int number, int64_t offset, int64_t copies);

static bool walk_array(const struct walk *walk, const struct mb_typemap_node *node, int64_t level,
                       int64_t offset, int64_t outer)
{
    struct indices kept = indices_of(node, level);
    bool innermost = level == node->count - 1, going = true;
    for (int64_t i = 0; going && i < kept.count; i += innermost ? kept.run : 1) {
        int64_t index = outer * kept.size + index_at(&kept, i);
        if (innermost)
            going =
                walk_copies(walk, node->old[0], offset + index * walk->shapes[node->old[0]].extent,
                            MIN(kept.run, kept.count - i));
        else
            going = walk_array(walk, node, level + 1, offset, index);
    }
    return going;
}

static bool walk_list(const struct walk *walk, const struct mb_typemap_node *node, int64_t offset)
{
    for (int64_t i = 0; i < list_length(node); i++) {
        struct blocks blocks = blocks_of(node, i, walk->shapes);
        for (int64_t j = 0; j < blocks.repeats; j++)
            if (!walk_copies(walk, blocks.old, offset + blocks.displ + j * blocks.stride,
                             blocks.length))
                return false;
    }
    return true;
}

static bool walk_copies(const struct walk *walk, int number, int64_t offset, int64_t copies)
{
    const struct mb_typemap_node *node = &walk->type->nodes[number];
    if (copies == 0 || walk->shapes[number].elements == 0)
        return true;
    if (node->kind == MB_TYPEMAP_BASIC)
        return walk->visit(walk->arg, node->basic, offset, copies);
    for (int64_t i = 0; i < copies; i++, offset += walk->shapes[number].extent)
        if (!(is_array(node) ? walk_array(walk, node, 0, offset, 0)
                             : walk_list(walk, node, offset)))
            return false;
    return true;
}

void mb_typemap_walk(const struct mb_typemap *type, int64_t count, mb_typemap_visit_fn *visit,
                     void *arg)
{
    struct walk walk = {.type = type, .visit = visit, .arg = arg};
    find_shapes(type, type->count - 1, walk.shapes);
    walk_copies(&walk, type->count - 1, 0, count);
}

/* ---- Lawful arguments ---- */

static bool valid_array(const struct mb_typemap_node *node)
{
    if (node->count < 1 || node->count > MB_TYPEMAP_DIMS)
        return false;
    int64_t processes = 1;
    for (const struct mb_typemap_dim *dim = node->dims; dim < node->dims + node->count; dim++) {
        if (node->kind == MB_TYPEMAP_SUBARRAY) {
            if (dim->subsize < 1 || dim->start < 0 || dim->start + dim->subsize > dim->size)
                return false;
            continue;
        }
        bool too_few = dim->darg != 0 && (int64_t)dim->darg * dim->psize < dim->size;
        if (dim->size < 1 || dim->psize < 1 || dim->darg < 0 || dim->darg == MB_DARG_RESERVED ||
            (dim->distrib == MB_DISTRIBUTE_NONE && dim->psize != 1) ||
            (dim->distrib == MB_DISTRIBUTE_BLOCK && too_few))
            return false;
        processes *= dim->psize;
    }
    return node->kind == MB_TYPEMAP_SUBARRAY || (node->rank >= 0 && node->rank < processes);
}

static bool valid_node(const struct mb_typemap_node *node, int number)
{
    if (node->kind >= MB_TYPEMAP_KINDS || node->basic >= MB_BASICS || node->count < 0 ||
        node->length < 0 || list_length(node) > MB_TYPEMAP_BLOCKS)
        return false;
    for (int i = 0; i < mb_typemap_olds(node); i++)
        if (node->old[i] < 0 || node->old[i] >= number)
            return false;
    for (int64_t i = 0; i < list_length(node); i++)
        if (node->lengths[i] < 0)
            return false;
    return !is_array(node) || valid_array(node);
}

bool mb_typemap_valid(const struct mb_typemap *type)
{
    if (type->count < 1 || type->count > MB_TYPEMAP_NODES)
        return false;
    for (int i = 0; i < type->count; i++)
        if (!valid_node(&type->nodes[i], i))
            return false;
    return true;
}
