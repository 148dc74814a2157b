/* What a rank and its keeper share. */
#ifndef MB_HARNESS_KEEPER_H
#define MB_HARNESS_KEEPER_H

#include "harness/channel.h"
#include "harness/protocol.h"
#include "harness/rank.h"
#include <stdatomic.h>

/* Memory that the rank writes and the keeper reads, even after the rank has died. */
struct mb_pulse {
    _Atomic uint64_t steps;
    _Atomic uint32_t meetings;
    atomic_bool announced;
    char label[MB_LABEL_BYTES];
    struct mb_crash_site crash;
};

/* The rank's whole life. It takes over channel, borrows welcome, and returns the exit status. */
int mb_rank_live(struct mb_channel channel, json_t *welcome, struct mb_pulse *pulse,
                 mb_rank_wrap_fn *wrap);

#endif
