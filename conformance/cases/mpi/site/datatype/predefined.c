/* Predefined datatypes: those with names, and those that a call finds. */
#include "conformance/cases/mpi/site/datatype/shared.h"
#include <string.h>

static int combiner_of(struct mb_case *c, MPI_Datatype handle, int integers, int types)
{
    int seen[3] = {-7, -7, -7}, combiner = -7;
    CALL(MPI_Type_get_envelope, handle, &seen[0], &seen[1], &seen[2], &combiner);
    if (combiner == MPI_COMBINER_NAMED)
        integers = types = 0;
    mb_case_require(
        c, mb_case_expect(c, "envelope", seen[0] == integers && seen[1] == 0 && seen[2] == types,
                          "the arguments of its combiner", "%d integers, %d addresses and %d types",
                          seen[0], seen[1], seen[2]));
    return combiner;
}

static void try_named(struct mb_case *c, enum mb_basic basic)
{
    struct mb_typemap type = mb_typemap_basic(basic);
    MPI_Datatype handle = mb_mpi_basic(basic);
    expect_shape(c, &type, handle, true);
    expect_number(c, &type, "combiner", "MPI_Type_get_envelope", combiner_of(c, handle, 0, 0),
                  MPI_COMBINER_NAMED);
    int peer = 1 - mb_case_rank(c),
        many = (mb_case_view(c)->quick ? 5000 : 70000) / (int)mb_basic_info(basic)->size;
    struct mb_typemap vector = mb_typemap_stock(MB_LAYOUT_VECTOR, basic, 5);
    struct mb_typemap blocks = mb_typemap_stock(MB_LAYOUT_INDEXED, basic, 8);
    struct transfer ways[] = {
        {&type, &type, 0, 2, peer},     {&type, &type, 1, 1, peer},
        {&type, &type, 7, 9, peer},     {&type, &type, many, many, peer},
        {&type, &type, 7, 9, 1 - peer}, {&vector, &type, 2, 10, peer},
        {&type, &vector, 10, 2, peer},  {&blocks, &vector, 5, 8, peer},
    };
    /* The last three would make derived types of MPI_PACKED. */
    transfer_all(c, ways, (int)COUNT(ways) - (basic == MB_BASIC_PACKED ? 3 : 0), basic % 2 != 0);
    for (int i = 0; i < 5 && mb_basic_info(basic)->class != MB_CLASS_PAIR; i++)
        expect_counts(c, &type, handle, &ways[i].status, ways[i].from_count);
}

/* As a member of an array of structs, whose stride need be no multiple of the element's size. */
static void try_member(struct mb_case *c, enum mb_basic basic)
{
    const struct mb_basic_info *info = mb_basic_info(basic);
    struct mb_typemap type = mb_typemap_basic(basic), members = type;
    WRAP(&members, HVECTOR, .count = 5, .length = 1, .stride = info->extent + info->align);
    int peer = 1 - mb_case_rank(c);
    struct transfer ways[] = {{&members, &type, 1, 5, peer}, {&type, &members, 5, 1, peer}};
    transfer_all(c, ways, COUNT(ways), basic % 2 == 0);
}

/* A library may cut blocks with no gaps at any byte, so that an element arrives in two parts. */
static void try_split(struct mb_case *c, enum mb_basic basic)
{
    int64_t extent = (int64_t)mb_basic_info(basic)->extent, items = 40000 / (7 * extent);
    struct mb_typemap blocks = mb_typemap_stock(MB_LAYOUT_PADDED, basic, 7);
    struct mb_typemap spaced = mb_typemap_stock(MB_LAYOUT_VECTOR, basic, 7 * items);
    transfer_all(c, &(struct transfer){&blocks, &spaced, items, 1, 1 - mb_case_rank(c)}, 1, true);
}

MB_MPI_BODY(predefined)
{
    static const struct {
        const char *shape;
        void (*run)(struct mb_case *c, enum mb_basic basic);
    } trials[] = {{"named", try_named}, {"member", try_member}, {"split", try_split}};
    for (enum mb_basic basic = 0; basic < MB_BASICS; basic++)
        for (size_t i = 0; i < (basic == MB_BASIC_PACKED ? 1 : COUNT(trials)); i++) {
            if (!mb_mpi_variant(c, "MPI_Isend", "type=%s shape=%s", mb_basic_info(basic)->name,
                                trials[i].shape))
                continue;
            if (basic >= MB_BASIC_FIRST_OPTIONAL && mb_mpi_basic(basic) == MPI_DATATYPE_NULL)
                mb_case_skip(c, "the library lacks some optional types");
            else
                trials[i].run(c, basic);
        }
}

