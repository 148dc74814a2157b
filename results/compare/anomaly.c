/* Figures of one target that are slower than its other figures show they need be. Many are held
 * against each other, so their intervals must lie apart with a margin, at like floors. */
#include "results/compare/anomaly.h"
#include "impl/util/compiler.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "support/globs.h"
#include "support/json.h"
#include <math.h>
#include <stdlib.h>

#define SIZE_MARGIN 1.1
#define EQUIVALENT_MARGIN 1.25 /* calls that are timed apart find their buffers in cache */

/* The benchmarks in which a figure is for one message or call of its "bytes". */
#define BY_SIZE "latency, bandwidth, bibandwidth, rate, iovec, put, get, coll, mpi_*"

/* What gives a collective's result, at the same bytes for each rank: one call, or two in turn. */
static const struct equivalent {
    const char *op; /* a glob */
    const char *ops[2];
    const char *form; /* in place of "blocking" */
} equivalents[] = {
    {"allreduce", {"reduce", "bcast"}},
    {"reduce", {"allreduce"}},
    {"gather", {"gatherv"}},
    {"gather", {"allgather"}},
    {"gatherv", {"allgatherv"}},
    {"scatter", {"scatterv"}},
    {"scatter", {"alltoall"}},
    {"allgather", {"allgatherv"}},
    {"alltoall", {"alltoallv"}},
    {"alltoall", {"alltoallw"}},
    {"alltoallv", {"alltoallw"}},
    {"reduce_scatter_block", {"reduce_scatter"}},
    {"neighbor_allgather", {"neighbor_allgatherv"}},
    {"neighbor_alltoall", {"neighbor_alltoallv"}},
    {"*", .form = "nonblocking"},
};

/* The worst case of one kind so far. */
struct worst {
    const json_t *slow;
    double ratio;
    json_t *text;
    size_t figures; /* that are slow in this way */
};

static json_t *param_of(const json_t *measure, const char *name)
{
    return json_object_get(json_object_get(measure, "params"), name);
}

/* The time of one message or call, in ns. NAN if the figure has none, or is not to be trusted. */
static struct mb_estimate time_of(const json_t *measure)
{
    struct mb_estimate seen = mb_figure_estimate(measure);
    bool is_time = mb_field_is(measure, "unit", "ns");
    double work = mb_field_is(measure, "unit", "msg/s") ? 1e9
                  : mb_field_is(measure, "unit", "B/s")
                      ? 1e9 * mb_json_as_number(param_of(measure, "bytes"))
                      : NAN;
    if (!(seen.low > 0) || mb_figure_is_unknown(measure) ||
        mb_figure_direction(measure) != (is_time ? -1 : 1) ||
        json_array_size(json_object_get(measure, "warnings")) > 0)
        return (struct mb_estimate){NAN, NAN, NAN};
    return is_time ? seen
                   : (struct mb_estimate){work / seen.value, work / seen.high, work / seen.low};
}

/* Returns whether the intervals are apart. how names what is quick. */
static bool weigh(struct worst *worst, const json_t *slow, struct mb_estimate quick, double margin,
                  const char *how)
{
    struct mb_estimate time = time_of(slow);
    if (!(time.low > margin * quick.high))
        return false;
    if (time.value / quick.value > worst->ratio) {
        json_decref(worst->text);
        worst->slow = slow;
        worst->ratio = time.value / quick.value;
        worst->text = mb_json_textf("%s takes %s%s, and %s only %s", mb_figure_name(slow).text,
                                    mb_unit_text(time.value, "ns").text,
                                    mb_field_is(slow, "unit", "ns") ? "" : " a message", how,
                                    mb_unit_text(quick.value, "ns").text);
    }
    return true;
}

/* The key of the same figure with another value for a parameter. Takes the reference to it. */
static char *key_with(const json_t *measure, const char *name, json_t *value)
{
    json_t *params = json_copy(json_object_get(measure, "params"));
    json_object_set_new(params, name, value);
    char *key = mb_figure_key(measure, params);
    json_decref(params);
    return key;
}

