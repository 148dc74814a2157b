/* What a rank and its monitor share. */
#ifndef MB_HARNESS_RANK_MONITOR_H
#define MB_HARNESS_RANK_MONITOR_H

#include "harness/control/channel.h"
#include "harness/control/protocol.h"
#include "harness/rank.h"
#include <stdatomic.h>

/* What the monitor tells the rank before it starts. */
struct mb_rank_setup {
    int rank;
    int ranks;
    int hosts;
    int channel;                   /* the descriptor of its connection to the supervisor */
    unsigned place;                /* among the ranks of its machine */
    enum mb_memory_kind memory[2]; /* as in mb_job_spec */
    bool threads;
    bool is_crowded; /* the job has more ranks than this process had processors */
};

/* Memory that both map. The rank writes all but setup, and the monitor reads it even after the rank
 * has died. */
struct mb_heartbeat {
    struct mb_rank_setup setup;
    _Atomic uint64_t steps;
    _Atomic uint32_t barriers;
    atomic_bool announced;
    struct mb_rank_place place;
    struct mb_crash_site crash;
    struct mb_crash_trace trace;
};

/* The places of a rank's arguments, after the program's name and "rank". A text may be "". */
enum mb_rank_argument {
    MB_RANK_HEARTBEAT = 2, /* the descriptor of that memory */
    MB_RANK_TARGET,
    MB_RANK_DEVICE,
    MB_RANK_LAYER,
    MB_RANK_ARGUMENTS,
};

#endif
