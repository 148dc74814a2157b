/* The rounds of a run. Within a round, each job is started afresh on every target. */
#include "bench/rank/conditions.h"
#include "bench/runner/state.h"
#include "harness/supervisor/launch.h"
#include "harness/supervisor/scheduler.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/json.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* What a waiting rank may hold: two rotated buffers of twice the cache, and its library's own. */
#define CACHES_IN_A_RANK 4
#define LIBRARY_BYTES ((size_t)64 << 20)
#define MEMORY_SHARE 4 /* waiting jobs get one part in this many */
#define MOST_WAITING_RANKS 64

bool mb_rounds_must_stop(struct mb_rounds *runner)
{
    if (runner->stopped == MB_OK && mb_interrupted())
        runner->stopped = MB_ERR_CANCELLED;
    return runner->stopped != MB_OK || mb_clock_ns() >= runner->deadline;
}

void mb_rounds_log(struct mb_rounds *runner, json_t *record)
{
    mb_status status = mb_writer_write(runner->log, record);
    if (status != MB_OK)
        runner->stopped = status;
}

struct mb_rounds_reason mb_rounds_reason(const char *format, ...)
{
    struct mb_rounds_reason reason;
    va_list args;
    va_start(args, format);
    vsnprintf(reason.text, sizeof reason.text, format, args);
    va_end(args);
    return reason;
}

void mb_rounds_doubt(struct mb_rounds *runner, struct mb_target_state *tested, const char *why)
{
    for (size_t i = 0; i < tested->doubt_count; i++) {
        if (strcmp(tested->doubts[i], why) == 0)
            return;
    }
    tested->doubts = mb_memory_or_exit(
        realloc(tested->doubts, (tested->doubt_count + 1) * sizeof *tested->doubts));
    tested->doubts[tested->doubt_count++] = mb_memory_or_exit(strdup(why));
    const char *name = tested->target->name;
    mb_rounds_log(runner,
                  json_pack("{s:s, s:o, s:o, s:b}", "type", "warning", "target", mb_json_text(name),
                            "text", mb_json_textf("%s: %s", name, why), "failure", true));
}

void mb_rounds_rule_out(struct mb_target_state *tested, const char *why)
{
    free(tested->ruled_out);
    tested->ruled_out = mb_memory_or_exit(strdup(why));
}

bool mb_rounds_same_job(const struct mb_rounds *runner, size_t a, size_t b)
{
    const struct mb_point *first = &runner->plan.items[a].point;
    const struct mb_point *second = &runner->plan.items[b].point;
    return a == b ||
           (!first->fresh && !second->fresh && first->ranks == second->ranks &&
            first->threads == second->threads && first->memory.sender == second->memory.sender &&
            first->memory.receiver == second->memory.receiver);
}

static bool opens_a_job(const struct mb_rounds *runner, size_t index)
{
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (mb_rounds_same_job(runner, earlier, index))
            return false;
    }
    return true;
}

static void shuffle(struct mb_target_state **order, size_t count, uint64_t *seed)
{
    for (size_t i = 1; i < count; i++) {
        size_t other = mb_random_below(seed, i + 1);
        struct mb_target_state *moved = order[i];
        order[i] = order[other];
        order[other] = moved;
    }
}

/* Whether the targets' jobs for this point may all be alive at once. A launcher or a scheduler may
 * hold one job back until another ends, and the first round finds out which ranks can rest. */
static bool may_share_host(const struct mb_rounds *runner, const struct mb_point *point)
{
    if (runner->round == 0 || point->fresh || mb_launch_is_remote(runner->request->site) ||
        mb_allocation()->scheduler != NULL)
        return false;
    size_t ranks = (size_t)point->ranks * runner->request->target_count;
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return ranks <= MOST_WAITING_RANKS &&
           ranks * (CACHES_IN_A_RANK * mb_conditions_last_cache() + LIBRARY_BYTES) <=
               memory / MEMORY_SHARE;
}

/* order has room for the targets twice. */
static void run_job(struct mb_rounds *runner, struct mb_target_state **order, size_t first)
{
    size_t targets = runner->request->target_count, count = 0;
    struct mb_target_state **together = order + targets;
    bool may_share = may_share_host(runner, &runner->plan.items[first].point);
    for (size_t i = 0; i < targets; i++) {
        if (may_share && !order[i]->restless)
            together[count++] = order[i];
        else
            mb_turns_take(runner, &order[i], 1, first);
    }
    mb_turns_take(runner, together, count, first);
}

static void run_round(struct mb_rounds *runner, struct mb_target_state **order, uint64_t *seed)
{
    runner->round_started = mb_clock_ns();
    runner->blocks_passed = 0;
    for (size_t first = 0; first < runner->plan.count; first++) {
        if (!opens_a_job(runner, first))
            continue;
        /* The very first jobs write the "target" records, whose order is the user's. */
        if (runner->round > 0 || first > 0)
            shuffle(order, runner->request->target_count, seed);
        run_job(runner, order, first);
    }
    /* The first round also builds adapters and waits out hangs, so later ones replace its time. */
    uint64_t took = mb_clock_ns() - runner->round_started;
    runner->round_ns = runner->round < 2 ? took : (runner->round_ns + took) / 2;
}

/* Returns how many rounds were run to their end. */
static int run_rounds(struct mb_rounds *runner, struct mb_target_state **order)
{
    uint64_t seed = runner->request->seed;
    for (; mb_effort_goes_on(runner); runner->round++) {
        run_round(runner, order, &seed);
        if (mb_rounds_must_stop(runner))
            break;
    }
    return runner->round;
}

