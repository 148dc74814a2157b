/* The points that a run takes from the benchmarks. */
#include "bench/runner/plan.h"
#include "harness/host/machine.h"
#include "impl/util/text.h"
#include "results/record/figure.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <stdlib.h>

/* A filter may name parameters that only the point's figures have, such as "metric". For each name
 * in it, offered gathers the set of the values that points have had. */
static bool agrees(json_t *filter, const json_t *params, json_t *offered)
{
    bool all = true;
    const char *name;
    json_t *value;
    json_object_foreach (filter, name, value) {
        json_t *own = json_object_get(params, name);
        all &= own == NULL || json_equal(own, value);
        if (own != NULL)
            json_object_set_new_nocheck(mb_json_table(offered, name), mb_param_text("", own).text,
                                        json_true());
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

/* Add the benchmark's points that agree with the filter and are new. False if none agrees. */
static bool add_points(struct mb_plan *plan, json_t *filter, json_t *offered)
{
    size_t first = plan->count;
    plan->bench->plan(plan);
    size_t end = plan->count;
    plan->count = first;
    bool any = false;
    for (size_t i = first; i < end; i++) {
        struct mb_planned item = plan->items[i];
        bool wanted = agrees(filter, item.point.params, offered);
        any |= wanted;
        if (wanted && !has_point(plan, &item.point))
            plan->items[plan->count++] = item;
        else
            json_decref(item.point.params);
    }
    return any;
}

static void choose_number(const json_t *filter, const char *name, struct mb_values *values)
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

static mb_status no_point(const char *bench, const json_t *filter, json_t *offered)
{
    const char *name, *word;
    json_t *values, *unused;
    json_object_foreach (offered, name, values) {
        struct mb_label wanted = mb_param_text("", json_object_get(filter, name));
        if (json_object_get(values, wanted.text) != NULL)
            continue;
        struct mb_label choices = {""};
        json_object_foreach (values, word, unused)
            mb_label_add(&choices, ", ", word);
        return mb_fail(MB_ERR_ARG, "the benchmark '%s' has no point with %s=%s, only with: %s",
                       bench, name, wanted.text, choices.text);
    }
    return mb_fail(MB_ERR_ARG, "the benchmark '%s' has no point with %s", bench,
                   mb_params_text(filter).text);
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
    if (choices->memory != 0 && (choices->memory & MB_KIND(MB_MEMORY_HOST)) == 0 &&
        (!plan->bench->on_device || mb_field_integer(filter, "bytes") == 0))
        return MB_OK;
    choose_number(filter, "bytes", &plan->choices.bytes);
    choose_number(filter, "depth", &plan->choices.depths);
    if (engine[0] != NULL)
        plan->choices.engines = engine;
    if (op[0] != NULL)
        plan->choices.ops = op;
    if (json_is_integer(json_object_get(filter, "ranks")))
        plan->choices.ranks = (int)mb_field_number(filter, "ranks");
    /* A quick run's shorter lists would hide a point that is asked for by name. */
    if (json_object_size(filter) > 0)
        plan->choices.quick = false;
    json_t *offered = json_object();
    mb_status status = add_points(plan, filter, offered) || json_object_size(filter) == 0
                           ? MB_OK
                           : no_point(name, filter, offered);
    json_decref(offered);
    return status;
}

static mb_status check_ranks(const struct mb_planned *item)
{
    int most = item->bench->most_ranks;
    if (most == 0 || item->point.ranks <= most)
        return MB_OK;
    return mb_fail(MB_ERR_ARG,
                   "the benchmark '%s' takes at most %d ranks, not %d: give a lower -n, or test a "
                   "whole cluster with 'matchbench accept'",
                   item->bench->name, most, item->point.ranks);
}

mb_status mb_plan_make(json_t *wanted, const struct mb_bench_choices *choices, struct mb_plan *plan)
{
    *plan = (struct mb_plan){.hosts = mb_machine_host_count()};
    mb_status status = MB_OK;
    for (size_t i = 0; i < json_array_size(wanted) && status == MB_OK; i++)
        status = add_entry(plan, json_array_get(wanted, i), choices);
    for (size_t i = 0; i < plan->count && status == MB_OK; i++)
        status = check_ranks(&plan->items[i]);
    return status;
}

void mb_plan_free(struct mb_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        json_decref(plan->items[i].point.params);
    free(plan->items);
}
