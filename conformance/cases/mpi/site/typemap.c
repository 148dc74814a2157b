/* Calling the constructors of a tree, and filling and checking buffers of its items. */
#include "conformance/cases/mpi/site/typemap.h"
#include <string.h>

/* A multiple of every alignment. A buffer has at least so much beyond its elements at each end. */
#define MARGIN 32

/* A list of arguments, in each of the types that some constructor wants. */
struct list {
    int ints[MB_TYPEMAP_BLOCKS];
    MPI_Aint aints[MB_TYPEMAP_BLOCKS];
    MPI_Count counts[MB_TYPEMAP_BLOCKS];
};

static void put(struct list *list, int i, int64_t value)
{
    list->ints[i] = (int)value;
    list->aints[i] = (MPI_Aint)value;
    list->counts[i] = value;
}

static bool is_large(const struct mb_typemap_node *node)
{
    return node->large && mb_mpi_has("MPI_Type_contiguous_c");
}

static MPI_Datatype construct_array(struct mb_case *c, const struct mb_typemap_node *node,
                                    MPI_Datatype old)
{
    const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct list sizes = {0}, subsizes = {0}, starts = {0};
    int distribs[MB_TYPEMAP_DIMS], dargs[MB_TYPEMAP_DIMS], psizes[MB_TYPEMAP_DIMS], processes = 1;
    int n = (int)node->count, order = node->fortran_order ? MPI_ORDER_FORTRAN : MPI_ORDER_C;
    for (int i = 0; i < n; i++) {
        const struct mb_typemap_dim *dim = &node->dims[i];
        put(&sizes, i, dim->size);
        put(&subsizes, i, dim->subsize);
        put(&starts, i, dim->start);
        distribs[i] = kinds[dim->distrib];
        dargs[i] = dim->darg == 0 ? MPI_DISTRIBUTE_DFLT_DARG : dim->darg;
        psizes[i] = dim->psize;
        processes *= dim->psize;
    }
    MPI_Datatype made = MPI_DATATYPE_NULL;
    if (node->kind == MB_TYPEMAP_SUBARRAY && is_large(node))
        CALL(MPI_Type_create_subarray_c, n, sizes.counts, subsizes.counts, starts.counts, order,
             old, &made);
    else if (node->kind == MB_TYPEMAP_SUBARRAY)
        CALL(MPI_Type_create_subarray, n, sizes.ints, subsizes.ints, starts.ints, order, old,
             &made);
    else if (is_large(node))
        CALL(MPI_Type_create_darray_c, processes, node->rank, n, sizes.counts, distribs, dargs,
             psizes, order, old, &made);
    else
        CALL(MPI_Type_create_darray, processes, node->rank, n, sizes.ints, distribs, dargs, psizes,
             order, old, &made);
    return made;
}

