#include "bench/rank/flow.h"
#include "bench/mpi/load.h"
#include "bench/rank/conditions.h"
#include "impl/util/clock.h"
#include "support/buffers.h"
#include <matchbench/transport.h>
#include <string.h>

#define WINDOW_BYTES ((size_t)16 << 20)
#define FRESH_SEED (UINT64_C(1) << 32)

/* Rotated buffers last as long as the rank, and each block goes on where the last one stopped. */
static struct {
    char *out;
    char *in;
    size_t size;
    size_t at;
} arena;

static void plan_sizes(struct mb_plan *plan, const char *unit, const char *buffers,
                       struct mb_values sizes)
{
    for (size_t i = 0; i < sizes.count; i++) {
        /* An empty message has no bandwidth, and no buffer to rotate. */
        if (sizes.at[i] == 0 && (strcmp(unit, "B/s") == 0 || strcmp(buffers, "rotated") == 0))
            continue;
        json_t *params =
            json_pack("{s:I, s:s}", "bytes", (json_int_t)sizes.at[i], "buffers", buffers);
        mb_plan_add(plan, (struct mb_point){.params = params, .unit = unit});
    }
}

void mb_flow_plan(struct mb_plan *plan, const char *unit, const struct mb_flow_sizes *sizes)
{
    plan_sizes(plan, unit, "reused", mb_plan_bytes(plan, sizes->reused, sizes->quick));
    plan_sizes(plan, unit, "rotated",
               mb_plan_bytes(plan, sizes->rotated, MB_VALUES(sizes->quick_rotated)));
    if (sizes->separate.count > 0)
        plan_sizes(plan, unit, "separate",
                   mb_plan_bytes(plan, sizes->separate, (struct mb_values){0}));
}

size_t mb_flow_window(size_t bytes)
{
    return mb_max(1, mb_min(MB_MAX_WINDOW, WINDOW_BYTES / mb_max(bytes, 1)));
}

size_t mb_flow_stride(size_t bytes)
{
    return mb_round_up(bytes, MB_CACHE_LINE);
}

static void grow_arena(struct mb_block *block, size_t size)
{
    mb_buffer_free_pages(arena.out);
    mb_buffer_free_pages(arena.in);
    arena.out = mb_buffer_alloc_pages(size);
    arena.in = mb_buffer_alloc_pages(size);
    if (arena.out == NULL || arena.in == NULL)
        mb_block_fail(block, "no memory for two rotating buffers of %zu bytes", size);
    arena.size = size;
    mb_block_fill(block, arena.in, 0, size, 2 * FRESH_SEED);
    mb_block_fill(block, arena.out, 0, size, (uint64_t)block->rank);
}

static void open_rotated(struct mb_flow *flow)
{
    struct mb_block *block = flow->block;
    size_t stride = mb_flow_stride(flow->bytes);
    size_t wanted = mb_max(2 * mb_conditions_last_cache(), flow->window * stride);
    size_t mine[2] = {mb_round_up(wanted, 4096), arena.at};
    size_t *first = mb_block_memory(block, (size_t)block->ranks * sizeof mine);
    mb_rank_allgather(block->harness, mine, sizeof mine, first);
    if (first[0] > arena.size)
        grow_arena(block, first[0]);
    size_t slots = arena.size / stride;
    size_t at = (first[1] / stride + 1) % slots * stride;
    flow->out = (struct mb_flow_buffers){arena.out, at, at, stride, (slots - 1) * stride};
    flow->in = flow->out;
    flow->in.base = arena.in;
    mb_block_method(block, "buffers", json_sprintf("rotated over %zu MiB", arena.size >> 20));
}

/* At 8 B the adapter would cost an MPI library several percent. But a planted fault lies in the
 * endpoint, and only the endpoint's waits give way to ranks that share a processor. */
static const struct mb_flow_loops *find_direct_loops(struct mb_block *block)
{
    void *adapter;
    const bool *crowded = mb_ep_extension(block->ep, "mpi.crowded", &adapter);
    if (crowded == NULL || *crowded || json_is_true(json_object_get(block->site, "planted")))
        return NULL;
    return mb_bench_site_symbol(block, "mb_flow_direct_loops");
}

void mb_flow_open(struct mb_block *block, int peer, size_t bytes, size_t window,
                  struct mb_flow *flow)
{
    *flow = (struct mb_flow){
        .block = block,
        .data = mb_messages_key(peer, MB_TAG_DATA),
        .ack = mb_messages_key(peer, MB_TAG_SIGNAL),
        .bytes = bytes,
        .window = window,
        .leads = block->rank < peer,
        .direct = find_direct_loops(block),
    };
    if (flow->direct != NULL)
        mb_block_method(block, "calls", json_string(MB_FLOW_DIRECT_CALLS));
    mb_block_method(block, "window", json_integer((json_int_t)window));
    if (mb_block_is(block, "buffers", "rotated")) {
        open_rotated(flow);
        return;
    }
    size_t stride = mb_flow_stride(bytes);
    flow->in = (struct mb_flow_buffers){mb_block_buffer(block, window * stride), .stride = stride,
                                        .last = (window - 1) * stride};
    if (mb_block_is(block, "buffers", "separate")) {
        flow->out = flow->in;
        flow->out.base = mb_block_buffer(block, window * stride);
        mb_block_fill(block, flow->out.base, 0, window * stride, (uint64_t)block->rank);
        mb_block_method(block, "buffers", json_string("one at each end for each of a window"));
        return;
    }
    flow->out.base = mb_block_buffer(block, bytes);
    mb_block_fill(block, flow->out.base, 0, bytes, (uint64_t)block->rank);
    mb_block_method(
        block, "buffers",
        json_string(window > 1 ? MB_FLOW_OWN_BUFFERS : "reused: one to send and one to receive"));
}

