/* The verdict on one target, from its records. */
#include "results/verdict/verdict.h"
#include "results/verdict/topic.h"
#include "support/json.h"
#include <stdarg.h>
#include <stdio.h>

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

static bool rejects_for(const struct mb_judgement *judgement, bool known)
{
    MB_EACH_DEFECT (defect, &judgement->defects)
        if (defect->record.rejects && defect->record.known == known)
            return true;
    return found(judgement, known ? MB_GROUND_KNOWN_DEFECT : MB_GROUND_FAULT);
}

static void note_failures(struct mb_judgement *judgement)
{
    json_t *advisory = json_object(); /* for each advisory rule, the set of cases that broke it */
    MB_EACH_CASE (record, &judgement->records) {
        if (mb_record_outcome(record) == MB_OUTCOME_ADVISORY)
            json_object_set(mb_json_table(advisory, record->rule), record->name, json_true());
        else if (record->outcome == MB_OUTCOME_FAIL &&
                 !mb_topic_counts(record->rule, judgement->areas))
            mb_judgement_add(judgement, MB_GROUND_NOTE,
                             "the area %s has a defect, and the profile does not require that area",
                             mb_area_words[mb_topic_of(record->rule)->area]);
    }
    const char *rule;
    json_t *cases;
    json_object_foreach (advisory, rule, cases)
        mb_judgement_add(judgement, MB_GROUND_NOTE, "the advisory rule %s is broken in %zu case%s",
                         rule, json_object_size(cases), json_object_size(cases) == 1 ? "" : "s");
    json_decref(advisory);
}

static const char *own_rule(const struct mb_case_record *record)
{
    return *record->case_rule != '\0' ? record->case_rule : record->rule;
}

/* Once a target is rejected for good, the rest of its run may be cut short. */
static void judge_shortfalls(struct mb_judgement *judgement)
{
    json_t *cut = json_object();
    size_t doubts = json_array_size(judgement->findings[MB_GROUND_DOUBT]);
    MB_EACH_CASE (record, &judgement->records) {
        if (!mb_record_fell_short(record) || !mb_topic_counts(own_rule(record), judgement->areas))
            continue;
        const json_t *why = json_array_get(record->skipped, json_array_size(record->skipped) - 1);
        json_object_set(cut, record->name, json_true());
        if (!judgement->coverage.cut_short)
            mb_judgement_add(judgement, MB_GROUND_DOUBT, "%s did not run whole: %s", record->name,
                             json_is_string(why) ? json_string_value(why) : "no reason is given");
    }
    if (json_object_size(cut) > 0 && judgement->coverage.cut_short)
        mb_judgement_add(judgement, MB_GROUND_CUT_SHORT,
                         "once it was rejected, %zu case%s cut short or left out",
                         json_object_size(cut), json_object_size(cut) == 1 ? " was" : "s were");
    judgement->local_doubts = json_array_size(judgement->findings[MB_GROUND_DOUBT]) - doubts;
    json_decref(cut);
}

static void judge_plan(struct mb_judgement *judgement, bool has_coverage)
{
    json_t *recorded = json_object();
    MB_EACH_CASE (record, &judgement->records)
        json_object_set(recorded, record->name, json_true());
    size_t lacking = 0, index;
    const char *first = NULL;
    json_t *name;
    json_array_foreach (judgement->coverage.cases, index, name) {
        if (!json_is_string(name) || json_object_get(recorded, json_string_value(name)) != NULL)
            continue;
        first = first != NULL ? first : json_string_value(name);
        lacking++;
    }
    json_decref(recorded);
    /* Release 1.0 wrote no coverage, and no counts of what was planned. */
    const struct mb_case_record *sample = mb_records_next_case(&judgement->records, NULL);
    if (!has_coverage && sample != NULL && sample->planned >= 0)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "no record says which cases were planned");
    else if (lacking > 0)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "%zu planned case%s no record, such as %s",
                         lacking, lacking == 1 ? " has" : "s have", first);
    else if (mb_records_worst(&judgement->records) == MB_OUTCOME_SKIP)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "no case could run");
}

