/* Seeded sizes, and poisoned envelopes. */
#include "conformance/rank/values.h"
#include "impl/util/random.h"
#include <string.h>

uint64_t mb_spread(uint64_t *state, uint64_t low, uint64_t high)
{
    int least = 63 - __builtin_clzll(low | 1);
    int most = 63 - __builtin_clzll(high | 1);
    int top_bit = least + (int)mb_random_below(state, most - least + 1);
    uint64_t from = top_bit == least ? low : UINT64_C(1) << top_bit;
    uint64_t to = top_bit == most ? high : (UINT64_C(2) << top_bit) - 1;
    return from + mb_random_below(state, to - from + 1);
}

struct mb_envelope mb_poison_envelope(void)
{
    struct mb_envelope envelope;
    memset(&envelope, MB_POISON, sizeof envelope);
    return envelope;
}