static bool has_quicker_larger(struct worst *worst, const json_t *small, const json_t *sizes)
{
    bool found = false;
    size_t index;
    json_t *large;
    json_array_foreach (sizes, index, large)
        if (mb_json_as_number(param_of(large, "bytes")) >
                mb_json_as_number(param_of(small, "bytes")) &&
            mb_figure_floors_agree(small, large))
            found |= weigh(worst, small, time_of(large), SIZE_MARGIN,
                           mb_param_text("bytes", param_of(large, "bytes")).text);
    return found;
}

static struct worst find_larger(const json_t *measures)
{
    struct worst worst = {0};
    json_t *curves = json_object(), *measure, *sizes;
    size_t index;
    json_array_foreach (measures, index, measure) {
        if (!mb_globs_fit(BY_SIZE, mb_field_text(measure, "bench")))
            continue;
        char *key = key_with(measure, "bytes", json_null());
        json_array_append(mb_json_group(curves, key), measure);
        free(key);
    }
    const char *key;
    json_object_foreach (curves, key, sizes)
        json_array_foreach (sizes, index, measure)
            worst.figures += has_quicker_larger(&worst, measure, sizes);
    json_decref(curves);
    return worst;
}

static bool is_quicker(struct worst *worst, const json_t *measure,
                       const struct equivalent *equivalent, const json_t *by_key)
{
    const json_t *params = json_object_get(measure, "params");
    const char *form = equivalent->form;
    if (!mb_globs_fit(equivalent->op, mb_field_text(params, "op")) ||
        (form != NULL && !mb_field_is(params, "form", "blocking")))
        return false;
    const char *const *parts = form != NULL ? (const char *const[]){form, NULL} : equivalent->ops;
    struct mb_estimate sum = {0};
    struct mb_label how = {""};
    for (size_t i = 0; i < MB_COUNT(equivalent->ops) && parts[i] != NULL; i++) {
        char *key = key_with(measure, form != NULL ? "form" : "op", json_string(parts[i]));
        const json_t *part = json_object_get(by_key, key);
        free(key);
        if (part == NULL || !mb_figure_floors_agree(measure, part))
            return false;
        struct mb_estimate time = time_of(part);
        sum =
            (struct mb_estimate){sum.value + time.value, sum.low + time.low, sum.high + time.high};
        mb_label_add(&how, " plus ", form != NULL ? "its nonblocking form" : parts[i]);
    }
    return weigh(worst, measure, sum, EQUIVALENT_MARGIN, how.text);
}

static struct worst find_equivalents(const json_t *measures)
{
    struct worst worst = {0};
    json_t *by_key = json_object(), *measure;
    size_t index;
    json_array_foreach (measures, index, measure) {
        if (!mb_globs_fit("coll, mpi_coll", mb_field_text(measure, "bench")))
            continue;
        char *key = mb_figure_key(measure, json_object_get(measure, "params"));
        json_object_set(by_key, key, measure);
        free(key);
    }
    const char *key;
    json_object_foreach (by_key, key, measure) {
        bool found = false;
        for (size_t i = 0; i < MB_COUNT(equivalents); i++)
            found |= is_quicker(&worst, measure, &equivalents[i], by_key);
        worst.figures += found;
    }
    json_decref(by_key);
    return worst;
}

static void add_finding(json_t *findings, const char *kind, const char *than, struct worst worst)
{
    if (worst.figures == 0)
        return;
    json_t *text = worst.figures == 1
                       ? json_incref(worst.text)
                       : mb_json_textf("%zu figures are slower than %s; at worst, %s",
                                       worst.figures, than, json_string_value(worst.text));
    json_array_append_new(findings,
                          json_pack("{ss ss ss ss sO so}", "type", "finding", "target",
                                    mb_field_text(worst.slow, "target"), "bench",
                                    mb_field_text(worst.slow, "bench"), "kind", kind, "params",
                                    json_object_get(worst.slow, "params"), "text", text));
    json_decref(worst.text);
}

json_t *mb_anomalies(const json_t *measures)
{
    json_t *findings = json_array(), *by_target = mb_json_group_by(measures, "target"), *own;
    const char *target;
    json_object_foreach (by_target, target, own) {
        add_finding(findings, "larger_is_quicker", "a larger message", find_larger(own));
        add_finding(findings, "equivalent_is_quicker", "other calls that do the same",
                    find_equivalents(own));
    }
    json_decref(by_target);
    return findings;
}
