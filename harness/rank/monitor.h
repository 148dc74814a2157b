/* What a rank and its monitor share. */
#ifndef MB_HARNESS_RANK_MONITOR_H
#define MB_HARNESS_RANK_MONITOR_H

#include "harness/control/channel.h"
#include "harness/control/protocol.h"
#include "harness/rank.h"
#include <stdatomic.h>

/* Memory that the rank writes and the monitor reads, even after the rank has died. */
struct mb_heartbeat {
    _Atomic uint64_t steps;
    _Atomic uint32_t barriers;
    atomic_bool announced;
    struct mb_rank_place place;
    struct mb_crash_site crash;
};

/* The rank's whole life. It takes over channel, borrows welcome, and returns the exit status. */
int mb_rank_main(struct mb_channel channel, json_t *welcome, struct mb_heartbeat *heartbeat,
                 mb_rank_wrap_fn *wrap);

#endif
