/* The figures that a run measures unless the user chooses. */
#ifndef MB_BENCH_RUNNER_HEADLINE_H
#define MB_BENCH_RUNNER_HEADLINE_H

#include <jansson.h>
#include <stdbool.h>

/* A new array, as "wanted" in mb_bench_request. */
json_t *mb_headline_wanted(bool quick);

#endif
