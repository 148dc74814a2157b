/* Having a job's ranks run a random MPI program. */
#include "conformance/generator/runner/job.h"
#include "conformance/explorer/bytes.h"
#include "conformance/variant.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <string.h>

static mb_status load(struct mb_generator *g)
{
    json_t *args = json_pack("{s:o, s:o*, s:s*}", "object", mb_json_text(g->object.text), "bytes",
                             mb_job_pack_file(g->job, g->object.text), "planted",
                             mb_case_result_options(g->r)->layer);
    struct mb_job_outcome outcome = {0};
    mb_job_run(g->job, "generator_load", args, NULL, NULL, &outcome);
    json_decref(args);
    const char *error = outcome.state != MB_JOB_DONE ? outcome.detail : NULL;
    size_t rank;
    json_t *result;
    json_array_foreach (outcome.results, rank, result) {
        if (json_is_string(result))
            error = json_string_value(result);
        json_object_update(g->lacking, result);
    }
    mb_status status =
        error != NULL ? mb_fail(MB_ERR_SYSTEM, "cannot load the MPI cases: %s", error) : MB_OK;
    json_decref(outcome.results);
    return status;
}

mb_status mb_generator_start(struct mb_generator *g, uint32_t ranks)
{
    if (g->job != NULL && g->ranks == ranks && mb_job_usable(g->job))
        return MB_OK;
    mb_generator_stop(g);
    g->ranks = ranks;
    mb_status status = mb_jobs_start_own(g->r, (int)ranks, &g->job);
    if (status == MB_OK)
        status = load(g);
    g->spoilt = status != MB_OK;
    return status;
}

void mb_generator_stop(struct mb_generator *g)
{
    if (g->spoilt)
        mb_job_kill(g->job);
    else
        mb_jobs_close_own(g->r, g->job);
    g->job = NULL;
}

static bool is_wanted(const struct mb_generator *g, const struct mb_script_step *step)
{
    const char *chosen = mb_case_result_options(g->r)->variants;
    if (!step->sound || (chosen != NULL && !mb_variant_fits(step->variant, chosen)))
        return false;
    size_t i;
    json_t *pattern;
    json_array_foreach (g->avoided, i, pattern)
        if (mb_variant_fits(step->variant, json_string_value(pattern)))
            return false;
    return true;
}

int mb_generator_objection(const struct mb_generator *g, const struct mb_mpi_program *program)
{
    struct mb_script *script = mb_script_of(program, false);
    int step = -1;
    for (int i = 0; i < (int)program->count && step < 0; i++)
        if (!is_wanted(g, &script->steps[i]))
            step = i;
    for (size_t i = 0; i < script->line_count && step < 0; i++)
        if (json_object_get(g->lacking, script->lines[i].name) != NULL)
            step = script->lines[i].step;
    mb_script_free(script);
    return step;
}

/* Of the ranks' complaints, the earliest in the script is the likeliest cause of the rest. */
static void take_complaint(void *context, int rank, json_t *event)
{
    struct mb_mpi_trial *trial = context;
    struct mb_mpi_complaint complaint;
    if (!mb_bytes_decode(json_object_get(event, "complaint"), &complaint, sizeof complaint) ||
        (trial->failed && trial->complaint.line <= complaint.line))
        return;
    complaint.check[sizeof complaint.check - 1] = '\0';
    complaint.expected[sizeof complaint.expected - 1] = '\0';
    complaint.seen[sizeof complaint.seen - 1] = '\0';
    trial->failed = true;
    trial->cause = MB_CAUSE_MISMATCH;
    trial->rank = rank;
    trial->complaint = complaint;
}

static void take_stop(struct mb_mpi_trial *trial, uint64_t patience)
{
    const struct mb_job_outcome *outcome = &trial->outcome;
    bool hung =
        outcome->state == MB_JOB_HUNG || (patience != 0 && strcmp(outcome->ending, "SIGALRM") == 0);
    trial->failed = true;
    trial->cause = hung ? MB_CAUSE_TIMEOUT : MB_CAUSE_CRASH;
    trial->rank = outcome->rank;
    trial->complaint =
        (struct mb_mpi_complaint){outcome->place.number - (outcome->place.number > 0)};
    memcpy(trial->complaint.check, outcome->place.check, sizeof trial->complaint.check);
}

static mb_status judge(struct mb_generator *g, uint64_t patience, struct mb_mpi_trial *trial)
{
    enum mb_job_state state = trial->outcome.state;
    if (state == MB_JOB_INTERRUPTED)
        return mb_fail(MB_ERR_CANCELLED, "interrupted");
    if (state == MB_JOB_SUSPENDED || (state == MB_JOB_ABANDONED && !trial->failed))
        return mb_fail(MB_ERR_SYSTEM, "%s", trial->outcome.detail);
    if (state == MB_JOB_ABANDONED && mb_job_was_paused(g->job))
        return mb_fail(MB_ERR_SYSTEM, "a call failed while ranks were stopped: %s",
                       trial->complaint.seen);
    if (state != MB_JOB_DONE && !trial->failed)
        take_stop(trial, patience);
    if (!trial->failed)
        return MB_OK;
    struct mb_script *script = mb_script_of(&trial->program, false);
    if (trial->complaint.line >= script->line_count)
        trial->complaint.line = 0;
    trial->step = (uint32_t)script->lines[trial->complaint.line].step;
    mb_script_free(script);
    return MB_OK;
}

mb_status mb_generator_run(struct mb_generator *g, uint64_t patience, struct mb_mpi_trial *trial)
{
    trial->failed = false;
    mb_status status = mb_generator_start(g, trial->program.ranks);
    if (status != MB_OK)
        return status;
    struct mb_mpi_order order;
    memset(&order, 0, sizeof order);
    order.program = trial->program;
    order.patience = patience;
    json_t *args = json_pack("{s:o}", "order", mb_bytes_encode(&order, sizeof order));
    trial->outcome = (struct mb_job_outcome){0};
    mb_job_run(g->job, "generator_program", args, take_complaint, trial, &trial->outcome);
    json_decref(args);
    size_t rank;
    json_t *checks;
    json_array_foreach (trial->outcome.results, rank, checks)
        g->checks += (uint64_t)json_integer_value(checks);
    json_decref(trial->outcome.results);
    trial->outcome.results = NULL;
    status = judge(g, patience, trial);
    g->spoilt |= status != MB_OK || trial->failed;
    return status;
}
