/* The jobs of one target's run: starting, sharing and closing them. */
#include "conformance/runner/state.h"
#include "harness/supervisor/traffic_check.h"
#include "support/json.h"
#include <matchbench/transport.h>

void mb_jobs_list_env(const struct mb_certify_state *run, const struct mb_case_def *def,
                      const char *env[MB_MAX_ENV])
{
    size_t count = 0;
    if (run->setting != NULL)
        env[count++] = run->setting;
    for (size_t i = 0; def->env != NULL && def->env[i] != NULL && count < MB_MAX_ENV - 1; i++)
        env[count++] = def->env[i];
    env[count] = NULL;
}

static struct mb_job_spec spec_for(const struct mb_case_result *r, int ranks)
{
    return (struct mb_job_spec){
        .site = r->run->options->site,
        .target = r->run->options->target,
        .ranks = ranks,
        .threads = r->def->threads,
        .unconnected = r->def->fresh_ranks && mb_budget_must_finish(r->run, r->def) &&
                       r->run->options->layer == NULL,
        .env = r->env,
        .layer = r->run->options->layer,
        .memory = {r->run->pairing.receiver, r->run->pairing.sender},
    };
}

/* An error if the ranks did not come through an exchange outside any case. */
static mb_status judge_exchange(struct mb_certify_state *run, const char *check,
                                const struct mb_job_outcome *outcome)
{
    if (outcome->state == MB_JOB_DONE)
        return MB_OK;
    if (outcome->state != MB_JOB_INTERRUPTED && outcome->state != MB_JOB_SUSPENDED) {
        struct mb_case_result r;
        struct mb_failure failure = {.signature.check = check, .seen = outcome->detail};
        mb_case_result_begin(&r, run, mb_case_in_role(MB_CASE_TAKES_FIRST_MESSAGES));
        mb_failure_from_outcome(&failure, outcome);
        mb_case_result_fail(&r, &failure);
        mb_case_result_progress(&r, 1, 1);
        mb_case_result_end(&r);
        run->unreachable = true;
    }
    return mb_fail(MB_ERR_TRANSPORT, "while the ranks exchanged their first messages, %s",
                   outcome->detail);
}

/* A host counts once the counters have been asked where its traffic goes. */
static mb_status check_new_hosts(struct mb_certify_state *run, struct mb_job *job)
{
    json_t *hosts = mb_job_host_names(job);
    size_t known = json_object_size(run->hosts);
    json_object_update(run->hosts, hosts);
    json_decref(hosts);
    if (json_object_size(run->hosts) == known || run->options->stop_at_failure)
        return MB_OK;
    struct mb_job_outcome outcome;
    json_t *traffic = mb_traffic_check(job, &outcome);
    struct mb_record record = mb_record_from_json(traffic);
    if (traffic != NULL)
        mb_records_add(run->records, &record);
    json_decref(traffic);
    return judge_exchange(run, "traffic", &outcome);
}

/* A planted fault is meant for the cases, and its links connect at once. */
static mb_status connect_job(struct mb_certify_state *run, struct mb_job *job)
{
    struct mb_job_outcome outcome = {.state = MB_JOB_DONE};
    if (run->options->layer == NULL)
        mb_job_connect(job, &outcome);
    mb_status status = judge_exchange(run, "first_message", &outcome);
    return status == MB_OK ? check_new_hosts(run, job) : status;
}

static mb_status launch(struct mb_certify_state *run, const struct mb_job_spec *spec,
                        struct mb_job **job)
{
    mb_status status = mb_job_start(spec, job);
    run->failed_starts = status == MB_OK || mb_job_was_refused(status) ? 0 : run->failed_starts + 1;
    return status;
}

mb_status mb_jobs_start_own(struct mb_case_result *r, int ranks, struct mb_job **out)
{
    struct mb_job_spec spec = spec_for(r, ranks);
    struct mb_job *job = NULL;
    mb_status status = launch(r->run, &spec, &job);
    if (status == MB_OK && !r->def->fresh_ranks)
        status = connect_job(r->run, job);
    if (status == MB_OK)
        *out = job;
    else
        mb_job_kill(job);
    return status;
}

