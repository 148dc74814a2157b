/* Running one rank's part of a program on the target. */
#ifndef MB_CONFORMANCE_EXPLORER_RANK_EXECUTE_H
#define MB_CONFORMANCE_EXPLORER_RANK_EXECUTE_H

#include "conformance/explorer/history.h"
#include "harness/rank.h"
#include "impl/util/clock.h"

/* How one run of a program differs from the next. */
struct mb_pace {
    int lag;           /* the action before which its rank only makes progress for a moment */
    uint64_t lag_ns;   /* how long that moment is */
    uint64_t patience; /* if not 0, nanoseconds after which a wait counts as a hang */
};

#define MB_LONGEST_LAG (512 * MB_US)

/* A seeded lag_ns, as likely to be in one octave as in another. */
uint64_t mb_pace_any_lag(uint64_t seed);

/* Fill in this rank's outcomes, in a zeroed history. It stops at the first thing that it finds
 * wrong, and requests are then still in flight. False with no memory. */
bool mb_program_execute(const struct mb_program *program, struct mb_pace pace, struct mb_rank *rank,
                        mb_outcome *history, struct mb_finding *finding);

#endif
