/* The benchmark "bibandwidth". */
#include "bench/rank/flow.h"

static void plan(struct mb_plan *plan)
{
    const struct mb_flow_sizes sizes = {
        .reused = MB_VALUES(256, 4 << 10, 64 << 10, 1 << 20),
        .rotated = MB_VALUES(4 << 10, 1 << 20),
        .quick = MB_VALUES(4 << 10, 1 << 20),
        .quick_rotated = 1 << 20,
    };
    mb_flow_plan(plan, "B/s", &sizes);
}

static void run(struct mb_block *block)
{
    size_t bytes = mb_block_number(block, "bytes");
    if (!mb_messages_fits(block, bytes))
        return;
    struct mb_flow flow;
    mb_flow_open(block, 1 - block->rank, bytes, mb_flow_window(2 * bytes), &flow);
    double ns = mb_block_time(block, mb_flow_exchange, &flow);
    mb_flow_check(&flow, true, mb_flow_exchange, &flow);
    mb_block_figure(block, 2e9 * (double)(bytes * flow.window) / ns);
}

MB_BENCH(bibandwidth, .summary = "bytes a second in both directions at once, added together",
         .order = 30, .plan = plan, .run = run, .on_device = true, .site = "flow")
