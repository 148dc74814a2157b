/* The task that runs a program, from both its ends. */
#include "conformance/explorer/runner/job.h"
#include "conformance/explorer/trace.h"
#include "impl/util/clock.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

/* Bytes travel as two letters each. Every rank runs the same program file as the supervisor. */
static json_t *encode(const void *bytes, size_t len)
{
    char *text = malloc(2 * len + 1);
    if (text == NULL)
        return NULL;
    for (size_t i = 0; i < len; i++) {
        text[2 * i] = (char)('a' + (((const unsigned char *)bytes)[i] >> 4));
        text[2 * i + 1] = (char)('a' + (((const unsigned char *)bytes)[i] & 15));
    }
    json_t *value = json_stringn_nocheck(text, 2 * len);
    free(text);
    return value;
}

static bool decode(const json_t *value, void *bytes, size_t len)
{
    const char *text = json_string_value(value);
    if (text == NULL || json_string_length(value) != 2 * len)
        return false;
    for (size_t i = 0; i < len; i++)
        ((unsigned char *)bytes)[i] =
            (unsigned char)((unsigned)(text[2 * i] - 'a') << 4 | ((text[2 * i + 1] - 'a') & 15));
    return true;
}

static struct mb_program *program_of(const json_t *args)
{
    struct mb_recipe recipe;
    if (decode(json_object_get(args, "recipe"), &recipe, sizeof recipe))
        return mb_program_generate(&recipe);
    const json_t *trace = json_object_get(args, "trace");
    struct mb_program *program = NULL;
    mb_trace_parse(json_string_value(trace), json_string_length(trace), &program);
    return program;
}

/* Move a rank's own outcomes to the front, and count them. */
static size_t keep_own(const struct mb_program *program, int rank, mb_outcome *history)
{
    size_t count = 0;
    for (int i = 0; i < program->count; i++)
        if (program->actions[i].rank == rank)
            history[count++] = history[i];
    return count;
}

MB_TASK(explorer_program)
{
    uint64_t began = mb_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    struct mb_pace pace = {(int)json_integer_value(json_object_get(args, "lag")),
                           (uint64_t)json_integer_value(json_object_get(args, "lag_ns")),
                           (uint64_t)json_integer_value(json_object_get(args, "patience"))};
    struct mb_finding finding = {0};
    struct mb_program *program = program_of(args);
    mb_outcome *history = program != NULL ? calloc(program->count + 1, sizeof *history) : NULL;
    if (history == NULL || !mb_program_execute(program, pace, rank, history, &finding))
        mb_rank_abandon(rank);
    if (finding.symptom != MB_SYMPTOM_NONE) {
        mb_rank_emit(rank, json_pack("{s:o}", "finding", encode(&finding, sizeof finding)));
        mb_rank_abandon(rank);
    }
    uint64_t busy = mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) - began;
    /* Another rank may still need this one's progress. */
    mb_rank_barrier(rank);
    size_t count = keep_own(program, mb_rank_id(rank), history);
    json_t *result = json_pack("{s:o, s:I}", "history", encode(history, count * sizeof *history),
                               "busy", (json_int_t)busy);
    free(history);
    mb_program_free(program);
    return result;
}

mb_status mb_explorer_job_start(struct mb_explorer_job *runner, int ranks)
{
    if (runner->job != NULL && runner->ranks == ranks)
        return MB_OK;
    mb_explorer_job_stop(runner);
    runner->ranks = ranks;
    return mb_jobs_start_own(runner->r, ranks, &runner->job);
}

void mb_explorer_job_stop(struct mb_explorer_job *runner)
{
    mb_jobs_close_own(runner->r, runner->job);
    runner->job = NULL;
}

static json_t *trace_of(const struct mb_program *program)
{
    char *text = NULL;
    size_t len = 0;
    FILE *to = open_memstream(&text, &len);
    if (to == NULL)
        return NULL;
    mb_trace_write(to, program);
    json_t *trace = fclose(to) == 0 ? json_stringn(text, len) : NULL;
    free(text);
    return trace;
}

static void on_event(void *context, int rank, json_t *event)
{
    (void)rank;
    struct mb_finding *first = context;
    struct mb_finding finding;
    if (first->symptom != MB_SYMPTOM_NONE ||
        !decode(json_object_get(event, "finding"), &finding, sizeof finding) ||
        (unsigned)finding.symptom >= MB_SYMPTOM_COUNT)
        return;
    finding.seen[sizeof finding.seen - 1] = '\0';
    *first = finding;
}