/* Returns how many points were neither measured nor found unmeasurable. */
static size_t count_unreached(const struct mb_rounds *runner)
{
    size_t count = 0;
    for (size_t k = 0; k < runner->request->target_count; k++) {
        const struct mb_target_state *tested = &runner->tested[k];
        for (size_t i = 0; tested->ruled_out == NULL && i < runner->plan.count; i++)
            count += tested->points[i].blocks == 0 && tested->points[i].why_not == NULL;
    }
    return count;
}

static enum mb_standing standing_of(const struct mb_rounds *runner,
                                    const struct mb_target_state *tested)
{
    if (tested->corrupts)
        return MB_STANDING_FAULTY;
    if (tested->doubt_count > 0)
        return MB_STANDING_IN_DOUBT;
    if (tested->ruled_out == NULL)
        return MB_STANDING_SOUND;
    /* The device was asked for, even if the target was not. */
    return runner->request->site->device != NULL ? MB_STANDING_IN_DOUBT : MB_STANDING_ABSENT;
}

/* The error for the target that fared worst, or MB_OK if all are sound. */
static mb_status blame(const struct mb_rounds *runner)
{
    static const struct {
        enum mb_standing standing;
        mb_status status;
    } errors[] = {{MB_STANDING_FAULTY, MB_ERR_TRANSPORT},
                  {MB_STANDING_IN_DOUBT, MB_ERR_PEER},
                  {MB_STANDING_ABSENT, MB_ERR_UNAVAILABLE}};
    for (size_t rank = 0; rank < MB_COUNT(errors); rank++) {
        for (size_t i = 0; i < runner->request->target_count; i++) {
            const struct mb_target_state *tested = &runner->tested[i];
            if (standing_of(runner, tested) == errors[rank].standing)
                return mb_fail(errors[rank].status, "%s: %s", tested->target->name,
                               tested->ruled_out != NULL ? tested->ruled_out : tested->doubts[0]);
        }
    }
    return MB_OK;
}

static mb_status conclude(struct mb_rounds *runner, int finished)
{
    const struct mb_bench_request *request = runner->request;
    for (size_t i = 0; i < request->target_count; i++) {
        /* A failed start with threads rules a target out only if nothing else started either. */
        struct mb_target_state *tested = &runner->tested[i];
        if (!tested->has_started && tested->ruled_out == NULL && tested->points[0].why_not != NULL)
            mb_rounds_rule_out(tested, tested->points[0].why_not);
        if (request->standings != NULL)
            request->standings->targets[standing_of(runner, tested)]++;
    }
    mb_status status = mb_summary_write(runner);
    if (status == MB_OK && finished < runner->rounds) {
        json_t *text =
            mb_json_textf("%s allowed %d of %d rounds",
                          runner->stopped == MB_OK ? "the budget" : "the interrupted run", finished,
                          runner->rounds);
        status =
            mb_writer_write(runner->log, json_pack("{s:s, s:o}", "type", "warning", "text", text));
    }
    if (status != MB_OK)
        return status;
    if (runner->stopped == MB_ERR_CANCELLED)
        return mb_fail(MB_ERR_CANCELLED, "interrupted: the figures are from the rounds so far");
    size_t unreached = count_unreached(runner);
    if (unreached > 0)
        return mb_fail(MB_ERR_AGAIN, "%s with %zu points unmeasured",
                       finished < runner->rounds ? "the budget ran out" : "jobs were suspended,",
                       unreached);
    return blame(runner);
}

static void open_target(const struct mb_rounds *runner, struct mb_target_state *tested)
{
    tested->settled = mb_memory_or_exit(calloc(runner->plan.count + 1, sizeof *tested->settled));
    tested->points = mb_memory_or_exit(calloc(runner->plan.count + 1, sizeof *tested->points));
    for (size_t i = 0; i < runner->plan.count; i++) {
        const struct mb_planned *item = &runner->plan.items[i];
        tested->points[i] =
            (struct mb_measured){tested->target->name, item->bench->name,  item->bench->summary,
                                 item->point.unit,     item->point.params, &runner->states};
    }
}

static void close_target(const struct mb_rounds *runner, struct mb_target_state *tested)
{
    for (size_t i = 0; i < runner->plan.count; i++)
        mb_measured_free(&tested->points[i]);
    for (size_t i = 0; i < tested->doubt_count; i++)
        free(tested->doubts[i]);
    free(tested->points);
    free(tested->settled);
    free(tested->doubts);
    free(tested->ruled_out);
}

static mb_status run_plan(struct mb_rounds *runner)
{
    size_t targets = runner->request->target_count;
    struct mb_target_state **order =
        mb_memory_or_exit(calloc(2 * targets + 1, sizeof(struct mb_target_state *)));
    runner->tested = mb_memory_or_exit(calloc(targets + 1, sizeof *runner->tested));
    mb_effort_choose(runner);
    for (size_t i = 0; i < targets; i++) {
        runner->tested[i].target = &runner->request->targets[i];
        open_target(runner, &runner->tested[i]);
        order[i] = &runner->tested[i];
        if (runner->tested[i].target == runner->request->baseline)
            runner->baseline = &runner->tested[i];
    }
    mb_status status = conclude(runner, run_rounds(runner, order));
    for (size_t i = 0; i < targets; i++)
        close_target(runner, &runner->tested[i]);
    mb_states_free(&runner->states);
    mb_states_free(&runner->against.old_states);
    free(runner->tested);
    free(order);
    return status;
}

mb_status mb_bench_run(const struct mb_bench_request *request, struct mb_writer *log)
{
    struct mb_rounds runner = {.request = request, .log = log};
    mb_status status = mb_plan_make(request->wanted, &request->choices, &runner.plan);
    if (status == MB_OK)
        status = run_plan(&runner);
    mb_plan_free(&runner.plan);
    return status;
}
