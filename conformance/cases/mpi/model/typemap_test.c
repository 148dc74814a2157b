/* The oracle for derived datatypes. Expected values are worked by hand, most of them for the
 * examples of MPI 4.1 §5.1, on a machine where a double is aligned to 8. */
#include "conformance/cases/mpi/model/typemap.h"
#include "tests/unit.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define NODE(id, ...) ((struct mb_typemap_node){.kind = MB_TYPEMAP_##id, __VA_ARGS__})
#define WRAP(id, ...) mb_typemap_wrap(&type, NODE(id, __VA_ARGS__))

static struct mb_typemap type;

/* Each element as the initial of its C type, and its offset. */
static bool list_elements(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    const struct mb_basic_info *info = mb_basic_info(basic);
    for (; n > 0; n--, offset += (int64_t)info->extent)
        fprintf(arg, " %c%" PRId64, info->c_type[0], offset);
    return true;
}

static void expect_map(const char *map, int64_t lb, int64_t extent)
{
    char text[400] = "";
    ck_assert(mb_typemap_valid(&type));
    FILE *out = fmemopen(text, sizeof text, "w");
    mb_typemap_walk(&type, 1, list_elements, out);
    fclose(out);
    ck_assert_str_eq(text + 1, map);
    ck_assert_int_eq(mb_typemap_shape(&type).lb, lb);
    ck_assert_int_eq(mb_typemap_shape(&type).extent, extent);
}

static void double_and_char(void)
{
    type = mb_typemap_basic(MB_BASIC_DOUBLE);
    mb_typemap_add(&type, NODE(BASIC, .basic = MB_BASIC_CHAR));
    mb_typemap_add(&type,
                   NODE(STRUCT, .count = 2, .old = {0, 1}, .lengths = {1, 1}, .displs = {0, 8}));
}

START_TEST(a_struct_is_padded)
{
    double_and_char();
    expect_map("d0 c8", 0, 16);
    struct mb_typemap_shape shape = mb_typemap_shape(&type);
    ck_assert(shape.size == 9 && shape.true_extent == 9 && shape.elements == 2 && !shape.plain);
    WRAP(CONTIGUOUS, .count = 3);
    expect_map("d0 c8 d16 c24 d32 c40", 0, 48);
}
END_TEST

START_TEST(vectors)
{
    double_and_char();
    WRAP(VECTOR, .count = 2, .length = 3, .stride = 4);
    expect_map("d0 c8 d16 c24 d32 c40 d64 c72 d80 c88 d96 c104", 0, 112);
    double_and_char();
    WRAP(VECTOR, .count = 3, .length = 1, .stride = -2);
    expect_map("d0 c8 d-32 c-24 d-64 c-56", -64, 80);
    struct mb_typemap_span span = mb_typemap_span(&type, 2);
    ck_assert(span.low == -64 && span.high == 89);
    type = mb_typemap_basic(MB_BASIC_INT);
    WRAP(HVECTOR, .count = 2, .length = 1, .stride = 5);
    expect_map("i0 i5", 0, 12);
    ck_assert(!mb_typemap_shape(&type).plain);
}
END_TEST

START_TEST(lists)
{
    double_and_char();
    WRAP(INDEXED, .count = 3, .lengths = {3, 1, 0}, .displs = {4, 0, -50});
    expect_map("d64 c72 d80 c88 d96 c104 d0 c8", 0, 112);
    double_and_char();
    mb_typemap_add(&type, NODE(BASIC, .basic = MB_BASIC_FLOAT));
    mb_typemap_add(&type, NODE(STRUCT, .count = 3, .old = {3, 2, 1}, .lengths = {2, 1, 3},
                               .displs = {0, 16, 26}));
    expect_map("f0 f4 d16 c24 c26 c27 c28", 0, 32);
    type = mb_typemap_basic(MB_BASIC_SHORT);
    WRAP(INDEXED_BLOCK, .count = 2, .length = 2, .displs = {3, -1});
    WRAP(HINDEXED_BLOCK, .count = 2, .length = 1, .displs = {100, 2});
    expect_map("s106 s108 s98 s100 s8 s10 s0 s2", 0, 110);
}
END_TEST

START_TEST(explicit_bounds_last)
{
    type = mb_typemap_basic(MB_BASIC_INT);
    WRAP(RESIZED, .lb = -3, .extent = 9);
    expect_map("i0", -3, 9);
    WRAP(CONTIGUOUS, .count = 2);
    expect_map("i0 i9", -3, 18);
    char text[40];
    mb_typemap_describe(&type, text, sizeof text);
    ck_assert_str_eq(text, "contiguous(2,resized(-3,9,MPI_INT))");
    WRAP(STRUCT, .count = 2, .lengths = {1, 1}, .displs = {0, 40});
    expect_map("i0 i9 i40", -3, 18);
    ck_assert_int_eq(mb_typemap_shape(&type).true_extent, 44);
    mb_typemap_describe(&type, text, 7);
    ck_assert_str_eq(text, "struct");
}
END_TEST

