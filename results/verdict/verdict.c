/* The verdict on one target, from its records. */
#include "results/verdict/verdict.h"
#include "results/record/outcome.h"
#include "support/json.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const verdict_names[] = {"certified", "incomplete", "rejected"};

const char *mb_verdict_name(enum mb_verdict verdict)
{
    return verdict_names[verdict];
}

void mb_judgement_add(struct mb_judgement *judgement, enum mb_ground ground, const char *format,
                      ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (!mb_json_lists(judgement->findings[ground], text))
        json_array_append_new(judgement->findings[ground], mb_json_text(text));
}

static bool found(const struct mb_judgement *judgement, enum mb_ground ground)
{
    return json_array_size(judgement->findings[ground]) > 0;
}

static void gather(struct mb_judgement *judgement, const json_t *records)
{
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        if (!mb_field_is(record, "target", judgement->target))
            continue;
        if (mb_field_is(record, "type", "target"))
            judgement->described = record;
        else if (mb_field_is(record, "type", "coverage"))
            judgement->coverage = record;
        else if (mb_field_is(record, "type", "traffic"))
            json_array_append(judgement->traffic, record);
        else if (mb_field_is(record, "type", "case"))
            json_array_append(judgement->cases, record);
        else if (mb_field_is(record, "type", "measure"))
            json_array_append(judgement->measures, record);
    }
}

static void judge_failures(struct mb_judgement *judgement)
{
    json_t *advisory = json_object(); /* for each advisory rule, the set of cases that broke it */
    size_t index;
    json_t *record;
    json_array_foreach (judgement->cases, index, record) {
        const char *name = mb_field_text(record, "case");
        const char *rule = mb_field_text(record, "rule");
        bool known = json_is_string(json_object_get(record, "defect"));
        if (mb_outcome_of(record) == MB_OUTCOME_ADVISORY)
            json_object_set(mb_json_table(advisory, rule), name, json_true());
        else if (mb_outcome_of(record) == MB_OUTCOME_FAIL)
            mb_judgement_add(judgement, known ? MB_GROUND_KNOWN_DEFECT : MB_GROUND_FAULT,
                             "%s failed (rule %s%s)", name, rule, known ? ", a known defect" : "");
    }
    const char *rule;
    json_t *cases;
    json_object_foreach (advisory, rule, cases)
        mb_judgement_add(judgement, MB_GROUND_NOTE, "the advisory rule %s is broken in %zu case%s",
                         rule, json_object_size(cases), json_object_size(cases) == 1 ? "" : "s");
    json_decref(advisory);
}

/* Once a target is rejected for good, the rest of its run may be cut short. */
static void judge_shortfalls(struct mb_judgement *judgement)
{
    json_t *cut = json_object();
    size_t index;
    json_t *record;
    json_array_foreach (judgement->cases, index, record) {
        if (!mb_outcome_fell_short(record))
            continue;
        const json_t *reasons = json_object_get(record, "skipped");
        const char *why = json_string_value(json_array_get(reasons, json_array_size(reasons) - 1));
        json_object_set(cut, mb_field_text(record, "case"), json_true());
        if (!json_is_true(json_object_get(judgement->coverage, "cut_short")))
            mb_judgement_add(judgement, MB_GROUND_DOUBT, "%s did not run whole: %s",
                             mb_field_text(record, "case"),
                             why != NULL ? why : "no reason is given");
    }
    if (json_object_size(cut) > 0 &&
        json_is_true(json_object_get(judgement->coverage, "cut_short")))
        mb_judgement_add(judgement, MB_GROUND_DOUBT,
                         "once it was rejected, %zu case%s cut short or left out",
                         json_object_size(cut), json_object_size(cut) == 1 ? " was" : "s were");
    json_decref(cut);
}

static void judge_plan(struct mb_judgement *judgement)
{
    json_t *recorded = mb_json_group_by(judgement->cases, "case");
    size_t lacking = 0, index;
    const char *first = NULL;
    json_t *name;
    json_array_foreach (json_object_get(judgement->coverage, "cases"), index, name) {
        if (!json_is_string(name) || json_object_get(recorded, json_string_value(name)) != NULL)
            continue;
        first = first != NULL ? first : json_string_value(name);
        lacking++;
    }
    json_decref(recorded);
    if (judgement->coverage == NULL &&
        json_object_get(json_array_get(judgement->cases, 0), "planned") != NULL)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "no record says which cases were planned");
    else if (lacking > 0)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "%zu planned case%s no record, such as %s",
                         lacking, lacking == 1 ? " has" : "s have", first);
    else if (mb_outcome_worst(judgement->cases) == MB_OUTCOME_SKIP)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "no case could run");
}

