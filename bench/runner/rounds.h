/* Running benchmarks on targets, in interleaved rounds, and writing their records. */
#ifndef MB_BENCH_RUNNER_ROUNDS_H
#define MB_BENCH_RUNNER_ROUNDS_H

#include "bench/bench.h"
#include "harness/job.h"
#include "results/record/reader.h"
#include "results/record/writer.h"
#include "results/verdict/exit_status.h"

#define MB_BENCH_MOST_ROUNDS 1000

struct mb_bench_target {
    const char *name;       /* as records name it */
    const char *target;     /* what the ranks open */
    const char *const *env; /* as in mb_job_spec */
};

/* Told before each block. After the rounds that every point gets, rounds is the most that there can
 * be. left is the seconds still to go until then, or negative while that is unknown. */
typedef void mb_bench_progress_fn(void *context, int round, int rounds, const char *target,
                                  const char *bench, double left);

struct mb_bench_request {
    const struct mb_site *site;
    const struct mb_bench_target *targets;
    size_t target_count;
    const struct mb_bench_target *baseline; /* among those, for the others' ratios; or NULL */
    const struct mb_stored_run *against;    /* that the figures will be compared with, or NULL */
    /* What to measure: an array of {"bench": NAME, "params": {...}}. Each takes the points of that
     * benchmark that agree with its params, which may be absent. Its "bytes", "depth", "engine",
     * "op" and "ranks" replace the choices, so any size or depth can be asked for. */
    json_t *wanted;
    struct mb_bench_choices choices;
    int rounds;                     /* 0 means as many as each point needs */
    double block_seconds;           /* the timed part of one block; 0 means the default */
    double budget;                  /* seconds for the whole run; 0 means no limit */
    uint64_t seed;                  /* shuffles the targets */
    const char *layer;              /* as in mb_job_spec */
    bool describe_targets;          /* also write "target" and "traffic" records */
    struct mb_exit_run *standings;  /* gets each target's; may be NULL */
    mb_bench_progress_fn *progress; /* may be NULL */
    void *context;
};

/* Measure, and write a "measure" record for each target and point: its median is null, with a
 * "detail", if it could not be measured. Read them from mb_writer_records().
 *   MB_ERR_ARG          something wanted names no benchmark or no point; nothing has run
 *   MB_ERR_UNAVAILABLE  a target refused to open
 *   MB_ERR_PEER         a target's launch failed; it crashed, hung or failed as it opened, ran or
 *                       closed; its traffic is not shown to take its path; or a job was suspended
 *   MB_ERR_TRANSPORT    a target delivered wrong bytes
 *   MB_ERR_AGAIN        the run did not reach every point
 *   MB_ERR_CANCELLED    the user asked to stop; the records hold the rounds so far
 * With each but the first, all records are written. */
mb_status mb_bench_run(const struct mb_bench_request *request, struct mb_writer *log);

#endif
