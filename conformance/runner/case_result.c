/* Gathering what one case finds, and turning that into its records. */
#include "conformance/defects/known.h"
#include "conformance/profile/profile.h"
#include "conformance/runner/state.h"
#include "conformance/variant.h"
#include "impl/util/clock.h"
#include "results/verdict/topic.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/settings.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

void mb_case_result_begin(struct mb_case_result *r, struct mb_certify_state *run,
                          const struct mb_case_def *def)
{
    *r = (struct mb_case_result){
        .run = run,
        .def = def,
        .started = mb_clock_ns(),
        .planned = 1,
        .ways = json_array(),
        .notes = json_object(),
        .skipped = json_array(),
    };
    mb_jobs_list_env(run, def, r->env);
}

const struct mb_certify *mb_case_result_options(const struct mb_case_result *r)
{
    return r->run->options;
}

const struct mb_attr *mb_case_result_attr(const struct mb_case_result *r)
{
    return &r->run->attr;
}

bool mb_case_result_owes(const struct mb_case_result *r, const char *rule)
{
    return mb_budget_requires(r->run, rule);
}

void mb_case_result_count(struct mb_case_result *r, uint64_t checks)
{
    r->checks += checks;
}

void mb_case_result_progress(struct mb_case_result *r, size_t planned, size_t ran)
{
    r->planned = planned;
    r->ran = ran;
    r->presumed = r->has_known_defect && !r->unfinished ? planned - ran : 0;
}

void mb_case_result_note_number(struct mb_case_result *r, const char *name, int64_t number)
{
    json_object_set_new(r->notes, name, json_integer(number));
}

void mb_case_result_note_flag(struct mb_case_result *r, const char *name, bool flag)
{
    json_object_set_new(r->notes, name, json_boolean(flag));
}

void mb_case_result_note_text(struct mb_case_result *r, const char *name, const char *text)
{
    json_object_set_new(r->notes, name, mb_json_text(text));
}

void mb_case_result_skip(struct mb_case_result *r, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (!mb_json_lists(r->skipped, text))
        json_array_append_new(r->skipped, mb_json_text(text));
}

void mb_case_result_give_up(struct mb_case_result *r)
{
    r->unfinished = true;
    if (mb_interrupted())
        return;
    mb_case_result_skip(r, "not finished: %s", mb_last_error());
    mb_certify_spoil(r->run, mb_fail(MB_ERR_SYSTEM, "%s: %s", r->def->name, mb_last_error()));
}

static struct mb_case_record new_record(const struct mb_case_result *r, const char *rule_id,
                                        enum mb_outcome outcome)
{
    const struct mb_rule *rule = mb_rule_find(rule_id);
    return (struct mb_case_record){
        .target = r->run->options->target,
        .name = r->def->name,
        .rule = rule_id,
        .statement = rule != NULL ? rule->text : NULL,
        .source = rule != NULL ? rule->cites : NULL,
        .case_rule = strcmp(rule_id, r->def->rule) != 0 ? r->def->rule : NULL,
        .second_rule = r->def->also,
        .engine = r->def->engine,
        .required = mb_budget_requires(r->run, rule_id),
        .outcome = outcome,
    };
}

void mb_failure_from_outcome(struct mb_failure *failure, const struct mb_job_outcome *outcome)
{
    bool crashed = outcome->state == MB_JOB_CRASHED;
    failure->signature.cause = crashed                         ? MB_CAUSE_CRASH
                               : outcome->state == MB_JOB_HUNG ? MB_CAUSE_TIMEOUT
                                                               : MB_CAUSE_MISMATCH;
    failure->expected = crashed ? "every rank to live" : "every rank to finish";
    failure->rank = outcome->rank;
    failure->stacks = &outcome->stacks;
    if (!crashed)
        return;
    failure->signature.check = outcome->ending;
    failure->signature.frame = outcome->crash.frame;
}

/* A failure under its own workaround shows that this one does not serve. */
static bool is_in_force(const struct mb_certify_state *run, const char *workaround)
{
    json_t *settings = json_object(), *value;
    bool in_force =
        mb_setting_is_assignment(workaround) && mb_settings_add(settings, workaround) == MB_OK;
    const char *name;
    json_object_foreach (settings, name, value)
        in_force &=
            json_equal(value, json_object_get(json_object_get(run->target, "settings"), name));
    json_decref(settings);
    return in_force;
}

