/* One target's turn in a round: its job, its blocks, and what becomes of a block that fails. */
#include "bench/runner.h"
#include "impl/util/clock.h"
#include "results/value.h"
#include <math.h>

/* A block that is still making steps may take this many timeouts. */
#define BLOCK_TIMEOUTS 3

struct visit {
    struct mb_runner *runner;
    struct mb_entrant *entrant;
    struct mb_job *job;
    json_t *failure; /* the event that a rank emitted during the latest block */
    json_t *blocks;  /* for the "round" record */
};

static void write_record(struct mb_runner *runner, json_t *record)
{
    mb_status status = mb_log_write(runner->log, record);
    if (status != MB_OK)
        runner->stopped = status;
}

static void note_first_start(struct visit *visit)
{
    struct mb_entrant *entrant = visit->entrant;
    entrant->has_started = true;
    entrant->capabilities = mb_job_attr(visit->job)->capabilities;
    if (!visit->runner->request->describe_targets)
        return;
    json_t *record = mb_job_target_record(visit->job);
    json_object_set_new(record, "target", mb_value_text(entrant->target->name));
    if (visit->runner->request->layer != NULL)
        json_object_set_new(record, "planted", mb_value_text(visit->runner->request->layer));
    write_record(visit->runner, record);
}

static mb_status start_job(struct visit *visit, const struct mb_point *point)
{
    const struct mb_bench_request *request = visit->runner->request;
    struct mb_job_spec spec = {
        .site = request->site,
        .target = visit->entrant->target->target,
        .ranks = point->ranks,
        .threads = point->threads,
        .env = visit->entrant->target->env,
        .layer = request->layer,
    };
    mb_status status = mb_job_start(&spec, &visit->job);
    /* A target that has started before gets a second try, so that a hiccup loses no figures. */
    if (status != MB_OK && status != MB_ERR_CANCELLED && visit->entrant->has_started)
        status = mb_job_start(&spec, &visit->job);
    if (status == MB_OK && !visit->entrant->has_started)
        note_first_start(visit);
    return status;
}

static void drop_job(struct visit *visit, size_t first)
{
    struct mb_runner *runner = visit->runner;
    struct mb_entrant *entrant = visit->entrant;
    json_t *why = mb_value_textf("could not start: %s", mb_last_error());
    for (size_t i = first; i < runner->plan.count; i++) {
        if (mb_runner_same_job(runner, first, i))
            mb_tally_drop(&entrant->tallies[i], json_incref(why));
    }
    if (!entrant->has_started && !runner->plan.items[first].point.threads)
        entrant->ruled_out = json_incref(why);
    json_decref(why);
}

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
static void drop_beyond(struct visit *visit, size_t hung)
{
    const struct mb_plan *plan = &visit->runner->plan;
    for (size_t i = 0; i < plan->count; i++) {
        struct mb_tally *tally = &visit->entrant->tallies[i];
        if (tally->replies == NULL && (is_beyond(&plan->items[hung], &plan->items[i], "depth") ||
                                       is_beyond(&plan->items[hung], &plan->items[i], "bytes")))
            mb_tally_drop(tally, json_string("not tried: a smaller size or depth hung"));
    }
}

static void note_failure(struct visit *visit, size_t index, const struct mb_job_outcome *outcome)
{
    json_t *why = json_incref(json_object_get(visit->failure, "failure"));
    if (why == NULL)
        why = mb_value_textf("%s (%s)", outcome->detail, outcome->label);
    if (json_is_true(json_object_get(visit->failure, "corrupt")))
        visit->entrant->ruled_out =
            mb_value_textf("wrong bytes were delivered in %s: %s",
                           visit->runner->plan.items[index].bench->name, json_string_value(why));
    mb_tally_drop(&visit->entrant->tallies[index], why);
    if (outcome->state == MB_JOB_HUNG)
        drop_beyond(visit, index);
}

static void on_event(void *context, int rank, json_t *event)
{
    (void)rank;
    struct visit *visit = context;
    if (visit->failure == NULL)
        visit->failure = json_incref(event);
}

static void keep_block(struct visit *visit, size_t index, json_t *reply)
{
    const struct mb_planned *item = &visit->runner->plan.items[index];
    mb_tally_add(&visit->entrant->tallies[index], reply);
    json_t *values = json_array();
    json_t *figures = json_object_get(reply, "figures");
    for (size_t i = 0; i < json_array_size(figures); i++)
        json_array_append(values, json_object_get(json_array_get(figures, i), "value"));
    json_array_append_new(visit->blocks,
                          json_pack("[s, O, o, O?]", item->bench->name, item->point.params, values,
                                    json_object_get(reply, "floors")));
}

static void run_block(struct visit *visit, size_t index)
{
    struct mb_runner *runner = visit->runner;
    const struct mb_planned *item = &runner->plan.items[index];
    double limit = BLOCK_TIMEOUTS * mb_site_timeout(runner->request->site) * MB_SECOND;
    json_t *args = json_pack("{s:s, s:O, s:I, s:I}", "bench", item->bench->name, "params",
                             item->point.params, "aim_ns", (json_int_t)runner->aim_ns, "limit_ns",
                             (json_int_t)(limit + 100.0 * (double)runner->aim_ns));
    struct mb_job_outcome outcome = {0};
    mb_job_run(visit->job, "bench", args, on_event, visit, &outcome);
    if (outcome.state == MB_JOB_DONE)
        keep_block(visit, index, json_array_get(outcome.results, 0));
    else if (outcome.state != MB_JOB_INTERRUPTED)
        note_failure(visit, index, &outcome);
    json_decref(outcome.results);
    json_decref(args);
    json_decref(visit->failure);
    visit->failure = NULL;
    if (!mb_job_usable(visit->job)) {
        mb_job_stop(visit->job);
        visit->job = NULL;
    }
}

/* Whether the point is still to be measured. It is dropped here if a capability is missing. */
static bool is_open(struct visit *visit, size_t index)
{
    struct mb_entrant *entrant = visit->entrant;
    uint64_t missing = visit->runner->plan.items[index].point.needs & ~entrant->capabilities;
    if (entrant->has_started && missing != 0)
        mb_tally_drop(&entrant->tallies[index],
                      mb_value_textf("the target lacks the capability '%s'",
                                     mb_capability_name(missing & -missing)));
    return entrant->ruled_out == NULL && entrant->tallies[index].why_not == NULL;
}

static void show_progress(const struct visit *visit, size_t index)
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

static void visit_point(struct visit *visit, size_t index)
{
    if (!is_open(visit, index))
        return;
    show_progress(visit, index);
    mb_status status =
        visit->job != NULL ? MB_OK : start_job(visit, &visit->runner->plan.items[index].point);
    if (status != MB_OK && status != MB_ERR_CANCELLED)
        drop_job(visit, index);
    if (status == MB_OK && is_open(visit, index))
        run_block(visit, index);
}

void mb_runner_visit(struct mb_runner *runner, struct mb_entrant *entrant, size_t first)
{
    struct visit visit = {runner, entrant, .blocks = json_array()};
    for (size_t i = first; i < runner->plan.count && !mb_runner_must_stop(runner); i++) {
        if (mb_runner_same_job(runner, first, i)) {
            visit_point(&visit, i);
            runner->blocks_passed++;
        }
    }
    mb_job_stop(visit.job);
    if (json_array_size(visit.blocks) > 0)
        write_record(runner, json_pack("{s:s, s:o, s:i, s:O}", "type", "round", "target",
                                       mb_value_text(entrant->target->name), "round",
                                       runner->round + 1, "blocks", visit.blocks));
    json_decref(visit.blocks);
}
