/* Having a job's ranks run a program. */
#include "conformance/explorer/runner/job.h"
#include "conformance/explorer/bytes.h"
#include "conformance/explorer/trace.h"
#include "impl/util/clock.h"
#include "support/json.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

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
    FILE *to = mb_memory_or_exit(open_memstream(&text, &len));
    mb_trace_write(to, program);
    json_t *trace = mb_memory_or_exit(fclose(to) == 0 ? json_stringn(text, len) : NULL);
    free(text);
    return trace;
}

static void on_event(void *context, int rank, json_t *event)
{
    (void)rank;
    struct mb_finding *first = context;
    struct mb_finding finding;
    if (first->symptom != MB_SYMPTOM_NONE ||
        !mb_bytes_decode(json_object_get(event, "finding"), &finding, sizeof finding) ||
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
        if (!mb_bytes_decode(json_object_get(json_array_get(results, (size_t)rank), "history"), own,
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
    mb_outcome *history =
        mb_memory_or_exit(calloc(2 * (size_t)program->count + 1, sizeof *history));
    mb_status status = MB_OK;
    if (!merge(program, results, history, history + program->count))
        status = mb_fail(MB_ERR_TRANSPORT, "explorer: a rank sent back a garbled history");
    else if (!mb_history_check(program, history, finding))
        status = mb_fail(MB_ERR_NOMEM, "explorer: no memory to check a history");
    else if (finding->symptom == MB_SYMPTOM_NONE)
        runner->operations += mb_history_operations(program, history);
    free(history);

    uint64_t busiest = 0;
    for (size_t rank = 0; rank < json_array_size(results); rank++)
        busiest = mb_max(busiest, mb_field_integer(json_array_get(results, rank), "busy"));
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
                   outcome->rank, "%s%s%s", outcome->place.activity,
                   *outcome->place.activity != '\0' ? ": " : "", outcome->detail);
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
    json_t *args = json_pack(
        "{s:o, s:i, s:I, s:I}", recipe != NULL ? "recipe" : "trace",
        recipe != NULL ? mb_bytes_encode(recipe, sizeof *recipe) : trace_of(program), "lag",
        pace.lag, "lag_ns", (json_int_t)pace.lag_ns, "patience", (json_int_t)pace.patience);
    struct mb_job_outcome outcome = {0};
    mb_job_run(runner->job, "explorer_program", args, on_event, finding, &outcome);
    json_decref(args);
    status = interpret(runner, program, &outcome, finding);
    json_decref(outcome.results);
    if (finding->symptom == MB_SYMPTOM_HANG)
        runner->hang = outcome.stacks;
    if (status == MB_OK && finding->symptom != MB_SYMPTOM_NONE) {
        mb_job_kill(runner->job);
        runner->job = NULL;
    }
    return status;
}
