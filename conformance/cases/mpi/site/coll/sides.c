/* The send and receive arguments of a part: datatypes, lists, and where each block lies. */
#include "conformance/cases/mpi/site/coll/trial.h"

#define MARGIN 32 /* unused bytes at each end of a buffer, and the alignment of what is between */

static int64_t round_up(int64_t n, int64_t step)
{
    return (n + step - 1) / step * step;
}

int64_t coll_elements(const struct trial *t)
{
    int64_t size = (int64_t)mb_basic_info(t->type)->size;
    return round_up(round_up((int64_t)t->bytes, size) / size,
                    t->layout < MB_LAYOUTS ? STOCK_ELEMENTS : 1);
}

/* The elements in an item of the layout. Every block has a multiple of them. */
static int64_t unit(const struct trial *t)
{
    if (t->layout == LAYOUT_WHOLE)
        return coll_elements(t) > 0 ? coll_elements(t) : 1;
    return t->layout < MB_LAYOUTS ? STOCK_ELEMENTS : 1;
}

/* How many units go from one rank to another, given the sender's group. */
static int64_t units(const struct part *p, int group, int from, int to)
{
    const struct trial *t = &p->trial;
    int64_t usual = coll_elements(t) / unit(t);
    if (!IS(t, WITH_LISTS) || t->shape == SHAPE_EVEN || usual == 0)
        return usual + (group == 1 && IS(t, ALLGATHERS | ALLTOALLS));
    /* A list's entry may depend on only those ranks that the function lets it. */
    if (!IS(t, ALLTOALLS))
        from = to = IS(t, GATHERS | ALLGATHERS) ? from : to;
    int low = from < to ? from : to;
    uint64_t pair = t->in_place ? coll_hash(low, from + to - low) : coll_hash(from, to);
    uint64_t drawn = coll_hash(p->seed + group, pair);
    int chosen = (int)(p->seed % coll_members(t->comm, t->ranks));
    if (t->shape == SHAPE_SINGLE)
        return from == chosen || (t->in_place && to == chosen) ? usual : 0;
    if (t->shape == SHAPE_IDLE && (from == chosen || to == chosen))
        return 0;
    if ((t->shape == SHAPE_GAPS || t->shape == SHAPE_NEGATIVE) && drawn % 4 == 0)
        return 0;
    return 1 + (int64_t)((drawn >> 8) % (2 * usual));
}

int64_t coll_items_before(const struct part *p, int rank)
{
    const struct trial *t = &p->trial;
    int64_t items = 0;
    if (!coll_is_inter(t->comm)) {
        for (int i = 0; i < rank; i++)
            items += units(p, 0, i, i);
        return items;
    }
    /* Both groups must have the same total. An uneven list gives the first block to the second. */
    bool empty =
        rank == 1 && p->place.size > 1 && t->kind == REDUCE_SCATTER && t->shape != SHAPE_EVEN;
    return empty ? 0 : coll_elements(t) / unit(t) * p->place.peers * rank;
}

static bool uses_layout(const struct part *p, int which)
{
    const struct trial *t = &p->trial;
    if (t->layout == LAYOUT_BASIC)
        return false;
    if (t->via == VIA_ODD)
        return p->place.rank % 2 == 1;
    return t->via == VIA_ALL || (t->via == VIA_SEND) == (which == SEND);
}

static struct datatype *make_type(struct mb_case *c, struct part *p, struct datatype *type,
                                  enum mb_basic basic, bool derived)
{
    int layout = p->trial.layout == LAYOUT_WHOLE ? MB_LAYOUT_CONTIGUOUS : p->trial.layout;
    if (type->elements != 0)
        return type;
    derived &= layout != LAYOUT_BOTTOM;
    type->basic = basic;
    type->elements = derived ? unit(&p->trial) : 1;
    type->map = derived ? mb_typemap_stock(layout, basic, type->elements) : mb_typemap_basic(basic);
    type->handle = mb_mpi_type(c, &type->map);
    if (derived && IS(&p->trial, REDUCTIONS))
        coll_op_learn(type->handle, &type->map);
    return type;
}

