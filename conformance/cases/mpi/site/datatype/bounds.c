/* Sizes, bounds and true bounds. */
#include "conformance/cases/mpi/site/datatype/shared.h"
#include <limits.h>
#include <stdio.h>

#define GIB (INT64_C(1) << 30)

bool expect_number(struct mb_case *c, const struct mb_typemap *type, const char *check,
                   const char *function, int64_t seen, int64_t due)
{
    char text[400] = "";
    if (seen != due)
        mb_typemap_describe(type, text, sizeof text);
    return mb_case_expect(c, check, seen == due, "the number that the type map gives",
                          "%s %lld, not %lld, from %s of %s", check, (long long)seen,
                          (long long)due, function, text);
}

int as_int(int64_t number)
{
    return number > INT_MAX ? MPI_UNDEFINED : (int)number;
}

#define EXPECT_SIZE(function, number_type, due)                                                    \
    if (mb_mpi_has(#function)) {                                                                   \
        number_type size = -7;                                                                     \
        CALL(function, handle, &size);                                                             \
        expect_number(c, type, "size", #function, size, due);                                      \
    }

#define EXPECT_BOUNDS(function, number_type, low, width)                                           \
    if (mb_mpi_has(#function)) {                                                                   \
        number_type seen[2] = {-7, -7};                                                            \
        CALL(function, handle, &seen[0], &seen[1]);                                                \
        expect_number(c, type, #low, #function, seen[0], shape.low);                               \
        expect_number(c, type, #width, #function, seen[1], shape.width);                           \
    }

void expect_shape(struct mb_case *c, const struct mb_typemap *type, MPI_Datatype handle,
                  bool bounds)
{
    struct mb_typemap_shape shape = mb_typemap_shape(type);
    EXPECT_SIZE(MPI_Type_size, int, as_int(shape.size))
    EXPECT_SIZE(MPI_Type_size_x, MPI_Count, shape.size)
    EXPECT_SIZE(MPI_Type_size_c, MPI_Count, shape.size)
    /* With neither elements nor markers, the definitions give no bounds. */
    if (shape.elements != 0) {
        EXPECT_BOUNDS(MPI_Type_get_true_extent, MPI_Aint, true_lb, true_extent)
        EXPECT_BOUNDS(MPI_Type_get_true_extent_x, MPI_Count, true_lb, true_extent)
        EXPECT_BOUNDS(MPI_Type_get_true_extent_c, MPI_Count, true_lb, true_extent)
    }
    if (bounds && (shape.elements != 0 || shape.marked)) {
        EXPECT_BOUNDS(MPI_Type_get_extent, MPI_Aint, lb, extent)
        EXPECT_BOUNDS(MPI_Type_get_extent_x, MPI_Count, lb, extent)
        EXPECT_BOUNDS(MPI_Type_get_extent_c, MPI_Count, lb, extent)
    }
}

static void try_type(struct mb_case *c, const struct mb_typemap *type, bool bounds)
{
    MPI_Datatype handle = mb_mpi_type(c, type);
    expect_shape(c, type, handle, bounds);
    mb_mpi_type_free(c, &handle);
}

static void try_bounds(struct mb_case *c, const struct sample *samples, int count)
{
    for (int i = 0; i < count; i++)
        try_type(c, &samples[i].type, mb_typemap_shape(&samples[i].type).plain);
}

MB_MPI_BODY(bounds)
{
    each_sample(c, try_bounds);
}

/* As the compiler lays out a struct of an element and a char, alone and inside another. */
static void try_padding(struct mb_case *c, enum mb_basic basic)
{
    struct mb_typemap type = mb_typemap_basic(basic);
    int64_t extent = mb_typemap_shape(&type).extent, align = mb_typemap_shape(&type).align;
    mb_typemap_add(&type, NODE(BASIC, .basic = MB_BASIC_CHAR));
    mb_typemap_add(
        &type, NODE(STRUCT, .count = 2, .old = {0, 1}, .lengths = {1, 1}, .displs = {0, extent}));
    try_type(c, &type, true);
    WRAP(&type, CONTIGUOUS, .count = 3);
    try_type(c, &type, true);
    mb_typemap_add(&type, NODE(STRUCT, .count = 3, .old = {1, 2, 1}, .lengths = {1, 1, 1},
                               .displs = {0, align, extent + 2 * align}));
    try_type(c, &type, true);
}

/* clang-format off */
/* Node 0 is MPI_INT, and node 1 MPI_DOUBLE. */
static const struct marked {
    const char *shape;
    struct mb_typemap_node first, second;
} marked[] = {
#define N(id, ...) {.kind = MB_TYPEMAP_##id, __VA_ARGS__}
    {"empty_member", N(DUP, .old = {1}),
     N(STRUCT, .count = 2, .old = {0, 2}, .lengths = {1, 0}, .displs = {0, 8})},
    {"empty_old", N(CONTIGUOUS, .count = 0),
     N(STRUCT, .count = 2, .old = {0, 2}, .lengths = {1, 1}, .displs = {0, 40})},
    {"last_member_first", N(BASIC, .basic = MB_BASIC_CHAR),
     N(STRUCT, .count = 3, .old = {1, 2, 2}, .lengths = {1, 1, 1}, .displs = {8, 1, 0})},
    {"odd_markers", N(RESIZED, .lb = -3, .extent = 9), N(CONTIGUOUS, .old = {2}, .count = 2)},
    {"odd_markers", N(RESIZED, .lb = -3, .extent = 9),
     N(VECTOR, .old = {2}, .count = 3, .length = 1, .stride = -2)},
    {"odd_markers", N(RESIZED, .extent = 6),
     N(STRUCT, .count = 1, .old = {2}, .lengths = {3})},
    {"beyond_markers", N(RESIZED, .extent = 8),
     N(STRUCT, .count = 3, .old = {0, 2, 0}, .lengths = {1, 1, 1}, .displs = {-8, 0, 16})},
    {"array_markers", N(SUBARRAY, .count = 1, .dims = {{6, 2, 1}}),
     N(HINDEXED, .old = {2}, .count = 2, .lengths = {1, 1}, .displs = {48, 0})},
    {"negative_extent", N(RESIZED, .lb = 8, .extent = -12), N(CONTIGUOUS, .old = {2}, .count = 3)},
    {"negative_extent", N(RESIZED, .lb = 8, .extent = -12),
     N(VECTOR, .old = {2}, .count = 2, .length = 2, .stride = 3)},
};

/* Each is over MPI_DOUBLE. */
static const struct mb_typemap_node huge[] = {
    N(CONTIGUOUS, .count = GIB / 4 - 1),
    N(CONTIGUOUS, .count = GIB / 4),
    N(CONTIGUOUS, .count = INT_MAX),
    N(VECTOR, .count = 70000, .length = 70000, .stride = -80000),
    N(HVECTOR, .count = 3, .length = GIB, .stride = 9 * GIB),
    N(INDEXED, .count = 3, .lengths = {GIB, GIB, GIB / 2}, .displs = {GIB + 5, -GIB, 1}),
    N(HINDEXED, .count = 2, .lengths = {GIB, 3}, .displs = {5 * GIB, -5 * GIB}),
    N(INDEXED_BLOCK, .count = 3, .length = GIB, .displs = {GIB + 5, -GIB, 1}),
    N(HINDEXED_BLOCK, .count = 2, .length = GIB, .displs = {9 * GIB, -9 * GIB}),
    N(STRUCT, .count = 2, .lengths = {GIB, GIB + 1}, .displs = {9 * GIB, -9 * GIB}),
    N(SUBARRAY, .count = 2, .dims = {{90000, 50000, 30000}, {80000, 60000, 7}}),
    N(DARRAY, .count = 2, .rank = 3,
      .dims = {{.size = 100000, .distrib = MB_DISTRIBUTE_BLOCK, .psize = 2},
               {.size = 100000, .distrib = MB_DISTRIBUTE_CYCLIC, .darg = 9000, .psize = 2}}),
    N(RESIZED, .lb = -5 * GIB, .extent = 11 * GIB),
};
/* clang-format on */

MB_MPI_BODY(padding)
{
    for (enum mb_basic basic = 0; basic < MB_BASIC_PACKED; basic++)
        if (mb_mpi_variant(c, "MPI_Type_create_struct", "shape=padded type=%s",
                           mb_basic_info(basic)->name))
            try_padding(c, basic);
    for (const struct marked *row = marked; row < marked + COUNT(marked); row++) {
        if (!mb_mpi_variant(c, mb_typemap_function(row->second.kind), "shape=%s", row->shape))
            continue;
        struct mb_typemap type = mb_typemap_basic(MB_BASIC_INT);
        mb_typemap_add(&type, NODE(BASIC, .basic = MB_BASIC_DOUBLE));
        mb_typemap_add(&type, row->first);
        mb_typemap_add(&type, row->second);
        try_type(c, &type, true);
    }
}

/* The same shape with arguments that no int can hold. */
static struct mb_typemap_node enlarged(struct mb_typemap_node node)
{
    node.large = true;
    node.count *= node.kind == MB_TYPEMAP_CONTIGUOUS ? 17 : 1;
    node.length *= node.kind == MB_TYPEMAP_VECTOR ? 40000 : 5;
    node.stride *= node.kind == MB_TYPEMAP_VECTOR ? 40000 : 5;
    node.dims[0].size *= 50000;
    node.dims[0].subsize *= 50000;
    for (int i = 0; i < MB_TYPEMAP_BLOCKS; i++) {
        node.lengths[i] *= 5;
        node.displs[i] *= 5;
    }
    return node;
}

static void try_huge_packing(struct mb_case *c)
{
    struct mb_typemap type = mb_typemap_stock(MB_LAYOUT_VECTOR, MB_BASIC_DOUBLE, 1 << 14);
    const int count = 40000;
    const int64_t bytes = count * mb_typemap_shape(&type).size;
    static const char *const calls[] = {"MPI_Pack_size", "MPI_Pack_size_c",
                                        "MPI_Pack_external_size", "MPI_Pack_external_size_c"};
    for (size_t i = 0; i < COUNT(calls); i++) {
        if (!mb_mpi_variant(c, calls[i], "size=%lld", (long long)bytes))
            continue;
        MPI_Datatype handle = mb_mpi_type(c, &type);
        int small = 0;
        MPI_Aint address = 0;
        MPI_Count large = 0;
        if (i == 0) {
            CALL(MPI_Pack_size, count, handle, mb_mpi_world(), &small);
            expect_number(c, &type, "pack_size", calls[i], small, MPI_UNDEFINED);
        } else if (i == 1) {
            CALL(MPI_Pack_size_c, (MPI_Count)count, handle, mb_mpi_world(), &large);
            expect_number(c, &type, "pack_size", calls[i], large < bytes ? large : bytes, bytes);
        } else if (i == 2) {
            CALL(MPI_Pack_external_size, "external32", count, handle, &address);
            expect_number(c, &type, "pack_size", calls[i], address, bytes);
        } else {
            CALL(MPI_Pack_external_size_c, "external32", (MPI_Count)count, handle, &large);
            expect_number(c, &type, "pack_size", calls[i], large, bytes);
        }
        mb_mpi_type_free(c, &handle);
    }
}

MB_MPI_BODY(huge)
{
    for (size_t i = 0; i < 2 * COUNT(huge); i++) {
        struct mb_typemap type = mb_typemap_basic(MB_BASIC_DOUBLE);
        struct mb_typemap_node node = i % 2 == 0 ? huge[i / 2] : enlarged(huge[i / 2]);
        mb_typemap_wrap(&type, node);
        char call[64];
        snprintf(call, sizeof call, "%s%s", mb_typemap_function(node.kind), node.large ? "_c" : "");
        if (!mb_mpi_variant(c, call, "size=%lld", (long long)mb_typemap_shape(&type).size))
            continue;
        try_type(c, &type, true);
        WRAP(&type, VECTOR, .count = 3, .length = 2, .stride = 3);
        try_type(c, &type, true);
    }
    try_huge_packing(c);
}
