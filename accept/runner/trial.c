/* One trial: its jobs, and what their ends say about its hosts. */
#include "accept/runner/runner.h"
#include "harness/supervisor/agents.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <string.h>

/* Sizes on both sides of any protocol's limit, and none that takes long on a slow link. */
#define CASE_VARIANTS "size=..256K"

struct attempt {
    const struct mb_accept_runner *runner;
    const struct mb_cluster *cluster;
    const struct mb_trial *trial;
    struct mb_site site;
    enum mb_memory_kind memory;
    json_t *names;  /* that the hosts give themselves */
    json_t *result; /* of the latest event from a rank, or NULL */
};

static char *join_hosts(const struct mb_cluster *cluster, const struct mb_trial *trial)
{
    char *text;
    size_t length;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &length));
    for (int i = 0; i < trial->count; i++)
        fprintf(to, "%s%s", i > 0 ? "," : "", cluster->hosts[trial->hosts[i]].name);
    if (fclose(to) != 0)
        mb_memory_exhausted();
    return text;
}

static json_t *misplaced(const char *host)
{
    return mb_trial_result(MB_TRIAL_VOID,
                           "the launcher did not put an equal share of the ranks on %s", host);
}

static void take_event(void *context, int rank, json_t *event)
{
    (void)rank;
    struct attempt *a = context;
    if (a->result == NULL && json_object_get(event, "corrupt") != NULL)
        a->result = mb_trial_result(MB_TRIAL_CORRUPT, "%s", mb_field_text(event, "corrupt"));
    else if (a->result == NULL)
        a->result = misplaced(mb_field_text(event, "misplaced"));
}

/* The first of the trial's hosts that is not among some names, or NULL. */
static const char *find_missing(const struct attempt *a, const json_t *names)
{
    size_t index;
    json_t *name;
    json_array_foreach (a->names, index, name)
        if (!mb_json_lists(names, json_string_value(name)))
            return json_string_value(name);
    return NULL;
}

static const char *find_unused_host(const struct attempt *a, const struct mb_job *job)
{
    json_t *by_id = mb_job_host_names(job), *names = json_array(), *name;
    const char *id;
    json_object_foreach (by_id, id, name)
        json_array_append(names, name);
    const char *missing = find_missing(a, names);
    json_decref(names);
    json_decref(by_id);
    return missing;
}

/* An error that came from the target, and not from the launch, shows that the hosts did start. */
static json_t *failed_start(mb_status status)
{
    return mb_trial_result(status == MB_ERR_TRANSPORT ? MB_TRIAL_FAILED : MB_TRIAL_NO_START, "%s",
                           mb_last_error());
}

/* Run a task in a job of its own. Takes the reference to args. Returns NULL and the ranks' new
 * results, or else a new result that says what went wrong. */
static json_t *run_job(struct attempt *a, struct mb_job_spec spec, const char *task, json_t *args,
                       json_t **results)
{
    struct mb_job *job = NULL;
    struct mb_job_outcome outcome = {.state = MB_JOB_DONE};
    spec.site = &a->site;
    spec.memory[0] = spec.memory[1] = a->memory;
    mb_status status = mb_job_start(&spec, &job);
    const char *unused = status == MB_OK ? find_unused_host(a, job) : NULL;
    a->result = status != MB_OK ? failed_start(status) : unused != NULL ? misplaced(unused) : NULL;
    if (a->result == NULL && spec.ranks == 2)
        mb_job_connect(job, &outcome);
    if (a->result == NULL && outcome.state == MB_JOB_DONE)
        mb_job_run(job, task, args, take_event, a, &outcome);
    if (a->result == NULL && outcome.state != MB_JOB_DONE)
        a->result = mb_trial_result(MB_TRIAL_FAILED, "%s", outcome.detail);
    *results = outcome.results;
    if (job != NULL)
        mb_job_finish(job, &outcome);
    mb_job_kill(job);
    json_decref(args);
    return a->result;
}

static json_t *done(json_t *fields)
{
    json_t *result = mb_trial_result(MB_TRIAL_DONE, "%s", "");
    mb_trial_merge(result, fields);
    return result;
}

static json_t *survey(struct attempt *a)
{
    if (a->site.agents != NULL && mb_agents_passed_over(a->site.agents, a->site.hosts))
        return mb_trial_result(MB_TRIAL_VOID,
                               "it has no agent, but the launcher did not deal one to each host");
    json_t *results;
    json_t *result =
        run_job(a, (struct mb_job_spec){.ranks = 1}, "accept_survey",
                json_pack("{sb}", "gpus", (a->site.memory & MB_GPU_KINDS) != 0), &results);
    result = result ?: done(json_incref(json_array_get(results, 0)));
    json_decref(results);
    return result;
}

static json_t *exchange_args(const struct attempt *a)
{
    uint64_t seed = mb_random_fold(a->cluster->terms.seed + a->cluster->trial_count, a->site.hosts);
    return json_pack("{sI sb sI}", "bytes", (json_int_t)a->runner->bytes, "naps",
                     a->cluster->share_machine, "seed", (json_int_t)(seed >> 12));
}

