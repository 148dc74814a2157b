/* Seeded sizes and poisoned envelopes. */
#ifndef MB_CONFORMANCE_RANK_VALUES_H
#define MB_CONFORMANCE_RANK_VALUES_H

#include "impl/util/random.h"
#include "support/buffers.h"
#include <matchbench.h>

/* An envelope in which no field holds a value that a target could rightly report. */
struct mb_envelope mb_poison_envelope(void);

#endif
