/* Finding the hosts and links that stand out among pairs of hosts. */
#include "results/stats/outlier.h"
#include "results/record/unit.h"
#include "support/json.h"
#include "support/memory.h"
#include <math.h>

#define STANDS_OUT 1.5  /* times worse than a good pair */
#define WHOLE_HOST 0.75 /* the share of its pairs that must stand out */
#define MAX_NAMED 10

/* A figure as a cost, so that more is always worse. */
static struct mb_estimate cost_of(const json_t *pair)
{
    struct mb_estimate figure = mb_figure_estimate(pair);
    if (mb_figure_direction(pair) <= 0)
        return figure;
    return (struct mb_estimate){1 / figure.value, 1 / figure.high, 1 / figure.low};
}

/* The pair a quarter of the way from best to worst. One bad host in four spoils half the pairs,
 * so the median would not do. */
static const json_t *good_pair(const json_t *pairs)
{
    double *costs = mb_memory_or_exit(calloc(json_array_size(pairs) + 1, sizeof *costs));
    size_t index;
    json_t *pair;
    json_array_foreach (pairs, index, pair)
        costs[index] = cost_of(pair).value;
    size_t count = mb_stats_sort(costs, json_array_size(pairs));
    double good = count > 0 ? costs[(count - 1) / 4] : NAN;
    free(costs);
    json_array_foreach (pairs, index, pair) {
        if (cost_of(pair).value == good)
            return pair;
    }
    return NULL;
}

static bool looks_slow(const json_t *pair, const json_t *good)
{
    return cost_of(pair).value >= STANDS_OUT * cost_of(good).value;
}

/* A pair with no figure stands out too. Intervals that overlap, or are missing, do not. */
static bool stands_out(const json_t *pair, const json_t *good)
{
    struct mb_estimate cost = cost_of(pair);
    return isnan(cost.value) || (looks_slow(pair, good) && cost.low > cost_of(good).high);
}

struct mb_label mb_pair_host(const json_t *pair, const char *end)
{
    return mb_param_text("", json_object_get(json_object_get(pair, "params"), end));
}

/* hosts has, for each host, whether each of its pairs stands out. Returns the set of the hosts
 * for which most do. Its value is true for one that has a fast pair with another of them. */
static json_t *find_suspects(json_t *hosts, const json_t *pairs, const json_t *good)
{
    json_t *suspects = json_object();
    const char *host;
    json_t *flags;
    json_object_foreach (hosts, host, flags) {
        size_t slow = mb_json_count_true(flags);
        if (slow >= 2 && (double)slow >= WHOLE_HOST * (double)json_array_size(flags))
            json_object_set_nocheck(suspects, host, json_false());
    }
    size_t index;
    json_t *pair;
    json_array_foreach (pairs, index, pair) {
        struct mb_label from = mb_pair_host(pair, "from");
        struct mb_label to = mb_pair_host(pair, "to");
        if (json_object_get(suspects, from.text) != NULL &&
            json_object_get(suspects, to.text) != NULL && !stands_out(pair, good) &&
            !looks_slow(pair, good)) {
            json_object_set_nocheck(suspects, from.text, json_true());
            json_object_set_nocheck(suspects, to.text, json_true());
        }
    }
    return suspects;
}

/* Two slow hosts make a slow pair, so suspects that make a fast one only share a slow way out. */
static void name_hosts(json_t *suspects, const json_t *hosts, const char *usual, json_t *sentences)
{
    size_t grouped = 0;
    const char *host, *example = NULL;
    json_t *has_fast_pair;
    json_object_foreach (suspects, host, has_fast_pair) {
        const json_t *flags = json_object_get(hosts, host);
        if (json_is_true(has_fast_pair))
            example = grouped++ == 0 ? host : example;
        else
            json_array_append_new(
                sentences, mb_json_textf("host %s stands out: %zu of its %zu pairs are at least %g "
                                         "times worse than the usual %s, or have no figure",
                                         host, mb_json_count_true(flags), json_array_size(flags),
                                         STANDS_OUT, usual));
    }
    if (grouped > 0)
        json_array_append_new(
            sentences, mb_json_textf("%zu hosts, such as %s, are fast to a few others and slow to "
                                     "the rest: look at the links between switches",
                                     grouped, example));
}

static void name_links(const json_t *slow, const json_t *named, const char *usual,
                       json_t *sentences)
{
    size_t links = 0;
    size_t index;
    json_t *pair;
    json_array_foreach (slow, index, pair) {
        struct mb_label from = mb_pair_host(pair, "from");
        struct mb_label to = mb_pair_host(pair, "to");
        if (json_object_get(named, from.text) == NULL && json_object_get(named, to.text) == NULL &&
            ++links <= MAX_NAMED)
            json_array_append_new(
                sentences,
                mb_json_textf("the link between %s and %s stands out: %s, against the usual %s",
                              from.text, to.text, mb_figure_text(pair).text, usual));
    }
    if (links > MAX_NAMED)
        json_array_append_new(sentences,
                              mb_json_textf("%zu more links stand out", links - MAX_NAMED));
}

json_t *mb_outliers_find(const json_t *pairs, json_t *slow_out)
{
    json_t *sentences = json_array();
    const json_t *good = good_pair(pairs);
    if (good == NULL)
        return sentences;
    json_t *hosts = json_object();
    json_t *slow = json_array();
    size_t untold = 0;
    size_t index;
    json_t *pair;
    json_array_foreach (pairs, index, pair) {
        bool bad = stands_out(pair, good);
        untold += looks_slow(pair, good) && isnan(cost_of(pair).low + cost_of(good).high);
        if (bad)
            json_array_append(slow, pair);
        for (int end = 0; end < 2; end++)
            json_array_append(
                mb_json_group(hosts, mb_pair_host(pair, end == 0 ? "from" : "to").text),
                json_boolean(bad));
    }
    struct mb_unit_text usual =
        mb_unit_text(mb_field_number(good, "median"), mb_field_text(good, "unit"));
    json_t *named = find_suspects(hosts, pairs, good);
    name_hosts(named, hosts, usual.text, sentences);
    name_links(slow, named, usual.text, sentences);
    if (untold > 0)
        json_array_append_new(
            sentences,
            mb_json_textf("%zu pair%s slow, but one round gives no interval: run more --rounds",
                          untold, untold == 1 ? " looks" : "s look"));
    json_array_extend(slow_out, slow);
    json_decref(named);
    json_decref(slow);
    json_decref(hosts);
    return sentences;
}
