#include "bench/benches/coll_fixture.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "results/stats/stats.h"
#include "support/buffers.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <stdio.h>
#include <string.h>

enum { CLOCK_TRIPS = 32, NOTICE_TRIALS = 15, FEWEST_SAMPLES = 5, WARM_UPS = 3 };

/* A kind past the last if the engines have no such operation. */
static enum mb_coll_kind kind_of(const char *op)
{
    enum mb_coll_kind kind = 0;
    while (kind <= MB_COLL_REDUCE_SCATTER && strcmp(op, mb_coll_kind_name(kind)) != 0)
        kind++;
    return kind;
}

const char *const *mb_bench_fixture_engines(const struct mb_plan *plan)
{
    static const char *const own[] = {MB_BENCH_OWN_ENGINE, NULL};
    const char *const *chosen = mb_plan_choices(plan)->engines;
    return chosen != NULL ? chosen : own;
}

void mb_bench_fixture_plan(struct mb_plan *plan, const char *op, uint64_t bytes, const char *engine,
                           json_t *more_params, const char *const *metrics)
{
    if (kind_of(op) > MB_COLL_REDUCE_SCATTER) {
        json_decref(more_params);
        return;
    }
    int ranks = mb_plan_choices(plan)->ranks != 0 ? mb_plan_choices(plan)->ranks : 2;
    json_t *params = json_pack("{s:s, s:I, s:i, s:s}", "op", op, "bytes",
                               (json_int_t)(strcmp(op, "barrier") == 0 ? 0 : bytes), "ranks", ranks,
                               "engine", engine);
    json_object_update(params, more_params);
    json_decref(more_params);
    bool threads = strcmp(engine, "thread") == 0;
    mb_plan_add(plan, (struct mb_point){.params = params,
                                        .unit = "ns",
                                        .ranks = ranks,
                                        .threads = threads,
                                        .metrics = metrics,
                                        .needs = MB_CAP_ORDER | (threads ? MB_CAP_THREADS : 0)});
}

/* ---- The payload ---- */

static bool reduces(enum mb_coll_kind kind)
{
    return kind == MB_COLL_REDUCE || kind == MB_COLL_ALLREDUCE || kind == MB_COLL_REDUCE_SCATTER;
}

static size_t blocks_sent(const struct mb_bench_fixture *fixture)
{
    enum mb_coll_kind kind = fixture->desc.kind;
    bool all =
        kind == MB_COLL_SCATTER || kind == MB_COLL_ALLTOALL || kind == MB_COLL_REDUCE_SCATTER;
    return all ? (size_t)fixture->block->ranks : 1;
}

static size_t blocks_received(const struct mb_bench_fixture *fixture)
{
    enum mb_coll_kind kind = fixture->desc.kind;
    if ((kind == MB_COLL_REDUCE || kind == MB_COLL_GATHER) && fixture->block->rank != 0)
        return 0;
    bool all = kind == MB_COLL_GATHER || kind == MB_COLL_ALLGATHER || kind == MB_COLL_ALLTOALL;
    return all ? (size_t)fixture->block->ranks : 1;
}

/* An element of a rank's input: never 0, and small enough that every sum is exact. */
static unsigned input(uint64_t round, int rank, size_t index)
{
    return 1 + mb_random_mix(round << 56 ^ (uint64_t)rank << 40 ^ index) % 200;
}

static unsigned expected(const struct mb_bench_fixture *fixture, uint64_t round, size_t count,
                         size_t index)
{
    size_t own = blocks_sent(fixture) > 1 ? (size_t)fixture->block->rank * count : 0;
    if (!reduces(fixture->desc.kind))
        return input(round, (int)(index / count), own + index % count);
    unsigned sum = 0;
    for (int rank = 0; rank < fixture->block->ranks; rank++)
        sum += input(round, rank, own + index);
    return sum;
}

