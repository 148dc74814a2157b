/* The benchmark "pairs". One rank speaks for each host, and the hosts meet as in a round-robin
 * tournament, so that n hosts need n turns. On one host, its ranks stand in for hosts. */
#include "bench/flow.h"
#include "harness/machine.h"
#include "results/outlier.h"
#include "results/value.h"
#include <string.h>
#include <unistd.h>

#define WINDOW 8
#define NAME_SIZE 72

struct ends {
    int count;
    int mine;      /* this rank's end, or -1 */
    int *ranks;    /* of each end */
    json_t *names; /* of each end */
};

static void plan_metric(struct mb_plan *plan, const char *metric, const char *unit, uint64_t bytes)
{
    struct mb_values sizes = mb_plan_bytes(plan, MB_VALUES(bytes), MB_VALUES(bytes));
    int hosts = mb_machine_host_count();
    int ranks = hosts > 1 && mb_plan_wishes(plan)->ranks == 0 ? hosts : mb_plan_group(plan);
    for (size_t i = 0; i < sizes.count; i++) {
        if (sizes.at[i] == 0 && strcmp(unit, "B/s") == 0)
            continue;
        json_t *params =
            json_pack("{s:I, s:s}", "bytes", (json_int_t)sizes.at[i], "metric", metric);
        mb_plan_add(plan, (struct mb_point){params, unit, .ranks = ranks});
    }
}

static void plan(struct mb_plan *plan)
{
    plan_metric(plan, "latency", "ns", 8);
    plan_metric(plan, "bandwidth", "B/s", 128 << 10);
}

/* Network namespaces of one machine share its name, so their numbers tell them apart. */
static json_t *name_end(const struct ends *ends, int end, const char *hostnames, bool one_host)
{
    if (one_host)
        return json_sprintf("rank %d", end);
    const char *name = hostnames + (size_t)ends->ranks[end] * NAME_SIZE;
    for (int other = 0; other < ends->count; other++) {
        if (other != end && strcmp(name, hostnames + (size_t)ends->ranks[other] * NAME_SIZE) == 0)
            return mb_value_textf("%s#%d", name, end);
    }
    return mb_value_text(name);
}

static struct ends find_ends(struct mb_block *block)
{
    bool one_host = true;
    for (int rank = 0; rank < block->ranks; rank++)
        one_host &= mb_ep_host(block->ep, rank) == 0;
    struct ends ends = {.mine = -1,
                        .ranks = mb_block_memory(block, (size_t)block->ranks * sizeof(int)),
                        .names = json_array()};
    for (int rank = 0; rank < block->ranks; rank++) {
        if (!one_host && mb_ep_host(block->ep, rank) != ends.count)
            continue;
        if (rank == block->rank)
            ends.mine = ends.count;
        ends.ranks[ends.count++] = rank;
    }
    char hostname[NAME_SIZE] = "";
    gethostname(hostname, sizeof hostname - 1);
    char *hostnames = mb_block_memory(block, (size_t)block->ranks * NAME_SIZE);
    mb_rank_allgather(block->harness, hostname, NAME_SIZE, hostnames);
    for (int end = 0; block->rank == 0 && end < ends.count; end++)
        json_array_append_new(ends.names, name_end(&ends, end, hostnames, one_host));
    return ends;
}

/* The circle method: with an odd number of turns, a and b meet when a + b is the turn. The one
 * that would meet itself meets the last end, if their number is even, and else rests (-1). */
static int opponent(int end, int turn, int ends)
{
    int turns = (ends - 1) | 1;
    if (end == turns)
        return turn % 2 == 0 ? turn / 2 : (turn + turns) / 2;
    int other = (turn - end + turns) % turns;
    if (other != end)
        return other;
    return turns < ends ? turns : -1;
}

static double measure_pair(struct mb_block *block, int peer)
{
    size_t bytes = mb_block_number(block, "bytes");
    bool streams = mb_block_is(block, "metric", "bandwidth");
    mb_loop_fn *loop = streams ? mb_flow_stream : mb_flow_ping_pong;
    struct mb_flow flow;
    mb_rank_label(block->harness, "measuring the link to rank %d", peer);
    mb_flow_open(block, peer, bytes, streams ? mb_min(WINDOW, mb_flow_window(bytes)) : 1, &flow);
    double ns = mb_block_time_pair(block, peer, loop, &flow);
    mb_flow_check(&flow, !streams || !flow.leads, loop, &flow);
    return streams ? 1e9 * (double)(bytes * flow.window) / ns : ns / 2;
}

static void report(struct mb_block *block, const struct ends *ends, const double *by_turn)
{
    for (int from = 0; from < ends->count; from++) {
        for (int to = from + 1; to < ends->count; to++) {
            int turns = (ends->count - 1) | 1;
            int turn = (from + (to == turns ? from : to)) % turns;
            json_t *params = json_pack("{s:O, s:O}", "from", json_array_get(ends->names, from),
                                       "to", json_array_get(ends->names, to));
            mb_block_figure_of(block, params, NULL,
                               by_turn[(size_t)turn * block->ranks + ends->ranks[from]]);
        }
    }
}

static void run(struct mb_block *block)
{
    if (!mb_traffic_fits(block, mb_block_number(block, "bytes")))
        return;
    struct ends ends = find_ends(block);
    int turns = (ends.count - 1) | 1;
    size_t ranks = (size_t)block->ranks;
    double *by_turn =
        mb_block_memory(block, (block->rank == 0 ? turns : 1) * ranks * sizeof(double));
    for (int turn = 0; turn < turns; turn++) {
        int other = ends.mine >= 0 ? opponent(ends.mine, turn, ends.count) : -1;
        double figure = other >= 0 ? measure_pair(block, ends.ranks[other]) : 0;
        mb_rank_allgather(block->harness, &figure, sizeof figure,
                          block->rank == 0 ? by_turn + turn * ranks : by_turn);
    }
    if (block->rank == 0)
        report(block, &ends, by_turn);
    json_decref(ends.names);
}

static bool same_figure(const json_t *a, const json_t *b)
{
    const json_t *first = json_object_get(a, "params");
    const json_t *second = json_object_get(b, "params");
    return mb_field_is(first, "metric", mb_field_text(second, "metric")) &&
           mb_field_number(first, "bytes") == mb_field_number(second, "bytes");
}

static void name_outliers(json_t *pairs, json_t *findings)
{
    json_t *sentences = mb_outliers_find(pairs, NULL);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        json_array_append_new(findings, json_pack("{s:O}", "text", json_array_get(sentences, i)));
    json_decref(sentences);
    json_array_clear(pairs);
}

/* The records of one figure follow each other. */
static void conclude(json_t *measures, json_t *findings)
{
    json_t *pairs = json_array();
    for (size_t i = 0; i < json_array_size(measures); i++) {
        json_t *measure = json_array_get(measures, i);
        if (json_object_get(json_object_get(measure, "params"), "from") != NULL)
            json_array_append(pairs, measure);
        if (json_array_size(pairs) > 0 && !same_figure(measure, json_array_get(measures, i + 1)))
            name_outliers(pairs, findings);
    }
    json_decref(pairs);
}

MB_BENCH(pairs, .summary = "latency and bandwidth between every pair of hosts", .order = 100,
         .plan = plan, .run = run, .conclude = conclude)
