/* Running the cases on one target: choosing them, trying its capabilities, and their order. */
#include "conformance/names.h"
#include "conformance/run.h"
#include "harness/traffic.h"
#include "results/value.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

/* Time lost to hangs, in timeouts, after which the cases that are left are not run. */
#define ABANDON_AFTER 42

/* MPI libraries carry the source over libfabric in two ways, and so the cases run twice. */
static const struct carriage {
    const char *keys;
    const char *setting;
} carriages[] = {{"source=tag", "MB_OFI_SOURCE=tag"}, {"source=data", "MB_OFI_SOURCE=data"}};

struct plan {
    struct mb_run run;
    const struct mb_case_def **cases; /* all of them, in the order to run them */
    size_t count;
    size_t passes_run;
    size_t done;
    size_t total;
};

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
        return only_chooses("explorer", def->name);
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
    return is_due(plan->run.options, def, &plan->run.attr) && (!def->once || plan->passes_run == 0);
}

/* Trials come first. Then cases that can share ranks run together, the plainest ones first. */
static int rank_in_order(const struct mb_case_def *def)
{
    if (def->proves != 0)
        return 0;
    if (def->drive != NULL || def->fresh || def->env != NULL)
        return def->drive != NULL ? 3000 : 2000;
    return def->ranks + (def->threads ? 1000 : 0);
}

static int compare_cases(const void *left, const void *right)
{
    const struct mb_case_def *a = *(const struct mb_case_def *const *)left;
    const struct mb_case_def *b = *(const struct mb_case_def *const *)right;
    int order = rank_in_order(a) - rank_in_order(b);
    if (order == 0 && a->proves != b->proves)
        return a->proves < b->proves ? -1 : 1;
    return order != 0 ? order : strcmp(a->name, b->name);
}

static mb_status order_cases(struct plan *plan)
{
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next)
        plan->count++;
    plan->cases = calloc(plan->count + 1, sizeof *plan->cases);
    if (plan->cases == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the list of cases");
    size_t i = 0;
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next) {
        if (mb_rule_find(def->rule) == NULL)
            return mb_fail(MB_ERR_ARG, "case %s names no known rule: %s", def->name, def->rule);
        plan->cases[i++] = def;
    }
    qsort(plan->cases, plan->count, sizeof *plan->cases, compare_cases);
    return MB_OK;
}

/* Tell the caller of new records, but of none before the target's. */
static void announce(struct mb_run *run)
{
    while (run->described && run->announced < json_array_size(run->records)) {
        json_t *record = json_array_get(run->records, run->announced++);
        if (run->options->on_record != NULL)
            run->options->on_record(run->options->context, record);
    }
}

static void skip_for_capabilities(struct mb_drive *d, uint64_t missing)
{
    d->missing = missing;
    mb_drive_skip(d, "the target lacks the capability '%s'",
                  mb_capability_name(missing & -missing));
}

/* Returns whether it passed. offered is the capabilities that it may use. */
static bool run_case(struct plan *plan, const struct mb_case_def *def, uint64_t offered)
{
    struct mb_run *run = &plan->run;
    const struct mb_certify *options = run->options;
    if (options->on_case != NULL)
        options->on_case(options->context, def->name, plan->done, plan->total);
    struct mb_drive d;
    mb_drive_begin(&d, run, def);
    uint64_t missing = (def->needs | def->proves) & ~offered;
    if (missing != 0) {
        skip_for_capabilities(&d, missing);
    } else if (options->ranks != 0 && def->ranks > options->ranks) {
        mb_drive_skip(&d, "it needs %d ranks, and -n allows %d", def->ranks, options->ranks);
    } else if (run->lost > ABANDON_AFTER * run->patience) {
        mb_fail(MB_ERR_UNAVAILABLE, "hangs and failed starts have used up this target's time");
        mb_drive_give_up(&d);
    } else if (def->drive != NULL) {
        mb_run_stop_job(run);
        def->drive(&d);
    } else {
        int ranks = def->scales && options->ranks > def->ranks ? options->ranks : def->ranks;
        mb_drive_body(&d, ranks);
    }
    return mb_drive_end(&d);
}

/* The reference stack and MPI libraries owe every capability that they advertise, so the cases
 * that depend on one run whatever its trial shows. Other libraries are taken at their deeds. */
static void try_capabilities(struct plan *plan)
{
    struct mb_run *run = &plan->run;
    uint64_t advertised = run->attr.capabilities;
    bool owed = run->attr.family == MB_FAMILY_REFERENCE || run->attr.family == MB_FAMILY_MPI;
    for (size_t i = 0; i < plan->count && !owed; i++)
        run->attr.capabilities &= ~plan->cases[i]->proves;
    for (size_t i = 0; i < plan->count && !mb_run_over(run); i++) {
        const struct mb_case_def *def = plan->cases[i];
        bool recorded = listed(plan, def);
        if (def->proves == 0 || (owed && !recorded))
            continue;
        size_t before = json_array_size(run->records);
        bool failed = run->failed;
        if (run_case(plan, def, run->attr.capabilities | (advertised & def->proves)))
            run->attr.capabilities |= def->proves;
        plan->done += recorded;
        while (!recorded && json_array_size(run->records) > before)
            json_array_remove(run->records, before);
        run->failed = recorded ? run->failed : failed;
    }
}

