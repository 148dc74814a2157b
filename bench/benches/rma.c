/* The benchmarks "put" and "get". Rank 0 accesses a window of rank 1, which waits in a receive.
 * The MPI adapter has no windows, so there they are points of mpi_rma. */
#include "bench/mpi/run.h"
#include "bench/rank/flow.h"
#include "harness/rank/gpu.h"
#include <matchbench/rma.h>

struct access {
    struct mb_block *block;
    bool puts;
    char *memory; /* rank 0's buffers, or rank 1's window */
    size_t bytes;
    size_t window;
    size_t stride; /* between the places where the accesses of a window land */
    mb_remote *remote;
    mb_counter *counter;
    uint64_t started;
};

static void plan_metric(struct mb_plan *plan, const char *metric, const char *unit,
                        struct mb_values sizes)
{
    for (size_t i = 0; i < sizes.count; i++) {
        if (sizes.at[i] == 0)
            continue;
        json_t *params =
            json_pack("{s:I, s:s}", "bytes", (json_int_t)sizes.at[i], "metric", metric);
        mb_plan_add(plan, (struct mb_point){params, unit});
    }
}

static void plan(struct mb_plan *plan)
{
    plan_metric(plan, "latency", "ns",
                mb_plan_bytes(plan, MB_VALUES(8, 4 << 10, 64 << 10), MB_VALUES(8)));
    plan_metric(plan, "bandwidth", "B/s",
                mb_plan_bytes(plan, MB_VALUES(4 << 10, 64 << 10, 1 << 20), MB_VALUES(1 << 20)));
}

static inline void start_one(struct access *access, size_t lands_at)
{
    struct mb_block *block = access->block;
    unsigned polls = 0;
    mb_status status;
    do {
        status = access->puts ? mb_put(block->ep, access->remote, lands_at, access->memory,
                                       access->bytes, access->counter)
                              : mb_get(block->ep, access->remote, 0, access->memory + lands_at,
                                       access->bytes, access->counter);
    } while (MB_UNLIKELY(status < 0) && mb_messages_retry(block, status, &polls));
    access->started++;
}

static void loop(void *context, uint64_t count)
{
    struct access *access = context;
    struct mb_block *block = access->block;
    if (block->rank != 0) {
        mb_messages_await(block, 0);
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        for (size_t k = 0; k < access->window; k++)
            start_one(access, k * access->stride);
        mb_block_must(block, mb_counter_wait(block->ep, access->counter, access->started));
    }
    mb_messages_signal(block, 1);
}

static void check_landed(const struct access *access, uint64_t seed)
{
    for (size_t k = 0; k < access->window; k++)
        mb_block_check(access->block, access->memory + k * access->stride, 0, access->bytes, seed);
}

static double time_and_check(struct access *access)
{
    struct mb_block *block = access->block;
    bool is_source = access->puts == (block->rank == 0);
    if (is_source)
        mb_block_fill(block, access->memory, 0, access->bytes, 0);
    double ns = mb_block_time(block, loop, access);
    if (is_source)
        mb_block_fill(block, access->memory, 0, access->bytes, 1);
    else
        check_landed(access, 0);
    mb_rank_barrier(block->harness);
    loop(access, 1);
    if (!is_source)
        check_landed(access, 1);
    return ns;
}

static void run(struct mb_block *block, bool puts)
{
    bool streams = mb_block_is(block, "metric", "bandwidth");
    size_t bytes = mb_block_number(block, "bytes");
    if (!mb_messages_fits(block, bytes))
        return;
    if (block->site != NULL && mb_rank_gpu() != NULL) {
        mb_block_skip(block, "MPI's windows are measured in host memory only");
        return;
    }
    if (block->site != NULL) {
        mb_bench_run_on_mpi(block, puts ? "put" : "get");
        return;
    }
    if ((mb_ep_attr(block->ep)->capabilities & MB_CAP_RMA) == 0) {
        mb_block_skip(block, "the target lacks the capability '%s'",
                      mb_capability_name(MB_CAP_RMA));
        return;
    }
    struct access access = {.block = block,
                            .puts = puts,
                            .bytes = bytes,
                            .window = streams ? mb_flow_window(bytes) : 1,
                            .stride = mb_flow_stride(bytes)};
    size_t size = puts == (block->rank == 0) ? bytes : (access.window - 1) * access.stride + bytes;
    access.memory = mb_block_buffer(block, size);
    struct mb_window_key key = {{0}};
    struct mb_window_key keys[2];
    mb_window *window = NULL;
    if (block->rank == 1)
        mb_block_must(block, mb_window_open(block->ep, access.memory, size, &key, &window));
    mb_rank_allgather(block->harness, &key, sizeof key, keys);
    if (block->rank == 0) {
        mb_block_must(block, mb_remote_open(block->ep, 1, &keys[1], &access.remote));
        mb_block_must(block, mb_counter_open(&access.counter));
    }
    double ns = time_and_check(&access);
    if (block->rank == 0) {
        mb_remote_close(block->ep, access.remote);
        mb_counter_close(access.counter);
    } else {
        mb_window_close(block->ep, window);
    }
    mb_block_figure(block, streams ? 1e9 * (double)(bytes * access.window) / ns : ns);
    mb_block_method(block, "window", json_integer((json_int_t)access.window));
    mb_block_method(block, "buffers", json_string(streams ? MB_FLOW_OWN_BUFFERS : "reused"));
}

static void run_put(struct mb_block *block)
{
    run(block, true);
}

static void run_get(struct mb_block *block)
{
    run(block, false);
}

MB_BENCH(put, .summary = "time until one put is known to have landed, or bytes a second",
         .order = 54, .plan = plan, .run = run_put, .site = "rma", .on_device = true)
MB_BENCH(get, .summary = "time until one get has returned, or bytes a second", .order = 56,
         .plan = plan, .run = run_get, .site = "rma", .on_device = true)
