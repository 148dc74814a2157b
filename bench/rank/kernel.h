/* What the kernel does for a rank while it is timed. */
#ifndef MB_BENCH_RANK_KERNEL_H
#define MB_BENCH_RANK_KERNEL_H

#include "results/stats/kernel_cause.h"

/* For the whole process. A count that cannot be had is NAN. */
struct mb_kernel_counts {
    double at[MB_KERNEL_COUNTS];
};

/* Count system calls from now on, if this user may read the kernel's tracepoints. That slows every
 * system call on the host a little, until the rank ends. */
void mb_kernel_count_calls(void);

struct mb_kernel_counts mb_kernel_read(void);

/* Add to sums what has been counted since start. */
void mb_kernel_add_since(struct mb_kernel_counts start, struct mb_kernel_counts *sums);

#endif
