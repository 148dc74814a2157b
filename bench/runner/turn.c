/* One target's turn in a round: its blocks, and what becomes of a block that fails. */
#include "bench/runner/turn.h"
#include "bench/runner/site.h"
#include "impl/util/clock.h"
#include "results/record/round_record.h"
#include "support/memory.h"
#include <math.h>
#include <string.h>

/* A block that is still making steps may take this many timeouts. */
#define BLOCK_TIMEOUTS 3

/* Counting system calls slows them, so it is done in one round, which is never the only one. */
#define COUNTING_ROUND 1

/* A job's start costs more than the blocks of the few points that are still wide, so later rounds
 * pass over those this many times. */
#define LATER_PASSES 4

/* Whether b is a with a greater size or depth, and nothing else changed. */
static bool is_beyond(const struct mb_planned *a, const struct mb_planned *b, const char *axis)
{
    if (a->bench != b->bench ||
        !(mb_field_number(b->point.params, axis) > mb_field_number(a->point.params, axis)))
        return false;
    json_t *moved = json_copy(a->point.params);
    json_object_set(moved, axis, json_object_get(b->point.params, axis));
    bool same = json_equal(moved, b->point.params);
    json_decref(moved);
    return same;
}

/* Each hang costs a timeout, so what lies beyond one, and has never worked, is not tried. */
static void drop_beyond(struct mb_turn *turn, size_t hung)
{
    const struct mb_plan *plan = &turn->runner->plan;
    for (size_t i = 0; i < plan->count; i++) {
        struct mb_measured *point = &turn->tested->points[i];
        if (point->blocks == 0 && (is_beyond(&plan->items[hung], &plan->items[i], "depth") ||
                                   is_beyond(&plan->items[hung], &plan->items[i], "bytes")))
            mb_measured_drop(point, "not tried: a smaller size or depth hung");
    }
}

/* Slingshot's provider matches in hardware by default, and may abort or stall past its limits. */
static const char *advice_for(const struct mb_turn *turn, const struct mb_point *point)
{
    bool queues = mb_field_number(point->params, "depth") > 0 ||
                  mb_field_number(point->params, "messages") > 0;
    bool cxi = strstr(turn->tested->target->target, ":cxi") != NULL ||
               strncmp(mb_job_attr(turn->job)->device, "cxi", 3) == 0;
    return queues && cxi ? "; on cxi, deep queues need FI_CXI_RX_MATCH_MODE=hybrid" : "";
}

static void note_failure(struct mb_turn *turn, size_t index, const struct mb_job_outcome *outcome)
{
    struct mb_target_state *tested = turn->tested;
    const struct mb_planned *item = &turn->runner->plan.items[index];
    const char *advice = advice_for(turn, &item->point);
    struct mb_rounds_reason why =
        turn->failure != MB_BLOCK_SOUND
            ? mb_rounds_reason("%s%s", turn->cause.text, advice)
            : mb_rounds_reason("%s (%s)%s", outcome->detail, outcome->place.activity, advice);
    tested->corrupts |= turn->failure == MB_BLOCK_CORRUPT;
    /* Each of MPI's own benchmarks makes calls on which no other point depends. */
    if (turn->failure == MB_BLOCK_CORRUPT && !item->bench->only_mpi) {
        mb_rounds_rule_out(tested, mb_rounds_reason("wrong bytes were delivered in %s: %s",
                                                    item->bench->name, why.text)
                                       .text);
    } else if (turn->failure != MB_BLOCK_REFUSED || outcome->state != MB_JOB_ABANDONED) {
        mb_rounds_doubt(turn->runner, tested,
                        mb_rounds_reason("%s failed: %s", item->bench->name, why.text).text);
    }
    mb_measured_drop(&tested->points[index], why.text);
    if (outcome->state == MB_JOB_HUNG)
        drop_beyond(turn, index);
}

static void on_event(void *context, int rank, json_t *event)
{
    (void)rank;
    struct mb_turn *turn = context;
    enum mb_block_failure failure = json_integer_value(json_object_get(event, "failure"));
    /* The first failure is the cause of the others, but nothing hides wrong bytes. */
    if (turn->failure == MB_BLOCK_SOUND || failure == MB_BLOCK_CORRUPT) {
        turn->failure = failure;
        turn->cause = mb_rounds_reason("%s", mb_field_text(event, "cause"));
    }
}

static void keep_block(struct mb_turn *turn, size_t index, json_t *reply)
{
    struct mb_measured *point = &turn->tested->points[index];
    mb_measured_add(point, (struct mb_measure_turn){turn->runner->round, turn->pass}, reply);
    if (point->why_not != NULL)
        return;
    json_array_append_new(turn->blocks, mb_round_record_block(point));
    mb_states_add(&turn->runner->states, reply);
}

