/* The benchmark "pairs". One rank speaks for each host, and the hosts meet as in a round-robin
 * tournament, so that n hosts need n turns. On one host, its ranks stand in for hosts. */
#include "bench/rank/flow.h"
#include "impl/util/clock.h"
#include "results/stats/outlier.h"
#include "support/json.h"
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MOST_HOSTS 400 /* the records grow with their square, and the gathers with their cube */
#define WINDOW 8
#define SLOW_MESSAGE (20 * MB_MS)

/* Where a rank is. */
struct home {
    char name[72];
    char boot[40]; /* the same in every namespace of one machine */
    int processor;
};

struct ends {
    int count;
    int mine;           /* this rank's end, or -1 */
    int *ranks;         /* of each end */
    struct home *homes; /* of each rank */
    bool one_host;
};

static void plan_metric(struct mb_plan *plan, const char *metric, const char *unit, uint64_t bytes)
{
    struct mb_values sizes = mb_plan_bytes(plan, MB_VALUES(bytes), MB_VALUES(bytes));
    int chosen = mb_plan_choices(plan)->ranks;
    int ranks = chosen > 0 ? chosen : (int)mb_max(2, (size_t)plan->hosts);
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

static const struct home *home_of(const struct ends *ends, int end)
{
    return &ends->homes[ends->ranks[end]];
}

/* Network namespaces of one machine may share its name, so their numbers tell them apart. */
static json_t *name_end(const struct ends *ends, int end)
{
    if (ends->one_host)
        return json_sprintf("rank %d", end);
    const char *name = home_of(ends, end)->name;
    for (int other = 0; other < ends->count; other++) {
        if (other != end && strcmp(name, home_of(ends, other)->name) == 0)
            return mb_json_textf("%s#%d", name, end);
    }
    return mb_json_text(name);
}

static struct home *gather_homes(struct mb_block *block)
{
    struct home mine = {.processor = sched_getcpu()};
    gethostname(mine.name, sizeof mine.name - 1);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file == NULL || fgets(mine.boot, sizeof mine.boot, file) == NULL)
        snprintf(mine.boot, sizeof mine.boot, "host %d", mb_ep_host(block->ep, block->rank));
    if (file != NULL)
        fclose(file);
    struct home *homes = mb_block_memory(block, (size_t)block->ranks * sizeof mine);
    mb_rank_allgather(block->harness, &mine, sizeof mine, homes);
    return homes;
}

static struct ends find_ends(struct mb_block *block)
{
    struct ends ends = {.mine = -1,
                        .ranks = mb_block_memory(block, (size_t)block->ranks * sizeof(int)),
                        .homes = gather_homes(block),
                        .one_host = true};
    for (int rank = 0; rank < block->ranks; rank++)
        ends.one_host &= mb_ep_host(block->ep, rank) == 0;
    for (int rank = 0; rank < block->ranks; rank++) {
        if (!ends.one_host && mb_ep_host(block->ep, rank) != ends.count)
            continue;
        if (rank == block->rank)
            ends.mine = ends.count;
        ends.ranks[ends.count++] = rank;
    }
    return ends;
}