/* A record of one variant's failure, with all that decides whether it rejects. The caller frees its
 * variant. */
static struct mb_case_record weigh_failure(const struct mb_case_result *r,
                                           const struct mb_failure *failure, const char *detail,
                                           struct mb_known *known)
{
    const struct mb_certify_state *run = r->run;
    struct mb_signature signature = failure->signature;
    signature.rule = signature.rule != NULL ? signature.rule : r->def->rule;
    signature.frame = signature.frame != NULL ? signature.frame : "";
    struct mb_case_record record = new_record(r, signature.rule, MB_OUTCOME_FAIL);
    record.variant = mb_variant_object(failure->variant);
    record.cause = signature.cause;
    record.check = signature.check;
    record.frame = signature.frame;
    record.detail = detail;
    record.defect = "";
    struct mb_symptom symptom = {run->attr.library,
                                 run->attr.version,
                                 run->options->target,
                                 r->def->name,
                                 failure->variant,
                                 signature,
                                 detail};
    if (mb_known_match(run->options->defects, &symptom, known)) {
        record.known = known->summary;
        record.defect = known->name;
        record.workaround = is_in_force(run, known->workaround) ? NULL : known->workaround;
        record.intermittent = known->intermittent ? MB_ANSWER_YES : MB_ANSWER_NO;
    }
    if (run->options->profile != NULL)
        mb_profile_waive(run->options->profile, run->target, &record);
    return record;
}

static json_t *stacks_of(const struct mb_job_stacks *stacks)
{
    json_t *all = stacks->count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < stacks->count; i++) {
        json_t *frames = json_array();
        for (const char *at = stacks->text + stacks->of[i].at, *end;
             (end = strchr(at, '\n')) != NULL; at = end + 1)
            json_array_append_new(frames, mb_json_textf("%.*s", (int)(end - at), at));
        json_array_append_new(all,
                              json_pack("{si so}", "rank", stacks->of[i].rank, "frames", frames));
    }
    return all;
}

/* Keep the record of a new way of failing, with what its reader needs. */
static struct mb_case_record *add_failure(struct mb_case_result *r, struct mb_case_record record,
                                          const struct mb_failure *failure,
                                          const struct mb_known *known)
{
    char *rerun = mb_evidence_rerun(r, failure);
    char *reproducer = failure->reproducer == NULL && known->reproducer != NULL
                           ? mb_evidence_reproducer(r->run->options, known->reproducer)
                           : NULL;
    record.expected = failure->expected;
    record.seen = failure->seen;
    record.rank = failure->rank;
    record.rerun = rerun;
    record.recurs = failure->recurs;
    record.trace = failure->trace;
    record.reproducer = reproducer != NULL ? reproducer : failure->reproducer;
    record.after = failure->after;
    record.stacks = failure->stacks != NULL ? stacks_of(failure->stacks) : NULL;
    record.also = json_array();
    struct mb_record *kept =
        mb_records_add(&r->failures, &(struct mb_record){MB_RECORD_CASE, .of_case = record});
    json_array_append_new(r->ways, mb_json_text(failure->way));
    json_decref(record.stacks);
    json_decref(record.also);
    free(reproducer);
    free(rerun);
    return &kept->of_case;
}

/* Variants that failed alike, and that the same defect and waiver cover, share a record. */
static struct mb_case_record *find_alike(const struct mb_case_result *r,
                                         const struct mb_case_record *record, const char *way)
{
    for (size_t i = 0; i < r->failures.count; i++) {
        struct mb_case_record *kept = &r->failures.items[i].of_case;
        const char *kept_way = json_string_value(json_array_get(r->ways, i));
        if (strcmp(kept->rule, record->rule) == 0 && kept->cause == record->cause &&
            strcmp(kept->check, record->check) == 0 && strcmp(kept->frame, record->frame) == 0 &&
            strcmp(kept->defect, record->defect) == 0 &&
            (kept->waiver == record->waiver || json_equal(kept->waiver, record->waiver)) &&
            (kept_way == NULL || way == NULL ? kept_way == way : strcmp(kept_way, way) == 0))
            return kept;
    }
    return NULL;
}