static void judge_traffic(struct mb_judgement *judgement, const struct mb_traffic_record *traffic)
{
    if (traffic->crossed == MB_ANSWER_YES)
        return;
    if (*traffic->device != '\0')
        mb_judgement_add(judgement, MB_GROUND_DOUBT,
                         "the traffic is not shown to have taken the device %s: %s",
                         traffic->device, traffic->detail);
    else if (traffic->crossed == MB_ANSWER_NO)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "the traffic did not cross the network: %s",
                         traffic->detail);
    else
        mb_judgement_add(judgement, MB_GROUND_NOTE,
                         "the traffic is not shown to have crossed the network: %s",
                         traffic->detail);
}

static void judge_memory(struct mb_judgement *judgement)
{
    const json_t *memory = judgement->coverage.memory;
    const char *kind;
    json_t *cause;
    json_object_foreach (json_object_get(memory, "unclaimed"), kind, cause)
        mb_judgement_add(judgement, MB_GROUND_NOTE, "%s memory was not tested: %s", kind,
                         json_string_value(cause) ?: "no reason is given");
    if (json_is_true(json_object_get(memory, "stand_in")))
        mb_judgement_add(judgement, MB_GROUND_NARROWED,
                         "the GPU's driver was a stand-in, so the run cannot certify");
}

void mb_judgement_begin(struct mb_judgement *judgement)
{
    struct mb_coverage_record *coverage = &judgement->coverage;
    bool has_coverage = false;
    *coverage = mb_record_as(MB_RECORD_COVERAGE, NULL).coverage;
    judgement->measures = json_array();
    for (enum mb_ground ground = 0; ground < MB_GROUND_COUNT; ground++)
        judgement->findings[ground] = json_array();
    MB_EACH_RECORD (record, MB_RECORD_TARGET, &judgement->records)
        judgement->described = record->json;
    MB_EACH_RECORD (record, MB_RECORD_MEASURE, &judgement->records)
        json_array_append(judgement->measures, record->json);
    MB_EACH_RECORD (record, MB_RECORD_COVERAGE, &judgement->records) {
        *coverage = record->coverage;
        has_coverage = true;
    }
    if (judgement->areas == 0)
        judgement->areas = MB_ALL_AREAS;
    mb_defects_find(&judgement->records, judgement->areas, &judgement->defects);
    note_failures(judgement);
    if (*coverage->unfinished != '\0')
        mb_judgement_add(judgement, coverage->absent ? MB_GROUND_ABSENT : MB_GROUND_DOUBT, "%s",
                         coverage->unfinished);
    else if (judgement->described == NULL)
        mb_judgement_add(judgement, MB_GROUND_DOUBT, "it did not start");
    else
        judge_plan(judgement, has_coverage);
    judge_shortfalls(judgement);
    MB_EACH_RECORD (record, MB_RECORD_TRAFFIC, &judgement->records)
        judge_traffic(judgement, &record->traffic);
    judge_memory(judgement);
    if (*coverage->narrowed != '\0')
        mb_judgement_add(judgement, MB_GROUND_NARROWED,
                         "the run was narrowed by %s, so it cannot certify", coverage->narrowed);
}

void mb_judgement_free(struct mb_judgement *judgement)
{
    const struct mb_verdict_record *verdict = &judgement->result.verdict;
    json_t *const values[] = {judgement->measures,   verdict->reasons, verdict->notes,
                              verdict->requirements, verdict->limits,  verdict->waivers,
                              verdict->areas,        verdict->defects};
    for (size_t i = 0; i < MB_COUNT(values); i++)
        json_decref(values[i]);
    for (enum mb_ground ground = 0; ground < MB_GROUND_COUNT; ground++)
        json_decref(judgement->findings[ground]);
    mb_defects_free(&judgement->defects);
    mb_records_free(&judgement->records);
}

