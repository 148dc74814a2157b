/* Running the cases on one target: choosing them, trying its capabilities, and their order. */
#include "conformance/profile/profile.h"
#include "conformance/runner/state.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

/* MPI libraries carry the source over libfabric in two ways, and so the cases run twice. The
 * way is chosen before the target opens and tells its family, so its name has to decide. */
#define SOURCE_MODE_TARGETS "ofi:*"
static const struct source_mode {
    const char *keys;
    const char *setting;
} source_modes[] = {{"source=tag", "MB_OFI_SOURCE=tag"}, {"source=data", "MB_OFI_SOURCE=data"}};

struct plan {
    struct mb_certify_state run;
    /* All of them; once the target is open, in the order to run them. */
    const struct mb_case_def **cases;
    size_t count;
    size_t passes_run;
    const struct source_mode *source_mode; /* the first that opened, or NULL */
    size_t done;
    size_t total;
    json_t *planned;    /* the names of the cases that are due */
    uint64_t defective; /* capabilities that known defects cost it */
    bool absent;        /* it refused to open */
};

void mb_certify_spoil(struct mb_certify_state *run, mb_status status)
{
    if (run->status != MB_OK)
        return;
    run->status = status;
    snprintf(run->cause, sizeof run->cause, "%s", mb_last_error());
}

static bool only_chooses(const char *only, const char *name)
{
    char group[64];
    snprintf(group, sizeof group, "%.*s", (int)strcspn(name, "/"), name);
    return only == NULL || mb_globs_fit(only, name) || mb_globs_fit(only, group);
}

bool mb_certify_chooses(const struct mb_certify *options, const struct mb_case_def *def,
                        unsigned families)
{
    if ((def->only & families) == 0)
        return false;
    if (options->replay != NULL)
        return def->role == MB_CASE_REPLAYS_TRACES;
    if (def->engine != NULL && options->engines != NULL &&
        !mb_globs_fit(options->engines, def->engine))
        return false;
    return only_chooses(options->only, def->name) && (!def->thorough || options->thorough) &&
           (!def->soak || options->thorough || options->soak > 0) &&
           (!def->slow || !options->quick);
}

static bool is_due(const struct mb_certify *options, const struct mb_case_def *def,
                   const struct mb_attr *attr)
{
    bool named = def->engine != NULL && options->engines != NULL;
    return mb_certify_chooses(options, def, 1U << attr->family) &&
           (named || def->applies == NULL || def->applies(attr));
}

static bool listed(const struct plan *plan, const struct mb_case_def *def)
{
    return is_due(plan->run.options, def, &plan->run.attr) && mb_memory_suits(&plan->run, def) &&
           (!def->one_source_mode || plan->passes_run == 0 || mb_pairing_kinds(plan->run.pairing));
}

/* The cases that try a capability come first. Then cases that can share ranks run together, the
 * plainest ones first. */
static int rank_in_order(const struct mb_certify_state *run, const struct mb_case_def *def)
{
    if (def->proves != 0)
        return 0;
    if (def->supervise != NULL || def->fresh_ranks || def->env != NULL)
        return def->supervise != NULL ? 3000 : 2000;
    int apart = def->aftermath != NULL ? 2 : !mb_budget_must_finish(run, def);
    return 3 * def->ranks + apart + (def->threads ? 1000 : 0);
}

static int compare_cases(const void *left, const void *right, void *run)
{
    const struct mb_case_def *a = *(const struct mb_case_def *const *)left;
    const struct mb_case_def *b = *(const struct mb_case_def *const *)right;
    int order = rank_in_order(run, a) - rank_in_order(run, b);
    if (order == 0 && a->proves != b->proves)
        return a->proves < b->proves ? -1 : 1;
    return order != 0 ? order : strcmp(a->name, b->name);
}

static mb_status list_cases(struct plan *plan)
{
    plan->count = mb_case_index(NULL);
    plan->cases = mb_memory_or_exit(calloc(plan->count, sizeof *plan->cases));
    size_t i = 0;
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next) {
        if (mb_rule_find(def->rule) == NULL)
            return mb_fail(MB_ERR_ARG, "case %s names no known rule: %s", def->name, def->rule);
        plan->cases[i++] = def;
    }
    return MB_OK;
}

