/* Timing a loop: a warm-up that also finds the count, then slices, of which the median is kept. */
#include "bench/rank/block.h"
#include "bench/rank/conditions.h"
#include "bench/rank/messages.h"
#include "impl/util/clock.h"
#include "results/stats/stats.h"
#include <math.h>

#define SLICES 5
#define LONG_SLICES 3 /* where one iteration is longer than a slice should be */
#define MOST_GROWTH 32
#define MOST_PASSES 24
#define MARGIN 1.1      /* a count is chosen to fill this many times the aim */
#define LEAST_SHARE 0.9 /* of the aim, below which the slices are timed again */
#define SETTLING_ITERATIONS 1024
#define SETTLING_TIME (12 * MB_MS)
#define LEAST_SETTLING_ITERATIONS 16 /* a window of some MiB is slow for its first passes */
#define LEAST_SETTLING_TIME (3 * MB_MS)

struct timing {
    struct mb_block *block;
    int peer;
    mb_loop_fn *loop;
    void *context;
    double *all; /* room for a value of each rank, or NULL if only peer takes part */
};

/* The leading rank's value. */
static double share(const struct timing *timing, double mine)
{
    struct mb_block *block = timing->block;
    if (timing->all != NULL) {
        mb_rank_allgather(block->harness, &mine, sizeof mine, timing->all);
        return timing->all[0];
    }
    if (block->rank > timing->peer)
        return (double)mb_messages_hear(block, timing->peer);
    mb_messages_tell(block, timing->peer, (uint64_t)mine);
    return floor(mine);
}

static double median_slice(const struct timing *timing, uint64_t count, size_t slices,
                           struct mb_block_timed *sums)
{
    double took[SLICES];
    struct mb_kernel_counts before = mb_kernel_read();
    for (size_t i = 0; i < slices; i++) {
        uint64_t start = mb_clock_ns();
        timing->loop(timing->context, count);
        took[i] = (double)(mb_clock_ns() - start);
        sums->paces += mb_conditions_pace();
        sums->slices++;
        mb_block_step(timing->block);
    }
    mb_kernel_add_since(before, &sums->kernel);
    return share(timing, mb_stats_median(took, slices));
}

/* False also where only a pair takes part. */
static bool is_zero_on_all(const struct timing *timing, double mine)
{
    if (timing->all == NULL)
        return false;
    share(timing, mine);
    for (int rank = 0; rank < timing->block->ranks; rank++) {
        if (timing->all[rank] != 0)
            return false;
    }
    return true;
}

/* A library that cycles through many buffers takes a page fault on its first use of each, and
 * would look ten times slower than it is. Returns the iterations run. */
static uint64_t settle(const struct timing *timing)
{
    uint64_t done = 0;
    for (double spent = 0; done < SETTLING_ITERATIONS && spent < SETTLING_TIME;) {
        uint64_t count = done / 2 + 1;
        struct mb_block_timed sums = {0};
        spent += median_slice(timing, count, 1, &sums);
        done += count;
        if (spent >= LEAST_SETTLING_TIME && done >= LEAST_SETTLING_ITERATIONS &&
            is_zero_on_all(timing, sums.kernel.at[MB_KERNEL_FAULTS]))
            break;
    }
    return done;
}

static double time_loop(const struct timing *timing)
{
    struct mb_block *block = timing->block;
    block->state->deadline = mb_clock_coarse_ns() + block->state->limit_ns;
    double aim = (double)block->aim_ns / SLICES;
    uint64_t count = 1;
    uint64_t warm_up = settle(timing) + 1;
    double took = median_slice(timing, count, 1, &block->state->timed);
    for (int pass = 1;; pass++) {
        /* A rank that lost its processor makes a short slice look long, so the median decides. */
        size_t slices = took < aim / 2 ? 1 : took > 2 * aim && count == 1 ? LONG_SLICES : SLICES;
        if (took < aim)
            count = (uint64_t)ceil((double)count * fmin(MARGIN * aim / fmax(took, 1), MOST_GROWTH));
        took = median_slice(timing, count, slices, &block->state->timed);
        double timed = took * (double)slices;
        if ((slices > 1 && timed >= LEAST_SHARE * (double)block->aim_ns) || pass == MOST_PASSES) {
            mb_block_method(block, "timed_ns", json_integer((json_int_t)timed));
            mb_block_method(block, "warm_up", json_integer((json_int_t)warm_up));
            mb_block_method(block, "slices", json_integer((json_int_t)slices));
            mb_block_method(block, "iterations", json_integer((json_int_t)count));
            return took / (double)count;
        }
        warm_up += count * slices;
    }
}

double mb_block_time(struct mb_block *block, mb_loop_fn *loop, void *context)
{
    double *all = mb_block_memory(block, (size_t)block->ranks * sizeof *all);
    mb_rank_barrier(block->harness);
    return time_loop(&(struct timing){block, -1, loop, context, all});
}

double mb_block_time_pair(struct mb_block *block, int peer, mb_loop_fn *loop, void *context)
{
    return time_loop(&(struct timing){block, peer, loop, context, NULL});
}

double mb_block_timer_cost(void)
{
    static double cost;
    if (cost == 0) {
        double tries[9];
        for (size_t i = 0; i < MB_COUNT(tries); i++) {
            uint64_t start = mb_clock_ns();
            for (int reads = 1; reads < 100; reads++)
                mb_clock_ns();
            tries[i] = (double)(mb_clock_ns() - start) / 100;
        }
        cost = mb_stats_median(tries, MB_COUNT(tries));
    }
    return cost;
}