int mb_judgement_hosts(const struct mb_judgement *judgement)
{
    return (int)json_array_size(judgement->coverage.hosts);
}

bool mb_judgement_crossed(const struct mb_judgement *judgement)
{
    bool any = false;
    MB_EACH_RECORD (record, MB_RECORD_TRAFFIC, &judgement->records) {
        if (record->traffic.crossed != MB_ANSWER_YES)
            return false;
        any = true;
    }
    return any;
}

enum mb_standing mb_judgement_standing(const struct mb_judgement *judgement)
{
    bool in_doubt = found(judgement, MB_GROUND_DOUBT) || found(judgement, MB_GROUND_CUT_SHORT);
    if (rejects_for(judgement, false))
        return MB_STANDING_FAULTY;
    if (rejects_for(judgement, true))
        return in_doubt ? MB_STANDING_KNOWN_DEFECT_IN_DOUBT : MB_STANDING_KNOWN_DEFECT;
    if (in_doubt)
        return MB_STANDING_IN_DOUBT;
    return found(judgement, MB_GROUND_ABSENT) ? MB_STANDING_ABSENT : MB_STANDING_SOUND;
}

enum mb_verdict mb_judgement_area(const struct mb_judgement *judgement, enum mb_area area)
{
    if (mb_defects_in_area(&judgement->defects, area) > 0)
        return MB_VERDICT_REJECTED;
    if (!mb_area_suits(area, judgement->target))
        return MB_VERDICT_ABSENT;
    bool ran = false,
         whole = !found(judgement, MB_GROUND_NARROWED) && !found(judgement, MB_GROUND_ABSENT) &&
                 json_array_size(judgement->findings[MB_GROUND_DOUBT]) == judgement->local_doubts;
    MB_EACH_CASE (record, &judgement->records) {
        if (mb_topic_of(own_rule(record))->area != area)
            continue;
        ran |= record->outcome != MB_OUTCOME_SKIP;
        whole &= !mb_record_fell_short(record);
    }
    return !whole ? MB_VERDICT_INCOMPLETE : ran ? MB_VERDICT_CERTIFIED : MB_VERDICT_ABSENT;
}

enum mb_verdict mb_judgement_verdict(const struct mb_judgement *judgement)
{
    if (rejects_for(judgement, false) || rejects_for(judgement, true))
        return MB_VERDICT_REJECTED;
    return mb_judgement_standing(judgement) == MB_STANDING_SOUND &&
                   !found(judgement, MB_GROUND_NARROWED)
               ? MB_VERDICT_CERTIFIED
               : MB_VERDICT_INCOMPLETE;
}

static json_t *new_reason(const struct mb_defect *defect)
{
    const struct mb_case_record *worst = defect->failures[0];
    size_t others = json_array_size(defect->record.cases) - 1;
    char more[48] = "";
    if (others > 0)
        snprintf(more, sizeof more, ", as did %zu more case%s", others, others == 1 ? "" : "s");
    return mb_json_textf("%s failed (rule %s%s)%s", worst->name, worst->rule,
                         defect->record.known ? ", a known defect" : "", more);
}

