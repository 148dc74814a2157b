/* The public structs and values of release 1.0, on 64-bit machines. Nothing here may change. A
 * later release may add fields at the end of mb_attr, mb_link_attr and a struct that starts with
 * its size, but not in its last padding, which an older program counts and leaves unset. */
#include "impl/base/sized.h"
#include "tests/unit.h"
#include <matchbench/coll_offload.h>
#include <matchbench/transport.h>

#define AT(type, field, offset) ck_assert_uint_eq(offsetof(struct type, field), offset)

START_TEST(structs_of_fixed_size)
{
    ck_assert_uint_eq(sizeof(struct mb_key), 16);
    ck_assert_uint_eq(sizeof(struct mb_envelope), 32);
    ck_assert_uint_eq(sizeof(struct mb_header), 16);
    ck_assert_uint_eq(sizeof(struct mb_region), 24);
    ck_assert_uint_eq(sizeof(struct mb_setting), 24);
    ck_assert_uint_eq(sizeof(struct mb_window_key), 256);
    ck_assert_uint_eq(sizeof(struct mb_reduction), 40);
    ck_assert_uint_eq(sizeof(struct mb_offload_ops), 32);
    ck_assert_uint_eq(sizeof(struct mb_deferred), 72);
    AT(mb_key, rank, 12);
    AT(mb_envelope, full_length, 16);
    AT(mb_envelope, error, 28);
    AT(mb_header, kind, 12);
}
END_TEST

START_TEST(last_fields_of_structs_that_may_grow)
{
    AT(mb_config, flags, 32);
    AT(mb_runtime, allgather, 24);
    AT(mb_attr, notes, 936);
    AT(mb_setup, runtime, 96);
    AT(mb_link_sink, lost, 40);
    AT(mb_link_attr, notes, 162);
    AT(mb_link_attr, lull, 424);
    AT(mb_link_lull, seen, 16);
    AT(mb_link_lull, bell, 32);
    AT(mb_link_lull, polls, 40);
    AT(mb_link_ops, watch, 88);
    AT(mb_matcher_ops, extension, 232);
    AT(mb_transport, discover, 48);
    AT(mb_group_config, engine, 24);
    AT(mb_coll_desc, recv_offsets, 104);
    AT(mb_members, runtime, 24);
    AT(mb_native_ops, run, 56);
    AT(mb_trigger_ops, queue, 72);
    ck_assert_uint_le(sizeof(struct mb_attr), MB_ATTR_ROOM);
    ck_assert_uint_le(sizeof(struct mb_link_attr), MB_ATTR_ROOM);
}
END_TEST

START_TEST(last_values_of_enumerations)
{
    ck_assert_int_eq(MB_ERR_UNAVAILABLE, -11);
    ck_assert_int_eq(MB_CAP_CHAIN, 4096);
    ck_assert_int_eq(MB_FAMILY_OTHER, 4);
    ck_assert_int_eq(MB_TYPE_DOUBLE, 9);
    ck_assert_int_eq(MB_OP_USER, 10);
    ck_assert_int_eq(MB_ENGINE_NATIVE, 4);
    ck_assert_int_eq(MB_COLL_REDUCE_SCATTERV, 15);
    ck_assert_int_eq(MB_TRANSPORT_ABI, 1);
}
END_TEST

MB_UNIT_MAIN("layout", NULL, NULL, structs_of_fixed_size, last_fields_of_structs_that_may_grow,
             last_values_of_enumerations)