START_TEST(subarrays)
{
    type = mb_typemap_basic(MB_BASIC_CHAR);
    WRAP(SUBARRAY, .count = 2, .dims = {{4, 2, 1}, {5, 3, 2}});
    expect_map("c7 c8 c9 c12 c13 c14", 0, 20);
    type.nodes[1].fortran_order = true;
    expect_map("c9 c10 c13 c14 c17 c18", 0, 20);
    type.nodes[1].dims[1].start = 3;
    ck_assert(!mb_typemap_valid(&type));
}
END_TEST

START_TEST(distributed_arrays)
{
    type = mb_typemap_basic(MB_BASIC_CHAR);
    WRAP(DARRAY, .count = 2, .rank = 2,
         .dims = {{.size = 7, .distrib = MB_DISTRIBUTE_CYCLIC, .darg = 2, .psize = 2},
                  {.size = 3, .distrib = MB_DISTRIBUTE_BLOCK, .psize = 2}});
    expect_map("c6 c7 c9 c10 c18 c19", 0, 21);
    type.nodes[1].fortran_order = true;
    expect_map("c2 c3 c6 c9 c10 c13", 0, 21);
    /* The standard's example: (CYCLIC(10), *, BLOCK) of 100 x 200 x 300, on 2 x 1 x 3. */
    type = mb_typemap_basic(MB_BASIC_CHAR);
    WRAP(DARRAY, .count = 3, .rank = 4, .fortran_order = true,
         .dims = {{.size = 100, .distrib = MB_DISTRIBUTE_CYCLIC, .darg = 10, .psize = 2},
                  {.size = 200, .distrib = MB_DISTRIBUTE_NONE, .psize = 1},
                  {.size = 300, .distrib = MB_DISTRIBUTE_BLOCK, .psize = 3}});
    struct mb_typemap_shape shape = mb_typemap_shape(&type);
    ck_assert(shape.size == 1000000 && shape.extent == 6000000);
    ck_assert(shape.true_lb == 2000010 && shape.true_extent == 1999990);
}
END_TEST

START_TEST(copies_leave_holes_alone)
{
    type = mb_typemap_stock(MB_LAYOUT_REVERSED, MB_BASIC_CHAR, 3);
    char buf[] = "..........", flat[7] = "";
    mb_typemap_scatter(&type, 2, 5, "abcdef", buf + 4);
    ck_assert_str_eq(buf, "c.b.a..e.d");
    mb_typemap_gather(&type, 2, MB_TYPEMAP_ALL, buf + 4, flat);
    ck_assert_str_eq(flat, "abcde.");
    type = mb_typemap_basic(MB_BASIC_SHORT_INT);
    mb_typemap_scatter(&type, 1, 1, "ss--iiii", buf);
    ck_assert_str_eq(buf, "ssb.iiii.d");
}
END_TEST

START_TEST(overlaps_and_signatures)
{
    double_and_char();
    struct mb_typemap pair = type, doubles = mb_typemap_stock(MB_LAYOUT_VECTOR, MB_BASIC_DOUBLE, 2);
    WRAP(RESIZED, .extent = 8);
    ck_assert(!mb_typemap_overlaps(&type, 1) && mb_typemap_overlaps(&type, 2));
    WRAP(CONTIGUOUS, .count = 2);
    ck_assert(mb_typemap_same_signature(&type, 3, &pair, 6));
    ck_assert(!mb_typemap_same_signature(&type, 3, &pair, 5));
    ck_assert(!mb_typemap_same_signature(&doubles, 1, &pair, 1));
}
END_TEST

struct tally {
    int64_t elements, low, high;
    bool unaligned;
};

static bool count_elements(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    struct tally *tally = arg;
    struct mb_typemap alone = mb_typemap_basic(basic);
    tally->elements += n;
    tally->low = MIN(tally->low, offset);
    tally->high = MAX(tally->high, offset + mb_typemap_span(&alone, n).high);
    tally->unaligned |= offset % (int64_t)mb_basic_info(basic)->align != 0;
    return true;
}

