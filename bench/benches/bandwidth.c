/* The benchmark "bandwidth". */
#include "bench/rank/flow.h"

static void plan(struct mb_plan *plan)
{
    const struct mb_flow_sizes sizes = {
        .reused = MB_VALUES(8, 64, 256, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20,
                            4 << 20),
        .rotated = MB_VALUES(4 << 10, 64 << 10, 4 << 20),
        .separate = MB_VALUES(4 << 10, 64 << 10, 1 << 20),
        .quick = MB_VALUES(256, 4 << 10, 64 << 10, 1 << 20, 4 << 20),
        .quick_rotated = 4 << 20,
    };
    mb_flow_plan(plan, "B/s", &sizes);
}

static void run(struct mb_block *block)
{
    size_t bytes = mb_block_number(block, "bytes");
    if (!mb_messages_fits(block, bytes))
        return;
    struct mb_flow flow;
    mb_flow_open(block, 1 - block->rank, bytes, mb_flow_window(bytes), &flow);
    double ns = mb_block_time(block, mb_flow_stream, &flow);
    mb_flow_check(&flow, !flow.leads, mb_flow_stream, &flow);
    mb_block_figure(block, 1e9 * (double)(bytes * flow.window) / ns);
}

MB_BENCH(bandwidth, .summary = "bytes a second one way, in windows that are each acknowledged",
         .order = 20, .plan = plan, .run = run, .on_device = true, .site = "flow")
