/* Seeded sizes and poisoned envelopes. */
#ifndef MB_CONFORMANCE_RANK_VALUES_H
#define MB_CONFORMANCE_RANK_VALUES_H

#include "support/buffers.h"
#include <matchbench.h>

/* A seeded number from low to high. Each count of binary digits is about as likely as another. */
uint64_t mb_spread(uint64_t *state, uint64_t low, uint64_t high);

/* An envelope in which no field holds a value that a target could rightly report. */
struct mb_envelope mb_poison_envelope(void);

#endif
