/* The life of a benchmark's job round its blocks: opening, first messages, the check of its path,
 * and closing. A target can fail in each. */
#include "bench/runner/turn.h"
#include "harness/supervisor/traffic_check.h"
#include "results/record/round_record.h"

static void write_record(struct mb_turn *turn, json_t *record)
{
    json_object_set_new(record, "target", mb_json_text(turn->tested->target->name));
    mb_rounds_log(turn->runner, record);
}

static void note_first_start(struct mb_turn *turn)
{
    struct mb_target_state *tested = turn->tested;
    tested->has_started = true;
    tested->capabilities = mb_job_attr(turn->job)->capabilities;
    if (!turn->runner->request->describe_targets)
        return;
    json_t *record = mb_target_record(turn->job);
    if (turn->runner->request->layer != NULL)
        json_object_set_new(record, "planted", mb_json_text(turn->runner->request->layer));
    write_record(turn, record);
}

static void drop_job(struct mb_turn *turn, size_t first, const char *why)
{
    for (size_t i = first; i < turn->runner->plan.count; i++) {
        if (mb_rounds_same_job(turn->runner, first, i))
            mb_measured_drop(&turn->tested->points[i], why);
    }
}

static void note_failed_start(struct mb_turn *turn, size_t index, mb_status status)
{
    struct mb_target_state *tested = turn->tested;
    const struct mb_point *point = &turn->runner->plan.items[index].point;
    bool threads = point->threads, has_gpu = mb_pairing_kinds(point->memory) != 0;
    struct mb_rounds_reason why = mb_rounds_reason("could not start: %s", mb_last_error());
    /* A target may refuse threads or device memory, or to open at all, but not change its answer.
     */
    bool has_opened = has_gpu   ? tested->points[index].blocks > 0
                      : threads ? tested->has_threads
                                : tested->has_started;
    bool lawful = mb_job_was_refused(status) && !has_opened;
    if (!lawful)
        mb_rounds_doubt(turn->runner, tested, why.text);
    if (!tested->has_started && !threads && !has_gpu)
        mb_rounds_rule_out(tested, why.text);
    drop_job(turn, index, why.text);
}

bool mb_turn_failed(struct mb_turn *turn, const struct mb_job_outcome *outcome)
{
    if (outcome->state == MB_JOB_SUSPENDED) {
        turn->suspended = true;
        mb_rounds_doubt(turn->runner, turn->tested,
                        mb_rounds_reason("round %d is unfinished, by no fault of the target: %s",
                                         turn->runner->round + 1, outcome->detail)
                            .text);
        return false;
    }
    return outcome->state != MB_JOB_DONE && outcome->state != MB_JOB_INTERRUPTED;
}

/* Whether the job came through a task that its points all depend on. */
static bool survived(struct mb_turn *turn, size_t index, const struct mb_job_outcome *outcome)
{
    if (mb_turn_failed(turn, outcome)) {
        struct mb_rounds_reason why =
            mb_rounds_reason("%s (%s)", outcome->detail, outcome->place.activity);
        mb_rounds_doubt(turn->runner, turn->tested, why.text);
        drop_job(turn, index, why.text);
    }
    return outcome->state == MB_JOB_DONE;
}

bool mb_turn_check_path(struct mb_turn *turn, size_t index)
{
    struct mb_target_state *tested = turn->tested;
    const struct mb_bench_request *request = turn->runner->request;
    const char *device = request->site->device;
    /* Counters that cannot tell take seconds, which only a device is worth in every round. */
    if (device == NULL && turn->runner->round > 0)
        return true;
    struct mb_job_outcome outcome;
    json_t *record = mb_traffic_check(turn->job, &outcome);
    const json_t *crossed = json_object_get(record, "crossed");
    bool alive = survived(turn, index, &outcome);
    bool strayed = alive && (device != NULL ? !json_is_true(crossed) : json_is_false(crossed));
    if (strayed) {
        mb_rounds_rule_out(tested, mb_rounds_reason("the traffic is not shown to take %s: %s",
                                                    device != NULL ? device : "the network",
                                                    record != NULL ? mb_field_text(record, "detail")
                                                                   : "no counters were read")
                                       .text);
        mb_rounds_doubt(turn->runner, tested, tested->ruled_out);
    }
    if (alive && record != NULL && request->describe_targets && (strayed || !tested->has_traffic)) {
        tested->has_traffic = true;
        write_record(turn, json_incref(record));
    }
    json_decref(record);
    return alive && !strayed;
}