/* Check that a handle has the size and the layout of a type, and carries its values. */
static void expect_like(struct mb_case *c, const struct mb_typemap *type, MPI_Datatype handle)
{
    expect_shape(c, type, handle, true);
    struct transfer t = {type, type, 11, 12, 1 - mb_case_rank(c)};
    transfer_open(c, &t);
    CALL(MPI_Irecv, t.received.base, 12, handle, t.peer, 0, mb_mpi_world(), &t.receive);
    CALL(MPI_Isend, t.sent.base, 11, handle, t.peer, 0, mb_mpi_world(), &t.send);
    transfer_wait(c, &t);
    transfer_close(c, &t);
}

/* A library that was built without Fortran has no kinds to tell of. */
static bool has_fortran(struct mb_case *c, enum mb_basic basic)
{
    bool has = mb_mpi_basic(basic) != MPI_DATATYPE_NULL;
    if (!has)
        mb_case_skip(c, "the library lacks some of Fortran's types");
    return has;
}

/* Kinds as a compiler with IEEE numbers selects them. A precision or a range of 0 is left out. */
static const struct kind {
    enum mb_basic basic;
    int precision, range;
} kinds[] = {
    {MB_BASIC_INTEGER1, 0, 2},  {MB_BASIC_INTEGER2, 0, 3},   {MB_BASIC_INTEGER2, 0, 4},
    {MB_BASIC_INTEGER4, 0, 5},  {MB_BASIC_INTEGER4, 0, 9},   {MB_BASIC_INTEGER8, 0, 10},
    {MB_BASIC_INTEGER8, 0, 18}, {MB_BASIC_REAL4, 6, 0},      {MB_BASIC_REAL4, 6, 37},
    {MB_BASIC_REAL4, 0, 37},    {MB_BASIC_REAL8, 7, 0},      {MB_BASIC_REAL8, 6, 38},
    {MB_BASIC_REAL8, 15, 307},  {MB_BASIC_COMPLEX8, 6, 0},   {MB_BASIC_COMPLEX8, 6, 37},
    {MB_BASIC_COMPLEX16, 7, 0}, {MB_BASIC_COMPLEX16, 0, 38}, {MB_BASIC_COMPLEX16, 15, 307},
};

static void try_kind(struct mb_case *c, const struct kind *kind)
{
    const struct mb_basic_info *info = mb_basic_info(kind->basic);
    bool integer = info->class == MB_CLASS_FORTRAN_INTEGER, real = info->class == MB_CLASS_FLOATING;
    const char *call = integer ? "MPI_Type_create_f90_integer"
                       : real  ? "MPI_Type_create_f90_real"
                               : "MPI_Type_create_f90_complex";
    if (!mb_mpi_variant(c, call, "type=%s shape=p%d_r%d", info->name, kind->precision,
                        kind->range) ||
        !has_fortran(c, kind->basic))
        return;
    int p = kind->precision != 0 ? kind->precision : MPI_UNDEFINED;
    int r = kind->range != 0 ? kind->range : MPI_UNDEFINED;
    MPI_Datatype handle, no_types[1];
    if (integer)
        CALL(MPI_Type_create_f90_integer, r, &handle);
    else if (real)
        CALL(MPI_Type_create_f90_real, p, r, &handle);
    else
        CALL(MPI_Type_create_f90_complex, p, r, &handle);
    struct mb_typemap type = mb_typemap_basic(kind->basic);
    expect_like(c, &type, handle);
    int combiner = integer ? MPI_COMBINER_F90_INTEGER
                   : real  ? MPI_COMBINER_F90_REAL
                           : MPI_COMBINER_F90_COMPLEX;
    if (!expect_number(c, &type, "combiner", call, combiner_of(c, handle, 2 - integer, 0),
                       combiner))
        return;
    int seen[2] = {p, -7};
    MPI_Aint no_addresses[1];
    CALL(MPI_Type_get_contents, handle, 2 - integer, 0, 0, seen + integer, no_addresses, no_types);
    expect_number(c, &type, "precision", call, seen[0], p);
    expect_number(c, &type, "range", call, seen[1], r);
}