static void run_checked(struct mb_bench_fixture *fixture, uint64_t round)
{
    struct mb_block *block = fixture->block;
    const struct mb_coll_desc *desc = &fixture->desc;
    bool real = reduces(desc->kind);
    size_t count = desc->bytes / (real ? sizeof(float) : 1);
    void *in = desc->kind == MB_COLL_BCAST && block->rank == 0 ? desc->recv : (void *)desc->send;
    size_t sent = blocks_sent(fixture) * desc->bytes;
    size_t received = blocks_received(fixture) * desc->bytes;
    void *copy = fixture->copy;
    mb_buffer_set(desc->recv, 0, received);
    for (size_t i = 0; i < blocks_sent(fixture) * count; i++) {
        if (real)
            ((float *)copy)[i] = (float)input(round, block->rank, i);
        else
            ((unsigned char *)copy)[i] = (unsigned char)input(round, block->rank, i);
    }
    mb_buffer_write(in, copy, sent);
    mb_block_step(block);
    mb_block_must(block, mb_coll_run(fixture->group, desc));
    mb_buffer_read(desc->recv, copy, received);
    for (size_t i = 0; i < blocks_received(fixture) * count; i++) {
        float seen = real ? ((float *)copy)[i] : (float)((unsigned char *)copy)[i];
        if (seen != (float)expected(fixture, round, count, i))
            mb_block_corrupt(block, "%s of %zu bytes: element %zu is wrong on rank %d",
                             mb_coll_kind_name(desc->kind), desc->bytes, i, block->rank);
    }
    mb_block_step(block);
}

/* ---- Starting together ---- */

/* Replace each of count values by its greatest on any rank. */
static void take_greatest(struct mb_bench_fixture *fixture, double *values, size_t count)
{
    struct mb_coll_desc desc = {.size = sizeof desc,
                                .kind = MB_COLL_ALLREDUCE,
                                .send = MB_IN_PLACE,
                                .recv = values,
                                .bytes = count * sizeof *values,
                                .reduction = {.op = MB_OP_MAX, .type = MB_TYPE_DOUBLE}};
    mb_block_must(fixture->block, mb_coll_run(fixture->control, &desc));
}

double mb_bench_fixture_median(struct mb_bench_fixture *fixture, double *values, size_t count)
{
    take_greatest(fixture, values, count);
    return mb_stats_percentile(values, mb_stats_sort(values, count), 0.5);
}

/* A rank on another host asks rank 0 the time, and believes the quickest answer. */
static void compare_clocks(struct mb_bench_fixture *fixture, int rank)
{
    struct mb_block *block = fixture->block;
    struct mb_key peer = mb_key_of(0, block->rank == 0 ? rank : 0, 0);
    uint64_t quickest = UINT64_MAX;
    for (int trip = 0; trip < CLOCK_TRIPS; trip++) {
        uint64_t asked = mb_clock_ns();
        uint64_t told = 0;
        if (block->rank != 0)
            mb_block_must(block, mb_send_wait(block->ep, peer, &asked, sizeof asked));
        mb_block_must(block, mb_recv_wait(block->ep, peer, &told, sizeof told, NULL));
        uint64_t now = mb_clock_ns();
        if (block->rank == 0) {
            mb_block_must(block, mb_send_wait(block->ep, peer, &now, sizeof now));
        } else if (now - asked < quickest) {
            quickest = now - asked;
            fixture->skew = (int64_t)(told - asked - quickest / 2);
        }
    }
    mb_block_step(block);
}

static uint64_t agree_on_start(struct mb_bench_fixture *fixture)
{
    uint64_t moment = mb_clock_ns() + (uint64_t)fixture->skew + fixture->notice;
    struct mb_coll_desc desc = {.size = sizeof desc,
                                .kind = MB_COLL_ALLREDUCE,
                                .send = MB_IN_PLACE,
                                .recv = &moment,
                                .bytes = sizeof moment,
                                .reduction = {.op = MB_OP_MAX, .type = MB_TYPE_UINT64}};
    mb_block_must(fixture->block, mb_coll_run(fixture->control, &desc));
    return moment - (uint64_t)fixture->skew;
}

static void synchronise(struct mb_bench_fixture *fixture)
{
    struct mb_block *block = fixture->block;
    for (int rank = 1; rank < block->ranks; rank++) {
        if (mb_ep_host(block->ep, rank) != 0 && (block->rank == 0 || block->rank == rank))
            compare_clocks(fixture, rank);
    }
    double took[NOTICE_TRIALS];
    for (size_t i = 0; i < NOTICE_TRIALS; i++) {
        uint64_t began = mb_clock_ns();
        agree_on_start(fixture);
        took[i] = (double)(mb_clock_ns() - began);
    }
    fixture->notice = MB_US + (uint64_t)(3 * mb_bench_fixture_median(fixture, took, NOTICE_TRIALS));
}

uint64_t mb_bench_fixture_start(struct mb_bench_fixture *fixture)
{
    mb_block_step(fixture->block);
    uint64_t moment = agree_on_start(fixture);
    uint64_t now = mb_clock_ns();
    /* Far from the moment, give way to ranks that share the processor. */
    for (unsigned polls = 0; now < moment; now = mb_clock_ns()) {
        if (moment - now > 5 * MB_US)
            mb_relax(fixture->block->ep, &polls);
    }
    return now;
}