static void judge_traffic(struct mb_judgement *judgement)
{
    size_t index;
    json_t *record;
    json_array_foreach (judgement->traffic, index, record) {
        const json_t *crossed = json_object_get(record, "crossed");
        const char *device = mb_field_text(record, "device");
        const char *detail = mb_field_text(record, "detail");
        if (json_is_true(crossed))
            continue;
        if (*device != '\0')
            mb_judgement_add(judgement, MB_GROUND_DOUBT,
                             "the traffic is not shown to have taken the device %s: %s", device,
                             detail);
        else if (json_is_false(crossed))
            mb_judgement_add(judgement, MB_GROUND_DOUBT,
                             "the traffic did not cross the network: %s", detail);
        else
            mb_judgement_add(judgement, MB_GROUND_NOTE,
                             "the traffic is not shown to have crossed the network: %s", detail);
    }
}

void mb_judgement_begin(struct mb_judgement *judgement, const char *target, const json_t *records)
{
    *judgement = (struct mb_judgement){
        .target = target, .traffic = json_array(), .cases = json_array(), .measures = json_array()};
    for (enum mb_ground ground = 0; ground < MB_GROUND_COUNT; ground++)
        judgement->findings[ground] = json_array();
    gather(judgement, records);
    const char *unfinished = mb_field_text(judgement->coverage, "unfinished");
    bool absent = json_is_true(json_object_get(judgement->coverage, "absent"));
    judge_failures(judgement);
    if (*unfinished != '\0')
        mb_judgement_add(judgement, absent ? MB_GROUND_ABSENT : MB_GROUND_DOUBT, "%s", unfinished);
    else if (judgement->described == NULL)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "it did not start");
    else
        judge_plan(judgement);
    judge_shortfalls(judgement);
    judge_traffic(judgement);
    if (mb_judgement_narrowed(judgement) != NULL)
        mb_judgement_add(judgement, MB_GROUND_NARROWED,
                         "the run was narrowed by %s, so it cannot certify",
                         mb_judgement_narrowed(judgement));
}

void mb_judgement_free(struct mb_judgement *judgement)
{
    json_decref(judgement->traffic);
    json_decref(judgement->cases);
    json_decref(judgement->measures);
    for (enum mb_ground ground = 0; ground < MB_GROUND_COUNT; ground++)
        json_decref(judgement->findings[ground]);
}

int mb_judgement_hosts(const struct mb_judgement *judgement)
{
    return (int)json_array_size(json_object_get(judgement->coverage, "hosts"));
}

bool mb_judgement_crossed(const struct mb_judgement *judgement)
{
    size_t index;
    json_t *record;
    json_array_foreach (judgement->traffic, index, record)
        if (!json_is_true(json_object_get(record, "crossed")))
            return false;
    return json_array_size(judgement->traffic) > 0;
}

const char *mb_judgement_narrowed(const struct mb_judgement *judgement)
{
    return json_string_value(json_object_get(judgement->coverage, "narrowed"));
}

enum mb_standing mb_judgement_standing(const struct mb_judgement *judgement)
{
    bool in_doubt = found(judgement, MB_GROUND_DOUBT);
    if (found(judgement, MB_GROUND_FAULT))
        return MB_STANDING_FAULTY;
    if (found(judgement, MB_GROUND_KNOWN_DEFECT))
        return in_doubt ? MB_STANDING_KNOWN_DEFECT_IN_DOUBT : MB_STANDING_KNOWN_DEFECT;
    if (in_doubt)
        return MB_STANDING_IN_DOUBT;
    return found(judgement, MB_GROUND_ABSENT) ? MB_STANDING_ABSENT : MB_STANDING_SOUND;
}

