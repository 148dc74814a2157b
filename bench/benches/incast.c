/* The benchmark "incast": many senders to one receiver, alone or beside a quiet pair. */
#include "bench/rank/flow.h"
#include "results/stats/stats.h"

#define WINDOW 16
#define QUIET_BYTES 8
#define QUIET_TRIPS 200

enum { STOP, GO_ON };

/* The ranks above sink send to it. Each keeps a window in flight, and is told when to go on. */
struct incast {
    struct mb_block *block;
    int sink;
    size_t senders;
    size_t bytes;
    size_t window;
    char *buffers; /* on the sink, one for each of reqs */
    size_t stride;
    mb_request **reqs; /* on the sink, a window for each sender */
    size_t *waiting;   /* on the sink, the first unfinished receive of each window */
    uint64_t *windows; /* on the sink, how many it has had from each sender */
    uint64_t seed;     /* with a sender's rank added, of its payload */
};

static void plan(struct mb_plan *plan)
{
    static const char *const of_sink[] = {"throughput", "fairness", NULL};
    static const char *const of_quiet_pair[] = {"latency", NULL};
    const struct mb_bench_choices *choices = mb_plan_choices(plan);
    int ranks = (int)mb_max(3, (size_t)mb_plan_group(plan));
    struct mb_values sizes = mb_plan_bytes(plan, MB_VALUES(16 << 10), MB_VALUES(16 << 10));
    for (size_t i = 0; i < sizes.count; i++) {
        json_int_t bytes = (json_int_t)sizes.at[i];
        if (bytes == 0)
            continue;
        json_t *params =
            json_pack("{s:I, s:i, s:s}", "bytes", bytes, "ranks", ranks, "view", "sink");
        mb_plan_add(plan, (struct mb_point){params, "B/s", .ranks = ranks, .metrics = of_sink});
        if (ranks < 4 || choices->quick)
            continue;
        params = json_pack("{s:I, s:i, s:s}", "bytes", bytes, "ranks", ranks, "view", "quiet_pair");
        mb_plan_add(plan,
                    (struct mb_point){params, "ns", .ranks = ranks, .metrics = of_quiet_pair});
    }
}

static void fill_buffer(const struct incast *incast)
{
    struct mb_block *block = incast->block;
    if (block->rank > incast->sink)
        mb_block_fill(block, incast->buffers, 0, incast->bytes,
                      incast->seed + (uint64_t)block->rank);
}

static struct incast open_incast(struct mb_block *block, int sink, size_t bytes)
{
    size_t senders = (size_t)(block->ranks - sink - 1);
    size_t window = mb_min(WINDOW, mb_flow_window(bytes));
    size_t stride = mb_flow_stride(bytes);
    struct incast incast = {
        .block = block,
        .sink = sink,
        .senders = senders,
        .bytes = bytes,
        .window = window,
        .buffers = mb_block_buffer(block, block->rank == sink ? senders * window * stride : bytes),
        .stride = stride,
        .reqs = mb_block_memory(block, senders * window * sizeof(mb_request *)),
        .waiting = mb_block_memory(block, senders * sizeof(size_t)),
        .windows = mb_block_memory(block, senders * sizeof(uint64_t)),
    };
    fill_buffer(&incast);
    mb_block_method(block, "window", json_integer((json_int_t)window));
    mb_block_method(block, "buffers", json_string(MB_FLOW_OWN_BUFFERS));
    return incast;
}

static int rank_of(const struct incast *incast, size_t sender)
{
    return incast->sink + 1 + (int)sender;
}

static void send_until_told(struct incast *incast)
{
    struct mb_block *block = incast->block;
    while (mb_messages_hear(block, incast->sink) == GO_ON) {
        for (size_t i = 0; i < incast->window; i++)
            incast->reqs[i] = mb_messages_isend(block, mb_messages_key(incast->sink, MB_TAG_DATA),
                                                incast->buffers, incast->bytes);
        mb_messages_wait(block, incast->reqs, incast->window);
    }
}

static void ask_for_window(struct incast *incast, size_t sender)
{
    struct mb_key from = mb_messages_key(rank_of(incast, sender), MB_TAG_DATA);
    for (size_t i = sender * incast->window; i < (sender + 1) * incast->window; i++)
        incast->reqs[i] = mb_messages_irecv(incast->block, from,
                                            incast->buffers + i * incast->stride, incast->bytes);
    incast->waiting[sender] = 0;
    mb_messages_tell(incast->block, rank_of(incast, sender), GO_ON);
}

/* Whether this sender's window has just become whole. */
static bool poll_window(struct incast *incast, size_t sender)
{
    for (size_t *at = &incast->waiting[sender]; *at < incast->window;) {
        mb_status status =
            mb_test(incast->block->ep, incast->reqs[sender * incast->window + *at], NULL);
        if (status == MB_PENDING)
            return false;
        mb_block_must(incast->block, status);
        if (++*at == incast->window)
            return true;
    }
    return false;
}

