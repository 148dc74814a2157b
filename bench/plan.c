/* What a benchmark calls to list its points. */
#include "bench/bench.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>

const struct mb_bench_choices *mb_plan_choices(const struct mb_plan *plan)
{
    return &plan->choices;
}

struct mb_values mb_plan_bytes(const struct mb_plan *plan, struct mb_values full,
                               struct mb_values quick)
{
    if (plan->choices.bytes.count > 0)
        return plan->choices.bytes;
    return plan->choices.quick ? quick : full;
}

struct mb_values mb_plan_depths(const struct mb_plan *plan, struct mb_values full,
                                struct mb_values quick)
{
    if (plan->choices.depths.count > 0)
        return plan->choices.depths;
    return plan->choices.quick ? quick : full;
}

int mb_plan_group(const struct mb_plan *plan)
{
    return plan->choices.ranks > 0 ? plan->choices.ranks : 4;
}

void mb_plan_add(struct mb_plan *plan, struct mb_point point)
{
    if (point.ranks == 0)
        point.ranks = 2;
    if (point.threads)
        point.needs |= MB_CAP_THREADS;
    plan->items = mb_memory_or_exit(realloc(plan->items, (plan->count + 1) * sizeof *plan->items));
    plan->items[plan->count++] = (struct mb_planned){plan->bench, point};
}
