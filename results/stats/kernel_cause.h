/* Finding the figures that the kernel's work explains. */
#ifndef MB_RESULTS_STATS_KERNEL_CAUSE_H
#define MB_RESULTS_STATS_KERNEL_CAUSE_H

#include <jansson.h>

/* The places in an entry of "kernel". Each is a sum over the ranks. */
enum mb_kernel_count {
    MB_KERNEL_SPAN,   /* the ns that were watched */
    MB_KERNEL_SYSTEM, /* those in the kernel, in whole ticks of its clock */
    MB_KERNEL_SWITCHES,
    MB_KERNEL_FAULTS,
    MB_KERNEL_CALLS,  /* null where they were not counted, and so: */
    MB_KERNEL_YIELDS, /* the calls of sched_yield among them */
    MB_KERNEL_COUNTS,
};

/* A new array of "finding" records for the "measure" records of one run: at most one for each
 * target and kind of cause. */
json_t *mb_kernel_causes(const json_t *measures);

#endif