/* MPI_Alltoallw gets a mixture: the layout, the basic type, and another basic type. */
static struct datatype *type_for(struct mb_case *c, struct part *p, int which, int peer)
{
    const struct trial *t = &p->trial;
    struct datatype *types = p->sides[IS(t, REDUCTIONS) ? RECEIVE : which].datatypes;
    bool mixed = t->kind == ALLTOALLW && t->shape != SHAPE_EVEN && t->layout != LAYOUT_BOTTOM;
    if (mixed && (p->place.rank + peer) % 3 == 2)
        return make_type(c, p, &types[2], MB_BASIC_SHORT, false);
    if (mixed && (peer + 2 * p->place.rank + which) % 4 == 3)
        return make_type(c, p, &types[1], t->type, false);
    return make_type(c, p, &types[0], t->type, uses_layout(p, which));
}

static int64_t items_for(const struct part *p, int which, int peer, const struct datatype *type)
{
    const struct place *me = &p->place;
    if (IS(&p->trial, REDUCE_SCATTERS))
        return which == SEND ? coll_items_before(p, me->size)
                             : coll_items_before(p, me->rank + 1) - coll_items_before(p, me->rank);
    int64_t n = which == SEND ? units(p, me->group, me->rank, peer)
                              : units(p, me->peer_group, peer, me->rank);
    return n * unit(&p->trial) / type->elements;
}

static void place_blocks(const struct part *p, struct side *side)
{
    const struct trial *t = &p->trial;
    enum shape shape = side->displs != NULL ? t->shape : SHAPE_EVEN;
    bool gaps = shape >= SHAPE_GAPS;
    int64_t at = 0;
    for (int i = 0; i < side->block_count; i++) {
        int n = side->block_count;
        struct block *block = &side->blocks[gaps ? (n - 1 - i + p->seed % n) % n : (uint64_t)i];
        int64_t extent = mb_typemap_shape(&block->type->map).extent;
        struct mb_typemap_span span = mb_typemap_span(&block->type->map, block->items);
        if (t->kind == ALLTOALLW && t->shape != SHAPE_EVEN) {
            block->offset = at + round_up(span.low < 0 ? -span.low : 0, MARGIN);
            at = round_up(block->offset + (span.high > 0 ? span.high : 0), MARGIN);
        } else {
            block->offset = at + (gaps ? (int64_t)(coll_hash(p->seed, i) % 3) * extent : 0);
            at = block->offset + block->items * extent;
        }
    }
    for (int i = 0; i < side->block_count; i++)
        side->blocks[i].offset += shape == SHAPE_NEGATIVE ? -at
                                  : shape == SHAPE_FAR    ? FAR_BYTES
                                                          : 0;
}

static void widen(struct mb_typemap_span *all, const struct block *block)
{
    struct mb_typemap_span span = mb_typemap_span(&block->type->map, block->items);
    if (block->offset + span.low < all->low)
        all->low = block->offset + span.low;
    if (block->offset + span.high > all->high)
        all->high = block->offset + span.high;
}

static void allocate(struct mb_case *c, struct part *p, int which)
{
    struct side *side = &p->sides[which];
    int64_t start = p->trial.shape == SHAPE_FAR && side->displs != NULL ? FAR_BYTES : 0;
    struct mb_typemap_span all = {start, start};
    for (int i = 0; i < side->block_count; i++)
        widen(&all, &side->blocks[i]);
    if (p->in_place && IS(&p->trial, REDUCE_SCATTERS))
        widen(&all, p->sides[SEND].blocks);
    side->origin = round_up(start - all.low, MARGIN) + MARGIN - start;
    side->len = (size_t)(side->origin + all.high + MARGIN);
    side->buffer = start != 0 ? p->trial.far[which] - side->origin : mb_case_buffer(c, side->len);
    side->image = mb_case_scratch(c, side->len);
    side->address = side->buffer + side->origin;
}

