/* The figures that a benchmark would give, without running it. */
#include "cli/figures.h"
#include "bench/runner/plan.h"
#include <string.h>

/* The metrics that differ from their point in unit, or in which way is better. tests/profiles.sh
 * holds this table against what the benchmarks record. */
static const struct metric {
    const char *bench;
    const char *name; /* NULL for all the rest */
    const char *unit;
    const char *better; /* where the unit misleads */
    bool any_size;      /* it has a size that the point has not */
} metrics[] = {
    {"incast", "fairness", "%"},
    {"loggp", "fit", "%", "none"},
    {"loggp", "curve", "ns", "none", .any_size = true},
    {"loggp", NULL, "ns", "none"},
    {"overlap", "overlap", "%"},
    {"unexpected", "sender_memory", "B", "none"},
    {"unexpected", "backpressure", "msg", "none"},
    {"unexpected", "recovery", "ns"},
};

static struct metric metric_of(const char *bench, const struct mb_point *point, const char *name)
{
    for (size_t i = 0; i < MB_COUNT(metrics); i++)
        if (strcmp(metrics[i].bench, bench) == 0 &&
            (metrics[i].name == NULL || strcmp(metrics[i].name, name) == 0))
            return metrics[i];
    return (struct metric){.unit = point->unit};
}

/* Returns the new figure's parameters. */
static json_t *add_figure(json_t *figures, const struct mb_point *point, const char *unit,
                          const char *better)
{
    json_t *params = json_copy(point->params);
    json_array_append_new(
        figures, json_pack("{so ss ss*}", "params", params, "unit", unit, "better", better));
    return params;
}

static void add_figures(json_t *figures, const char *bench, const struct mb_point *point)
{
    for (const char *const *name = point->metrics; name != NULL && *name != NULL; name++) {
        struct metric metric = metric_of(bench, point, *name);
        json_t *params = add_figure(figures, point, metric.unit, metric.better);
        json_object_set_new(params, "metric", json_string(*name));
        if (metric.any_size)
            json_object_set_new(params, "bytes", json_null());
    }
    if (point->metrics != NULL)
        return;
    json_t *params = add_figure(figures, point, point->unit, NULL);
    if (strcmp(bench, "pairs") == 0) {
        json_object_set_new(params, "from", json_null());
        json_object_set_new(params, "to", json_null());
    }
}

static struct mb_values chosen(const json_t *params, const char *name)
{
    const json_t *value = json_object_get(params, name);
    return json_is_integer(value) ? MB_VALUES((uint64_t)json_integer_value(value))
                                  : (struct mb_values){0};
}

json_t *mb_figures_of(const char *bench, const json_t *params)
{
    struct mb_bench_choices choices = {
        .bytes = chosen(params, "bytes"),
        .depths = chosen(params, "depth"),
        .engines = mb_bench_engines(),
        .ops = mb_bench_ops,
        .ranks = (int)json_integer_value(json_object_get(params, "ranks")),
    };
    json_t *wanted = json_pack("[{ss}]", "bench", bench);
    json_t *figures = json_array();
    struct mb_plan plan;
    if (mb_plan_make(wanted, &choices, &plan) == MB_OK)
        for (size_t i = 0; i < plan.count; i++)
            add_figures(figures, bench, &plan.items[i].point);
    mb_plan_free(&plan);
    json_decref(wanted);
    return figures;
}