/* Call a constructor with the first list of arguments, or its _c form with the second. */
#define LIST(...) __VA_ARGS__
#define MAKE(function, small, large)                                                               \
    (is_large(node) ? CALL(function##_c, LIST large, &made) : CALL(function, LIST small, &made))

MPI_Datatype mb_mpi_construct(struct mb_case *c, const struct mb_typemap_node *node,
                              const MPI_Datatype *handles)
{
    MPI_Datatype made = MPI_DATATYPE_NULL, olds[MB_TYPEMAP_BLOCKS] = {MPI_DATATYPE_NULL};
    for (int i = 0; i < mb_typemap_olds(node); i++)
        olds[i] = handles[node->old[i]];
    struct list lengths, displs;
    for (int i = 0; i < MB_TYPEMAP_BLOCKS; i++) {
        put(&lengths, i, node->lengths[i]);
        put(&displs, i, node->displs[i]);
    }
    MPI_Datatype old = olds[0];
    MPI_Count count = node->count, length = node->length, stride = node->stride;
    switch (node->kind) {
    case MB_TYPEMAP_BASIC: return mb_mpi_basic(node->basic);
    case MB_TYPEMAP_DUP: CALL(MPI_Type_dup, old, &made); break;
    case MB_TYPEMAP_CONTIGUOUS: MAKE(MPI_Type_contiguous, ((int)count, old), (count, old)); break;
    case MB_TYPEMAP_VECTOR:
        MAKE(MPI_Type_vector, ((int)count, (int)length, (int)stride, old),
             (count, length, stride, old));
        break;
    case MB_TYPEMAP_HVECTOR:
        MAKE(MPI_Type_create_hvector, ((int)count, (int)length, (MPI_Aint)stride, old),
             (count, length, stride, old));
        break;
    case MB_TYPEMAP_INDEXED:
        MAKE(MPI_Type_indexed, ((int)count, lengths.ints, displs.ints, old),
             (count, lengths.counts, displs.counts, old));
        break;
    case MB_TYPEMAP_HINDEXED:
        MAKE(MPI_Type_create_hindexed, ((int)count, lengths.ints, displs.aints, old),
             (count, lengths.counts, displs.counts, old));
        break;
    case MB_TYPEMAP_INDEXED_BLOCK:
        MAKE(MPI_Type_create_indexed_block, ((int)count, (int)length, displs.ints, old),
             (count, length, displs.counts, old));
        break;
    case MB_TYPEMAP_HINDEXED_BLOCK:
        MAKE(MPI_Type_create_hindexed_block, ((int)count, (int)length, displs.aints, old),
             (count, length, displs.counts, old));
        break;
    case MB_TYPEMAP_STRUCT:
        MAKE(MPI_Type_create_struct, ((int)count, lengths.ints, displs.aints, olds),
             (count, lengths.counts, displs.counts, olds));
        break;
    case MB_TYPEMAP_RESIZED:
        MAKE(MPI_Type_create_resized, (old, (MPI_Aint)node->lb, (MPI_Aint)node->extent),
             (old, (MPI_Count)node->lb, (MPI_Count)node->extent));
        break;
    default: return construct_array(c, node, old);
    }
    return made;
}

MPI_Datatype mb_mpi_type(struct mb_case *c, const struct mb_typemap *type)
{
    MPI_Datatype handles[MB_TYPEMAP_NODES] = {MPI_DATATYPE_NULL};
    int last = type->count - 1;
    for (int i = 0; i <= last; i++)
        handles[i] = mb_mpi_construct(c, &type->nodes[i], handles);
    if (type->nodes[last].kind != MB_TYPEMAP_BASIC)
        CALL(MPI_Type_commit, &handles[last]);
    for (int i = 0; i < last; i++)
        if (type->nodes[i].kind != MB_TYPEMAP_BASIC)
            CALL(MPI_Type_free, &handles[i]);
    return handles[last];
}

void mb_mpi_type_free(struct mb_case *c, MPI_Datatype *handle)
{
    for (int basic = 0; basic < MB_BASICS; basic++)
        if (*handle == mb_mpi_basic((enum mb_basic)basic))
            return;
    CALL(MPI_Type_free, handle);
}

/* ---- Buffers ---- */

struct mb_mpi_items mb_mpi_items(struct mb_case *c, const struct mb_typemap *type, int64_t count)
{
    static unsigned made;
    struct mb_typemap_span span = mb_typemap_span(type, count);
    size_t before = (span.low < 0 ? (size_t)-span.low / MARGIN + 2 : 1) * MARGIN;
    struct mb_mpi_items items = {.type = type, .shape = mb_typemap_shape(type), .count = count};
    items.len = before + (span.high > 0 ? (size_t)span.high : 0) + MARGIN;
    items.start = mb_case_buffer(c, items.len);
    items.base = items.start + before;
    items.image = mb_case_scratch(c, items.len);
    memset(items.image, (int)(0x80 + mb_case_rank(c) % 8 * 16 + made++ % 16), items.len);
    mb_buffer_write(items.start, items.image, items.len);
    return items;
}

void *mb_mpi_values(struct mb_case *c, const struct mb_typemap *type, int64_t count,
                    uint64_t number)
{
    void *flat = mb_case_scratch(c, (size_t)(count * mb_typemap_shape(type).flat));
    mb_typemap_values(type, count, mb_case_payload(c, number, 0).seed, flat);
    return flat;
}

static unsigned char *image_base(const struct mb_mpi_items *items)
{
    return items->image + ((unsigned char *)items->base - items->start);
}

void mb_mpi_items_due(struct mb_mpi_items *items, int64_t first, int64_t elements, const void *flat)
{
    mb_typemap_scatter(items->type, items->count - first, elements, flat,
                       image_base(items) + first * items->shape.extent);
}

void mb_mpi_items_write(struct mb_mpi_items *items, int64_t first, int64_t elements,
                        const void *flat)
{
    mb_mpi_items_due(items, first, elements, flat);
    mb_typemap_scatter(items->type, items->count - first, elements, flat,
                       (unsigned char *)items->base + first * items->shape.extent);
}

void *mb_mpi_items_read(struct mb_case *c, const struct mb_mpi_items *items)
{
    void *flat = mb_case_scratch(c, (size_t)(items->count * items->shape.flat));
    mb_typemap_gather(items->type, items->count, MB_TYPEMAP_ALL, items->base, flat);
    return flat;
}

/* The search for the element that has the byte at offset. */
struct search {
    int64_t offset;
    int64_t element;
    bool found;
};

static bool find_element(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    struct search *search = arg;
    const struct mb_basic_info *info = mb_basic_info(basic);
    int64_t extent = (int64_t)info->extent, into = search->offset - offset;
    if (into >= 0 && into < n * extent) {
        size_t at = (size_t)(into % extent);
        search->found = info->size == info->extent || at < mb_basic_info(info->value)->size ||
                        at - info->index_at < mb_basic_info(info->index)->size;
    }
    search->element += search->found ? into / extent : n;
    return !search->found;
}

bool mb_mpi_items_expect(struct mb_case *c, const char *check, struct mb_mpi_items *items)
{
    size_t at = mb_buffer_compare(items->start, items->image, items->len);
    if (at < items->len) {
        mb_typemap_copy_padding(items->type, items->count, items->base, image_base(items));
        at = mb_buffer_compare(items->start, items->image, items->len);
    }
    if (at == items->len)
        return mb_case_expect(c, check, true, "every element in its place", "that");
    struct search search = {.offset = items->start + at - (unsigned char *)items->base};
    mb_typemap_walk(items->type, items->count, find_element, &search);
    char type[400];
    mb_typemap_describe(items->type, type, sizeof type);
    unsigned seen = mb_buffer_byte(items->start, at);
    if (!search.found)
        return mb_case_expect(c, "data.hole", false, "no write between the elements",
                              "0x%02x at offset %lld of %lld x %s", seen, (long long)search.offset,
                              (long long)items->count, type);
    return mb_case_expect(c, check, false, "every element in its place",
                          "0x%02x, not 0x%02x, in element %lld at offset %lld of %lld x %s", seen,
                          items->image[at], (long long)search.element, (long long)search.offset,
                          (long long)items->count, type);
}
