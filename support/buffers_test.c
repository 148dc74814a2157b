/* Tests that payloads and guards show every wrong byte. */
#include "support/buffers.h"
#include "tests/unit.h"
#include <malloc.h>

START_TEST(any_wrong_byte_is_found)
{
    static unsigned char buf[4100];
    struct mb_payload payload = {77, sizeof buf};
    mb_buffer_fill(buf, payload);
    for (size_t at = 0; at < sizeof buf; at++) {
        ck_assert_uint_eq(mb_buffer_check(buf, payload, at + 1), at + 1);
        buf[at] ^= 1;
        ck_assert_uint_eq(mb_buffer_check(buf, payload, sizeof buf), at);
        buf[at] ^= 1;
    }
}
END_TEST

START_TEST(neither_end_passes_for_poison_or_for_a_neighbour)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        unsigned char buf[12];
        size_t len = 1 + seed % sizeof buf;
        mb_buffer_fill(buf, (struct mb_payload){seed, len});
        ck_assert(buf[0] != MB_POISON && buf[len - 1] != MB_POISON);
        ck_assert_uint_eq(
            mb_buffer_check(buf, (struct mb_payload){seed + 1 + seed % 127, len}, len), 0);
    }
}
END_TEST

START_TEST(guards_show_a_write_on_either_side)
{
    for (unsigned skew = 0; skew < 64; skew += 21) {
        unsigned char *buf = mb_buffer_alloc(10, skew);
        ck_assert_uint_eq((uintptr_t)buf % 64, skew);
        ck_assert_uint_eq(mb_buffer_check_value(buf, MB_POISON, 10), 10);
        for (int at = -MB_GUARD_BYTES; at < 10 + MB_GUARD_BYTES; at++) {
            buf[at] ^= 1;
            ck_assert(mb_buffer_guards_intact(buf, 10) == (at >= 0 && at < 10));
            buf[at] ^= 1;
        }
        mb_buffer_free(buf);
    }
}
END_TEST

START_TEST(pieces_hold_the_payload_however_it_is_cut)
{
    enum { LEN = 30, GAP = 4 };
    struct mb_payload payload = {5, LEN};
    unsigned char whole[LEN], room[LEN + 3 * GAP];
    mb_buffer_fill(whole, payload);
    for (size_t cut = 0; cut <= LEN; cut++) {
        struct iovec iov[] = {{room + GAP, cut}, {room + 2 * GAP + cut, LEN - cut}};
        struct mb_buffer_list list = {iov, 2, GAP};
        mb_buffer_list_poison(list);
        mb_buffer_list_fill(list, payload);
        ck_assert_mem_eq(iov[1].iov_base, whole + cut, LEN - cut);
        ck_assert(!mb_buffer_list_clean_after(list, LEN - 1));
        for (size_t at = 0; at < sizeof room; at++) {
            size_t place = at - (at < GAP + cut ? GAP : 2 * GAP);
            bool inside = place < LEN && (at < GAP + cut || place >= cut);
            room[at] ^= 1;
            ck_assert_uint_eq(mb_buffer_list_check(list, payload, LEN), inside ? place : LEN);
            ck_assert(mb_buffer_list_clean_after(list, LEN) == inside);
            room[at] ^= 1;
        }
    }
}
END_TEST

START_TEST(pages_leave_the_heap_in_mid_page)
{
    for (size_t len = 1; len <= 16384; len *= 4) {
        void *pages = mb_buffer_alloc_pages(len);
        ck_assert_uint_eq((uintptr_t)pages % 4096, 0);
        ck_assert_uint_ge(malloc_usable_size(pages), len);
        ck_assert_uint_eq(malloc_usable_size(pages) % 4096 / 1024, 2);
        mb_buffer_free_pages(pages);
    }
}
END_TEST

MB_UNIT_MAIN("buffers", NULL, NULL, any_wrong_byte_is_found,
             neither_end_passes_for_poison_or_for_a_neighbour, guards_show_a_write_on_either_side,
             pieces_hold_the_payload_however_it_is_cut, pages_leave_the_heap_in_mid_page)