enum mb_verdict mb_judgement_verdict(const struct mb_judgement *judgement)
{
    if (found(judgement, MB_GROUND_FAULT) || found(judgement, MB_GROUND_KNOWN_DEFECT))
        return MB_VERDICT_REJECTED;
    return mb_judgement_standing(judgement) == MB_STANDING_SOUND &&
                   !found(judgement, MB_GROUND_NARROWED)
               ? MB_VERDICT_CERTIFIED
               : MB_VERDICT_INCOMPLETE;
}

json_t *mb_judgement_record(const struct mb_judgement *judgement)
{
    enum mb_verdict verdict = mb_judgement_verdict(judgement);
    bool passed = mb_judgement_standing(judgement) == MB_STANDING_SOUND;
    json_t *reasons = json_array();
    json_t *notes = json_copy(judgement->findings[MB_GROUND_NOTE]);
    for (enum mb_ground ground = 0; ground < MB_GROUND_NARROWED; ground++)
        json_array_extend(reasons, judgement->findings[ground]);
    size_t index;
    json_t *sentence;
    json_array_foreach (judgement->findings[MB_GROUND_NARROWED], index, sentence)
        json_array_append_new(verdict == MB_VERDICT_REJECTED ? notes : reasons,
                              mb_json_textf("%s%s", passed ? "nothing required failed, but " : "",
                                            json_string_value(sentence)));
    return json_pack("{ss so ss so so so sb si}", "type", "verdict", "target",
                     mb_json_text(judgement->target), "verdict", mb_verdict_name(verdict),
                     "reasons", reasons, "notes", notes, "narrowed",
                     mb_json_text(mb_judgement_narrowed(judgement)), "passed", passed, "hosts",
                     mb_judgement_hosts(judgement));
}

static enum mb_verdict stored_verdict(const json_t *stored)
{
    if (mb_field_is(stored, "verdict", mb_verdict_name(MB_VERDICT_REJECTED)))
        return MB_VERDICT_REJECTED;
    return mb_field_is(stored, "verdict", mb_verdict_name(MB_VERDICT_CERTIFIED))
               ? MB_VERDICT_CERTIFIED
               : MB_VERDICT_INCOMPLETE;
}

/* Whether a verdict's own account of the profile allows it to read "certified". */
static bool supports_certificate(const json_t *stored, const json_t *described)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(stored, "limits"), index, item)
        if (!mb_field_is(item, "outcome", "met"))
            return false;
    json_array_foreach (json_object_get(json_object_get(stored, "requires"), "capabilities"), index,
                        item)
        if (!json_is_string(item) ||
            !mb_json_lists(json_object_get(described, "capabilities"), json_string_value(item)))
            return false;
    return !json_is_false(json_object_get(stored, "passed")) &&
           !json_is_string(json_object_get(stored, "narrowed")) &&
           json_array_size(json_object_get(stored, "reasons")) == 0;
}

/* What a profile found is known only from the stored record, so that can never be bettered. */
json_t *mb_verdict_review(const char *target, const json_t *records, const json_t *stored,
                          bool whole)
{
    struct mb_judgement judgement;
    mb_judgement_begin(&judgement, target, records);
    if (!whole)
        mb_judgement_add(&judgement, MB_GROUND_DOUBT, "the run is cut short or damaged");
    if (stored == NULL)
        mb_judgement_add(&judgement, MB_GROUND_DOUBT, "the run holds no verdict on it");
    if (stored_verdict(stored) == MB_VERDICT_CERTIFIED &&
        !supports_certificate(stored, judgement.described))
        mb_judgement_add(&judgement, MB_GROUND_DOUBT, "its verdict records what is not met");
    json_t *reviewed = stored != NULL ? json_deep_copy(stored) : json_object();
    json_t *earned = mb_judgement_record(&judgement);
    bool passed = json_is_true(json_object_get(earned, "passed"));
    if (stored == NULL || mb_judgement_verdict(&judgement) > stored_verdict(stored) ||
        (!passed && json_is_true(json_object_get(stored, "passed")))) {
        static const char *const overruled[] = {"verdict", "reasons", "passed"};
        for (size_t i = 0; i < MB_COUNT(overruled); i++)
            json_object_set(reviewed, overruled[i], json_object_get(earned, overruled[i]));
        json_object_update_missing(reviewed, earned);
    }
    json_decref(earned);
    mb_judgement_free(&judgement);
    return reviewed;
}