void mb_flow_ping_pong(void *context, uint64_t count)
{
    struct mb_flow *flow = context;
    if (flow->direct != NULL) {
        flow->direct->ping_pong(flow, count);
        return;
    }
    struct mb_block *block = flow->block;
    for (uint64_t i = 0; i < count; i++) {
        char *out = mb_flow_next(&flow->out);
        char *in = mb_flow_next(&flow->in);
        if (flow->leads) {
            mb_messages_send(block, flow->data, out, flow->bytes);
            mb_messages_recv(block, flow->data, in, flow->bytes);
        } else {
            mb_messages_recv(block, flow->data, in, flow->bytes);
            mb_messages_send(block, flow->data, out, flow->bytes);
        }
    }
}

/* Start a window of sends, or of receives. Each caller gets a loop of its own with no test of
 * sends, and the loop works on copies, which stay in registers across the calls. */
static MB_INLINE void start_window(struct mb_flow *flow, bool sends, mb_request **reqs)
{
    struct mb_block *block = flow->block;
    struct mb_key peer = flow->data;
    struct mb_flow_buffers buffers = sends ? flow->out : flow->in;
    size_t bytes = flow->bytes;
    for (mb_request **req = reqs, **end = reqs + flow->window; req < end; req++) {
        char *buf = mb_flow_next(&buffers);
        if (sends)
            *req = NULL;
        mb_status status = sends ? mb_send(block->ep, peer, buf, bytes, req)
                                 : mb_recv(block->ep, peer, buf, bytes, req);
        if (MB_UNLIKELY(status < 0) && mb_messages_retry(block, status, &(unsigned){0}))
            *req = sends ? mb_messages_isend(block, peer, buf, bytes)
                         : mb_messages_irecv(block, peer, buf, bytes);
    }
    *(sends ? &flow->out : &flow->in) = buffers;
}

static inline void start_sends(struct mb_flow *flow, mb_request **reqs)
{
    start_window(flow, true, reqs);
}

static inline void post_receives(struct mb_flow *flow, mb_request **reqs)
{
    start_window(flow, false, reqs);
}

void mb_flow_stream(void *context, uint64_t count)
{
    struct mb_flow *flow = context;
    if (flow->direct != NULL) {
        flow->direct->stream(flow, count);
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        if (flow->leads) {
            start_sends(flow, flow->reqs);
            mb_messages_wait(flow->block, flow->reqs, flow->window);
            mb_messages_recv(flow->block, flow->ack, NULL, 0);
        } else {
            post_receives(flow, flow->reqs);
            mb_messages_wait(flow->block, flow->reqs, flow->window);
            mb_messages_send(flow->block, flow->ack, NULL, 0);
        }
    }
}

void mb_flow_exchange(void *context, uint64_t count)
{
    struct mb_flow *flow = context;
    if (flow->direct != NULL) {
        flow->direct->exchange(flow, count);
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        post_receives(flow, flow->reqs);
        start_sends(flow, flow->reqs + flow->window);
        mb_messages_wait(flow->block, flow->reqs, 2 * flow->window);
    }
}

/* Whether the messages of a window are sent from different places. */
static bool sources_differ(const struct mb_flow *flow)
{
    return flow->out.stride != 0;
}

static void fill_next(struct mb_flow *flow, struct mb_flow_buffers buffers, uint64_t seed)
{
    for (size_t i = 0; i < (sources_differ(flow) ? flow->window : 1); i++) {
        mb_flow_next(&buffers);
        mb_block_fill(flow->block, buffers.base, buffers.previous, flow->bytes, seed);
    }
}

/* A message's bytes depend on the offset that it was sent from. */
static void check_previous(const struct mb_flow *flow, const struct mb_flow_buffers *in,
                           uint64_t seed)
{
    size_t sent_from = sources_differ(flow) ? in->previous : 0;
    mb_block_check(flow->block, in->base + (in->previous - sent_from), sent_from, flow->bytes,
                   seed);
}

void mb_flow_check(struct mb_flow *flow, bool receives, mb_loop_fn *loop, void *context)
{
    uint64_t own = (uint64_t)flow->block->rank;
    uint64_t peer = (uint64_t)flow->data.rank;
    struct mb_flow_buffers out = flow->out;
    struct mb_flow_buffers in = flow->in;
    if (receives)
        check_previous(flow, &in, peer);
    fill_next(flow, out, FRESH_SEED + own);
    loop(context, 1);
    for (size_t i = 0; receives && i < flow->window; i++) {
        mb_flow_next(&in);
        check_previous(flow, &in, FRESH_SEED + peer);
    }
    if (out.base == arena.out) {
        fill_next(flow, out, own);
        arena.at = flow->out.at;
    }
}

double *mb_flow_time_singly(struct mb_flow *flow, size_t count)
{
    double *one_way = mb_block_memory(flow->block, count * sizeof *one_way);
    mb_flow_ping_pong(flow, 1);
    uint64_t before = mb_clock_ns();
    for (size_t i = 0; i < count; i++) {
        mb_flow_ping_pong(flow, 1);
        mb_rank_step(flow->block->harness);
        uint64_t after = flow->leads ? mb_clock_ns() : before;
        one_way[i] = (double)(after - before) / 2;
        before = after;
    }
    return one_way;
}
