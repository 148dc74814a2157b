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

static void append(struct mb_plan *plan, struct mb_point point)
{
    plan->items = mb_memory_or_exit(realloc(plan->items, (plan->count + 1) * sizeof *plan->items));
    plan->items[plan->count++] = (struct mb_planned){plan->bench, point};
}

void mb_plan_add(struct mb_plan *plan, struct mb_point point)
{
    if (point.ranks == 0)
        point.ranks = 2;
    if (point.threads)
        point.needs |= MB_CAP_THREADS;
    unsigned kinds = plan->choices.memory;
    json_t *params = point.params;
    if (kinds == 0 || (kinds & MB_KIND(MB_MEMORY_HOST)) != 0) {
        json_incref(params);
        append(plan, point);
    }
    bool has_buffers =
        plan->bench->on_device && json_integer_value(json_object_get(params, "bytes")) > 0;
    while (has_buffers && mb_pairing_next(kinds, &point.memory)) {
        point.params = json_copy(params);
        json_object_set_new(point.params, "send_memory",
                            json_string(mb_memory_kind_words[point.memory.sender]));
        json_object_set_new(point.params, "recv_memory",
                            json_string(mb_memory_kind_words[point.memory.receiver]));
        append(plan, point);
    }
    json_decref(params);
}