mb_status mb_jobs_open(struct mb_certify_state *run)
{
    run->job_def = mb_case_in_role(MB_CASE_TAKES_FIRST_MESSAGES);
    struct mb_case_result opening = {.run = run, .def = run->job_def};
    mb_jobs_list_env(run, opening.def, opening.env);
    struct mb_job_spec spec = spec_for(&opening, 2);
    run->job_ranks = spec.ranks;
    return launch(run, &spec, &run->job);
}

void mb_jobs_connect(struct mb_certify_state *run)
{
    mb_status status = connect_job(run, run->job);
    if (status == MB_OK)
        return;
    mb_certify_spoil(run, status);
    mb_jobs_kill(run);
}

/* A case that may lawfully wreck its ranks shares none with a case that may not, or it would hide
 * how they close. */
static bool job_suits(const struct mb_certify_state *run, const struct mb_case_def *def, int ranks)
{
    if (run->job == NULL || !mb_job_usable(run->job) || run->job_ranks != ranks ||
        def->fresh_ranks || run->job_def->threads != def->threads || run->job_def->env != def->env)
        return false;
    return json_array_size(run->job_cases) == 0 ||
           (def->aftermath == NULL &&
            mb_budget_must_finish(run, def) == mb_budget_must_finish(run, run->job_def));
}

mb_status mb_jobs_start(struct mb_case_result *r, int ranks)
{
    struct mb_certify_state *run = r->run;
    if (!job_suits(run, r->def, ranks)) {
        mb_jobs_close(run, NULL);
        mb_status status = mb_jobs_start_own(r, ranks, &run->job);
        if (status != MB_OK)
            return status;
    }
    run->job_def = r->def;
    run->job_ranks = ranks;
    if (!mb_json_lists(run->job_cases, r->def->name))
        json_array_append_new(run->job_cases, json_string(r->def->name));
    return MB_OK;
}

/* After an error that a library need not survive, a bad end is part of that error's aftermath. */
static void close_job(struct mb_certify_state *run, struct mb_case_result *r, struct mb_job *job,
                      json_t *cases)
{
    const char *aftermath = r != NULL ? r->def->aftermath : NULL;
    if (mb_job_usable(job) && aftermath == NULL && check_new_hosts(run, job) != MB_OK)
        mb_certify_spoil(run, MB_ERR_TRANSPORT);
    struct mb_job_outcome outcome;
    mb_job_finish(job, &outcome);
    mb_job_kill(job);
    if (outcome.state == MB_JOB_SUSPENDED)
        mb_certify_spoil(run,
                         mb_fail(MB_ERR_SYSTEM, "while the target closed, %s", outcome.detail));
    if (outcome.state != MB_JOB_CRASHED && outcome.state != MB_JOB_HUNG)
        return;
    char seen[sizeof outcome.detail + 32];
    snprintf(seen, sizeof seen, "while the target closed, %s", outcome.detail);
    struct mb_failure failure = {.signature = {.rule = aftermath, .check = "close"},
                                 .seen = seen,
                                 .after = json_copy(cases)};
    mb_failure_from_outcome(&failure, &outcome);
    mb_case_result_fail(aftermath != NULL ? r : run->closing, &failure);
    json_decref(failure.after);
}

void mb_jobs_close_own(struct mb_case_result *r, struct mb_job *job)
{
    json_t *cases = json_pack("[s]", r->def->name);
    if (job != NULL)
        close_job(r->run, r, job, cases);
    json_decref(cases);
}

void mb_jobs_close(struct mb_certify_state *run, struct mb_case_result *r)
{
    if (run->job != NULL)
        close_job(run, r, run->job, run->job_cases);
    run->job = NULL;
    json_array_clear(run->job_cases);
}

void mb_jobs_kill(struct mb_certify_state *run)
{
    mb_job_kill(run->job);
    run->job = NULL;
    json_array_clear(run->job_cases);
}
