/* Tests that payloads and guards show every wrong byte. */
#include "conformance/rank/payload.h"
#include "tests/unit.h"
#include <string.h>

START_TEST(any_wrong_byte_is_found)
{
    static unsigned char buf[4100];
    struct mb_payload payload = {77, sizeof buf};
    mb_payload_fill(payload, buf);
    for (size_t at = 0; at < sizeof buf; at++) {
        ck_assert_uint_eq(mb_payload_compare(payload, buf, at + 1), at + 1);
        buf[at] ^= 1;
        ck_assert_uint_eq(mb_payload_compare(payload, buf, sizeof buf), at);
        buf[at] ^= 1;
    }
}
END_TEST

START_TEST(neither_end_passes_for_poison_or_for_a_neighbour)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        unsigned char buf[12];
        size_t len = 1 + seed % sizeof buf;
        mb_payload_fill((struct mb_payload){seed, len}, buf);
        ck_assert(buf[0] != MB_POISON && buf[len - 1] != MB_POISON);
        ck_assert_uint_eq(
            mb_payload_compare((struct mb_payload){seed + 1 + seed % 127, len}, buf, len), 0);
    }
}
END_TEST

START_TEST(guards_show_a_write_on_either_side)
{
    for (unsigned skew = 0; skew < 64; skew += 21) {
        unsigned char *buf = mb_guarded_alloc(10, skew);
        ck_assert_uint_eq((uintptr_t)buf % 64, skew);
        ck_assert_uint_eq(mb_poison_compare(buf, 10), 10);
        for (int at = -MB_GUARD_BYTES; at < 10 + MB_GUARD_BYTES; at++) {
            buf[at] ^= 1;
            ck_assert(mb_guarded_intact(buf, 10) == (at >= 0 && at < 10));
            buf[at] ^= 1;
        }
        mb_guarded_free(buf);
    }
}
END_TEST

START_TEST(spread_stays_in_range_and_reaches_both_ends)
{
    uint64_t state = 1;
    bool seen[41] = {0};
    for (int i = 0; i < 5000; i++) {
        uint64_t number = mb_spread(&state, 3, 40);
        ck_assert(number >= 3 && number <= 40);
        seen[number] = true;
        ck_assert_uint_le(mb_spread(&state, 0, UINT64_MAX - 1), UINT64_MAX - 1);
    }
    ck_assert_ptr_null(memchr(seen + 3, false, 38));
}
END_TEST

MB_UNIT_MAIN("payloads", NULL, NULL, any_wrong_byte_is_found,
             neither_end_passes_for_poison_or_for_a_neighbour, guards_show_a_write_on_either_side,
             spread_stays_in_range_and_reaches_both_ends)