size_t mb_bench_fixture_iterations(struct mb_bench_fixture *fixture, double share,
                                   void (*once)(void *context), void *context)
{
    double took[WARM_UPS];
    for (size_t i = 0; i < WARM_UPS; i++) {
        uint64_t began = mb_clock_ns();
        once(context);
        took[i] = (double)(mb_clock_ns() - began);
    }
    double fit =
        share * (double)fixture->block->aim_ns / mb_bench_fixture_median(fixture, took, WARM_UPS);
    return mb_max(mb_min((size_t)fit, MB_BENCH_FIXTURE_MOST_SAMPLES), FEWEST_SAMPLES);
}

/* ---- Opening and closing ---- */

/* Skip the point on every rank if it is unsupported on any. */
static bool supported(struct mb_bench_fixture *fixture, mb_status status)
{
    char why[512];
    snprintf(why, sizeof why, "%s",
             status != MB_OK ? mb_last_error() : "another rank cannot run it");
    if (status != MB_ERR_UNSUPPORTED)
        mb_block_must(fixture->block, status);
    double refused = status != MB_OK;
    take_greatest(fixture, &refused, 1);
    if (refused != 0)
        mb_block_skip(fixture->block, "%s", why);
    return refused == 0;
}

static enum mb_engine choose_engine(struct mb_block *block)
{
    enum mb_engine engine = 0;
    if (mb_block_is(block, "engine", MB_BENCH_OWN_ENGINE)) {
        bool is_ours = mb_ep_attr(block->ep)->family == MB_FAMILY_REFERENCE;
        engine = is_ours ? MB_ENGINE_HOST : MB_ENGINE_NATIVE;
        mb_block_method(block, "engine", json_string(mb_engine_name(engine)));
        return engine;
    }
    while (mb_engine_name(engine) != NULL && !mb_block_is(block, "engine", mb_engine_name(engine)))
        engine++;
    return engine;
}

static mb_status prepare(struct mb_bench_fixture *fixture)
{
    struct mb_block *block = fixture->block;
    struct mb_coll_desc *desc = &fixture->desc;
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    config.engine = choose_engine(block);
    desc->kind = kind_of(mb_field_text(block->params, "op"));
    if (desc->kind > MB_COLL_REDUCE_SCATTER)
        return mb_fail(MB_ERR_ARG, "there is no such operation to measure");
    if (reduces(desc->kind) && desc->bytes % sizeof(float) != 0)
        return mb_fail(MB_ERR_UNSUPPORTED, "%zu bytes are no whole number of floats", desc->bytes);
    desc->send = mb_block_buffer(block, blocks_sent(fixture) * desc->bytes);
    desc->recv = mb_block_buffer(block, blocks_received(fixture) * desc->bytes);
    fixture->copy = mb_block_memory(block, mb_max(blocks_sent(fixture), blocks_received(fixture)) *
                                               desc->bytes);
    config.context = 1;
    if (mb_ep_attr(block->ep)->max_context < config.context)
        return mb_fail(MB_ERR_UNSUPPORTED, "the target has one context, and so one group");
    mb_status status = mb_group_open(block->ep, &config, &fixture->group);
    return status == MB_OK ? mb_coll_check(fixture->group, desc) : status;
}

static void close_groups(struct mb_bench_fixture *fixture)
{
    mb_rank_barrier(fixture->block->harness);
    mb_group_close(fixture->group);
    mb_group_close(fixture->control);
}

bool mb_bench_fixture_open(struct mb_block *block, struct mb_bench_fixture *fixture)
{
    *fixture = (struct mb_bench_fixture){
        .block = block,
        .desc = {.size = sizeof fixture->desc,
                 .bytes = mb_block_number(block, "bytes"),
                 .reduction = {.op = MB_OP_SUM, .type = MB_TYPE_FLOAT}},
    };
    mb_block_must(block, mb_group_open(block->ep, NULL, &fixture->control));
    if (!supported(fixture, prepare(fixture))) {
        close_groups(fixture);
        return false;
    }
    run_checked(fixture, 0);
    synchronise(fixture);
    mb_block_method(block, "start",
                    json_string("every rank waits on its clock for an agreed moment"));
    mb_block_method(block, "buffers", json_string("reused"));
    if (reduces(fixture->desc.kind))
        mb_block_method(block, "reduction", json_string("sum of float"));
    return true;
}

void mb_bench_fixture_close(struct mb_bench_fixture *fixture)
{
    run_checked(fixture, 1);
    close_groups(fixture);
}
