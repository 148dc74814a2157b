/* A step's two datatypes: what they are, the calls that make them, and moving data by them. */
#include "conformance/generator/writer.h"

#define MOST_SPAN (4 << 20) /* bytes, for the step's amount of data */

static bool is_mixed(const struct mb_mpi_step *step)
{
    return (step->layouts[0].features & MB_TYPEMAP_MIXED) != 0;
}

static struct mb_typemap tree_of(const struct mb_mpi_step *step, int side)
{
    const struct mb_mpi_layout *first = step->layouts, *own = first + side;
    enum mb_basic basic = mb_mpi_step_basic(step);
    struct mb_typemap map;
    if (is_mixed(step)) {
        map = mb_typemap_random(first->seed, first->features, basic, first->elements);
        own = own->elements != 0 ? own : first;
        if (own != first)
            map = mb_typemap_relayout(own->seed, own->features, &map);
    } else if (own->elements != 0) {
        map = mb_typemap_random_exact(own->seed, own->features, basic, own->elements);
    } else {
        return mb_typemap_basic(basic);
    }
    for (int i = 0; i < map.count; i++)
        if (own->bypassed >> i & 1 && mb_typemap_olds(&map.nodes[i]) > 0)
            map.nodes[i] = map.nodes[map.nodes[i].old[0]];
    return map;
}

/* A bit for each node that the type is made of. */
static uint32_t nodes_used(const struct mb_typemap *map)
{
    uint32_t used = 1U << (map->count - 1);
    for (int i = map->count - 1; i >= 0; i--)
        for (int k = 0; used >> i & 1 && k < mb_typemap_olds(&map->nodes[i]); k++)
            used |= 1U << map->nodes[i].old[k];
    return used;
}

/* Libraries may align a complex number or a pair to its whole size, which changes extents. */
static bool may_be_part(enum mb_basic basic)
{
    return mb_mpi_program_uses(basic) &&
           mb_basic_info(basic)->align == mb_basic_info(basic)->extent;
}

static bool plan_tree(const struct mb_mpi_step *step, int side, struct mb_write_type *type)
{
    type->map = tree_of(step, side);
    if (!mb_typemap_valid(&type->map))
        return false;
    type->shape = mb_typemap_shape(&type->map);
    type->derived = type->map.nodes[type->map.count - 1].kind != MB_TYPEMAP_BASIC;
    uint32_t used = nodes_used(&type->map);
    type->kinds = 0;
    for (int i = 0; i < type->map.count; i++)
        type->kinds |= (used >> i & 1) << type->map.nodes[i].kind;
    bool has_layout = step->layouts[0].elements != 0 || step->layouts[1].elements != 0;
    for (int i = 0; i < type->map.count && has_layout; i++)
        if (used >> i & 1 && type->map.nodes[i].kind == MB_TYPEMAP_BASIC &&
            !may_be_part(type->map.nodes[i].basic))
            return false;
    return type->shape.plain && type->shape.elements > 0 && type->shape.extent > 0 &&
           type->shape.extent % type->shape.align == 0;
}

/* Only a drawn tree is known not to overlap. Items overlap if two within one's reach do. */
static bool fits(const struct mb_mpi_step *step, const struct mb_write_type *type)
{
    struct mb_typemap_span span = mb_typemap_span(&type->map, type->items);
    bool edited = (step->layouts[0].bypassed | step->layouts[1].bypassed) != 0;
    return span.high - span.low <= MOST_SPAN && type->items * type->shape.extent <= MOST_SPAN &&
           !(edited &&
             mb_typemap_overlaps(&type->map, 2 + type->shape.true_extent / type->shape.extent));
}

bool mb_write_plan_types(struct mb_write_step *step)
{
    struct mb_write_type *one = step->types, *other = one + 1;
    if (!plan_tree(&step->is, 0, one) || !plan_tree(&step->is, 1, other))
        return false;
    int64_t unit = one->shape.elements;
    while (unit % other->shape.elements != 0)
        unit += one->shape.elements;
    if (is_mixed(&step->is) &&
        !mb_typemap_same_signature(&one->map, unit / one->shape.elements, &other->map,
                                   unit / other->shape.elements))
        return false;
    unit *= step->partitions;
    int64_t elements = step->is.empty ? 0 : (step->is.elements / unit + 1) * unit;
    one->items = elements / one->shape.elements;
    other->items = elements / other->shape.elements;
    return fits(&step->is, one) && fits(&step->is, other);
}

static void append_dims(struct mb_script_writer *w, struct mb_script_line *line,
                        const struct mb_typemap_node *node)
{
    static const char *const ways[] = {"MPI_DISTRIBUTE_NONE", "MPI_DISTRIBUTE_BLOCK",
                                       "MPI_DISTRIBUTE_CYCLIC"};
    struct mb_script_arg(*rows)[MB_TYPEMAP_DIMS] = mb_write_alloc(w, 4 * sizeof *rows);
    bool darray = node->kind == MB_TYPEMAP_DARRAY;
    int processes = 1;
    for (int i = 0; i < node->count; i++) {
        const struct mb_typemap_dim *dim = &node->dims[i];
        struct mb_script_arg darg =
            dim->darg != 0 ? NUMBER(dim->darg) : NAME("MPI_DISTRIBUTE_DFLT_DARG");
        rows[0][i] = NUMBER(dim->size);
        rows[1][i] = darray ? NAME(ways[dim->distrib]) : NUMBER(dim->subsize);
        rows[2][i] = darray ? darg : NUMBER(dim->start);
        rows[3][i] = NUMBER(dim->psize);
        processes *= dim->psize;
    }
    if (darray)
        APPEND(line, NUMBER(processes), NUMBER(node->rank));
    APPEND(line, NUMBER(node->count));
    for (int row = 0; row < 3 + darray; row++)
        APPEND(line, {node->large && (row == 0 || !darray) ? MB_ARG_COUNTS : MB_ARG_INTS,
                      .value = node->count, .items = rows[row]});
    APPEND(line, NAME(node->fortran_order ? "MPI_ORDER_FORTRAN" : "MPI_ORDER_C"));
}