static void list(const struct part *p, struct side *side, int i, int64_t count, int64_t displ)
{
    if (p->trial.large)
        ((MPI_Count *)side->counts)[i] = count;
    else
        ((int *)side->counts)[i] = (int)count;
    if (side->displs != NULL && p->trial.large)
        ((MPI_Aint *)side->displs)[i] = displ;
    else if (side->displs != NULL)
        ((int *)side->displs)[i] = (int)displ;
}

static void move_to_bottom(struct mb_case *c, struct side *side)
{
    MPI_Aint address;
    MPI_Datatype *handle = &side->datatypes[0].handle;
    CALL(MPI_Get_address, side->address, &address);
    CALL(MPI_Type_create_hindexed_block, 1, 1, &address, *handle, handle);
    CALL(MPI_Type_commit, handle);
    side->address = MPI_BOTTOM;
}

static void lay_out_side(struct mb_case *c, struct part *p, int which)
{
    const struct trial *t = &p->trial;
    struct side *side = &p->sides[which];
    bool many = IS(t, ALLTOALLS | (which == SEND ? SCATTERS : GATHERS | ALLGATHERS));
    int n = side->block_count = many ? p->place.peers : 1;
    side->blocks = mb_case_scratch(c, n * sizeof *side->blocks);
    side->counts = mb_case_scratch(c, (n + p->place.size) * sizeof(MPI_Count));
    side->types = mb_case_scratch(c, n * sizeof(MPI_Datatype));
    side->displs = many && IS(t, DISPLACED) ? mb_case_scratch(c, n * sizeof(MPI_Aint)) : NULL;
    for (int i = 0; i < n; i++) {
        side->blocks[i].type = type_for(c, p, which, i);
        side->blocks[i].items = items_for(p, which, i, side->blocks[i].type);
    }
    place_blocks(p, side);
    allocate(c, p, which);
    if (t->layout == LAYOUT_BOTTOM && uses_layout(p, which))
        move_to_bottom(c, side);
    for (int i = 0; i < n; i++) {
        const struct block *block = &side->blocks[i];
        int64_t step = t->kind == ALLTOALLW ? 1 : mb_typemap_shape(&block->type->map).extent;
        list(p, side, i, block->items, block->offset / step);
        side->types[i] = block->type->handle;
    }
    for (int i = 0; t->kind == REDUCE_SCATTER && i < p->place.size; i++)
        list(p, side, i, coll_items_before(p, i + 1) - coll_items_before(p, i), 0);
    side->count = side->blocks[0].items;
    side->type = side->types[0];
}

/* A reduction has one count and datatype for both buffers. */
static void make_null(struct part *p, int which)
{
    struct side *side = &p->sides[which];
    bool ignored = !p->significant[which] || side->address == MPI_IN_PLACE;
    bool empty = true;
    for (int i = 0; i < side->block_count; i++)
        empty &= side->blocks[i].items == 0;
    if (!p->in_place && (ignored || empty))
        side->address = NULL;
    if (ignored && IS(&p->trial, MOVES)) {
        side->count = 77;
        side->type = MPI_DATATYPE_NULL;
        side->counts = side->displs = side->types = NULL;
    }
}

void coll_lay_out(struct mb_case *c, struct part *p)
{
    size_t most = 0;
    for (int which = SEND; which <= RECEIVE; which++) {
        lay_out_side(c, p, which);
        if (p->in_place && which == (IS(&p->trial, SCATTERS) ? RECEIVE : SEND))
            p->sides[which].address = MPI_IN_PLACE;
        if (p->trial.nulls)
            make_null(p, which);
        most = p->sides[which].len > most ? p->sides[which].len : most;
    }
    p->flat = mb_case_scratch(c, most);
}

void coll_free_types(struct mb_case *c, struct part *p)
{
    for (int which = SEND; which <= RECEIVE; which++) {
        for (int i = 0; i < 3; i++) {
            struct datatype *type = &p->sides[which].datatypes[i];
            if (type->elements == 0 || type->handle == mb_mpi_basic(type->basic) ||
                type->handle == MPI_DATATYPE_NULL)
                continue;
            coll_op_learn(type->handle, NULL);
            CALL(MPI_Type_free, &type->handle);
        }
    }
}
