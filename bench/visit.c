/* One target's turn in a round: its blocks, and what becomes of a block that fails. */
#include "bench/visit.h"
#include "impl/util/clock.h"
#include "results/record/round_record.h"
#include <math.h>
#include <string.h>

/* A block that is still making steps may take this many timeouts. */
#define BLOCK_TIMEOUTS 3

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
static void drop_beyond(struct mb_visit *visit, size_t hung)
{
    const struct mb_plan *plan = &visit->runner->plan;
    for (size_t i = 0; i < plan->count; i++) {
        struct mb_tally *tally = &visit->entrant->tallies[i];
        if (tally->replies == NULL && (is_beyond(&plan->items[hung], &plan->items[i], "depth") ||
                                       is_beyond(&plan->items[hung], &plan->items[i], "bytes")))
            mb_tally_drop(tally, json_string("not tried: a smaller size or depth hung"));
    }
}

/* Slingshot's provider matches in hardware by default, and may abort or stall past its limits. */
static const char *advice_for(const struct mb_visit *visit, const struct mb_point *point)
{
    bool queues = mb_field_number(point->params, "depth") > 0 ||
                  mb_field_number(point->params, "messages") > 0;
    bool cxi = strstr(visit->entrant->target->target, ":cxi") != NULL ||
               strncmp(mb_job_attr(visit->job)->device, "cxi", 3) == 0;
    return queues && cxi ? "; on cxi, deep queues need FI_CXI_RX_MATCH_MODE=hybrid" : "";
}

static void note_failure(struct mb_visit *visit, size_t index, const struct mb_job_outcome *outcome)
{
    struct mb_entrant *entrant = visit->entrant;
    const struct mb_planned *item = &visit->runner->plan.items[index];
    const char *advice = advice_for(visit, &item->point);
    json_t *why = visit->failure != NULL
                      ? mb_json_textf("%s%s", mb_field_text(visit->failure, "failure"), advice)
                      : mb_json_textf("%s (%s)%s", outcome->detail, outcome->label, advice);
    if (mb_field_is(visit->failure, "kind", "corrupt")) {
        entrant->corrupts = true;
        entrant->ruled_out = mb_json_textf("wrong bytes were delivered in %s: %s",
                                           item->bench->name, json_string_value(why));
    } else if (!mb_field_is(visit->failure, "kind", "refused") ||
               outcome->state != MB_JOB_ABANDONED) {
        mb_runner_doubt(visit->runner, entrant,
                        mb_json_textf("%s failed: %s", item->bench->name, json_string_value(why)));
    }
    mb_tally_drop(&entrant->tallies[index], why);
    if (outcome->state == MB_JOB_HUNG)
        drop_beyond(visit, index);
}

static void on_event(void *context, int rank, json_t *event)
{
    (void)rank;
    struct mb_visit *visit = context;
    /* The first failure is the cause of the others, but nothing hides wrong bytes. */
    if (visit->failure == NULL || mb_field_is(event, "kind", "corrupt")) {
        json_decref(visit->failure);
        visit->failure = json_incref(event);
    }
}

static void keep_block(struct mb_visit *visit, size_t index, json_t *reply)
{
    struct mb_tally *tally = &visit->entrant->tallies[index];
    mb_tally_add(tally, reply);
    struct mb_measured point =
        mb_tally_measured(tally, &visit->runner->plan.items[index], visit->entrant->target->name);
    if (tally->why_not == NULL)
        json_array_append_new(visit->blocks, mb_round_record_block(&point));
}

static void run_block(struct mb_visit *visit, size_t index)
{
    struct mb_runner *runner = visit->runner;
    const struct mb_planned *item = &runner->plan.items[index];
    double limit = BLOCK_TIMEOUTS * mb_site_timeout(runner->request->site) * MB_SECOND;
    json_t *args = json_pack("{s:s, s:O, s:I, s:I}", "bench", item->bench->name, "params",
                             item->point.params, "aim_ns", (json_int_t)runner->aim_ns, "limit_ns",
                             (json_int_t)(limit + 100.0 * (double)runner->aim_ns));
    struct mb_job_outcome outcome = {0};
    mb_job_run(visit->job, "bench", args, on_event, visit, &outcome);
    if (mb_visit_failed(visit, &outcome))
        note_failure(visit, index, &outcome);
    else if (outcome.state == MB_JOB_DONE &&
             (!item->point.fresh || mb_visit_check_path(visit, index)))
        keep_block(visit, index, json_array_get(outcome.results, 0));
    json_decref(outcome.results);
    json_decref(args);
    json_decref(visit->failure);
    visit->failure = NULL;
}

/* Whether the point is still to be measured. It is dropped here if a capability is missing. */
static bool is_open(struct mb_visit *visit, size_t index)
{
    struct mb_entrant *entrant = visit->entrant;
    uint64_t missing = visit->runner->plan.items[index].point.needs & ~entrant->capabilities;
    if (entrant->has_started && missing != 0)
        mb_tally_drop(&entrant->tallies[index],
                      mb_json_textf("the target lacks the capability '%s'",
                                    mb_capability_name(missing & -missing)));
    return entrant->ruled_out == NULL && entrant->tallies[index].why_not == NULL;
}

static void show_progress(const struct mb_visit *visit, size_t index)
{
    const struct mb_runner *runner = visit->runner;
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
    double left = fmax(round - spent, 0) + round * (runner->rounds - runner->round - 1);
    left = isnan(left) ? -1 : fmin(left, (double)(runner->deadline - now)) / MB_SECOND;
    request->progress(request->context, runner->round + 1, runner->rounds,
                      visit->entrant->target->name, runner->plan.items[index].bench->name, left);
}

static void visit_point(struct mb_visit *visit, size_t index)
{
    if (!is_open(visit, index))
        return;
    show_progress(visit, index);
    /* Ranks that must be fresh have their path checked after the block. */
    bool fresh = visit->runner->plan.items[index].point.fresh;
    bool ready = visit->job != NULL ||
                 (mb_visit_start(visit, index) && (fresh || mb_visit_check_path(visit, index)));
    if (ready && is_open(visit, index))
        run_block(visit, index);
    if (visit->job != NULL && !mb_job_usable(visit->job))
        mb_visit_end(visit);
}

void mb_runner_visit(struct mb_runner *runner, struct mb_entrant *entrant, size_t first)
{
    struct mb_visit visit = {runner, entrant, .blocks = json_array()};
    for (size_t i = first; i < runner->plan.count && !mb_runner_must_stop(runner); i++) {
        if (!mb_runner_same_job(runner, first, i))
            continue;
        if (!visit.suspended && runner->round < entrant->rounds)
            visit_point(&visit, i);
        runner->blocks_passed++;
    }
    mb_visit_end(&visit);
    json_decref(visit.blocks);
}