/* The engines that suit the target, and that --engine does not name. */
static json_t *engines_left_out(const struct plan *plan)
{
    const struct mb_run *run = &plan->run;
    struct mb_certify usual = *run->options;
    usual.engines = NULL;
    json_t *names = json_array();
    for (size_t i = 0; i < plan->count; i++) {
        const struct mb_case_def *def = plan->cases[i];
        if (def->engine != NULL && is_due(&usual, def, &run->attr) &&
            !is_due(run->options, def, &run->attr) && !mb_value_lists(names, def->engine))
            json_array_append_new(names, json_string(def->engine));
    }
    return names;
}

static void describe(struct plan *plan, json_t *record)
{
    struct mb_run *run = &plan->run;
    if (run->options->engines != NULL)
        json_object_set_new(record, "engines_left_out", engines_left_out(plan));
    json_object_set(record, "advertised", json_object_get(record, "capabilities"));
    json_object_set_new(record, "capabilities", mb_capability_names(run->attr.capabilities));
    if (run->options->layer != NULL)
        json_object_set_new(record, "planted", mb_value_text(run->options->layer));
    json_array_insert_new(run->records, 0, record);
    run->described = true;
}

static void count_cases(struct plan *plan, size_t passes_left)
{
    plan->total = plan->done;
    for (size_t i = 0; i < plan->count; i++)
        if (listed(plan, plan->cases[i]))
            plan->total += plan->cases[i]->once ? 1 : passes_left;
}

static mb_status run_pass(struct plan *plan, size_t passes_left)
{
    static const struct mb_case_def plain = {.ranks = 2};
    struct mb_run *run = &plan->run;
    struct mb_drive opening = {.run = run, .def = &plain};
    mb_status status = mb_run_start_job(&opening, plain.ranks);
    if (status != MB_OK)
        return status;
    run->attr = *mb_job_attr(run->job);
    json_t *target = run->described ? NULL : mb_job_target_record(run->job);
    struct mb_job_outcome outcome;
    json_t *traffic = run->described || run->options->stop_at_failure
                          ? NULL
                          : mb_traffic_record(run->job, &outcome);
    if (traffic != NULL)
        json_array_append_new(run->records, traffic);
    count_cases(plan, passes_left);
    try_capabilities(plan);
    if (target != NULL)
        describe(plan, target);
    announce(run);
    for (size_t i = 0; i < plan->count && !mb_run_over(run); i++) {
        if (plan->cases[i]->proves != 0 || !listed(plan, plan->cases[i]))
            continue;
        run_case(plan, plan->cases[i], run->attr.capabilities);
        plan->done++;
        announce(run);
    }
    mb_run_stop_job(run);
    plan->passes_run++;
    return MB_OK;
}

static void skip_pass(struct plan *plan, const struct carriage *carriage, const char *cause)
{
    plan->run.keys = carriage->keys;
    for (size_t i = 0; i < plan->count; i++) {
        if (!listed(plan, plan->cases[i]))
            continue;
        struct mb_drive d;
        mb_drive_begin(&d, &plan->run, plan->cases[i]);
        mb_drive_skip(&d, "with %s: %s", carriage->keys, cause);
        mb_drive_end(&d);
    }
    announce(&plan->run);
}

/* A provider need offer only one of the ways. */
static void run_carriages(struct plan *plan)
{
    struct mb_run *run = &plan->run;
    const struct carriage *lacking = NULL;
    char cause[sizeof run->cause];
    for (size_t i = 0; i < MB_COUNT(carriages) && !mb_run_over(run); i++) {
        run->keys = carriages[i].keys;
        run->setting = carriages[i].setting;
        run->passing_tried = false;
        mb_status status = run_pass(plan, MB_COUNT(carriages) - i);
        if (lacking == NULL && (status == MB_ERR_UNAVAILABLE || status == MB_ERR_UNSUPPORTED)) {
            lacking = &carriages[i];
            snprintf(cause, sizeof cause, "%s", mb_last_error());
        } else if (status != MB_OK) {
            mb_run_spoil(run, status);
        }
    }
    if (lacking != NULL && plan->passes_run > 0)
        skip_pass(plan, lacking, cause);
}

mb_status mb_certify_target(const struct mb_certify *options, json_t **records)
{
    struct plan plan = {.run = {.options = options, .site = *options->site, .keys = ""}};
    struct mb_run *run = &plan.run;
    run->patience = run->site.timeout = mb_site_timeout(options->site);
    *records = run->records = json_array();
    mb_status status = order_cases(&plan);
    if (status == MB_OK && strncmp(options->target, "ofi:", 4) == 0)
        run_carriages(&plan);
    else if (status == MB_OK)
        status = run_pass(&plan, 1);
    if (status != MB_OK)
        mb_run_spoil(run, status);
    free(plan.cases);
    if (mb_interrupted())
        return mb_fail(MB_ERR_CANCELLED, "the run was interrupted");
    return run->status == MB_OK ? MB_OK : mb_fail(run->status, "%s", run->cause);
}
