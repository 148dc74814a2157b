#include "results/stats/kernel_cause.h"
#include "impl/util/compiler.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "support/json.h"
#include <math.h>
#include <stdlib.h>

#define SMALL_BYTES 1024 /* between ranks that share memory, these need no kernel */
#define BEHIND 1.5       /* times the best target's time, from which a figure is odd */

struct cause {
    const char *kind;
    enum mb_kernel_count count;
    double cost;  /* in ns, of one that is counted: about the least that it takes */
    double share; /* of the time, from which it explains a figure */
    double least; /* count that is no accident */
    const char *event;
};

static const struct cause causes[] = {
    {"system_time", MB_KERNEL_SYSTEM, 1, 0.25, 16e6, NULL},
    {"page_faults", MB_KERNEL_FAULTS, 500, 0.1, 100, "a page fault"},
    {"context_switches", MB_KERNEL_SWITCHES, 2000, 0.1, 100, "a context switch"},
};

/* Each count, and the time in which it was counted. */
struct sums {
    double counts[MB_KERNEL_COUNTS];
    double spans[MB_KERNEL_COUNTS];
};

static void add_sums(struct sums *sums, const json_t *measure)
{
    size_t i;
    json_t *block;
    json_array_foreach (json_object_get(measure, "kernel"), i, block) {
        double span = mb_json_as_number(json_array_get(block, MB_KERNEL_SPAN));
        for (size_t k = 0; k < MB_KERNEL_COUNTS; k++) {
            double count = mb_json_as_number(json_array_get(block, k));
            if (count >= 0 && span > 0)
                sums->counts[k] += count, sums->spans[k] += span;
        }
    }
}

static double rate_of(const struct sums *sums, enum mb_kernel_count count)
{
    return sums->counts[count] / sums->spans[count];
}

/* The share of a figure's time that the cause accounts for; 0 if it was seen too seldom. */
static double share_of(const struct cause *cause, const json_t *measure)
{
    struct sums sums = {0};
    add_sums(&sums, measure);
    return sums.counts[cause->count] >= cause->least ? cause->cost * rate_of(&sums, cause->count)
                                                     : 0;
}

/* In these, one rank only waits, and what it does meanwhile is no part of the figure. */
static bool has_idle_rank(const json_t *measure)
{
    static const char *const benches[] = {"probe", "put", "get", "mpi_rma"};
    for (size_t i = 0; i < MB_COUNT(benches); i++) {
        if (mb_field_is(measure, "bench", benches[i]))
            return true;
    }
    return false;
}

/* Other benchmarks have their set-up in the counts, and a warning already names another cause. */
static bool can_be_explained(const json_t *measure)
{
    return mb_field_number(json_object_get(measure, "method"), "timed_ns") > 0 &&
           !has_idle_rank(measure) && mb_field_number(measure, "median") > 0 &&
           mb_figure_direction(measure) != 0 &&
           json_array_size(json_object_get(measure, "warnings")) == 0;
}

static const char *floor_kind(const json_t *measure)
{
    return mb_field_text(json_object_get(measure, "method"), "floor");
}

static double times_as_slow(const json_t *measure, const json_t *other)
{
    return pow(mb_field_number(other, "median") / mb_field_number(measure, "median"),
               mb_figure_direction(measure));
}

/* The quickest of the same figure's records that is well ahead on the same path, and free of the
 * cause; or NULL. */
static const json_t *find_rival(const struct cause *cause, const json_t *measure, const json_t *kin)
{
    const json_t *rival = NULL;
    size_t i;
    json_t *other;
    json_array_foreach (kin, i, other) {
        if (mb_field_is(json_object_get(other, "method"), "floor", floor_kind(measure)) &&
            mb_figure_floors_agree(measure, other) &&
            times_as_slow(measure, other) >=
                (rival != NULL ? times_as_slow(measure, rival) : BEHIND) &&
            share_of(cause, other) < cause->share / 2)
            rival = other;
    }
    return rival;
}