/* Tell the caller of new records, but of none before the target's. */
static void announce(struct mb_certify_state *run)
{
    const struct mb_certify *options = run->options;
    while (run->described && run->announced < run->records->count) {
        const struct mb_record *record = &run->records->items[run->announced++];
        if (options->take_record != NULL)
            options->take_record(options->context, record);
    }
}

/* Capabilities that our adapter for this family never asks a library for. */
static uint64_t untested(enum mb_family family)
{
    return family == MB_FAMILY_MPI   ? MB_CAP_DISCARD | MB_CAP_RMA | MB_CAP_CHAIN
           : family == MB_FAMILY_UCX ? MB_CAP_DISCARD | MB_CAP_CHAIN
                                     : 0;
}

static void skip_for_capabilities(struct mb_case_result *r, uint64_t missing)
{
    const struct mb_certify_state *run = r->run;
    uint64_t lacked = missing & ~untested(run->attr.family);
    r->planned = 0;
    r->missing = lacked;
    if (lacked == 0)
        mb_case_result_skip(
            r, "not tested: matchbench does not use the capability '%s' of such a target",
            mb_capability_name(missing & -missing));
    else if ((lacked & MB_CAP_THREADS) != 0 && *run->no_threads != '\0')
        mb_case_result_skip(r, "the target refuses threads: %s", run->no_threads);
    else
        mb_case_result_skip(r, "the target lacks the capability '%s'",
                            mb_capability_name(lacked & -lacked));
}

/* A case that scales also reaches as many hosts as the profile asks for. */
int mb_certify_ranks(const struct mb_certify *options, const struct mb_case_def *def)
{
    int wanted = options->ranks;
    if (wanted == 0 && options->profile != NULL)
        wanted = (int)mb_min(mb_profile_hosts(options->profile), MB_JOB_MAX_RANKS);
    return def->takes_all_ranks && wanted > def->ranks ? wanted : def->ranks;
}

static bool all_known(const struct mb_case_result *r)
{
    MB_EACH_CASE (failure, &r->failures)
        if (*failure->defect == '\0')
            return false;
    return r->failures.count > 0;
}

/* Returns whether it passed. offered is the capabilities that it may use. */
static bool run_case(struct plan *plan, const struct mb_case_def *def, uint64_t offered)
{
    struct mb_certify_state *run = &plan->run;
    const struct mb_certify *options = run->options;
    if (options->on_case != NULL)
        options->on_case(options->context, def->name, plan->done, plan->total);
    struct mb_case_result r;
    mb_case_result_begin(&r, run, def);
    uint64_t missing = (def->needs | def->proves) & ~offered;
    if (missing != 0) {
        skip_for_capabilities(&r, missing);
    } else if (options->ranks != 0 && def->ranks > options->ranks) {
        mb_case_result_skip(&r, "it needs %d ranks, and -n allows %d", def->ranks, options->ranks);
    } else if (mb_budget_why_abandoned(run) != NULL) {
        mb_case_result_skip(&r, "not run: %s", mb_budget_why_abandoned(run));
    } else if (def->supervise != NULL) {
        mb_jobs_close(run, NULL);
        def->supervise(&r);
    } else {
        mb_resume_case(&r, mb_certify_ranks(options, def));
    }
    if (missing != 0 ? (missing & ~plan->defective) == 0 : all_known(&r))
        plan->defective |= def->proves;
    /* A capability that could not be tried is not missing: its cases say what kept them. */
    bool untried = r.planned > r.ran && r.failures.count == 0;
    return mb_case_result_end(&r) || untried;
}

