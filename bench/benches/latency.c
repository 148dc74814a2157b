/* The benchmark "latency". */
#include "bench/rank/flow.h"

#define FEWEST_SINGLES 100
#define MOST_SINGLES 2000
#define ALWAYS_SINGLY 1024

static void plan(struct mb_plan *plan)
{
    const struct mb_flow_sizes sizes = {
        .reused = MB_VALUES(0, 8, 64, 256, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20,
                            4 << 20),
        .rotated = MB_VALUES(8, 4 << 10, 64 << 10, 4 << 20),
        .quick = MB_VALUES(8, 256, 4 << 10, 64 << 10, 1 << 20),
        .quick_rotated = 64 << 10,
    };
    mb_flow_plan(plan, "ns", &sizes);
}

static void run(struct mb_block *block)
{
    size_t bytes = mb_block_number(block, "bytes");
    if (!mb_messages_fits(block, bytes))
        return;
    struct mb_flow flow;
    mb_flow_open(block, 1 - block->rank, bytes, 1, &flow);
    double trip = mb_block_time(block, mb_flow_ping_pong, &flow);
    mb_block_figure(block, trip / 2);

    /* A 99th percentile needs a hundred trips, which take too long for large messages. */
    size_t singles = mb_min((size_t)((double)block->aim_ns / trip), MOST_SINGLES);
    if (singles >= FEWEST_SINGLES || bytes <= ALWAYS_SINGLY) {
        singles = mb_max(singles, FEWEST_SINGLES);
        mb_block_tail(block, mb_flow_time_singly(&flow, singles), singles);
        mb_block_method(block, "timed_singly", json_integer((json_int_t)singles));
    }
    mb_flow_check(&flow, true, mb_flow_ping_pong, &flow);
}

MB_BENCH(latency, .summary = "half the round trip of blocking sends and receives", .order = 10,
         .plan = plan, .run = run, .on_device = true, .site = "flow")
