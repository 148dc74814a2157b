/* Doing a list of items in child processes. They go one at a time, so that each has the processors
 * to itself, except that the next starts beside those that are taking long: most of these are only
 * waiting for a hang to be declared. */
#ifndef MB_CONFORMANCE_RUNNER_WORKERS_H
#define MB_CONFORMANCE_RUNNER_WORKERS_H

#include <matchbench.h>

struct mb_work {
    size_t count;
    size_t result_size;
    void *context;
    /* Called in the child, to fill a result that starts as zeros. */
    mb_status (*run)(void *context, size_t item, void *result);
    /* Called in the parent, as each ends. */
    void (*done)(void *context, size_t item, const void *result);
};

/* It stops at the first item that fails, and returns when every child has ended.
 * MB_ERR_CANCELLED if the user asked to stop. */
mb_status mb_workers_run(const struct mb_work *work);

#endif
