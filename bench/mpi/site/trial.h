/* One point of an MPI benchmark: what the rank's program and the code in this folder share. */
#ifndef MB_BENCH_MPI_SITE_TRIAL_H
#define MB_BENCH_MPI_SITE_TRIAL_H

#include "bench/rank/block_calls.h"

struct mb_bench_trial {
    /* Given to open: */
    struct mb_block *block;
    const char *bench;
    int rank;
    int ranks;
    size_t bytes;       /* the point's, or 0 */
    size_t stride;      /* between the buffers of a stream */
    size_t most_window; /* how many messages or accesses a stream may have in flight */

    /* Set by open. Every rank makes each call, with self. */
    void *self;
    mb_loop_fn *loop;
    void (*fill)(void *self, uint64_t pass);  /* write what loop sends; each pass has other data */
    void (*check)(void *self, uint64_t pass); /* what loop has left since then */
    void (*close)(void *self);

    /* Set by open where it applies. */
    size_t window;            /* how many are in flight, if not 1 */
    size_t moved;             /* for a bandwidth, the bytes of one iteration */
    int legs;                 /* 2 if the figure is half an iteration */
    const uint64_t *timed_ns; /* if only a part of the latest loop counts, how long that took */
};

/* False, on every rank, if the point has been skipped. */
typedef bool mb_bench_trial_open_fn(struct mb_bench_trial *trial);

/* What each file with a trial defines. */
extern mb_bench_trial_open_fn *const mb_bench_trial_entry;

#endif
