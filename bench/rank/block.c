/* One block, on a rank: the floor, the benchmark, the floor again, and rank 0's reply.
 *
 * The task's arguments are "bench", "params", "unit", "aim_ns", "limit_ns", "count_calls" and
 * perhaps "site". The reply has:
 *   "figures"    each with "params", "unit" and "value", and perhaps "p99", "better", "detail"
 *   "floors"     before and after the block, in ns
 *   "paces"      of ranks 0 and 1, in ns
 *   "disturbed"  whether other work kept a rank from its processor
 *   "kernel"     what it did for the ranks, as in enum mb_kernel_count
 *   "method"     for the point's records
 *   "warnings"   likewise
 *   "skip"       if the point cannot be measured, why not
 * A rank that fails gives no reply. It emits an mb_block_failure as "failure", and its "cause". */
#include "bench/rank/block.h"
#include "bench/rank/conditions.h"
#include "bench/rank/copy_floor.h"
#include "bench/rank/floor.h"
#include "impl/util/clock.h"
#include "results/stats/stats.h"
#include "support/json.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

uint64_t mb_block_number(const struct mb_block *block, const char *name)
{
    return (uint64_t)json_integer_value(json_object_get(block->params, name));
}

bool mb_block_is(const struct mb_block *block, const char *name, const char *word)
{
    return mb_field_is(block->params, name, word);
}

void mb_block_step(struct mb_block *block)
{
    mb_rank_step(block->harness);
    if (mb_clock_coarse_ns() > block->state->deadline)
        mb_block_fail(block, "too slow: one block took more than %.0f s (see --timeout)",
                      (double)block->state->limit_ns / MB_SECOND);
}

void mb_block_figure_of(struct mb_block *block, json_t *more_params, const char *unit, double value)
{
    block->state->latest = json_pack("{s:o?, s:s?, s:o}", "params", more_params, "unit", unit,
                                     "value", mb_json_number(value));
    json_array_append_new(block->state->figures, block->state->latest);
}

void mb_block_figure(struct mb_block *block, double value)
{
    mb_block_figure_of(block, NULL, NULL, value);
}

void mb_block_extra(struct mb_block *block, const char *metric, const char *unit, double value)
{
    mb_block_figure_of(block, json_pack("{s:s}", "metric", metric), unit, value);
}

void mb_block_better(struct mb_block *block, const char *direction)
{
    json_object_set_new(block->state->latest, "better", json_string(direction));
}

void mb_block_tail(struct mb_block *block, double *ns, size_t count)
{
    count = mb_stats_sort(ns, count);
    json_object_set_new(block->state->latest, "p99",
                        mb_json_number(mb_stats_percentile(ns, count, 0.99)));
}

void mb_block_method(struct mb_block *block, const char *name, json_t *value)
{
    json_object_set_new(block->state->method, name, value);
}

static MB_PRINTF(1, 0) json_t *sentence(const char *format, va_list args)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, args);
    return mb_json_text(text);
}

void mb_block_detail(struct mb_block *block, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_object_set_new(block->state->latest, "detail", sentence(format, args));
    va_end(args);
}

void mb_block_skip(struct mb_block *block, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_object_set_new(block->state->reply, "skip", sentence(format, args));
    va_end(args);
}

static _Noreturn void give_up(struct mb_block *block, json_t *why, enum mb_block_failure failure)
{
    /* Only the main thread may use the control channel. The supervisor quotes what a rank printed
     * before it died, so the cause still reaches the record. */
    if (!pthread_equal(pthread_self(), block->state->main_thread)) {
        fprintf(stderr, "%s\n", json_string_value(why));
        _exit(EXIT_FAILURE);
    }
    mb_rank_emit(block->harness, json_pack("{s:i, s:o}", "failure", failure, "cause", why));
    mb_rank_abandon(block->harness);
}

void mb_block_fail(struct mb_block *block, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *why = sentence(format, args);
    va_end(args);
    give_up(block, why, MB_BLOCK_FAILED);
}

void mb_block_corrupt(struct mb_block *block, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *why = sentence(format, args);
    va_end(args);
    give_up(block, why, MB_BLOCK_CORRUPT);
}

void mb_block_refuse(struct mb_block *block, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *why = sentence(format, args);
    va_end(args);
    give_up(block, why, MB_BLOCK_REFUSED);
}

static void measure(struct mb_block *block, const struct mb_bench *bench)
{
    json_t *reply = block->state->reply;
    mb_rank_label(block->harness, "%s", bench->name);
    mb_block_warm_caches(block);
    double before = mb_floor_measure(block->harness);
    struct mb_conditions start = mb_conditions_start();
    block->state->deadline = mb_clock_coarse_ns() + block->state->limit_ns;
    bench->run(block);
    mb_conditions_finish(block, start);
    double after = mb_floor_measure(block->harness);
    mb_block_method(block, "floor", mb_json_text(mb_floor_kind()));
    json_object_set_new(reply, "floors",
                        json_pack("[o, o]", mb_json_number(before), mb_json_number(after)));
}

MB_TASK(bench)
{
    json_t *reply = json_pack("{s:[], s:{}, s:[]}", "figures", "method", "warnings");
    struct mb_block_state state = {
        .reply = reply,
        .figures = json_object_get(reply, "figures"),
        .method = json_object_get(reply, "method"),
        .limit_ns = (uint64_t)mb_field_number(args, "limit_ns"),
        .main_thread = pthread_self(),
    };
    struct mb_block block = {
        .harness = rank,
        .ep = mb_rank_ep(rank),
        .rank = mb_rank_id(rank),
        .ranks = mb_rank_count(rank),
        .params = json_object_get(args, "params"),
        .aim_ns = (uint64_t)mb_field_number(args, "aim_ns"),
        .state = &state,
        .site = json_object_get(args, "site"),
    };
    const struct mb_bench *bench = mb_bench_find(mb_field_text(args, "bench"));
    if (bench == NULL)
        mb_block_fail(&block, "rank %d cannot run this benchmark", block.rank);
    if (json_is_true(json_object_get(args, "count_calls")))
        mb_kernel_count_calls();
    measure(&block, bench);
    mb_copy_floor_measure(&block, mb_field_text(args, "unit"));
    mb_block_free_memory(&block);
    if (block.rank == 0)
        return reply;
    json_decref(reply);
    return NULL;
}
