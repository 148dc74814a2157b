/* The benchmark "coll". */
#include "bench/benches/coll_fixture.h"
#include "impl/util/clock.h"
#include <string.h>

#define FEWEST_FOR_TAIL 100

/* Unless the user chooses, allreduce is drawn over lengths, and the others get one. */
static void plan_op(struct mb_plan *plan, const char *op, bool in_depth)
{
    const char *const *engines = mb_bench_fixture_engines(plan);
    struct mb_values lengths = mb_plan_bytes(
        plan, in_depth ? MB_VALUES(8, 4 << 10, 64 << 10, 1 << 20) : MB_VALUES(4 << 10),
        MB_VALUES(8, 1 << 20));
    if (strcmp(op, "barrier") == 0)
        lengths.count = 1;
    for (; *engines != NULL; engines++) {
        for (size_t i = 0; i < lengths.count; i++)
            mb_bench_fixture_plan(plan, op, lengths.at[i], *engines, NULL, NULL);
    }
}

static void plan(struct mb_plan *plan)
{
    const struct mb_bench_choices *choices = mb_plan_choices(plan);
    for (const char *const *op = choices->ops; op != NULL && *op != NULL; op++)
        plan_op(plan, *op, true);
    for (enum mb_coll_kind kind = 0; choices->ops == NULL && kind <= MB_COLL_REDUCE_SCATTER;
         kind++) {
        if (kind == MB_COLL_ALLREDUCE || !choices->quick)
            plan_op(plan, mb_coll_kind_name(kind), kind == MB_COLL_ALLREDUCE);
    }
}

static double time_one(struct mb_bench_fixture *fixture)
{
    uint64_t began = mb_bench_fixture_start(fixture);
    mb_status status = mb_coll_run(fixture->group, &fixture->desc);
    uint64_t ended = mb_clock_ns();
    mb_block_must(fixture->block, status);
    return (double)(ended - began);
}

static void warm_up(void *fixture)
{
    time_one(fixture);
}

static void run(struct mb_block *block)
{
    struct mb_bench_fixture fixture;
    if (!mb_bench_fixture_open(block, &fixture))
        return;
    size_t count = mb_bench_fixture_iterations(&fixture, 1, warm_up, &fixture);
    double *times = mb_block_memory(block, count * sizeof *times);
    double timer = mb_block_timer_cost();
    for (size_t i = 0; i < count / 4; i++)
        warm_up(&fixture);
    for (size_t i = 0; i < count; i++)
        times[i] = time_one(&fixture) - timer;
    mb_block_figure(block, mb_bench_fixture_median(&fixture, times, count));
    if (count >= FEWEST_FOR_TAIL)
        mb_block_tail(block, times, count);
    mb_block_method(block, "timed_singly", json_integer((json_int_t)count));
    mb_bench_fixture_close(&fixture);
}

MB_BENCH(coll,
         .summary =
             "a blocking collective on its slowest rank, from a synchronised start, less one "
             "reading of the clock",
         .order = 200, .plan = plan, .run = run, .on_device = true)