/* Some paths go through the kernel by design, so its time alone is odd only where none need to. */
static bool is_odd_alone(const struct cause *cause, const json_t *measure)
{
    return cause->event != NULL ||
           (mb_field_is(json_object_get(measure, "method"), "floor", "cache line") &&
            !(mb_field_number(json_object_get(measure, "params"), "bytes") > SMALL_BYTES));
}

static struct mb_label evidence(const struct cause *cause, const struct sums *sums)
{
    struct mb_label text = {""}, part;
    if (cause->event != NULL) {
        snprintf(text.text, sizeof text.text, "each rank has %s every %s", cause->event,
                 mb_unit_text(1 / rate_of(sums, cause->count), "ns").text);
        return text;
    }
    snprintf(text.text, sizeof text.text, "about %.0f%% of the time goes to the kernel",
             10 * round(10 * fmin(rate_of(sums, MB_KERNEL_SYSTEM), 1)));
    if (sums->counts[MB_KERNEL_CALLS] > 0) {
        snprintf(part.text, sizeof part.text, "with a system call every %s on each rank",
                 mb_unit_text(1 / rate_of(sums, MB_KERNEL_CALLS), "ns").text);
        mb_label_add(&text, ", ", part.text);
    }
    double yields = sums->counts[MB_KERNEL_YIELDS] / sums->counts[MB_KERNEL_CALLS];
    if (yields >= 0.5) {
        snprintf(part.text, sizeof part.text, "%.0f%% of them sched_yield", 100 * yields);
        mb_label_add(&text, ", ", part.text);
    }
    return text;
}

static char *key_of(const json_t *measure)
{
    return mb_figure_key(measure, json_object_get(measure, "params"));
}

/* NULL if the cause explains none of one target's figures. It names the first that it does. */
static json_t *explain(const struct cause *cause, const json_t *own, const json_t *by_figure)
{
    const json_t *first = NULL, *first_rival = NULL;
    struct sums sums = {0};
    size_t count = 0, i;
    json_t *measure;
    json_array_foreach (own, i, measure) {
        if (share_of(cause, measure) < cause->share)
            continue;
        char *key = key_of(measure);
        const json_t *rival = find_rival(cause, measure, json_object_get(by_figure, key));
        free(key);
        if (rival == NULL && !is_odd_alone(cause, measure))
            continue;
        if (count++ == 0)
            first = measure, first_rival = rival;
        add_sums(&sums, measure);
    }
    if (first == NULL)
        return NULL;
    struct mb_label behind = {""}, more = {""};
    if (first_rival != NULL)
        snprintf(behind.text, sizeof behind.text, " (%.1f times as slow as %.200s)",
                 times_as_slow(first, first_rival), mb_field_text(first_rival, "target"));
    if (count > 1)
        snprintf(more.text, sizeof more.text, " and %zu more figure%s", count - 1,
                 count > 2 ? "s" : "");
    return json_pack("{s:s, s:O, s:O, s:s, s:O, s:o}", "type", "finding", "target",
                     json_object_get(first, "target"), "bench", json_object_get(first, "bench"),
                     "kind", cause->kind, "params", json_object_get(first, "params"), "text",
                     mb_json_textf("in %s%s%s, %s", mb_figure_name(first).text, behind.text,
                                   more.text, evidence(cause, &sums).text));
}

json_t *mb_kernel_causes(const json_t *measures)
{
    json_t *findings = json_array(), *by_target = json_object(), *by_figure = json_object(), *item;
    size_t i;
    json_array_foreach (measures, i, item) {
        if (!can_be_explained(item))
            continue;
        char *key = key_of(item);
        json_array_append(mb_json_group(by_figure, key), item);
        json_array_append(mb_json_group(by_target, mb_field_text(item, "target")), item);
        free(key);
    }
    const char *target;
    json_object_foreach (by_target, target, item) {
        for (i = 0; i < MB_COUNT(causes); i++) {
            json_t *finding = explain(&causes[i], item, by_figure);
            if (finding != NULL)
                json_array_append_new(findings, finding);
        }
    }
    json_decref(by_target);
    json_decref(by_figure);
    return findings;
}
