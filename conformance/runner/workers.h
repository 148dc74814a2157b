/* Doing a list of errands in child processes. They go one at a time, so that each has the
 * processors to itself, except that the next starts beside those that are taking long: most of
 * these are only waiting for a hang to be declared. */
#ifndef MB_CONFORMANCE_RUNNER_WORKERS_H
#define MB_CONFORMANCE_RUNNER_WORKERS_H

#include <jansson.h>
#include <matchbench.h>

struct mb_errands {
    size_t count;
    void *context;
    /* Called in the child. Returns a new object, or NULL with the cause in mb_last_error(). */
    json_t *(*run)(void *context, size_t errand);
    /* Called in the parent, as each ends. result is borrowed. */
    void (*done)(void *context, size_t errand, json_t *result);
};

/* It stops at the first errand that fails, and returns when every child has ended.
 * MB_ERR_CANCELLED if the user asked to stop. */
mb_status mb_errands_run(const struct mb_errands *errands);

#endif
