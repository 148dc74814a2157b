#include "bench/rank/kernel.h"
#include "bench/rank/conditions.h"
#include "impl/util/clock.h"
#include <linux/perf_event.h>
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux's clocks of this process for user and system time together, and for user time. They count
 * ticks as they come. getrusage() shares out the time by all the ticks since the process began, so
 * it says little of a few milliseconds. */
#define USER_AND_SYSTEM_CLOCK ((clockid_t)(-8))
#define USER_CLOCK ((clockid_t)(-7))
#define SHORTEST_TICK 1e6

static int calls_fd = -1, yields_fd = -1;

static int open_tracepoint(const char *name)
{
    char path[96];
    snprintf(path, sizeof path, "/sys/kernel/tracing/events/%s/id", name);
    struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT,
                                   .size = sizeof attr,
                                   .config = mb_conditions_read(path, 0, 0),
                                   .inherit = true};
    if (attr.config == 0)
        return -1;
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

void mb_kernel_count_calls(void)
{
    static bool tried;
    if (tried)
        return;
    tried = true;
    calls_fd = open_tracepoint("raw_syscalls/sys_enter");
    yields_fd = open_tracepoint("syscalls/sys_enter_sched_yield");
}

static double read_event(int fd)
{
    uint64_t count;
    return fd >= 0 && read(fd, &count, sizeof count) == sizeof count ? (double)count : NAN;
}

static double read_clock(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? (double)time.tv_sec * 1e9 + (double)time.tv_nsec
                                            : NAN;
}

/* A tick between the two readings would be taken for one in the kernel, or against it. */
static double system_time(void)
{
    for (;;) {
        double user = read_clock(USER_CLOCK);
        double both = read_clock(USER_AND_SYSTEM_CLOCK);
        if (!(read_clock(USER_CLOCK) - user >= SHORTEST_TICK))
            return both - user;
    }
}

struct mb_kernel_counts mb_kernel_read(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (struct mb_kernel_counts){{
        [MB_KERNEL_SPAN] = (double)mb_clock_ns(),
        [MB_KERNEL_SYSTEM] = system_time(),
        [MB_KERNEL_SWITCHES] = (double)(usage.ru_nvcsw + usage.ru_nivcsw),
        [MB_KERNEL_FAULTS] = (double)(usage.ru_minflt + usage.ru_majflt),
        [MB_KERNEL_CALLS] = read_event(calls_fd),
        [MB_KERNEL_YIELDS] = read_event(yields_fd),
    }};
}

void mb_kernel_add_since(struct mb_kernel_counts start, struct mb_kernel_counts *sums)
{
    struct mb_kernel_counts now = mb_kernel_read();
    for (size_t i = 0; i < MB_KERNEL_COUNTS; i++)
        sums->at[i] += now.at[i] - start.at[i];
}