/* Whether all ends are on one machine, and some of them on one processor. */
static bool are_crowded(const struct ends *ends)
{
    bool shared = false;
    for (int a = 1; a < ends->count; a++) {
        if (strcmp(home_of(ends, a)->boot, home_of(ends, 0)->boot) != 0)
            return false;
        for (int b = 0; b < a; b++)
            shared |= home_of(ends, a)->processor == home_of(ends, b)->processor;
    }
    return shared;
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

/* A whole window could outlast the timeout on a very slow link, which one message fills anyway. */
static void choose_window(struct mb_flow *flow)
{
    size_t widest = flow->window;
    uint64_t fastest = UINT64_MAX;
    flow->window = 1;
    for (int try = 0; try < 2; try++) {
        uint64_t start = mb_clock_ns();
        mb_flow_stream(flow, 1);
        fastest = mb_min(fastest, mb_clock_ns() - start);
        mb_rank_step(flow->block->harness);
    }
    flow->window = fastest > SLOW_MESSAGE ? 1 : widest;
    if (flow->leads)
        mb_messages_tell(flow->block, flow->data.rank, flow->window);
    else
        flow->window = mb_messages_hear(flow->block, flow->data.rank);
    mb_block_method(flow->block, "window", json_sprintf("%d, or 1 on a very slow link", WINDOW));
}

static double measure_pair(struct mb_block *block, int peer)
{
    size_t bytes = mb_block_number(block, "bytes");
    bool streams = mb_block_is(block, "metric", "bandwidth");
    mb_loop_fn *loop = streams ? mb_flow_stream : mb_flow_ping_pong;
    struct mb_flow flow;
    mb_rank_label(block->harness, "measuring the link to rank %d", peer);
    mb_flow_open(block, peer, bytes, streams ? mb_min(WINDOW, mb_flow_window(bytes)) : 1, &flow);
    if (streams)
        choose_window(&flow);
    double ns = mb_block_time_pair(block, peer, loop, &flow);
    mb_flow_check(&flow, !streams || !flow.leads, loop, &flow);
    return streams ? 1e9 * (double)(bytes * flow.window) / ns : ns / 2;
}

static double measure_on(struct mb_block *block, int peer, int processor)
{
    cpu_set_t own;
    cpu_set_t lent;
    CPU_ZERO(&lent);
    CPU_SET(processor, &lent);
    bool moved = sched_getaffinity(0, sizeof own, &own) == 0 &&
                 sched_setaffinity(0, sizeof lent, &lent) == 0;
    double figure = measure_pair(block, peer);
    if (moved)
        sched_setaffinity(0, sizeof own, &own);
    return figure;
}

/* On a crowded machine, pairs that ran at once would measure the scheduler. They go one by one,
 * each on the processors of the first two ends. */
static double take_turn(struct mb_block *block, const struct ends *ends, int turn, bool crowded)
{
    int other = ends->mine >= 0 ? opponent(ends->mine, turn, ends->count) : -1;
    if (!crowded)
        return other >= 0 ? measure_pair(block, ends->ranks[other]) : 0;
    double figure = 0;
    for (int leader = 0; leader < ends->count; leader++) {
        if (opponent(leader, turn, ends->count) < leader)
            continue;
        if (ends->mine == leader || other == leader)
            figure =
                measure_on(block, ends->ranks[other], home_of(ends, other == leader)->processor);
        mb_rank_barrier_still(block->harness);
    }
    return figure;
}

static void report(struct mb_block *block, const struct ends *ends, const double *by_turn)
{
    json_t *names = json_array();
    for (int end = 0; end < ends->count; end++)
        json_array_append_new(names, name_end(ends, end));
    int turns = (ends->count - 1) | 1;
    for (int from = 0; from < ends->count; from++) {
        for (int to = from + 1; to < ends->count; to++) {
            int turn = (from + (to == turns ? from : to)) % turns;
            json_t *params = json_pack("{s:O, s:O}", "from", json_array_get(names, from), "to",
                                       json_array_get(names, to));
            mb_block_figure_of(block, params, NULL,
                               by_turn[(size_t)turn * block->ranks + ends->ranks[from]]);
        }
    }
    json_decref(names);
}

static void run(struct mb_block *block)
{
    if (!mb_messages_fits(block, mb_block_number(block, "bytes")))
        return;
    struct ends ends = find_ends(block);
    bool crowded = are_crowded(&ends);
    int turns = (ends.count - 1) | 1;
    size_t ranks = (size_t)block->ranks;
    double *by_turn =
        mb_block_memory(block, (block->rank == 0 ? turns : 1) * ranks * sizeof(double));
    for (int turn = 0; turn < turns; turn++) {
        double figure = take_turn(block, &ends, turn, crowded);
        mb_rank_allgather(block->harness, &figure, sizeof figure,
                          block->rank == 0 ? by_turn + turn * ranks : by_turn);
    }
    mb_block_method(block, "turns",
                    json_string(crowded ? "one pair at a time: the ends share processors"
                                        : "every end at once"));
    if (block->rank == 0)
        report(block, &ends, by_turn);
}

static void conclude(const struct mb_measured *point, json_t *findings)
{
    if (json_object_get(point->figures[0].params, "from") == NULL)
        return;
    json_t *pairs = json_array();
    for (size_t i = 0; i < point->count; i++)
        json_array_append_new(pairs, mb_measure_record(point, &point->figures[i]));
    json_t *sentences = mb_outliers_find(pairs, NULL);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        json_array_append_new(findings, json_pack("{s:O}", "text", json_array_get(sentences, i)));
    json_decref(sentences);
    json_decref(pairs);
}

MB_BENCH(pairs, .summary = "latency and bandwidth between every pair of hosts", .order = 100,
         .plan = plan, .run = run, .on_device = true, .conclude = conclude,
         .most_ranks = MOST_HOSTS)
