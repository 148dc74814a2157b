/* Message contents that any rank can work out, and buffers that show a stray write. */
#ifndef MB_CONFORMANCE_RANK_PAYLOAD_H
#define MB_CONFORMANCE_RANK_PAYLOAD_H

#include <matchbench.h>
#include <stdbool.h>

#define MB_POISON 0xa5
#define MB_GUARD_BYTES 64

/* Names len bytes. The first and the last are never MB_POISON, and payloads whose seeds are less
 * than 128 apart differ in their first byte. */
struct mb_payload {
    uint64_t seed;
    size_t len;
};

void mb_payload_fill(struct mb_payload payload, void *buf);

/* The offset of the first of buf's len bytes that is not the payload's, or len. */
size_t mb_payload_compare(struct mb_payload payload, const void *buf, size_t len);

/* A seeded number from low to high. Each count of binary digits is about as likely as another. */
uint64_t mb_spread(uint64_t *state, uint64_t low, uint64_t high);

/* The offset of the first byte that is not MB_POISON, or len. */
size_t mb_poison_compare(const void *buf, size_t len);

/* An envelope in which no field holds a value that a target could rightly report. */
struct mb_envelope mb_poison_envelope(void);

/* len poisoned bytes between guard bytes, skew (0 to 63) bytes past an aligned address. NULL with
 * no memory. */
void *mb_guarded_alloc(size_t len, unsigned skew);
bool mb_guarded_intact(const void *buf, size_t len);
void mb_guarded_free(void *buf);

#endif