/* Take count windows from whoever is fastest, and more until stop, if any, has finished. */
static void sink_windows(struct incast *incast, uint64_t count, mb_request *stop)
{
    uint64_t asked = incast->senders;
    for (size_t sender = 0; sender < incast->senders; sender++)
        ask_for_window(incast, sender);
    unsigned polls = 0;
    for (size_t active = incast->senders; active > 0; mb_relax(incast->block->ep, &polls)) {
        for (size_t sender = 0; sender < incast->senders; sender++) {
            if (!poll_window(incast, sender))
                continue;
            polls = 0;
            incast->windows[sender]++;
            if (asked++ < count || !mb_messages_finished(incast->block, &stop)) {
                ask_for_window(incast, sender);
            } else {
                mb_messages_tell(incast->block, rank_of(incast, sender), STOP);
                active--;
            }
        }
    }
}

static void check_buffers(const struct incast *incast)
{
    size_t count = incast->block->rank == incast->sink ? incast->senders * incast->window : 0;
    for (size_t i = 0; i < count; i++)
        mb_block_check(incast->block, incast->buffers + i * incast->stride, 0, incast->bytes,
                       incast->seed + (uint64_t)rank_of(incast, i / incast->window));
}

/* After timing: check what arrived, then check one more window, of new bytes.
 * The sink and every sender call this. */
static void check_twice(struct incast *incast)
{
    check_buffers(incast);
    incast->seed += (uint64_t)incast->block->ranks;
    fill_buffer(incast);
    if (incast->block->rank == incast->sink)
        sink_windows(incast, 0, NULL);
    else
        send_until_told(incast);
    check_buffers(incast);
}

/* An iteration is several windows a sender, so that a fast sender can take more than its share. */
#define TURNS 4

static void loop(void *context, uint64_t count)
{
    struct incast *incast = context;
    if (incast->block->rank == incast->sink)
        sink_windows(incast, count * TURNS * incast->senders, NULL);
    else
        send_until_told(incast);
}

/* Jain's index: 100 when all shares are equal, and 100 / senders when one sender has it all. */
static double fairness(const struct incast *incast)
{
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < incast->senders; i++) {
        sum += (double)incast->windows[i];
        squares += (double)incast->windows[i] * (double)incast->windows[i];
    }
    return 100 * sum * sum / ((double)incast->senders * squares);
}

static void measure_sink(struct mb_block *block, size_t bytes)
{
    struct incast incast = open_incast(block, 0, bytes);
    double ns = mb_block_time(block, loop, &incast);
    mb_block_extra(block, "throughput", "B/s",
                   1e9 * (double)(TURNS * incast.senders * incast.window * bytes) / ns);
    mb_block_extra(block, "fairness", "%", fairness(&incast));
    check_twice(&incast);
}

static void time_quiet_pair(struct mb_block *block, int sink)
{
    struct mb_flow flow;
    mb_flow_open(block, 1 - block->rank, QUIET_BYTES, 1, &flow);
    if (flow.leads)
        mb_messages_await(block, sink);
    double *one_way = mb_flow_time_singly(&flow, QUIET_TRIPS);
    if (flow.leads)
        mb_messages_signal(block, sink);
    mb_flow_check(&flow, true, mb_flow_ping_pong, &flow);
    mb_block_extra(block, "latency", "ns", mb_stats_median(one_way, QUIET_TRIPS));
    mb_block_tail(block, one_way, QUIET_TRIPS);
    mb_block_method(block, "timed_singly", json_integer(QUIET_TRIPS));
}

/* Ranks 0 and 1 start once the others' load has been seen to flow, and stop it when done. */
static void measure_quiet_pair(struct mb_block *block, size_t bytes)
{
    struct incast incast = open_incast(block, 2, bytes);
    if (block->rank < incast.sink) {
        time_quiet_pair(block, incast.sink);
    } else if (block->rank == incast.sink) {
        mb_request *stop = mb_messages_irecv(block, mb_messages_key(0, MB_TAG_SIGNAL), NULL, 0);
        sink_windows(&incast, 0, NULL);
        mb_messages_signal(block, 0);
        sink_windows(&incast, 0, stop);
        check_twice(&incast);
    } else {
        send_until_told(&incast);
        send_until_told(&incast);
        check_twice(&incast);
    }
}

static void run(struct mb_block *block)
{
    size_t bytes = mb_block_number(block, "bytes");
    if (!mb_messages_fits(block, bytes))
        return;
    if (mb_block_is(block, "view", "sink"))
        measure_sink(block, bytes);
    else
        measure_quiet_pair(block, bytes);
}

MB_BENCH(incast,
         .summary = "many senders to one: throughput and fairness, and 8 B latency on a quiet pair "
                    "beside them",
         .order = 90, .plan = plan, .run = run, .on_device = true)
