#include "impl/util/siphash.h"

static void mix(uint64_t *sum, uint64_t *turned, int bits)
{
    *sum += *turned;
    *turned = (*turned << bits | *turned >> (64 - bits)) ^ *sum;
}

static void run_rounds(uint64_t v[4], int count)
{
    while (count-- > 0) {
        mix(&v[0], &v[1], 13);
        mix(&v[2], &v[3], 16);
        v[0] = v[0] << 32 | v[0] >> 32;
        mix(&v[2], &v[1], 17);
        mix(&v[0], &v[3], 21);
        v[2] = v[2] << 32 | v[2] >> 32;
    }
}

uint64_t mb_siphash(const uint64_t key[2], const void *data, size_t len)
{
    const unsigned char *bytes = data;
    uint64_t v[4] = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
                     key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573};
    for (size_t at = 0; at <= len; at += 8) {
        uint64_t word = len - at < 8 ? (uint64_t)len << 56 : 0;
        for (size_t i = 0; i < 8 && at + i < len; i++)
            word |= (uint64_t)bytes[at + i] << 8 * i;
        v[3] ^= word;
        run_rounds(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    run_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