/* What the header promises, and that the arithmetic agrees with the walk. */
static void expect_usable(const struct mb_typemap *drawn, unsigned features)
{
    char text[1000];
    ck_assert(mb_typemap_valid(drawn));
    mb_typemap_describe(drawn, text, sizeof text);
    struct mb_typemap_shape shape = mb_typemap_shape(drawn);
    struct mb_typemap_span span = mb_typemap_span(drawn, 2);
    struct tally tally = {.low = INT64_MAX, .high = INT64_MIN};
    mb_typemap_walk(drawn, 2, count_elements, &tally);
    ck_assert_msg(shape.plain && tally.elements == 2 * shape.elements &&
                      (shape.elements == 0 || (tally.low == span.low && tally.high == span.high)),
                  "%s", text);
    ck_assert_msg((features & MB_TYPEMAP_OVERLAP) || !mb_typemap_overlaps(drawn, 3), "%s", text);
    ck_assert_msg((features & MB_TYPEMAP_UNALIGNED) || !tally.unaligned, "%s", text);
    ck_assert_msg((features & MB_TYPEMAP_NEGATIVE) || MIN(span.low, shape.lb) >= 0, "%s", text);
}

START_TEST(stock_layouts_have_their_elements)
{
    for (enum mb_layout layout = 0; layout < MB_LAYOUTS; layout++)
        for (int64_t n = 0; n < 40; n++) {
            type = mb_typemap_stock(layout, n % 2 ? MB_BASIC_DOUBLE_INT : MB_BASIC_SHORT, n);
            expect_usable(&type, MB_TYPEMAP_USUAL);
            ck_assert_int_eq(mb_typemap_shape(&type).elements, n);
        }
}
END_TEST

START_TEST(drawn_types_keep_their_promises)
{
    unsigned kinds = 0;
    for (unsigned seed = 0; seed < 2000; seed++) {
        unsigned features = seed % (2 * MB_TYPEMAP_OVERLAP), apart = features % MB_TYPEMAP_OVERLAP;
        enum mb_basic basic = (enum mb_basic)(seed % MB_BASICS);
        type = mb_typemap_random(seed, features, basic, 100);
        struct mb_typemap other = mb_typemap_relayout(seed, apart, &type);
        struct mb_typemap exact = mb_typemap_random_exact(seed, features, basic, seed % 101);
        struct mb_typemap alone = mb_typemap_basic(basic);
        expect_usable(&type, features);
        expect_usable(&other, apart);
        expect_usable(&exact, features);
        ck_assert_int_le(mb_typemap_shape(&type).elements, 100);
        ck_assert(mb_typemap_same_signature(&type, 1, &other, 1));
        ck_assert(mb_typemap_same_signature(&exact, 1, &alone, seed % 101));
        for (int i = 0; i < type.count; i++)
            kinds |= 1U << type.nodes[i].kind;
    }
    ck_assert_uint_eq(kinds, (1U << MB_TYPEMAP_KINDS) - 1);
}
END_TEST

START_TEST(values_depend_on_the_signature_alone)
{
    double one[12], other[12];
    type = mb_typemap_stock(MB_LAYOUT_INDEXED, MB_BASIC_DOUBLE, 6);
    mb_typemap_values(&type, 2, 7, one);
    type = mb_typemap_basic(MB_BASIC_DOUBLE);
    mb_typemap_values(&type, 12, 7, other);
    ck_assert_uint_eq(mb_basic_compare(MB_BASIC_DOUBLE, one, other, 12), 12);
    mb_typemap_values(&type, 12, 8, other);
    ck_assert_uint_eq(mb_basic_compare(MB_BASIC_DOUBLE, one, other, 12), 0);
}
END_TEST

START_TEST(traits)
{
    type = mb_typemap_stock(MB_LAYOUT_DARRAY, MB_BASIC_C_COMPLEX, 4);
    ck_assert_uint_eq(mb_typemap_traits(&type), MB_TRAIT_COMPLEX | MB_TRAIT_CYCLIC);
    type = mb_typemap_basic(MB_BASIC_CHAR);
    WRAP(VECTOR, .count = 3, .length = 1, .stride = -1);
    ck_assert_uint_eq(mb_typemap_traits(&type), MB_TRAIT_BYTE_BACK);
    type = mb_typemap_basic(MB_BASIC_DOUBLE);
    mb_typemap_add(&type, NODE(BASIC, .basic = MB_BASIC_CHAR));
    mb_typemap_add(&type, NODE(STRUCT, .count = 3, .old = {0, 1, 1}, .lengths = {1, 1, 1},
                               .displs = {8, 1, 0}));
    ck_assert_uint_eq(mb_typemap_traits(&type), MB_TRAIT_LOWEST_LATER);
    type.nodes[2].displs[2] = 2;
    ck_assert_uint_eq(mb_typemap_traits(&type), 0);
}
END_TEST

MB_UNIT_MAIN("typemap", NULL, NULL, a_struct_is_padded, vectors, lists, explicit_bounds_last,
             subarrays, distributed_arrays, copies_leave_holes_alone, overlaps_and_signatures,
             stock_layouts_have_their_elements, drawn_types_keep_their_promises,
             values_depend_on_the_signature_alone, traits)