struct mb_recorded mb_case_result_record(struct mb_case_result *r, const struct mb_failure *failure)
{
    struct mb_certify_state *run = r->run;
    char detail[2048];
    snprintf(detail, sizeof detail, "expected %s; seen %s", failure->expected, failure->seen);
    struct mb_known known = {0};
    struct mb_case_record record = weigh_failure(r, failure, detail, &known);
    struct mb_recorded recorded = {mb_record_outcome(&record) == MB_OUTCOME_FAIL, known.variants};
    run->hangs += run->rejected && failure->signature.cause == MB_CAUSE_TIMEOUT;
    if (failure->signature.cause == MB_CAUSE_TIMEOUT && record.waiver == NULL)
        mb_budget_note_hang(run, &known);
    run->failed |= recorded.rejects;
    unsigned areas =
        run->options->profile != NULL ? mb_profile_areas(run->options->profile) : MB_ALL_AREAS;
    run->rejected |= recorded.rejects && mb_topic_counts(record.rule, areas) &&
                     (known.name == NULL || !run->options->expect_known);
    r->has_known_defect |= recorded.rejects && known.name != NULL;
    struct mb_case_record *kept = find_alike(r, &record, failure->way);
    if (kept == NULL)
        kept = add_failure(r, record, failure, &known);
    if (!mb_json_lists(kept->also, failure->variant))
        json_array_append_new(kept->also, mb_json_text(failure->variant));
    json_decref(record.variant);
    return recorded;
}

void mb_case_result_fail(struct mb_case_result *r, const struct mb_failure *failure)
{
    char variant[MB_VARIANT_MAX];
    const char *own = failure->variant != NULL ? failure->variant : "";
    snprintf(variant, sizeof variant, "%s%s%s", own, *own && *r->run->keys ? " " : "",
             r->run->keys);
    struct mb_failure named = *failure;
    named.variant = variant;
    mb_case_result_record(r, &named);
}

static void add_record(struct mb_case_result *r, struct mb_case_record record, size_t variants)
{
    record.checks = (int64_t)r->checks;
    record.variants = (int64_t)variants;
    record.planned = (int64_t)r->planned;
    record.ran = (int64_t)r->ran;
    record.presumed = (int64_t)r->presumed;
    record.must_finish = mb_budget_must_finish(r->run, r->def);
    record.seconds = (double)(mb_clock_ns() - r->started) / 1e9;
    record.notes = r->notes;
    record.skipped = r->skipped;
    mb_records_add(r->run->records, &(struct mb_record){MB_RECORD_CASE, .of_case = record});
}

static bool add_pass_or_skip(struct mb_case_result *r)
{
    if (r->ran > 0 && r->checks == 0 && !r->unfinished) {
        mb_fail(MB_ERR_ARG, "the case checked nothing");
        mb_case_result_give_up(r);
    }
    bool passed = r->ran > 0 && r->ran == r->planned && !r->unfinished;
    if (!passed && json_array_size(r->skipped) == 0)
        mb_case_result_skip(r, "none of its variants was chosen");
    struct mb_case_record record =
        new_record(r, r->def->rule, passed ? MB_OUTCOME_PASS : MB_OUTCOME_SKIP);
    record.variant = *r->run->keys != '\0' ? mb_variant_object(r->run->keys) : NULL;
    record.missing = mb_capability_names(r->missing);
    if (!passed)
        record.detail =
            json_string_value(json_array_get(r->skipped, json_array_size(r->skipped) - 1));
    add_record(r, record, r->ran);
    json_decref(record.variant);
    json_decref(record.missing);
    return passed;
}

bool mb_case_result_end(struct mb_case_result *r)
{
    MB_EACH_CASE (failure, &r->failures) {
        size_t variants = json_array_size(failure->also);
        json_array_remove(failure->also, 0); /* which is the record's own variant */
        add_record(r, *failure, variants);
    }
    bool cut_short = mb_interrupted() && (r->unfinished || r->def->supervise != NULL);
    bool passed = r->failures.count == 0 && !cut_short && add_pass_or_skip(r);
    mb_case_result_drop(r);
    return passed;
}

void mb_case_result_drop(struct mb_case_result *r)
{
    mb_records_free(&r->failures);
    json_decref(r->ways);
    json_decref(r->notes);
    json_decref(r->skipped);
}
