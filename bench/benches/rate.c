/* The benchmark "rate". Each even rank streams to the next one; each thread has its own tags. */
#include "bench/rank/flow.h"
#include <pthread.h>

#define THREADS 2

/* Starting the threads is inside the timed loop, so their slices are longer. */
#define THREADED_AIM 4

struct stream {
    struct mb_flow flow;
    uint64_t count;
    pthread_t thread;
};

struct rate {
    struct mb_block *block;
    size_t threads;
    struct stream streams[THREADS];
};

static void add_point(struct mb_plan *plan, uint64_t bytes, int pairs, int threads)
{
    json_t *params = json_pack("{s:I, s:i, s:i}", "bytes", (json_int_t)bytes, "pairs", pairs,
                               "threads", threads);
    mb_plan_add(plan, (struct mb_point){params, "msg/s", 2 * pairs, .threads = threads > 1});
}

static void plan(struct mb_plan *plan)
{
    struct mb_values sizes = mb_plan_bytes(plan, MB_VALUES(8, 64, 512), MB_VALUES(8, 512));
    const struct mb_bench_choices *choices = mb_plan_choices(plan);
    int most_pairs = choices->quick && choices->ranks == 0 ? 1 : mb_plan_group(plan) / 2;
    for (size_t i = 0; i < sizes.count; i++)
        add_point(plan, sizes.at[i], 1, 1);
    for (int pairs = 2; pairs < 2 * most_pairs; pairs *= 2)
        add_point(plan, sizes.at[0], pairs < most_pairs ? pairs : most_pairs, 1);
    if (!choices->quick)
        add_point(plan, sizes.at[0], 1, THREADS);
}

static void *run_stream(void *context)
{
    struct stream *stream = context;
    mb_flow_stream(&stream->flow, stream->count);
    return NULL;
}

static void loop(void *context, uint64_t count)
{
    struct rate *rate = context;
    bool several_pairs = rate->block->ranks > 2;
    if (several_pairs)
        mb_messages_start_together(rate->block);
    for (size_t i = 1; i < rate->threads; i++) {
        rate->streams[i].count = count;
        if (pthread_create(&rate->streams[i].thread, NULL, run_stream, &rate->streams[i]) != 0)
            mb_block_fail(rate->block, "cannot start a thread");
    }
    mb_flow_stream(&rate->streams[0].flow, count);
    for (size_t i = 1; i < rate->threads; i++)
        pthread_join(rate->streams[i].thread, NULL);
    if (several_pairs)
        mb_messages_end_together(rate->block);
}

static void run(struct mb_block *block)
{
    size_t bytes = mb_block_number(block, "bytes");
    if (!mb_messages_fits(block, bytes))
        return;
    struct rate rate = {.block = block, .threads = mb_block_number(block, "threads")};
    size_t window = mb_flow_window(bytes);
    for (size_t i = 0; i < rate.threads; i++) {
        struct mb_flow *flow = &rate.streams[i].flow;
        mb_flow_open(block, block->rank ^ 1, bytes, window, flow);
        flow->data.tag = MB_TAG_FREE + 2 * i;
        flow->ack.tag = flow->data.tag + 1;
    }
    if (rate.threads > 1)
        block->aim_ns *= THREADED_AIM;
    double ns = mb_block_time(block, loop, &rate);
    for (size_t i = 0; i < rate.threads; i++) {
        struct mb_flow *flow = &rate.streams[i].flow;
        mb_flow_check(flow, !flow->leads, mb_flow_stream, flow);
    }
    mb_block_figure(block,
                    1e9 * (double)(window * rate.threads * mb_block_number(block, "pairs")) / ns);
}

MB_BENCH(rate, .summary = "messages a second over all pairs and threads, in acknowledged windows",
         .order = 40, .plan = plan, .run = run, .on_device = true, .site = "flow")