static json_t *measure_pair(struct attempt *a)
{
    json_t *args = exchange_args(a), *results;
    /* Choosing a device changes a library's settings, so those of one adapter are compared. */
    json_object_set_new(
        args, "describe",
        json_boolean(a->trial->adapter == 0 && (a->trial->extras & MB_EXTRA_CASES)));
    json_t *result = run_job(a, (struct mb_job_spec){.target = a->runner->cases.target, .ranks = 2},
                             "accept_pair", args, &results);
    if (result != NULL)
        return result;
    size_t first = !json_equal(json_object_get(json_array_get(results, 0), "host"),
                               json_array_get(a->names, 0));
    json_t *one = json_array_get(results, first), *other = json_array_get(results, !first);
    json_t *strayed = json_object_get(one, "strayed") != NULL ? one : other;
    if (json_object_get(strayed, "strayed") != NULL)
        result = mb_trial_result(MB_TRIAL_VOID,
                                 "on %s, %s did not count the bytes, which went some other way",
                                 mb_field_text(strayed, "host"), a->site.device ?: "the ports");
    else
        result = done(
            json_pack("{sO s[OO] s[O?O?] s[O?O?]}", "latency",
                      json_object_get(json_array_get(results, 0), "latency"), "bandwidth",
                      json_object_get(other, "received"), json_object_get(one, "received"), "ports",
                      json_object_get(one, "port"), json_object_get(other, "port"), "facts",
                      json_object_get(one, "facts"), json_object_get(other, "facts")));
    json_decref(results);
    return result;
}

/* A known defect, a waived failure or a broken advisory rule is the library's, not the hosts'. */
static json_t *judge_cases(const struct attempt *a, const struct mb_records *records,
                           mb_status status)
{
    size_t passed = 0;
    MB_EACH_CASE (record, records) {
        passed += record->outcome == MB_OUTCOME_PASS;
        if (mb_record_outcome(record) == MB_OUTCOME_FAIL && *record->defect == '\0')
            return mb_trial_result(MB_TRIAL_FAILED, "%s: %s", record->name, record->detail);
    }
    if (status != MB_OK)
        return failed_start(status);
    MB_EACH_RECORD (record, MB_RECORD_COVERAGE, records)
        if (json_array_size(record->coverage.hosts) > 0 &&
            find_missing(a, record->coverage.hosts) != NULL)
            return misplaced(find_missing(a, record->coverage.hosts));
    return passed > 0 ? NULL : mb_trial_result(MB_TRIAL_VOID, "no case could run on this target");
}

static json_t *run_cases(const struct attempt *a)
{
    struct mb_certify options = a->runner->cases;
    struct mb_records records = {0};
    options.site = &a->site;
    options.ranks = 2;
    options.quick = options.stop_at_failure = true;
    if (options.only == NULL) {
        options.only = MB_ACCEPT_CASES;
        options.variants = CASE_VARIANTS;
    }
    mb_status status = mb_certify_run(&options, &records);
    json_t *result = judge_cases(a, &records, status);
    mb_records_free(&records);
    return result;
}

static json_t *run_load(struct attempt *a, double soak)
{
    json_t *args = exchange_args(a), *results, *figures;
    mb_trial_merge(args, json_pack("{sO sf}", "hosts", a->names, "soak", soak));
    struct mb_job_spec spec = {.target = a->runner->cases.target,
                               .ranks = a->trial->count * a->runner->ranks_per_host,
                               .unconnected = true};
    json_t *result = run_job(a, spec, "accept_load", args, &results);
    size_t index;
    json_array_foreach (results, index, figures)
        if (result == NULL && json_is_object(figures))
            result = done(json_pack("{sO}", "load", figures));
    json_decref(results);
    return result ?: mb_trial_result(MB_TRIAL_VOID, "no rank gave the figures");
}

static bool is_done(const json_t *result)
{
    return mb_field_is(result, "outcome", "done");
}

/* Takes the reference to later, which may be NULL. */
static void add_stage(json_t *result, const char *stage, json_t *later)
{
    if (later == NULL || is_done(later)) {
        json_decref(later);
        return;
    }
    json_object_set_new(later, "stage", json_string(stage));
    mb_trial_merge(result, later);
}

static json_t *run_pair(struct attempt *a)
{
    json_t *result = measure_pair(a);
    if (is_done(result) && (a->trial->extras & MB_EXTRA_CASES) != 0)
        add_stage(result, "cases", run_cases(a));
    if (is_done(result) && (a->trial->extras & MB_EXTRA_LOAD) != 0)
        add_stage(result, "load", run_load(a, a->runner->soak));
    return result;
}

json_t *mb_accept_run_trial(const struct mb_accept_runner *runner, const struct mb_cluster *cluster,
                            const struct mb_trial *trial)
{
    struct attempt a = {runner, cluster, trial, runner->site, .names = json_array()};
    char *hosts = join_hosts(cluster, trial), device[256];
    a.site.hosts = hosts;
    a.site.host_count = trial->count;
    a.site.device = NULL;
    json_t *result;
    if (trial->kind == MB_TRIAL_SURVEY) {
        result = survey(&a);
    } else {
        const char *adapter = mb_cluster_adapter(cluster, trial->adapter);
        a.memory = mb_adapter_memory(adapter);
        snprintf(device, sizeof device, "%.*s", (int)strcspn(adapter, a.memory ? " (" : ""),
                 adapter);
        a.site.device = *device != '\0' ? device : NULL;
        a.site.memory = a.memory != MB_MEMORY_HOST ? a.site.memory : 0;
        for (int i = 0; i < trial->count; i++)
            json_array_append(a.names, cluster->hosts[trial->hosts[i]].own_name);
        result = trial->kind == MB_TRIAL_PAIR ? run_pair(&a) : run_load(&a, runner->soak);
    }
    json_decref(a.names);
    free(hosts);
    return result;
}
