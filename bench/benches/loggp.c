/* The benchmark "loggp": a message of n bytes takes o_send + L + o_recv + nG, and small ones
 * follow each other at intervals of g. */
#include "bench/curve.h"
#include "bench/rank/flow.h"
#include "impl/util/clock.h"
#include "impl/util/text.h"
#include "results/stats/stats.h"
#include "support/json.h"
#include <math.h>

#define SMALL 8
#define LARGEST (1 << 20)
#define MOST_SIZES 64
#define OVERHEAD_TRIPS 101

/* Each size has this fraction of a block's time. */
#define SHARE_OF_AIM 5

static void plan(struct mb_plan *plan)
{
    static const char *const metrics[] = {"L", "o_send", "o_recv", "g", "G", "fit", "curve", NULL};
    mb_plan_add(plan, (struct mb_point){json_object(), .unit = "ns", .metrics = metrics});
}

/* The next size after bytes: two to an octave, and both sides of each edge that is declared. */
static size_t next_size(const struct mb_attr *attr, size_t bytes)
{
    size_t octave = 16;
    while (2 * octave <= bytes)
        octave *= 2;
    size_t middle = octave + octave / 2;
    size_t next = bytes < octave ? octave : bytes < middle ? middle : 2 * octave;
    for (size_t i = 0; i < MB_MAX_EDGES; i++) {
        if (attr->edges[i] >= bytes)
            next = mb_min(next, attr->edges[i] + (attr->edges[i] == bytes));
    }
    return next;
}

static size_t measure_curve(struct mb_block *block, size_t largest, struct mb_curve_point *curve)
{
    struct mb_attr *attrs = mb_block_memory(block, 2 * sizeof *attrs);
    mb_rank_allgather(block->harness, mb_ep_attr(block->ep), sizeof *attrs, attrs);
    size_t count = 0;
    for (size_t bytes = SMALL; bytes <= largest && count < MOST_SIZES;
         bytes = next_size(attrs, bytes)) {
        struct mb_flow flow;
        mb_flow_open(block, 1 - block->rank, bytes, 1, &flow);
        double ns = mb_block_time_pair(block, 1 - block->rank, mb_flow_ping_pong, &flow) / 2;
        mb_flow_check(&flow, true, mb_flow_ping_pong, &flow);
        curve[count++] = (struct mb_curve_point){(double)bytes, ns, NAN, NAN};
    }
    return count;
}

/* Rank 0 times a send, makes no call until the answer must have come, and times its receive. */
static void measure_overheads(struct mb_flow *flow, double one_way, double *o_send, double *o_recv)
{
    double sends[OVERHEAD_TRIPS];
    double receives[OVERHEAD_TRIPS];
    for (size_t i = 0; i < OVERHEAD_TRIPS; i++) {
        mb_block_step(flow->block);
        if (!flow->leads) {
            mb_flow_ping_pong(flow, 1);
            continue;
        }
        uint64_t start = mb_clock_ns();
        mb_messages_send(flow->block, flow->data, flow->out.base, flow->bytes);
        uint64_t sent = mb_clock_ns();
        uint64_t answered = sent;
        while ((double)(answered - sent) < 6 * one_way)
            answered = mb_clock_ns();
        mb_messages_recv(flow->block, flow->data, flow->in.base, flow->bytes);
        receives[i] = (double)(mb_clock_ns() - answered) - mb_block_timer_cost();
        sends[i] = (double)(sent - start) - mb_block_timer_cost();
    }
    *o_send = flow->leads ? fmax(0, mb_stats_median(sends, OVERHEAD_TRIPS)) : NAN;
    *o_recv = flow->leads ? fmax(0, mb_stats_median(receives, OVERHEAD_TRIPS)) : NAN;
}

/* These describe a target and are not each a measure of its speed, so none is "better". */
static void report_term(struct mb_block *block, const char *name, const char *unit, double value)
{
    mb_block_extra(block, name, unit, value);
    mb_block_better(block, "none");
}

static void run(struct mb_block *block)
{
    size_t largest = mb_min(LARGEST, mb_ep_attr(block->ep)->max_message);
    struct mb_flow flow;
    mb_flow_open(block, 1 - block->rank, SMALL, MB_MAX_WINDOW, &flow);
    double gap = mb_block_time(block, mb_flow_stream, &flow) / MB_MAX_WINDOW;
    mb_flow_check(&flow, !flow.leads, mb_flow_stream, &flow);
    block->aim_ns /= SHARE_OF_AIM;
    struct mb_curve_point curve[MOST_SIZES] = {{0}};
    size_t count = measure_curve(block, largest, curve);
    double o_send;
    double o_recv;
    mb_flow_open(block, 1 - block->rank, SMALL, 1, &flow);
    measure_overheads(&flow, curve[0].ns, &o_send, &o_recv);
    mb_flow_check(&flow, true, mb_flow_ping_pong, &flow);

    struct mb_curve_line line = mb_curve_fit(curve, count);
    report_term(block, "L", "ns", line.start - o_send - o_recv);
    report_term(block, "o_send", "ns", o_send);
    report_term(block, "o_recv", "ns", o_recv);
    report_term(block, "g", "ns", gap);
    report_term(block, "G", "ns", line.slope);
    report_term(block, "fit", "%", 100 * line.fit);
    for (size_t i = 0; i < count; i++) {
        json_t *params =
            json_pack("{s:s, s:I}", "metric", "curve", "bytes", (json_int_t)curve[i].bytes);
        mb_block_figure_of(block, params, "ns", curve[i].ns);
        mb_block_better(block, "none");
    }
}

static void conclude(const struct mb_measured *point, json_t *findings)
{
    struct mb_curve_point curve[MOST_SIZES];
    size_t count = 0;
    for (size_t i = 0; i < point->count && count < MOST_SIZES; i++) {
        const struct mb_measure *figure = &point->figures[i];
        if (mb_field_is(figure->params, "metric", "curve"))
            curve[count++] = (struct mb_curve_point){mb_field_number(figure->params, "bytes"),
                                                     figure->median.value, figure->median.low,
                                                     figure->median.high};
    }
    for (size_t i = 0; i + 1 < count; i++) {
        if (!mb_curve_steps(curve, count, i))
            continue;
        uint64_t below = (uint64_t)curve[i].bytes;
        uint64_t above = (uint64_t)curve[i + 1].bytes;
        json_t *text = mb_json_textf("the protocol changes between %s and %s: latency steps by "
                                     "%+.0f%%",
                                     mb_text_size(below).text, mb_text_size(above).text,
                                     100 * (curve[i + 1].ns / curve[i].ns - 1));
        json_array_append_new(findings, json_pack("{s:o, s:[I, I]}", "text", text, "bytes",
                                                  (json_int_t)below, (json_int_t)above));
    }
}

MB_BENCH(loggp,
         .summary = "the LogGP terms (G for each byte), their fit, and where the protocol changes",
         .order = 110, .plan = plan, .run = run, .conclude = conclude)
