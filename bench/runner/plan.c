/* The points that a run takes from the benchmarks. */
#include "bench/runner/plan.h"
#include "impl/util/text.h"
#include "results/record/figure.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <string.h>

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

/* A filter may name parameters that only the point's figures have, such as "metric". */
static bool agrees(struct mb_plan *plan, const json_t *params)
{
    bool all = true;
    const char *name;
    json_t *value;
    json_object_foreach (plan->filter, name, value) {
        json_t *own = json_object_get(params, name);
        all &= own == NULL || json_equal(own, value);
        if (own != NULL)
            json_object_set_new_nocheck(mb_json_table(plan->offered, name),
                                        mb_param_text("", own).text, json_true());
    }
    return all;
}

static bool has_point(const struct mb_plan *plan, const struct mb_point *point)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct mb_planned *item = &plan->items[i];
        if (item->bench == plan->bench && json_equal(item->point.params, point->params))
            return true;
    }
    return false;
}

static void append(struct mb_plan *plan, struct mb_point point)
{
    struct mb_planned *items = realloc(plan->items, (plan->count + 1) * sizeof *items);
    if (items == NULL) {
        plan->out_of_memory = true;
        return;
    }
    json_incref(point.params);
    plan->items = items;
    plan->items[plan->count++] = (struct mb_planned){plan->bench, point};
}

void mb_plan_add(struct mb_plan *plan, struct mb_point point)
{
    if (point.ranks == 0)
        point.ranks = 2;
    if (point.threads)
        point.needs |= MB_CAP_THREADS;
    if (point.params == NULL) {
        plan->out_of_memory = true;
    } else if (agrees(plan, point.params)) {
        plan->taken++;
        if (!has_point(plan, &point))
            append(plan, point);
    }
    json_decref(point.params);
}

static void wish_number(const json_t *filter, const char *name, struct mb_values *values)
{
    json_t *value = json_object_get(filter, name);
    if (json_is_integer(value))
        *values = MB_VALUES((uint64_t)json_integer_value(value));
}

static mb_status unknown_bench(const char *name)
{
    struct mb_nearest nearest = {.typed = name};
    for (const struct mb_bench *bench = mb_bench_first(); bench != NULL; bench = bench->next)
        mb_nearest_offer(&nearest, bench->name);
    return mb_fail(MB_ERR_ARG, "no benchmark is called '%s'%s", name,
                   mb_nearest_hint(&nearest).text);
}

static mb_status no_point(const struct mb_plan *plan)
{
    const char *name, *word;
    json_t *values, *unused;
    json_object_foreach (plan->offered, name, values) {
        struct mb_label wanted = mb_param_text("", json_object_get(plan->filter, name));
        if (json_object_get(values, wanted.text) != NULL)
            continue;
        struct mb_label choices = {""};
        json_object_foreach (values, word, unused)
            mb_label_add(&choices, ", ", word);
        return mb_fail(MB_ERR_ARG, "the benchmark '%s' has no point with %s=%s, only with: %s",
                       plan->bench->name, name, wanted.text, choices.text);
    }
    return mb_fail(MB_ERR_ARG, "the benchmark '%s' has no point with %s", plan->bench->name,
                   mb_params_text(plan->filter).text);
}

static mb_status add_entry(struct mb_plan *plan, const json_t *entry,
                           const struct mb_bench_choices *choices)
{
    const char *name = mb_field_text(entry, "bench");
    plan->bench = mb_bench_find(name);
    if (plan->bench == NULL)
        return unknown_bench(name);
    json_t *filter = json_object_get(entry, "params");
    const char *engine[] = {json_string_value(json_object_get(filter, "engine")), NULL};
    const char *op[] = {json_string_value(json_object_get(filter, "op")), NULL};
    plan->choices = *choices;
    wish_number(filter, "bytes", &plan->choices.bytes);
    wish_number(filter, "depth", &plan->choices.depths);
    if (engine[0] != NULL)
        plan->choices.engines = engine;
    if (op[0] != NULL)
        plan->choices.ops = op;
    if (json_is_integer(json_object_get(filter, "ranks")))
        plan->choices.ranks = (int)mb_field_number(filter, "ranks");
    /* A quick run's shorter lists would hide a point that is asked for by name. */
    if (json_object_size(filter) > 0)
        plan->choices.quick = false;
    plan->filter = filter;
    plan->taken = 0;
    json_object_clear(plan->offered);
    plan->bench->plan(plan);
    plan->choices = *choices;
    if (plan->out_of_memory)
        return mb_fail(MB_ERR_NOMEM, "no memory for the list of benchmark points");
    return plan->taken == 0 && json_object_size(filter) > 0 ? no_point(plan) : MB_OK;
}

mb_status mb_plan_make(json_t *wanted, const struct mb_bench_choices *choices, struct mb_plan *plan)
{
    *plan = (struct mb_plan){.offered = json_object()};
    mb_status status = MB_OK;
    for (size_t i = 0; i < json_array_size(wanted) && status == MB_OK; i++)
        status = add_entry(plan, json_array_get(wanted, i), choices);
    return status;
}

void mb_plan_free(struct mb_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        json_decref(plan->items[i].point.params);
    free(plan->items);
    json_decref(plan->offered);
}
