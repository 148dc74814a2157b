/* The life of a benchmark's job round its blocks: opening, first messages, the check of its path,
 * and closing. A target can fail in each. */
#include "bench/visit.h"
#include "harness/supervisor/traffic_check.h"
#include "results/record/round_record.h"

static void write_record(struct mb_visit *visit, json_t *record)
{
    json_object_set_new(record, "target", mb_json_text(visit->entrant->target->name));
    mb_runner_log(visit->runner, record);
}

static void note_first_start(struct mb_visit *visit)
{
    struct mb_entrant *entrant = visit->entrant;
    entrant->has_started = true;
    entrant->capabilities = mb_job_attr(visit->job)->capabilities;
    if (!visit->runner->request->describe_targets)
        return;
    json_t *record = mb_target_record(visit->job);
    if (visit->runner->request->layer != NULL)
        json_object_set_new(record, "planted", mb_json_text(visit->runner->request->layer));
    write_record(visit, record);
}

/* Takes the reference to why. */
static void drop_job(struct mb_visit *visit, size_t first, json_t *why)
{
    for (size_t i = first; i < visit->runner->plan.count; i++) {
        if (mb_runner_same_job(visit->runner, first, i))
            mb_tally_drop(&visit->entrant->tallies[i], json_incref(why));
    }
    json_decref(why);
}

static void note_failed_start(struct mb_visit *visit, size_t index, mb_status status)
{
    struct mb_entrant *entrant = visit->entrant;
    bool threads = visit->runner->plan.items[index].point.threads;
    json_t *why = mb_json_textf("could not start: %s", mb_last_error());
    /* A target may refuse threads, or refuse to open here at all, but not change its answer. */
    bool lawful =
        mb_job_was_refused(status) && !(threads ? entrant->has_threads : entrant->has_started);
    if (!lawful)
        mb_runner_doubt(visit->runner, entrant, json_incref(why));
    if (!entrant->has_started && !threads)
        entrant->ruled_out = json_incref(why);
    drop_job(visit, index, why);
}

bool mb_visit_failed(struct mb_visit *visit, const struct mb_job_outcome *outcome)
{
    if (outcome->state == MB_JOB_SUSPENDED) {
        visit->suspended = true;
        mb_runner_doubt(visit->runner, visit->entrant,
                        mb_json_textf("round %d is unfinished, by no fault of the target: %s",
                                      visit->runner->round + 1, outcome->detail));
        return false;
    }
    return outcome->state != MB_JOB_DONE && outcome->state != MB_JOB_INTERRUPTED;
}

/* Whether the job came through a task that its points all depend on. */
static bool survived(struct mb_visit *visit, size_t index, const struct mb_job_outcome *outcome)
{
    if (mb_visit_failed(visit, outcome)) {
        json_t *why = mb_json_textf("%s (%s)", outcome->detail, outcome->label);
        mb_runner_doubt(visit->runner, visit->entrant, json_incref(why));
        drop_job(visit, index, why);
    }
    return outcome->state == MB_JOB_DONE;
}

bool mb_visit_check_path(struct mb_visit *visit, size_t index)
{
    struct mb_entrant *entrant = visit->entrant;
    const struct mb_bench_request *request = visit->runner->request;
    const char *device = request->site->device;
    /* Counters that cannot tell take seconds, which only a device is worth in every round. */
    if (device == NULL && visit->runner->round > 0)
        return true;
    struct mb_job_outcome outcome;
    json_t *record = mb_traffic_check(visit->job, &outcome);
    const json_t *crossed = json_object_get(record, "crossed");
    bool alive = survived(visit, index, &outcome);
    bool strayed = alive && (device != NULL ? !json_is_true(crossed) : json_is_false(crossed));
    if (strayed) {
        entrant->ruled_out = mb_json_textf(
            "the traffic is not shown to take %s: %s", device != NULL ? device : "the network",
            record != NULL ? mb_field_text(record, "detail") : "no counters were read");
        mb_runner_doubt(visit->runner, entrant, json_incref(entrant->ruled_out));
    }
    if (alive && record != NULL && request->describe_targets &&
        (strayed || !entrant->has_traffic)) {
        entrant->has_traffic = true;
        write_record(visit, json_incref(record));
    }
    json_decref(record);
    return alive && !strayed;
}

bool mb_visit_start(struct mb_visit *visit, size_t index)
{
    const struct mb_bench_request *request = visit->runner->request;
    const struct mb_point *point = &visit->runner->plan.items[index].point;
    struct mb_job_spec spec = {
        .site = request->site,
        .target = visit->entrant->target->target,
        .ranks = point->ranks,
        .threads = point->threads,
        .env = visit->entrant->target->env,
        .layer = request->layer,
    };
    mb_status status = mb_job_start(&spec, &visit->job);
    if (status != MB_OK) {
        if (!mb_interrupted())
            note_failed_start(visit, index, status);
        return false;
    }
    if (!visit->entrant->has_started)
        note_first_start(visit);
    visit->entrant->has_threads |= point->threads;
    /* A planted fault is to meet the benchmark's own messages. */
    if (request->layer != NULL)
        return true;
    struct mb_job_outcome outcome;
    mb_job_connect(visit->job, &outcome);
    return survived(visit, index, &outcome);
}

static void close_job(struct mb_visit *visit)
{
    struct mb_job_outcome outcome;
    mb_job_finish(visit->job, &outcome);
    bool hung = outcome.state == MB_JOB_HUNG;
    if (mb_visit_failed(visit, &outcome))
        mb_runner_doubt(visit->runner, visit->entrant,
                        mb_json_textf("while the target closed, %s%s", outcome.detail,
                                      hung ? "; it is left out of later rounds" : ""));
    /* Each such hang costs over half a minute. */
    if (hung)
        visit->entrant->rounds = visit->runner->round + 1;
    mb_job_stop(visit->job);
    visit->job = NULL;
}

/* The points that have lost their figure since the last record. */
static json_t *list_dropped(struct mb_visit *visit)
{
    json_t *dropped = json_array();
    for (size_t i = 0; i < visit->runner->plan.count; i++) {
        struct mb_tally *tally = &visit->entrant->tallies[i];
        if (tally->why_not == NULL || tally->drop_is_logged)
            continue;
        struct mb_measured point =
            mb_tally_measured(tally, &visit->runner->plan.items[i], visit->entrant->target->name);
        json_array_append_new(dropped, mb_round_record_dropped(&point));
        tally->drop_is_logged = true;
    }
    return dropped;
}

void mb_visit_end(struct mb_visit *visit)
{
    bool had_job = visit->job != NULL;
    json_t *dropped = list_dropped(visit);
    json_t *ruled_out = had_job ? visit->entrant->ruled_out : NULL;
    /* This comes before the job closes, which may take long. */
    if (json_array_size(visit->blocks) + json_array_size(dropped) > 0 || ruled_out != NULL)
        write_record(visit, json_pack("{s:s, s:n, s:i, s:o, s:O*, s:O*}", "type", "round", "target",
                                      "round", visit->runner->round + 1, "blocks",
                                      json_copy(visit->blocks), "dropped",
                                      json_array_size(dropped) > 0 ? dropped : NULL, "ruled_out",
                                      ruled_out));
    json_array_clear(visit->blocks);
    json_decref(dropped);
    if (had_job)
        close_job(visit);
}