static void run_block(struct mb_turn *turn, size_t index)
{
    struct mb_rounds *runner = turn->runner;
    const struct mb_planned *item = &runner->plan.items[index];
    double limit = BLOCK_TIMEOUTS * mb_site_timeout(runner->request->site) * MB_SECOND;
    json_t *args = json_pack("{s:s, s:O, s:I, s:I}", "bench", item->bench->name, "params",
                             item->point.params, "aim_ns", (json_int_t)runner->aim_ns, "limit_ns",
                             (json_int_t)(limit + 100.0 * (double)runner->aim_ns));
    json_object_set_new(args, "unit", json_string(item->point.unit));
    json_object_set_new(args, "count_calls", json_boolean(runner->round == COUNTING_ROUND));
    mb_bench_site_attach(args, item->bench, runner->request, turn->tested->target, turn->job);
    struct mb_job_outcome outcome = {0};
    mb_job_run(turn->job, "bench", args, on_event, turn, &outcome);
    if (mb_turn_failed(turn, &outcome))
        note_failure(turn, index, &outcome);
    else if (outcome.state == MB_JOB_DONE &&
             (!item->point.fresh || mb_turn_check_path(turn, index)))
        keep_block(turn, index, json_array_get(outcome.results, 0));
    json_decref(outcome.results);
    json_decref(args);
    turn->failure = MB_BLOCK_SOUND;
}

/* Whether the point is still to be measured. It is dropped here if a capability is missing. */
static bool is_open(struct mb_turn *turn, size_t index)
{
    struct mb_target_state *tested = turn->tested;
    uint64_t missing = turn->runner->plan.items[index].point.needs & ~tested->capabilities;
    if (tested->has_started && missing != 0)
        mb_measured_drop(&tested->points[index],
                         mb_rounds_reason("the target lacks the capability '%s'",
                                          mb_capability_name(missing & -missing))
                             .text);
    return tested->ruled_out == NULL && tested->points[index].why_not == NULL;
}

static void show_progress(const struct mb_turn *turn, size_t index)
{
    const struct mb_rounds *runner = turn->runner;
    const struct mb_bench_request *request = runner->request;
    if (request->progress == NULL)
        return;
    uint64_t now = mb_clock_ns();
    double spent = (double)(now - runner->round_started);
    double share =
        (double)runner->blocks_passed / (double)(runner->plan.count * request->target_count);
    double round = runner->round_ns > 0 ? (double)runner->round_ns
                   : share > 0.1        ? spent / share
                                        : NAN;
    int rounds = runner->round < runner->rounds ? runner->rounds : runner->most_rounds;
    double left = fmax(round - spent, 0) + round * (rounds - runner->round - 1);
    left = isnan(left) ? -1
                       : fmin(left, fmax((double)runner->more_until - (double)now, 0)) / MB_SECOND;
    request->progress(request->context, runner->round + 1, rounds, turn->tested->target->name,
                      runner->plan.items[index].bench->name, left);
}

static void turn_point(struct mb_turn *turn, size_t index)
{
    if (!is_open(turn, index))
        return;
    show_progress(turn, index);
    /* Ranks that must be fresh have their path checked after the block. */
    bool fresh = turn->runner->plan.items[index].point.fresh;
    bool ready = turn->job != NULL ||
                 (mb_turn_start(turn, index) && (fresh || mb_turn_check_path(turn, index)));
    if (ready && is_open(turn, index))
        run_block(turn, index);
    if (turn->job != NULL && !mb_job_usable(turn->job))
        mb_turn_end(turn);
}

static void take_pass(struct mb_rounds *runner, struct mb_turn *turns, size_t count, size_t first)
{
    for (size_t i = first; i < runner->plan.count; i++) {
        if (!mb_rounds_same_job(runner, first, i))
            continue;
        for (struct mb_turn *turn = turns; turn < turns + count && !mb_rounds_must_stop(runner);
             turn++) {
            if (!turn->suspended && !turn->tested->retired && !turn->tested->settled[i])
                turn_point(turn, i);
            runner->blocks_passed++;
        }
    }
    for (size_t k = 0; k < count; k++)
        turns[k].pass++;
}

void mb_turns_take(struct mb_rounds *runner, struct mb_target_state *const *tested, size_t count,
                   size_t first)
{
    struct mb_turn *turns = mb_memory_or_exit(calloc(count + 1, sizeof *turns));
    for (size_t k = 0; k < count; k++)
        turns[k] = (struct mb_turn){runner, tested[k], .blocks = json_array()};
    bool repeats = runner->round >= runner->rounds && !runner->plan.items[first].point.fresh;
    for (int passes = repeats ? LATER_PASSES : 1; passes > 0; passes--)
        take_pass(runner, turns, count, first);
    for (size_t k = 0; k < count; k++) {
        mb_turn_end(&turns[k]);
        json_decref(turns[k].blocks);
    }
    free(turns);
}