/* Thread safety is optional in other specifications, and some libraries tell only when asked. */
static void try_threads(struct plan *plan)
{
    struct mb_certify_state *run = &plan->run;
    const struct mb_case_def *def = NULL;
    for (size_t i = 0; i < plan->count && def == NULL; i++)
        def = plan->cases[i]->threads && listed(plan, plan->cases[i]) ? plan->cases[i] : NULL;
    if (def == NULL || run->attr.family == MB_FAMILY_REFERENCE ||
        (run->attr.capabilities & MB_CAP_THREADS) == 0 || mb_budget_why_abandoned(run) != NULL)
        return;
    struct mb_case_result trial;
    mb_case_result_begin(&trial, run, def);
    mb_status status = mb_jobs_start(&trial, def->ranks);
    if (mb_job_was_refused(status)) {
        snprintf(run->no_threads, sizeof run->no_threads, "%s", mb_last_error());
        run->attr.capabilities &= ~(uint64_t)MB_CAP_THREADS;
    } else if (status != MB_OK) {
        mb_certify_spoil(run, status);
    }
    mb_case_result_drop(&trial);
}

/* Drop a case's records, from an index on. */
static void forget_case(struct mb_records *records, size_t first, const char *name)
{
    size_t kept = first;
    for (size_t i = first; i < records->count; i++)
        if (records->items[i].type != MB_RECORD_CASE ||
            strcmp(records->items[i].of_case.name, name) != 0)
            records->items[kept++] = records->items[i];
    records->count = kept;
}

/* The reference stack and MPI libraries owe every capability that they advertise, so the cases
 * that depend on one run whatever its trial shows. Other libraries have only those that pass. */
static void try_capabilities(struct plan *plan)
{
    struct mb_certify_state *run = &plan->run;
    uint64_t advertised = run->attr.capabilities;
    bool owed = run->attr.family == MB_FAMILY_REFERENCE || run->attr.family == MB_FAMILY_MPI;
    for (size_t i = 0; i < plan->count && !owed; i++)
        run->attr.capabilities &= ~plan->cases[i]->proves;
    for (size_t i = 0; i < plan->count && !mb_budget_over(run); i++) {
        const struct mb_case_def *def = plan->cases[i];
        bool recorded = listed(plan, def);
        if (def->proves == 0 || (owed && !recorded))
            continue;
        size_t before = run->records->count;
        bool failed = run->failed, rejected = run->rejected;
        if (run_case(plan, def, run->attr.capabilities | (advertised & def->proves)))
            run->attr.capabilities |= def->proves;
        plan->done += recorded;
        if (recorded)
            continue;
        forget_case(run->records, before, def->name);
        run->failed = failed;
        run->rejected = rejected;
    }
    try_threads(plan);
}

/* The engines that suit the target, and that --engine does not name. */
static json_t *engines_left_out(const struct plan *plan)
{
    const struct mb_certify_state *run = &plan->run;
    struct mb_certify usual = *run->options;
    usual.engines = NULL;
    json_t *names = json_array();
    for (size_t i = 0; i < plan->count; i++) {
        const struct mb_case_def *def = plan->cases[i];
        if (def->engine != NULL && is_due(&usual, def, &run->attr) &&
            !is_due(run->options, def, &run->attr) && !mb_json_lists(names, def->engine))
            json_array_append_new(names, json_string(def->engine));
    }
    return names;
}

static void describe(struct plan *plan)
{
    struct mb_certify_state *run = &plan->run;
    json_t *record = run->target;
    if (run->options->engines != NULL)
        json_object_set_new(record, "engines_left_out", engines_left_out(plan));
    json_object_set(record, "advertised", json_object_get(record, "capabilities"));
    json_object_set_new(record, "capabilities", mb_capability_names(run->attr.capabilities));
    json_object_set_new(record, "untested", mb_capability_names(untested(run->attr.family)));
    json_object_set_new(record, "defective",
                        mb_capability_names(plan->defective & ~run->attr.capabilities));
    if (run->options->layer != NULL)
        json_object_set_new(record, "planted", mb_json_text(run->options->layer));
    run->described = true;
}

static void count_cases(struct plan *plan, size_t passes_left)
{
    plan->total = plan->done;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mb_case_def *def = plan->cases[i];
        if (!listed(plan, def))
            continue;
        plan->total += def->one_source_mode ? 1 : passes_left;
        if (!mb_json_lists(plan->planned, def->name))
            json_array_append_new(plan->planned, json_string(def->name));
    }
}

