/* Seeded sizes and poisoned envelopes, and the former names of the calls in support/buffers.h. */
#ifndef MB_CONFORMANCE_RANK_PAYLOAD_H
#define MB_CONFORMANCE_RANK_PAYLOAD_H

#include "support/buffers.h"
#include <matchbench.h>

#define mb_payload_fill(payload, buf) mb_buffer_fill(buf, payload)
#define mb_payload_compare(payload, buf, len) mb_buffer_check(buf, payload, len)
#define mb_poison_compare(buf, len) mb_buffer_check_value(buf, MB_POISON, len)
#define mb_guarded_alloc mb_buffer_alloc
#define mb_guarded_intact mb_buffer_guards_intact
#define mb_guarded_free mb_buffer_free

/* A seeded number from low to high. Each count of binary digits is about as likely as another. */
uint64_t mb_spread(uint64_t *state, uint64_t low, uint64_t high);

/* An envelope in which no field holds a value that a target could rightly report. */
struct mb_envelope mb_poison_envelope(void);

#endif
