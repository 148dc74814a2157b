/* The figures that a benchmark would give, without running it. */
#include "cli/figures.h"
#include "bench/plan.h"
#include "results/value.h"
#include <matchbench/coll.h>
#include <string.h>

/* A plan lists points, and a point of these benchmarks gives several figures in place of one.
 * tests/profiles.sh holds this table against what they record. */
static const struct metric {
    const char *bench;
    const char *name;
    const char *unit;
    const char *better; /* where the unit misleads */
    const char *view;   /* of the points that give it; NULL for all */
    bool any_size;      /* it has a size that the point has not */
} metrics[] = {
    {"incast", "throughput", "B/s", .view = "sink"},
    {"incast", "fairness", "%", .view = "sink"},
    {"incast", "latency", "ns", .view = "quiet_pair"},
    {"loggp", "L", "ns", "none"},
    {"loggp", "o_send", "ns", "none"},
    {"loggp", "o_recv", "ns", "none"},
    {"loggp", "g", "ns", "none"},
    {"loggp", "G", "ns", "none"},
    {"loggp", "fit", "%", "none"},
    {"loggp", "curve", "ns", "none", .any_size = true},
    {"overlap", "overlap", "%"},
    {"overlap", "alone", "ns"},
    {"overlap", "post", "ns"},
    {"overlap", "wait", "ns"},
    {"overlap", "cpu", "ns"},
    {"unexpected", "memory", "B"},
    {"unexpected", "sender_memory", "B", "none"},
    {"unexpected", "backpressure", "msg", "none"},
    {"unexpected", "recovery", "ns"},
};

/* Returns the new figure's parameters. */
static json_t *add_figure(json_t *figures, const struct mb_point *point, const char *unit,
                          const char *better)
{
    json_t *params = json_copy(point->params);
    json_t *figure = json_pack("{so ss ss*}", "params", params, "unit", unit, "better", better);
    return json_array_append_new(figures, figure) == 0 ? params : NULL;
}

static void add_figures(json_t *figures, const char *bench, const struct mb_point *point)
{
    size_t before = json_array_size(figures);
    for (const struct metric *metric = metrics; metric < metrics + MB_COUNT(metrics); metric++) {
        if (strcmp(metric->bench, bench) != 0 ||
            (metric->view != NULL && !mb_field_is(point->params, "view", metric->view)))
            continue;
        json_t *params = add_figure(figures, point, metric->unit, metric->better);
        json_object_set_new(params, "metric", json_string(metric->name));
        if (metric->any_size)
            json_object_set_new(params, "bytes", json_null());
    }
    if (json_array_size(figures) > before)
        return;
    json_t *params = add_figure(figures, point, point->unit, NULL);
    if (strcmp(bench, "pairs") == 0) {
        json_object_set_new(params, "from", json_null());
        json_object_set_new(params, "to", json_null());
    }
}

static struct mb_values wished(const json_t *params, const char *name)
{
    const json_t *value = json_object_get(params, name);
    return json_is_integer(value) ? MB_VALUES((uint64_t)json_integer_value(value))
                                  : (struct mb_values){0};
}

json_t *mb_figures_of(const char *bench, const json_t *params)
{
    const char *engines[MB_ENGINE_NATIVE + 2] = {NULL};
    const char *ops[MB_COLL_REDUCE_SCATTER + 2] = {NULL};
    for (enum mb_engine engine = 0; engine <= MB_ENGINE_NATIVE; engine++)
        engines[engine] = mb_engine_name(engine);
    for (enum mb_coll_kind kind = 0; kind <= MB_COLL_REDUCE_SCATTER; kind++)
        ops[kind] = mb_coll_kind_name(kind);
    struct mb_wishes wishes = {
        .bytes = wished(params, "bytes"),
        .depths = wished(params, "depth"),
        .engines = engines,
        .ops = ops,
        .ranks = (int)json_integer_value(json_object_get(params, "ranks")),
    };
    json_t *wanted = json_pack("[{ss}]", "bench", bench);
    json_t *figures = json_array();
    struct mb_plan plan;
    if (mb_plan_make(wanted, &wishes, &plan) == MB_OK)
        for (size_t i = 0; i < plan.count; i++)
            add_figures(figures, bench, &plan.items[i].point);
    mb_plan_free(&plan);
    json_decref(wanted);
    return figures;
}
