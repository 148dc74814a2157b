/* Messages that do not fill their last item, and the counts in a status. */
#include "conformance/cases/mpi/site/datatype/shared.h"
#include <limits.h>

#define EXPECT_COUNT(function, number_type, check, due)                                            \
    if (mb_mpi_has(#function)) {                                                                   \
        number_type count = -7;                                                                    \
        CALL(function, status, handle, &count);                                                    \
        expect_number(c, type, check, #function, count, due);                                      \
    }

void expect_counts(struct mb_case *c, const struct mb_typemap *type, MPI_Datatype handle,
                   const MPI_Status *status, int64_t elements)
{
    int64_t each = mb_typemap_shape(type).elements;
    int64_t items = elements == 0 ? 0 : elements % each == 0 ? elements / each : MPI_UNDEFINED;
    EXPECT_COUNT(MPI_Get_count, int, "count", as_int(items))
    EXPECT_COUNT(MPI_Get_count_c, MPI_Count, "count", items)
    EXPECT_COUNT(MPI_Get_elements, int, "elements", as_int(elements))
    EXPECT_COUNT(MPI_Get_elements_x, MPI_Count, "elements", elements)
    EXPECT_COUNT(MPI_Get_elements_c, MPI_Count, "elements", elements)
}

static void try_message(struct mb_case *c, struct transfer *t)
{
    transfer_open(c, t);
    transfer_send(c, t);
    int64_t elements = t->from_count * t->sent.shape.elements;
    MPI_Status probed;
    int found = 0;
    struct mb_spin spin = {.check = "MPI_Iprobe", .what = "a message"};
    while (POLL(MPI_Iprobe, t->peer, t->tag, mb_mpi_world(), &found, &probed), !found)
        mb_case_spin(c, &spin);
    expect_counts(c, t->to, t->receive_type, &probed, elements);
    transfer_receive(c, t);
    transfer_wait(c, t);
    expect_counts(c, t->to, t->receive_type, &t->status, elements);
    transfer_close(c, t);
}

/* A rank is its own peer here, so that the many messages do not wait for another. */
static void try_parts(struct mb_case *c, const struct sample *samples, int count)
{
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        struct mb_typemap_shape shape = mb_typemap_shape(&sample->type);
        int items = shape.plain ? 3 : 1;
        if (sample->other.count != 1 || mb_typemap_overlaps(&sample->type, items))
            continue;
        int64_t all = items * shape.elements;
        const int64_t lengths[] = {all / 2, all - (all != 0)};
        for (size_t i = 0; i < COUNT(lengths); i++)
            try_message(c, &(struct transfer){&sample->other, &sample->type, lengths[i], items,
                                              mb_case_rank(c)});
    }
}

/* The first so many elements of an array of record(). */
static struct mb_typemap first_of_records(int elements)
{
    struct mb_typemap type = record();
    int whole = type.count - 1, left = elements % 6;
    int64_t end = elements / 6 * mb_typemap_shape(&type).extent;
    mb_typemap_add(&type, NODE(STRUCT, .count = 4, .old = {whole, 0, 1, 2},
                               .lengths = {elements / 6, left < 3 ? left : 3, left > 3, left > 4},
                               .displs = {0, end, end + 8, end + 16}));
    return type;
}

/* Two records in each item, by one constructor. */
static struct mb_typemap two_records(enum mb_typemap_kind kind)
{
    struct mb_typemap type = record();
    int old = type.count - 1;
    bool in_bytes = kind == MB_TYPEMAP_HVECTOR || kind == MB_TYPEMAP_HINDEXED ||
                    kind == MB_TYPEMAP_HINDEXED_BLOCK || kind == MB_TYPEMAP_STRUCT;
    int64_t far = in_bytes ? 96 : 3;
    struct mb_typemap_dim row = {4, 2, 1, MB_DISTRIBUTE_CYCLIC, 1, 2},
                          one = {1, 1, 0, MB_DISTRIBUTE_NONE, 0, 1};
    mb_typemap_add(&type, (struct mb_typemap_node){.kind = kind,
                                                   .old = {old, old},
                                                   .count = 2,
                                                   .length = 1,
                                                   .stride = far,
                                                   .extent = 64,
                                                   .lengths = {1, 1},
                                                   .displs = {far, 0},
                                                   .dims = {row, one}});
    return type;
}

MB_MPI_BODY(partial)
{
    each_sample(c, try_parts);
    for (enum mb_typemap_kind kind = MB_TYPEMAP_DUP; kind < MB_TYPEMAP_KINDS; kind++) {
        if (!mb_mpi_variant(c, mb_typemap_function(kind), "shape=records"))
            continue;
        struct mb_typemap type = two_records(kind);
        for (int elements = 0; elements <= 25; elements++) {
            struct mb_typemap first = first_of_records(elements);
            try_message(c, &(struct transfer){&first, &type, 1, 5, mb_case_rank(c)});
        }
        struct mb_typemap first = first_of_records(6 * 4000 + 4);
        try_message(c, &(struct transfer){&first, &type, 1, 4002, 1 - mb_case_rank(c)});
    }
}

static void try_setting(struct mb_case *c, int form, const struct mb_typemap *type,
                        int64_t elements)
{
    MPI_Datatype handle = mb_mpi_type(c, type);
    MPI_Status status = {.MPI_SOURCE = 5, .MPI_TAG = 6};
    if (form == 0)
        CALL(MPI_Status_set_elements, &status, handle, (int)elements);
    else if (form == 1)
        CALL(MPI_Status_set_elements_x, &status, handle, (MPI_Count)elements);
    else
        CALL(MPI_Status_set_elements_c, &status, handle, (MPI_Count)elements);
    expect_counts(c, type, handle, &status, elements);
    mb_case_expect(c, "envelope", status.MPI_SOURCE == 5 && status.MPI_TAG == 6,
                   "the source and the tag as they were", "source %d and tag %d", status.MPI_SOURCE,
                   status.MPI_TAG);
    mb_mpi_type_free(c, &handle);
}

MB_MPI_BODY(set_elements)
{
    static const char *const calls[] = {"MPI_Status_set_elements", "MPI_Status_set_elements_x",
                                        "MPI_Status_set_elements_c"};
    static const char *const names[] = {"MPI_BYTE", "MPI_DOUBLE", "vector", "record"};
    const struct mb_typemap types[] = {
        mb_typemap_basic(MB_BASIC_BYTE), mb_typemap_basic(MB_BASIC_DOUBLE),
        mb_typemap_stock(MB_LAYOUT_VECTOR, MB_BASIC_INT, 6), record()};
    enum { RECORD = 3 };
    static const int64_t counts[] = {0, 4, 12, 17, INT_MAX, 6 * (int64_t)INT_MAX};
    for (int form = 0; form < 3; form++)
        for (size_t type = 0; type < COUNT(types); type++)
            /* A library may count mixed elements item by item, so records get no huge count. */
            for (size_t i = 0; i < COUNT(counts) - (type == RECORD ? 2 : form == 0); i++)
                if (mb_mpi_variant(c, calls[form], "type=%s count=%lld", names[type],
                                   (long long)counts[i]))
                    try_setting(c, form, &types[type], counts[i]);
}