static void append_blocks(struct mb_script_writer *w, struct mb_script_line *line,
                          const struct mb_typemap_node *node)
{
    enum mb_typemap_kind kind = node->kind;
    bool in_items = kind == MB_TYPEMAP_INDEXED || kind == MB_TYPEMAP_INDEXED_BLOCK;
    bool equal = kind == MB_TYPEMAP_INDEXED_BLOCK || kind == MB_TYPEMAP_HINDEXED_BLOCK;
    enum mb_arg_kind ints = node->large ? MB_ARG_COUNTS : MB_ARG_INTS;
    APPEND(line, NUMBER(node->count),
           equal ? NUMBER(node->length) : mb_write_array(w, ints, node->count, node->lengths),
           mb_write_array(w, node->large || in_items ? ints : MB_ARG_AINTS, node->count,
                          node->displs));
}

static struct mb_script_arg construct(struct mb_script_writer *w,
                                      const struct mb_typemap_node *node,
                                      const struct mb_script_arg *handles)
{
    const char *function = mb_write_text(w, "%s%s", mb_typemap_function(node->kind),
                                         node->large && node->kind != MB_TYPEMAP_DUP ? "_c" : "");
    struct mb_script_line *line = mb_write_call(w, w->step->comm.ranks, function, ARGS({0}));
    struct mb_script_arg old = handles[node->old[0]], made = mb_write_var(w, MB_VAR_TYPE);
    switch (node->kind) {
    case MB_TYPEMAP_DUP:
    case MB_TYPEMAP_RESIZED: break;
    case MB_TYPEMAP_CONTIGUOUS: APPEND(line, NUMBER(node->count)); break;
    case MB_TYPEMAP_VECTOR:
    case MB_TYPEMAP_HVECTOR:
        APPEND(line, NUMBER(node->count), NUMBER(node->length), NUMBER(node->stride));
        break;
    case MB_TYPEMAP_SUBARRAY:
    case MB_TYPEMAP_DARRAY: append_dims(w, line, node); break;
    default: append_blocks(w, line, node);
    }
    if (node->kind == MB_TYPEMAP_STRUCT) {
        struct mb_script_arg *olds = mb_write_alloc(w, node->count * sizeof *olds);
        for (int i = 0; i < node->count; i++)
            olds[i] = handles[node->old[i]];
        old = (struct mb_script_arg){MB_ARG_TYPES, .value = node->count, .items = olds};
    }
    APPEND(line, old);
    if (node->kind == MB_TYPEMAP_RESIZED)
        APPEND(line, NUMBER(node->lb), NUMBER(node->extent));
    APPEND(line, OUT(made));
    return made;
}

static void write_type(struct mb_script_writer *w, struct mb_write_type *type)
{
    const struct mb_typemap *map = &type->map;
    struct mb_script_arg handles[MB_TYPEMAP_NODES] = {0};
    uint32_t used = nodes_used(map);
    unsigned ranks = w->step->comm.ranks;
    for (int i = 0; i < map->count; i++)
        if (used >> i & 1)
            handles[i] = map->nodes[i].kind == MB_TYPEMAP_BASIC
                             ? BASIC(map->nodes[i].basic)
                             : construct(w, &map->nodes[i], handles);
    type->handle = handles[map->count - 1];
    if (type->derived)
        CALL(ranks, MPI_Type_commit, OUT(type->handle));
    for (int i = 0; i < map->count - 1; i++)
        if (handles[i].kind == MB_ARG_VAR)
            CALL(ranks, MPI_Type_free, OUT(handles[i]));
}

void mb_write_types(struct mb_script_writer *w)
{
    write_type(w, &w->step->types[0]);
    write_type(w, &w->step->types[1]);
}

void mb_write_free_types(struct mb_script_writer *w)
{
    for (struct mb_write_type *type = w->step->types; type < w->step->types + 2; type++)
        if (type->derived)
            CALL(w->step->comm.ranks, MPI_Type_free, OUT(type->handle));
}

void *mb_write_gather(struct mb_script_writer *w, const struct mb_write_type *type, int times,
                      const unsigned char *base)
{
    if (!w->answers)
        return NULL;
    void *flat = mb_write_alloc(w, times * type->items * type->shape.flat);
    mb_typemap_gather(&type->map, times * type->items, MB_TYPEMAP_ALL, base, flat);
    return flat;
}

void mb_write_scatter(const struct mb_write_type *type, int times, const void *flat,
                      unsigned char *base)
{
    if (flat != NULL)
        mb_typemap_scatter(&type->map, times * type->items, MB_TYPEMAP_ALL, flat, base);
}