/* Later rounds keep several targets' jobs alive at once, if their ranks rest between tasks. */
static bool check_rest(struct mb_turn *turn, size_t index)
{
    const struct mb_rounds *runner = turn->runner;
    if (runner->round > 0 || runner->most_rounds == 1 || runner->request->target_count == 1)
        return true;
    struct mb_job_outcome outcome = {0};
    mb_job_run(turn->job, "bench_rest", NULL, NULL, NULL, &outcome);
    turn->tested->restless |= mb_json_count_true(outcome.results) > 0;
    json_decref(outcome.results);
    return survived(turn, index, &outcome);
}

bool mb_turn_start(struct mb_turn *turn, size_t index)
{
    const struct mb_bench_request *request = turn->runner->request;
    const struct mb_point *point = &turn->runner->plan.items[index].point;
    struct mb_job_spec spec = {
        .site = request->site,
        .target = turn->tested->target->target,
        .ranks = point->ranks,
        .threads = point->threads,
        .env = turn->tested->target->env,
        .layer = request->layer,
        .memory = {point->memory.sender, point->memory.receiver},
    };
    mb_status status = mb_job_start(&spec, &turn->job);
    if (status != MB_OK) {
        if (!mb_interrupted())
            note_failed_start(turn, index, status);
        return false;
    }
    if (!turn->tested->has_started)
        note_first_start(turn);
    turn->tested->has_threads |= point->threads;
    /* A planted fault is to meet the benchmark's own messages. */
    struct mb_job_outcome outcome = {.state = MB_JOB_DONE};
    if (request->layer == NULL)
        mb_job_connect(turn->job, &outcome);
    return survived(turn, index, &outcome) && check_rest(turn, index);
}

static void close_job(struct mb_turn *turn)
{
    struct mb_job_outcome outcome;
    mb_job_finish(turn->job, &outcome);
    bool hung = outcome.state == MB_JOB_HUNG;
    if (mb_turn_failed(turn, &outcome))
        mb_rounds_doubt(turn->runner, turn->tested,
                        mb_rounds_reason("while the target closed, %s%s", outcome.detail,
                                         hung ? "; it is left out of later rounds" : "")
                            .text);
    /* Each such hang costs over half a minute. */
    if (hung)
        turn->tested->retired = true;
    mb_job_stop(turn->job);
    turn->job = NULL;
}

/* The points that have lost their figure since the last record. */
static json_t *list_dropped(struct mb_turn *turn)
{
    json_t *dropped = json_array();
    for (size_t i = 0; i < turn->runner->plan.count; i++) {
        struct mb_measured *point = &turn->tested->points[i];
        if (point->why_not == NULL || point->drop_is_logged)
            continue;
        json_array_append_new(dropped, mb_round_record_dropped(point));
        point->drop_is_logged = true;
    }
    return dropped;
}

void mb_turn_end(struct mb_turn *turn)
{
    bool had_job = turn->job != NULL;
    json_t *dropped = list_dropped(turn);
    json_t *ruled_out =
        had_job && turn->tested->ruled_out != NULL ? mb_json_text(turn->tested->ruled_out) : NULL;
    /* This comes before the job closes, which may take long. */
    if (json_array_size(turn->blocks) + json_array_size(dropped) > 0 || ruled_out != NULL)
        write_record(
            turn, json_pack("{s:s, s:n, s:i, s:o, s:O*, s:o*}", "type", "round", "target", "round",
                            turn->runner->round + 1, "blocks", json_copy(turn->blocks), "dropped",
                            json_array_size(dropped) > 0 ? dropped : NULL, "ruled_out", ruled_out));
    json_array_clear(turn->blocks);
    json_decref(dropped);
    if (had_job)
        close_job(turn);
}