static void run_cases(struct plan *plan)
{
    struct mb_certify_state *run = &plan->run;
    try_capabilities(plan);
    if (!run->described)
        describe(plan);
    announce(run);
    for (size_t i = 0; i < plan->count && !mb_budget_over(run); i++) {
        if (plan->cases[i]->proves != 0 || !listed(plan, plan->cases[i]))
            continue;
        run_case(plan, plan->cases[i], run->attr.capabilities);
        plan->done++;
        announce(run);
    }
}

static mb_status run_pass(struct plan *plan, size_t passes_left)
{
    struct mb_certify_state *run = &plan->run;
    mb_status status = mb_jobs_open(run);
    if (status != MB_OK)
        return status;
    run->attr = *mb_job_attr(run->job);
    if (run->target == NULL) {
        run->target = mb_target_record(run->job);
        mb_records_add(run->records, &(struct mb_record){MB_RECORD_TARGET, run->target});
    }
    mb_memory_note_job(run);
    qsort_r(plan->cases, plan->count, sizeof *plan->cases, compare_cases, run);
    count_cases(plan, passes_left);
    struct mb_case_result closing;
    mb_case_result_begin(&closing, run, mb_case_in_role(MB_CASE_TAKES_BAD_CLOSES));
    mb_case_result_progress(&closing, 1, 1);
    run->closing = &closing;
    mb_jobs_connect(run);
    run_cases(plan);
    mb_jobs_close(run, NULL);
    run->closing = NULL;
    if (closing.failures.count > 0)
        mb_case_result_end(&closing);
    else
        mb_case_result_drop(&closing);
    announce(run);
    plan->passes_run++;
    return MB_OK;
}

static void skip_pass(struct plan *plan, const char *keys, const char *cause)
{
    plan->run.keys = keys;
    for (size_t i = 0; i < plan->count; i++) {
        if (!listed(plan, plan->cases[i]))
            continue;
        struct mb_case_result r;
        mb_case_result_begin(&r, &plan->run, plan->cases[i]);
        mb_case_result_progress(&r, 0, 0);
        mb_case_result_skip(&r, "with %s: %s", keys, cause);
        mb_case_result_end(&r);
    }
    announce(&plan->run);
}

static bool lists_any(const struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (listed(plan, plan->cases[i]))
            return true;
    return false;
}

/* A provider need offer only one of the ways. Returns an error if it refuses both. */
static mb_status run_source_modes(struct plan *plan)
{
    struct mb_certify_state *run = &plan->run;
    const struct source_mode *lacking = NULL;
    char cause[sizeof run->cause];
    for (size_t i = 0; i < MB_COUNT(source_modes) && !mb_budget_over(run); i++) {
        if (plan->passes_run > 0 && !lists_any(plan))
            break;
        run->keys = source_modes[i].keys;
        run->setting = source_modes[i].setting;
        run->passing_tried = false;
        mb_status status = run_pass(plan, MB_COUNT(source_modes) - i);
        if (mb_job_was_refused(status) && lacking != NULL)
            return status;
        if (mb_job_was_refused(status)) {
            lacking = &source_modes[i];
            snprintf(cause, sizeof cause, "%s", mb_last_error());
        } else if (status != MB_OK) {
            mb_certify_spoil(run, status);
        } else if (plan->source_mode == NULL) {
            plan->source_mode = &source_modes[i];
        }
    }
    if (lacking != NULL && plan->passes_run > 0)
        skip_pass(plan, lacking->keys, cause);
    return MB_OK;
}

