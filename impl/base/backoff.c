/* A yield is the quickest way to let another rank run, but it hands a whole time slice to a
 * process that never yields back. So after one slow yield a thread takes short naps for a while
 * instead, from which the scheduler wakes it early. */
#include "impl/base/backoff.h"
#include "impl/util/clock.h"
#include <sched.h>

#define SLOW_YIELD (700 * MB_US)
#define NAP (10 * MB_US)
#define LONGEST_NAPPING (50 * MB_MS)

enum { NAPS_PER_SLOW_YIELD = 8, LONG_WAIT_POLLS = MB_SPIN_ALONE + 4096 };

static _Thread_local uint64_t nap_until;

void mb_backoff_give_way(bool crowded, unsigned *polls)
{
    bool long_wait = *polls >= LONG_WAIT_POLLS;
    if (long_wait)
        *polls = LONG_WAIT_POLLS;
    uint64_t before = mb_clock_ns();
    if (before < nap_until || (crowded && long_wait)) {
        mb_clock_sleep(NAP);
        return;
    }
    sched_yield();
    uint64_t after = mb_clock_ns();
    if (after - before > SLOW_YIELD)
        nap_until = after + mb_min((after - before) * NAPS_PER_SLOW_YIELD, LONGEST_NAPPING);
}
