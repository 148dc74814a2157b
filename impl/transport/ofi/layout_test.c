/* Tests of sharing out match bits. */
#include "impl/transport/ofi/layout.h"
#include "tests/unit.h"

static struct mb_ofi_layout layout_of(uint64_t format, int sources)
{
    struct mb_ofi_layout layout;
    ck_assert(mb_ofi_layout_init(format, sources, &layout));
    return layout;
}

START_TEST(a_generic_format_gives_the_tag_half)
{
    struct mb_ofi_layout layout = layout_of(0xaaaaaaaaaaaaaaaa, 2);
    ck_assert_uint_eq(layout.tag_mask, 0xffffffff);
    ck_assert_uint_eq(layout.source_mask, 0xffff00000000);
    ck_assert_uint_eq(layout.context_shift, 48);
    ck_assert(layout.maskable);
    ck_assert_uint_eq(layout_of(0, 65536).source_mask, layout.source_mask);
}
END_TEST

START_TEST(leading_zeros_are_left_unused)
{
    ck_assert_uint_eq(layout_of(0x5555555555555555, 2).usable, UINT64_MAX >> 1);
    struct mb_ofi_layout layout = layout_of(0xaaaaaaaaaaaa, 4);
    ck_assert_uint_eq(layout.usable, 0xffffffffffff);
    ck_assert_uint_eq(layout.tag_mask, 0xffffff);
    ck_assert_uint_eq(layout.context_shift, 36);
}
END_TEST

START_TEST(many_ranks_take_bits_from_the_tag)
{
    struct mb_ofi_layout layout = layout_of(0xaaaaaaaaaaaa, 4097);
    ck_assert_uint_eq(layout.source_mask >> layout.source_shift, 8191);
    ck_assert_uint_eq(layout.tag_mask, 0x7fffff);
}
END_TEST

START_TEST(a_source_outside_the_bits_leaves_them_to_the_tag)
{
    struct mb_ofi_layout layout = layout_of(0xaaaaaaaaaaaaaaaa, 0);
    ck_assert_uint_eq(layout.source_mask, 0);
    ck_assert_uint_eq(layout.tag_mask, 0xffffffffffff);
}
END_TEST

START_TEST(cuts_fall_between_fields)
{
    ck_assert_uint_eq(mb_ofi_format_fields(0x30ff), 0x1101);
    struct mb_ofi_layout layout = layout_of(0x30ff, 16);
    ck_assert_uint_eq(layout.tag_mask, 0xff);
    ck_assert_uint_eq(layout.source_mask, 0xf00);
    ck_assert(layout.maskable);
}
END_TEST

START_TEST(fields_that_do_not_fit_cost_the_wildcards)
{
    ck_assert(!layout_of(0x30ff, 17).maskable);
    ck_assert(!layout_of(UINT64_MAX, 2).maskable);
}
END_TEST

START_TEST(too_few_bits_are_refused)
{
    struct mb_ofi_layout layout;
    ck_assert(mb_ofi_layout_init(0xaa, 64, &layout));
    ck_assert(!mb_ofi_layout_init(0xaa, 65, &layout));
    ck_assert(!mb_ofi_layout_init(1, 0, &layout));
}
END_TEST

MB_UNIT_MAIN("layout", NULL, NULL, a_generic_format_gives_the_tag_half,
             leading_zeros_are_left_unused, many_ranks_take_bits_from_the_tag,
             a_source_outside_the_bits_leaves_them_to_the_tag, cuts_fall_between_fields,
             fields_that_do_not_fit_cost_the_wildcards, too_few_bits_are_refused)