/* After the host's memory, every pairing of the kinds that were asked for. */
static void run_pairings(struct plan *plan)
{
    struct mb_certify_state *run = &plan->run;
    const struct source_mode *mode = plan->source_mode;
    char keys[MB_VARIANT_MAX], cause[sizeof run->cause];
    mb_status status = MB_OK;
    run->setting = mode != NULL ? mode->setting : NULL;
    while (status == MB_OK && !mb_budget_over(run) && mb_budget_why_abandoned(run) == NULL &&
           mb_pairing_next(run->options->site->memory, &run->pairing)) {
        snprintf(keys, sizeof keys, "send_memory=%s recv_memory=%s",
                 mb_memory_kind_words[run->pairing.sender],
                 mb_memory_kind_words[run->pairing.receiver]);
        if (mode != NULL)
            snprintf(keys + strlen(keys), sizeof keys - strlen(keys), " %s", mode->keys);
        run->keys = keys;
        run->passing_tried = false;
        status = run_pass(plan, 1);
        if (!mb_job_was_refused(status))
            continue;
        snprintf(cause, sizeof cause, "%s", mb_last_error());
        mb_memory_note_refusal(run, cause);
        skip_pass(plan, keys, cause);
        status = MB_OK;
    }
    if (status != MB_OK)
        mb_certify_spoil(run, status);
    run->keys = "";
}

/* The option by which the user left checks out or changed the target, or NULL. */
static const char *narrowed_by(const struct mb_certify_state *run)
{
    const struct mb_certify *options = run->options;
    if (options->layer != NULL || options->replay != NULL)
        return options->layer != NULL ? "--plant" : "--replay";
    if (json_array_size(json_object_get(run->target, "engines_left_out")) > 0)
        return "--engine";
    if (options->only != NULL || options->variants != NULL)
        return options->only != NULL ? "--only" : "--variant";
    return options->quick ? "--quick" : NULL;
}

static void record_coverage(struct plan *plan)
{
    struct mb_certify_state *run = &plan->run;
    json_t *hosts = json_array(), *name;
    const char *id;
    json_object_foreach (run->hosts, id, name)
        json_array_append(hosts, name);
    struct mb_coverage_record coverage = {
        .target = run->options->target,
        .narrowed = narrowed_by(run),
        .unfinished = run->status != MB_OK ? run->cause : NULL,
        .cases = plan->planned,
        .hosts = hosts,
        .memory = run->memory,
        .thorough = run->options->thorough,
        .absent = plan->absent,
        .cut_short = run->rejected,
    };
    mb_records_add(run->records, &(struct mb_record){MB_RECORD_COVERAGE, .coverage = coverage});
    json_decref(hosts);
    run->described = true; /* no "target" record is to come */
    announce(run);
}

mb_status mb_certify_run(const struct mb_certify *options, struct mb_records *records)
{
    struct plan plan = {.run = {.options = options,
                                .keys = "",
                                .job_cases = json_array(),
                                .hosts = json_object(),
                                .known_hangs = json_array()},
                        .planned = json_array()};
    struct mb_certify_state *run = &plan.run;
    run->asked = options->profile != NULL ? mb_profile_rules(options->profile) : NULL;
    run->records = records;
    mb_status status = list_cases(&plan);
    if (status == MB_OK)
        status = mb_globs_fit(SOURCE_MODE_TARGETS, options->target) ? run_source_modes(&plan)
                                                                    : run_pass(&plan, 1);
    if ((options->site->memory & MB_GPU_KINDS) != 0)
        run->memory =
            json_pack("{so s[]}", "asked", mb_memory_kind_names(options->site->memory), "tested");
    if (status == MB_OK && plan.passes_run > 0)
        run_pairings(&plan);
    plan.absent = mb_job_was_refused(status);
    if (status != MB_OK)
        mb_certify_spoil(run, status);
    if (mb_interrupted()) {
        run->status = MB_OK;
        mb_certify_spoil(run, mb_fail(MB_ERR_CANCELLED, "the run was interrupted"));
    }
    record_coverage(&plan);
    free(plan.cases);
    json_decref(plan.planned);
    json_decref(run->job_cases);
    json_decref(run->hosts);
    json_decref(run->known_hangs);
    json_decref(run->variables);
    json_decref(run->memory);
    json_decref(run->target);
    return run->status == MB_OK ? MB_OK : mb_fail(run->status, "%s", run->cause);
}
