#include "bench/mpi/run.h"
#include "bench/mpi/load.h"
#include "bench/mpi/site/trial.h"
#include "bench/rank/flow.h"
#include "results/stats/stats.h"
#include <math.h>

#define KEPT_SLICES 15

/* The latest slices of a trial that times its own calls, of which the earlier are a warm-up. */
struct slices {
    const struct mb_bench_trial *trial;
    uint64_t iterations; /* in each */
    size_t count;
    double ns[KEPT_SLICES]; /* for one iteration */
};

static void run_slice(void *context, uint64_t iterations)
{
    struct slices *slices = context;
    const struct mb_bench_trial *trial = slices->trial;
    if (iterations != slices->iterations)
        *slices = (struct slices){trial, iterations};
    trial->loop(trial->self, iterations);
    slices->ns[slices->count++ % KEPT_SLICES] = (double)*trial->timed_ns / (double)iterations;
}

static double time_on_slowest_rank(struct mb_block *block, const struct mb_bench_trial *trial)
{
    struct slices slices = {trial};
    mb_block_time(block, run_slice, &slices);
    double slowest = mb_stats_median(slices.ns, mb_min(slices.count, KEPT_SLICES));
    double *all = mb_block_memory(block, (size_t)block->ranks * sizeof *all);
    mb_rank_allgather(block->harness, &slowest, sizeof slowest, all);
    for (int rank = 0; rank < block->ranks; rank++)
        slowest = fmax(slowest, all[rank]);
    return slowest;
}

/* No rank writes its buffers while another may still read them, or starts before all have. */
static void fill_together(struct mb_block *block, const struct mb_bench_trial *trial, uint64_t pass)
{
    mb_rank_barrier(block->harness);
    trial->fill(trial->self, pass);
    mb_rank_barrier(block->harness);
}

void mb_bench_run_on_mpi(struct mb_block *block, const char *bench)
{
    mb_bench_trial_open_fn *const *open = mb_bench_site_symbol(block, "mb_bench_trial_entry");
    if (open == NULL) {
        mb_block_skip(block, "the target is no MPI library");
        return;
    }
    struct mb_bench_trial trial = {
        .block = block,
        .bench = bench,
        .rank = block->rank,
        .ranks = block->ranks,
        .bytes = mb_block_number(block, "bytes"),
        .stride = mb_flow_stride(mb_block_number(block, "bytes")),
        .most_window = mb_flow_window(mb_block_number(block, "bytes")),
        .window = 1,
        .legs = 1,
    };
    if (!(*open)(&trial))
        return;
    fill_together(block, &trial, 0);
    double ns = trial.timed_ns != NULL ? time_on_slowest_rank(block, &trial)
                                       : mb_block_time(block, trial.loop, trial.self);
    trial.check(trial.self, 0);
    fill_together(block, &trial, 1);
    trial.loop(trial.self, 1);
    trial.check(trial.self, 1);
    trial.close(trial.self);
    mb_block_figure(block, trial.moved > 0 ? 1e9 * (double)trial.moved / ns : ns / trial.legs);
    mb_block_method(block, "window", json_integer((json_int_t)trial.window));
    mb_block_method(block, "calls", json_string(MB_FLOW_DIRECT_CALLS));
}