/* own is working space, as long as the history. */
static bool merge(const struct mb_program *program, const json_t *results, mb_outcome *history,
                  mb_outcome *own)
{
    for (int rank = 0; rank < program->ranks; rank++) {
        size_t count = 0;
        for (int i = 0; i < program->count; i++)
            count += program->actions[i].rank == rank;
        if (!decode(json_object_get(json_array_get(results, (size_t)rank), "history"), own,
                    count * sizeof *own))
            return false;
        for (int i = program->count - 1; i >= 0; i--)
            if (program->actions[i].rank == rank)
                history[i] = own[--count];
    }
    return mb_history_well_formed(program, history);
}

static mb_status judge(struct mb_explorer_job *runner, const struct mb_program *program,
                       const json_t *results, struct mb_finding *finding)
{
    mb_outcome *history = calloc(2 * (size_t)program->count + 1, sizeof *history);
    mb_status status = MB_OK;
    if (history != NULL && !merge(program, results, history, history + program->count))
        status = mb_fail(MB_ERR_TRANSPORT, "explorer: a rank sent back a garbled history");
    else if (history == NULL || !mb_history_check(program, history, finding))
        status = mb_fail(MB_ERR_NOMEM, "explorer: no memory to check a history");
    else if (finding->symptom == MB_SYMPTOM_NONE)
        runner->operations += mb_history_operations(program, history);
    free(history);

    uint64_t busiest = 0;
    for (size_t rank = 0; rank < json_array_size(results); rank++)
        busiest = mb_max(busiest, (uint64_t)json_integer_value(
                                      json_object_get(json_array_get(results, rank), "busy")));
    runner->busy += busiest;
    return status;
}

static mb_status interpret(struct mb_explorer_job *runner, const struct mb_program *program,
                           const struct mb_job_outcome *outcome, struct mb_finding *finding)
{
    if (outcome->state == MB_JOB_INTERRUPTED)
        return mb_fail(MB_ERR_CANCELLED, "interrupted");
    if (outcome->state == MB_JOB_SUSPENDED)
        return mb_fail(MB_ERR_SYSTEM, "%s", outcome->detail);
    if (finding->symptom == MB_SYMPTOM_ERROR && mb_job_was_paused(runner->job))
        return mb_fail(MB_ERR_SYSTEM, "a call failed while ranks were stopped: %s", finding->seen);
    if (finding->symptom != MB_SYMPTOM_NONE)
        return MB_OK;
    if (outcome->state == MB_JOB_CRASHED)
        runner->crash = *outcome;
    if (outcome->state == MB_JOB_DONE)
        return judge(runner, program, outcome->results, finding);
    if (outcome->state == MB_JOB_ABANDONED)
        return mb_fail(MB_ERR_NOMEM, "explorer: rank %d has no memory for a program",
                       outcome->rank);
    mb_finding_set(finding, outcome->state == MB_JOB_HUNG ? MB_SYMPTOM_HANG : MB_SYMPTOM_CRASH,
                   outcome->rank, "%s%s%s", outcome->label, *outcome->label != '\0' ? ": " : "",
                   outcome->detail);
    return MB_OK;
}

mb_status mb_explorer_job_run(struct mb_explorer_job *runner, const struct mb_program *program,
                              const struct mb_recipe *recipe, struct mb_pace pace,
                              struct mb_finding *finding)
{
    finding->symptom = MB_SYMPTOM_NONE;
    mb_status status = mb_explorer_job_start(runner, program->ranks);
    if (status != MB_OK)
        return status;
    json_t *args = json_pack("{s:o, s:i, s:I, s:I}", recipe != NULL ? "recipe" : "trace",
                             recipe != NULL ? encode(recipe, sizeof *recipe) : trace_of(program),
                             "lag", pace.lag, "lag_ns", (json_int_t)pace.lag_ns, "patience",
                             (json_int_t)pace.patience);
    if (args == NULL)
        return mb_fail(MB_ERR_NOMEM, "explorer: no memory to send a program");
    struct mb_job_outcome outcome = {0};
    mb_job_run(runner->job, "explorer_program", args, on_event, finding, &outcome);
    json_decref(args);
    status = interpret(runner, program, &outcome, finding);
    json_decref(outcome.results);
    if (status == MB_OK && finding->symptom != MB_SYMPTOM_NONE) {
        mb_job_kill(runner->job);
        runner->job = NULL;
    }
    return status;
}