MB_MPI_BODY(fortran_kinds)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        try_kind(c, &kinds[i]);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const struct mb_basic_info *info = mb_basic_info(kinds[i].basic);
        if ((i > 0 && kinds[i].basic == kinds[i - 1].basic) ||
            !mb_mpi_variant(c, "MPI_Type_match_size", "type=%s", info->name) ||
            !has_fortran(c, kinds[i].basic))
            continue;
        int class = info->class == MB_CLASS_FLOATING  ? MPI_TYPECLASS_REAL
                    : info->class == MB_CLASS_COMPLEX ? MPI_TYPECLASS_COMPLEX
                                                      : MPI_TYPECLASS_INTEGER;
        MPI_Datatype handle;
        CALL(MPI_Type_match_size, class, (int)info->size, &handle);
        struct mb_typemap type = mb_typemap_basic(kinds[i].basic);
        expect_like(c, &type, handle);
        /* Several named types may fit, but each of them holds the right class of number. */
        enum mb_basic_class seen = MB_CLASS_NONE;
        for (enum mb_basic basic = 0; basic < MB_BASICS; basic++)
            if (mb_mpi_basic(basic) == handle)
                seen = mb_basic_info(basic)->class;
        mb_case_expect(c, "class",
                       (seen == MB_CLASS_C_INTEGER ? MB_CLASS_FORTRAN_INTEGER : seen) ==
                           info->class,
                       "a named type of that class", "another handle");
    }
}

/* A struct of a value and an index, as C lays it out. */
static struct mb_typemap pair_of(enum mb_basic value, enum mb_basic index)
{
    struct mb_typemap type = mb_typemap_basic(value);
    size_t align = mb_basic_info(index)->align;
    mb_typemap_add(&type, NODE(BASIC, .basic = index));
    mb_typemap_add(&type,
                   NODE(STRUCT, .count = 2, .old = {0, 1}, .lengths = {1, 1},
                        .displs = {0, (mb_basic_info(value)->size + align - 1) / align * align}));
    return type;
}

static void try_unnamed_pair(struct mb_case *c, enum mb_basic value, enum mb_basic index)
{
    MPI_Datatype handle;
    CALL(MPI_Type_get_value_index, mb_mpi_basic(value), mb_mpi_basic(index), &handle);
    if (handle == MPI_DATATYPE_NULL)
        return;
    struct mb_typemap type = pair_of(value, index);
    expect_like(c, &type, handle);
    if (combiner_of(c, handle, 0, 2) == MPI_COMBINER_NAMED)
        return;
    int no_integers[1];
    MPI_Aint no_addresses[1];
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    CALL(MPI_Type_get_contents, handle, 0, 0, 2, no_integers, no_addresses, parts);
    expect_number(c, &type, "same_handle", "MPI_Type_get_contents",
                  parts[0] == mb_mpi_basic(value) && parts[1] == mb_mpi_basic(index), true);
}

MB_MPI_BODY(value_index)
{
    const char *call = "MPI_Type_get_value_index";
    for (enum mb_basic pair = MB_BASIC_FLOAT_INT; pair < MB_BASIC_FIRST_OPTIONAL; pair++) {
        const struct mb_basic_info *info = mb_basic_info(pair);
        if (!mb_mpi_variant(c, call, "type=%s", info->name))
            continue;
        MPI_Datatype handle = MPI_DATATYPE_NULL;
        CALL(MPI_Type_get_value_index, mb_mpi_basic(info->value), MPI_INT, &handle);
        mb_case_expect(c, "named", handle == mb_mpi_basic(pair), info->name, "another handle");
    }
    static const enum mb_basic values[] = {MB_BASIC_INT8_T, MB_BASIC_UNSIGNED, MB_BASIC_FLOAT,
                                           MB_BASIC_DOUBLE, MB_BASIC_UINT64_T};
    static const enum mb_basic indices[] = {MB_BASIC_INT8_T, MB_BASIC_SHORT, MB_BASIC_INT64_T};
    for (size_t i = 0; i < COUNT(values); i++)
        if (mb_mpi_variant(c, call, "type=%s shape=unnamed", mb_basic_info(values[i])->name))
            for (size_t j = 0; j < COUNT(indices); j++)
                try_unnamed_pair(c, values[i], indices[j]);
}
