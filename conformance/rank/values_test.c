/* Tests that seeded sizes cover their range. */
#include "conformance/rank/values.h"
#include "tests/unit.h"
#include <string.h>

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

MB_UNIT_MAIN("spread", NULL, NULL, spread_stays_in_range_and_reaches_both_ends)
