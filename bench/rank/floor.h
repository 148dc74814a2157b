/* The floor: a bare ping-pong between ranks 0 and 1, with no library in the way. */
#ifndef MB_BENCH_RANK_FLOOR_H
#define MB_BENCH_RANK_FLOOR_H

#include "harness/rank.h"
#include <matchbench/transport.h>

extern const struct mb_setting mb_floor_setting;

/* MB_ERR_ARG if that setting has a wrong value. */
mb_status mb_floor_check_setting(void);

/* Every rank calls this, with nothing in flight. Rank 0 gets the one-way time in nanoseconds, or
 * NAN on a fabric that has no such test. */
double mb_floor_measure(struct mb_rank *rank);

/* What that measured: "cache line", "socket" or NULL. */
const char *mb_floor_kind(void);

#endif