struct mb_verdict_record *mb_judgement_conclude(struct mb_judgement *judgement)
{
    enum mb_verdict verdict = mb_judgement_verdict(judgement);
    bool passed = mb_judgement_standing(judgement) == MB_STANDING_SOUND;
    json_t *reasons = json_array(), *defects = json_array(), *areas = json_object();
    MB_EACH_DEFECT (defect, &judgement->defects) {
        if (!defect->record.rejects)
            continue;
        json_array_append_new(reasons, new_reason(defect));
        json_array_append_new(defects, mb_json_text(defect->record.name));
    }
    for (enum mb_area area = 0; area < MB_AREA_COUNT; area++)
        json_object_set_new(areas, mb_area_words[area],
                            json_string(mb_area_verdict_words[mb_judgement_area(judgement, area)]));
    json_t *notes = json_copy(judgement->findings[MB_GROUND_NOTE]);
    for (enum mb_ground ground = 0; ground < MB_GROUND_NARROWED; ground++)
        json_array_extend(reasons, judgement->findings[ground]);
    size_t index;
    json_t *sentence;
    json_array_foreach (judgement->findings[MB_GROUND_NARROWED], index, sentence)
        json_array_append_new(verdict == MB_VERDICT_REJECTED ? notes : reasons,
                              mb_json_textf("%s%s", passed ? "nothing required failed, but " : "",
                                            json_string_value(sentence)));
    judgement->result =
        (struct mb_record){MB_RECORD_VERDICT, .verdict = {.target = judgement->target,
                                                          .narrowed = judgement->coverage.narrowed,
                                                          .verdict = verdict,
                                                          .reasons = reasons,
                                                          .notes = notes,
                                                          .defects = defects,
                                                          .areas = areas,
                                                          .passed = passed,
                                                          .hosts = mb_judgement_hosts(judgement)}};
    return &judgement->result.verdict;
}

/* Whether a verdict's own account of the profile allows it to read "certified". */
static bool supports_certificate(const struct mb_record *stored, const json_t *described)
{
    const struct mb_verdict_record *verdict = &stored->verdict;
    size_t index;
    json_t *item;
    json_array_foreach (verdict->limits, index, item)
        if (mb_word_find(mb_limit_words, mb_field_text(item, "outcome")) != MB_LIMIT_MET)
            return false;
    json_array_foreach (json_object_get(verdict->requirements, "capabilities"), index, item)
        if (!json_is_string(item) ||
            !mb_json_lists(json_object_get(described, "capabilities"), json_string_value(item)))
            return false;
    return !json_is_false(json_object_get(stored->json, "passed")) && *verdict->narrowed == '\0' &&
           json_array_size(verdict->reasons) == 0;
}

/* What a profile found is known only from the stored record, so that can never be bettered. */
json_t *mb_verdict_review(const char *target, const json_t *records, const json_t *stored,
                          bool whole)
{
    struct mb_record claim = mb_record_as(MB_RECORD_VERDICT, stored);
    struct mb_judgement judgement = {
        .target = target,
        .areas = mb_areas_named(json_object_get(claim.verdict.requirements, "areas"))};
    mb_records_read(&judgement.records, records, 0);
    mb_judgement_begin(&judgement);
    if (!whole)
        mb_judgement_add(&judgement, MB_GROUND_DOUBT, "the run is cut short or damaged");
    if (stored == NULL)
        mb_judgement_add(&judgement, MB_GROUND_DOUBT, "the run holds no verdict on it");
    if (claim.verdict.verdict == MB_VERDICT_CERTIFIED &&
        !supports_certificate(&claim, judgement.described))
        mb_judgement_add(&judgement, MB_GROUND_DOUBT, "its verdict records what is not met");
    json_t *reviewed = stored != NULL ? json_deep_copy(stored) : json_object();
    const struct mb_verdict_record *earned = mb_judgement_conclude(&judgement);
    json_t *fields = mb_record_to_json(&judgement.result);
    if (stored == NULL || earned->verdict > claim.verdict.verdict ||
        (!earned->passed && claim.verdict.passed)) {
        static const char *const overruled[] = {"verdict", "reasons", "defects", "passed"};
        for (size_t i = 0; i < MB_COUNT(overruled); i++)
            json_object_set(reviewed, overruled[i], json_object_get(fields, overruled[i]));
        json_object_update_missing(reviewed, fields);
    }
    const char *area;
    json_t *word;
    json_object_foreach (earned->areas, area, word)
        if (mb_field_is(earned->areas, area, "certified") &&
            mb_field_is(claim.verdict.areas, area, "incomplete"))
            json_string_set(word, "incomplete");
    json_object_set(reviewed, "areas", earned->areas);
    json_decref(fields);
    mb_judgement_free(&judgement);
    return reviewed;
}
