/* Message contents that any rank can work out, and buffers that show a stray write. */
#include "conformance/rank/payload.h"
#include "impl/util/compiler.h"
#include "impl/util/random.h"
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define GUARD 0x5c
#define ALIGNMENT 64
#define BLOCK 4096

/* Write len bytes of a payload, starting at an offset that is a multiple of 8. No two words of a
 * payload are alike, so a piece that lands in the wrong place shows. */
static void generate(struct mb_payload payload, size_t offset, unsigned char *out, size_t len)
{
    const uint64_t stride = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t state = mb_random_mix(payload.seed) + offset / 8 * stride;
    size_t at = 0;
    for (; at + 8 <= len; at += 8, state += stride) {
        uint64_t word = htole64(state);
        memcpy(out + at, &word, 8);
    }
    uint64_t tail = htole64(state);
    memcpy(out + at, &tail, len - at);
    if (offset + len == payload.len && out[len - 1] == MB_POISON)
        out[len - 1] = 0;
    if (offset == 0)
        out[0] = payload.seed & 0x7f;
}

void mb_payload_fill(struct mb_payload payload, void *buf)
{
    if (payload.len > 0)
        generate(payload, 0, buf, payload.len);
}

size_t mb_payload_compare(struct mb_payload payload, const void *buf, size_t len)
{
    const unsigned char *bytes = buf;
    unsigned char block[BLOCK];
    for (size_t at = 0; at < len; at += BLOCK) {
        size_t run = mb_min(BLOCK, len - at);
        generate(payload, at, block, run);
        if (memcmp(block, bytes + at, run) == 0)
            continue;
        for (size_t i = 0; i < run; i++)
            if (block[i] != bytes[at + i])
                return at + i;
    }
    return len;
}

uint64_t mb_spread(uint64_t *state, uint64_t low, uint64_t high)
{
    int least = 63 - __builtin_clzll(low | 1);
    int most = 63 - __builtin_clzll(high | 1);
    int top_bit = least + (int)mb_random_below(state, most - least + 1);
    uint64_t from = top_bit == least ? low : UINT64_C(1) << top_bit;
    uint64_t to = top_bit == most ? high : (UINT64_C(2) << top_bit) - 1;
    return from + mb_random_below(state, to - from + 1);
}

static size_t first_other(const unsigned char *bytes, size_t len, unsigned char value)
{
    if (len == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, len - 1) == 0))
        return len;
    size_t at = 0;
    while (at < len && bytes[at] == value)
        at++;
    return at;
}

size_t mb_poison_compare(const void *buf, size_t len)
{
    return first_other(buf, len, MB_POISON);
}

struct mb_envelope mb_poison_envelope(void)
{
    struct mb_envelope envelope;
    memset(&envelope, MB_POISON, sizeof envelope);
    return envelope;
}

void *mb_guarded_alloc(size_t len, unsigned skew)
{
    _Static_assert(MB_GUARD_BYTES == ALIGNMENT, "mb_guarded_free() finds the start by rounding");
    void *start;
    if (posix_memalign(&start, ALIGNMENT, skew + len + 2 * MB_GUARD_BYTES) != 0)
        return NULL;
    unsigned char *buf = (unsigned char *)start + skew + MB_GUARD_BYTES;
    memset(buf - MB_GUARD_BYTES, GUARD, MB_GUARD_BYTES);
    memset(buf, MB_POISON, len);
    memset(buf + len, GUARD, MB_GUARD_BYTES);
    return buf;
}

bool mb_guarded_intact(const void *buf, size_t len)
{
    const unsigned char *bytes = buf;
    return first_other(bytes - MB_GUARD_BYTES, MB_GUARD_BYTES, GUARD) == MB_GUARD_BYTES &&
           first_other(bytes + len, MB_GUARD_BYTES, GUARD) == MB_GUARD_BYTES;
}

void mb_guarded_free(void *buf)
{
    if (buf != NULL)
        free((unsigned char *)buf - (uintptr_t)buf % ALIGNMENT - MB_GUARD_BYTES);
}
