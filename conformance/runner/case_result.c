/* Gathering what one case finds, and turning that into its records. */
#include "conformance/defects/known.h"
#include "conformance/profile/profile.h"
#include "conformance/runner/state.h"
#include "conformance/variant.h"
#include "impl/util/clock.h"
#include "results/record/outcome.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/memory.h"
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
        .failures = json_object(),
        .notes = json_object(),
        .skipped = json_array(),
    };
    mb_jobs_list_env(run, def, r->env);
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

void mb_case_result_note(struct mb_case_result *r, const char *name, json_t *value)
{
    json_object_set_new(r->notes, name, value);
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

static json_t *new_record(const struct mb_case_result *r, const char *rule_id, const char *outcome,
                          const char *variant)
{
    const struct mb_rule *rule = mb_rule_find(rule_id);
    json_t *record =
        json_pack("{s:s, s:o, s:s, s:s, s:b, s:s}", "type", "case", "target",
                  mb_json_text(r->run->options->target), "case", r->def->name, "rule", rule_id,
                  "required", mb_budget_requires(r->run, rule_id), "outcome", outcome);
    if (rule != NULL) {
        json_object_set_new(record, "statement", json_string(rule->text));
        json_object_set_new(record, "source", json_string(rule->cites));
    }
    if (r->def->also != NULL)
        json_object_set_new(record, "second_rule", json_string(r->def->also));
    if (r->def->engine != NULL)
        json_object_set_new(record, "engine", json_string(r->def->engine));
    if (*variant != '\0' || strcmp(outcome, "fail") == 0)
        json_object_set_new(record, "variant", mb_variant_object(variant));
    return record;
}

void mb_failure_from_outcome(struct mb_failure *failure, const struct mb_job_outcome *outcome)
{
    bool crashed = outcome->state == MB_JOB_CRASHED;
    failure->signature.cause = crashed                         ? MB_CAUSE_CRASH
                               : outcome->state == MB_JOB_HUNG ? MB_CAUSE_TIMEOUT
                                                               : MB_CAUSE_MISMATCH;
    failure->expected = crashed ? "every rank to live" : "every rank to finish";
    failure->rank = outcome->rank;
    failure->fields = failure->fields != NULL ? failure->fields : json_object();
    if (!crashed)
        return;
    failure->signature.check = outcome->ending;
    failure->signature.frame = outcome->crash.frame;
    json_t *frames = json_array();
    for (const char *at = outcome->crash.stack, *end; (end = strchr(at, '\n')) != NULL;
         at = end + 1)
        json_array_append_new(frames, mb_json_textf("%.*s", (int)(end - at), at));
    json_object_set_new(failure->fields, "stacks",
                        json_pack("[{si so}]", "rank", outcome->rank, "frames", frames));
}

/* A record of one variant's failure, with all that decides whether it rejects. */
static json_t *weigh_failure(const struct mb_case_result *r, const struct mb_failure *failure,
                             struct mb_known *known)
{
    const struct mb_certify_state *run = r->run;
    struct mb_signature signature = failure->signature;
    signature.rule = signature.rule != NULL ? signature.rule : r->def->rule;
    signature.frame = signature.frame != NULL ? signature.frame : "";
    char detail[2048];
    snprintf(detail, sizeof detail, "expected %s; seen %s", failure->expected, failure->seen);
    json_t *record = new_record(r, signature.rule, "fail", failure->variant);
    json_object_set_new(record, "cause", json_string(mb_cause_name(signature.cause)));
    json_object_set_new(record, "signature", mb_signature_value(&signature));
    json_object_set_new(record, "detail", mb_json_text(detail));
    struct mb_symptom symptom = {run->attr.library,
                                 run->attr.version,
                                 run->options->target,
                                 r->def->name,
                                 failure->variant,
                                 signature,
                                 detail};
    if (mb_known_match(run->options->defects, &symptom, known)) {
        json_object_set_new(record, "known", mb_json_text(known->summary));
        json_object_set_new(record, "defect", mb_json_text(known->name));
        json_object_set_new(record, "intermittent", json_boolean(known->intermittent));
    }
    if (run->options->profile != NULL)
        mb_profile_apply(run->options->profile, run->target, record);
    return record;
}

static void add_evidence(json_t *record, const struct mb_case_result *r,
                         const struct mb_failure *failure, const struct mb_known *known)
{
    const char *replay = failure->replay != NULL ? failure->replay : r->run->options->replay;
    json_object_set_new(record, "expected", mb_json_text(failure->expected));
    json_object_set_new(record, "seen", mb_json_text(failure->seen));
    json_object_set_new(record, "rank",
                        failure->rank < 0 ? json_null() : json_integer(failure->rank));
    json_object_set_new(record, "rerun", mb_evidence_rerun(r, replay));
    if (failure->fields != NULL)
        json_object_update(record, failure->fields);
    if (known->reproducer != NULL && !json_is_string(json_object_get(record, "reproducer")))
        json_object_set_new(record, "reproducer",
                            mb_evidence_reproducer(r->run->options, known->reproducer));
    json_object_set_new(record, "also", json_array());
}

/* Variants that failed alike, and that the same defect and waiver cover, share a record. */
static json_t *shared_record(struct mb_case_result *r, json_t *record,
                             const struct mb_failure *failure, const struct mb_known *known)
{
    json_t *likeness = json_pack("[O O? O? o]", json_object_get(record, "signature"),
                                 json_object_get(record, "defect"),
                                 json_object_get(record, "waiver"), mb_json_text(failure->way));
    char *key = mb_memory_or_exit(json_dumps(likeness, 0));
    json_t *shared = json_object_get(r->failures, key);
    if (shared == NULL) {
        add_evidence(shared = record, r, failure, known);
        json_object_set(r->failures, key, record);
    }
    free(key);
    json_decref(likeness);
    return shared;
}

struct mb_recorded mb_case_result_record(struct mb_case_result *r, const struct mb_failure *failure)
{
    struct mb_certify_state *run = r->run;
    struct mb_known known = {0};
    json_t *record = weigh_failure(r, failure, &known);
    struct mb_recorded recorded = {mb_outcome_of(record) == MB_OUTCOME_FAIL, known.variants};
    run->hangs += run->rejected && failure->signature.cause == MB_CAUSE_TIMEOUT;
    run->failed |= recorded.rejects;
    run->rejected |= recorded.rejects && (known.name == NULL || !run->options->expect_known);
    r->has_known_defect |= recorded.rejects && known.name != NULL;
    json_t *also = json_object_get(shared_record(r, record, failure, &known), "also");
    if (!mb_json_lists(also, failure->variant))
        json_array_append_new(also, mb_json_text(failure->variant));
    json_decref(record);
    json_decref(failure->fields);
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

static void add_record(struct mb_case_result *r, json_t *record, size_t variants)
{
    json_object_set_new(record, "checks", json_integer((json_int_t)r->checks));
    json_object_set_new(record, "variants", json_integer((json_int_t)variants));
    json_object_set_new(record, "planned", json_integer((json_int_t)r->planned));
    json_object_set_new(record, "ran", json_integer((json_int_t)r->ran));
    if (r->presumed > 0)
        json_object_set_new(record, "presumed", json_integer((json_int_t)r->presumed));
    json_object_set_new(record, "must_finish", json_boolean(mb_budget_must_finish(r->run, r->def)));
    json_object_set_new(record, "seconds", json_real((double)(mb_clock_ns() - r->started) / 1e9));
    if (json_object_size(r->notes) > 0)
        json_object_set(record, "notes", r->notes);
    if (json_array_size(r->skipped) > 0)
        json_object_set(record, "skipped", r->skipped);
    json_array_append(r->run->records, record);
}

static bool add_pass_or_skip(struct mb_case_result *r)
{
    if (r->ran > 0 && r->checks == 0 && !r->unfinished) {
        mb_fail(MB_ERR_ARG, "the case checked nothing");
        mb_case_result_give_up(r);
    }
    bool passed = r->ran > 0 && r->ran == r->planned && !r->unfinished;
    json_t *record = new_record(r, r->def->rule, passed ? "pass" : "skip", r->run->keys);
    if (!passed && json_array_size(r->skipped) == 0)
        mb_case_result_skip(r, "none of its variants was chosen");
    if (!passed)
        json_object_set(record, "detail",
                        json_array_get(r->skipped, json_array_size(r->skipped) - 1));
    if (r->missing != 0)
        json_object_set_new(record, "missing", mb_capability_names(r->missing));
    add_record(r, record, r->ran);
    json_decref(record);
    return passed;
}

bool mb_case_result_end(struct mb_case_result *r)
{
    const char *key;
    json_t *record;
    json_object_foreach (r->failures, key, record) {
        json_t *also = json_object_get(record, "also");
        size_t variants = json_array_size(also);
        json_array_remove(also, 0);
        add_record(r, record, variants);
    }
    bool cut_short = mb_interrupted() && (r->unfinished || r->def->supervise != NULL);
    bool passed = json_object_size(r->failures) == 0 && !cut_short && add_pass_or_skip(r);
    mb_case_result_drop(r);
    return passed;
}

void mb_case_result_drop(struct mb_case_result *r)
{
    json_decref(r->failures);
    json_decref(r->notes);
    json_decref(r->skipped);
}
