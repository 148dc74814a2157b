/* Records to JSON and back, by one table of fields for each struct. */
#include "results/record/schema.h"
#include "support/json.h"
#include "support/memory.h"
#include <stddef.h>
#include <string.h>

const char *const mb_outcome_words[] = {"skip", "pass", "waived", "fail", "fail", NULL};
const char *const mb_cause_words[] = {"mismatch", "timeout", "crash", NULL};
const char *const mb_verdict_words[] = {"certified", "incomplete", "rejected", NULL};
const char *const mb_limit_words[] = {"met", "missed", "too noisy to tell", "not measured", NULL};
const char *const mb_waiver_words[] = {"used",       "expired",      "not needed",
                                       "not tested", "not approved", NULL};
const char *const mb_area_verdict_words[] = {"certified", "incomplete", "rejected", "absent", NULL};
const char *const mb_area_words[] = {
    "messages",          "datatypes",      "requests",        "collectives",
    "communicators",     "topologies",     "windows",         "threads",
    "untagged-messages", "multi-receives", "active-messages", "streams",
    "atomics",           "registrations",  "completions",     "counters",
    "addresses",         "endpoints",      "limits",          NULL};
const char *const mb_affects_words[] = {"correct-programs", "erroneous-programs", NULL};
const char *const mb_effect_words[] = {"wrong-data", "crash", "hang", "wrong-status", NULL};
static const char *const type_words[] = {
    "",        "run",    "target",  "case",  "traffic", "coverage", "round",  "measure", "finding",
    "warning", "defect", "verdict", "trial", "retest",  "host",     "fabric", "end",     NULL};

/* ANSWER and WORD are enums, which gcc and clang store as unsigned. */
enum kind { TEXT, FLAG, ANSWER, COUNT, REAL, WORD, VALUE, SIGNATURE };

/* When a field is written. One that is NULLABLE is null where a SPARSE one is left out. */
enum presence { ALWAYS, SPARSE, NULLABLE, OF_FAILURE };

struct field {
    const char *key;
    size_t offset;
    enum kind kind;
    enum presence presence;
    const char *const *words;
};

#define AT(member) offsetof(struct mb_record, member)
#define CASE(name) #name, AT(of_case.name)
#define TRAFFIC(name) #name, AT(traffic.name)
#define COVERAGE(name) #name, AT(coverage.name)
#define DEFECT(name) #name, AT(defect.name)
#define VERDICT(name) #name, AT(verdict.name)

/* clang-format off */
static const struct field *const tables[MB_RECORD_END + 1] = {
    [MB_RECORD_CASE] = (const struct field[]){
        {CASE(target), TEXT}, {"case", AT(of_case.name), TEXT}, {CASE(rule), TEXT},
        {CASE(required), FLAG}, {CASE(outcome), WORD, ALWAYS, mb_outcome_words},
        {CASE(statement), TEXT, SPARSE}, {CASE(source), TEXT, SPARSE},
        {CASE(case_rule), TEXT, SPARSE},
        {CASE(second_rule), TEXT, SPARSE}, {CASE(engine), TEXT, SPARSE}, {CASE(variant), VALUE},
        {CASE(cause), WORD, OF_FAILURE, mb_cause_words}, {"signature", 0, SIGNATURE, OF_FAILURE},
        {CASE(detail), TEXT, SPARSE}, {CASE(known), TEXT, SPARSE}, {CASE(defect), TEXT, SPARSE},
        {CASE(workaround), TEXT, SPARSE}, {CASE(intermittent), ANSWER, SPARSE}, {CASE(waiver), VALUE},
        {CASE(expected), TEXT, OF_FAILURE}, {CASE(seen), TEXT, OF_FAILURE},
        {CASE(rank), COUNT, OF_FAILURE}, {CASE(rerun), TEXT, SPARSE},
        {CASE(recurs), ANSWER, SPARSE}, {CASE(trace), TEXT, SPARSE}, {CASE(stacks), VALUE},
        {CASE(after), VALUE}, {CASE(reproducer), TEXT, SPARSE}, {CASE(also), VALUE},
        {CASE(missing), VALUE, SPARSE}, {CASE(checks), COUNT}, {CASE(variants), COUNT},
        {CASE(planned), COUNT}, {CASE(ran), COUNT}, {CASE(presumed), COUNT, SPARSE},
        {CASE(must_finish), FLAG}, {CASE(seconds), REAL}, {CASE(notes), VALUE, SPARSE},
        {CASE(skipped), VALUE, SPARSE}, {NULL}},
    [MB_RECORD_TRAFFIC] = (const struct field[]){
        {TRAFFIC(target), TEXT}, {TRAFFIC(device), TEXT, NULLABLE}, {TRAFFIC(bytes), COUNT},
        {TRAFFIC(ports), VALUE}, {TRAFFIC(crossed), ANSWER, NULLABLE},
        {TRAFFIC(detail), TEXT, NULLABLE}, {NULL}},
    [MB_RECORD_COVERAGE] = (const struct field[]){
        {COVERAGE(target), TEXT}, {COVERAGE(cases), VALUE}, {COVERAGE(hosts), VALUE},
        {COVERAGE(narrowed), TEXT, NULLABLE}, {COVERAGE(thorough), FLAG},
        {COVERAGE(unfinished), TEXT, NULLABLE}, {COVERAGE(absent), FLAG},
        {COVERAGE(cut_short), FLAG}, {COVERAGE(memory), VALUE, SPARSE}, {NULL}},
    [MB_RECORD_DEFECT] = (const struct field[]){
        {DEFECT(target), TEXT}, {DEFECT(name), TEXT}, {DEFECT(summary), TEXT},
        {DEFECT(area), WORD, ALWAYS, mb_area_words}, {DEFECT(calls), VALUE},
        {DEFECT(affects), WORD, ALWAYS, mb_affects_words},
        {DEFECT(effect), WORD, ALWAYS, mb_effect_words}, {DEFECT(rejects), FLAG},
        {DEFECT(known), FLAG}, {DEFECT(waived), FLAG}, {DEFECT(cases), VALUE},
        {DEFECT(sizes), VALUE}, {DEFECT(condition), TEXT}, {DEFECT(when), TEXT},
        {DEFECT(reproducer), TEXT, NULLABLE}, {DEFECT(reproduced), ANSWER, NULLABLE},
        {DEFECT(workaround), TEXT, NULLABLE}, {DEFECT(touches), VALUE},
        {DEFECT(unread), VALUE}, {NULL}},
    [MB_RECORD_VERDICT] = (const struct field[]){
        {VERDICT(target), TEXT}, {VERDICT(verdict), WORD, ALWAYS, mb_verdict_words},
        {VERDICT(reasons), VALUE}, {VERDICT(notes), VALUE}, {VERDICT(narrowed), TEXT, NULLABLE},
        {VERDICT(passed), FLAG}, {VERDICT(hosts), COUNT}, {VERDICT(profile), TEXT, SPARSE},
        {"requires", AT(verdict.requirements), VALUE}, {VERDICT(limits), VALUE},
        {VERDICT(waivers), VALUE}, {VERDICT(areas), VALUE}, {VERDICT(defects), VALUE}, {NULL}},
};
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a new name and a type. */
#define EACH_FIELD(f, record)                                                                      \
    for (const struct field *f = tables[(record)->type]; (f) != NULL && (f)->key != NULL; (f)++)
#define MEMBER(type, record, f) (*(type *)(void *)((char *)(record) + (f)->offset))
/* NOLINTEND(bugprone-macro-parentheses) */

int mb_word_find(const char *const *words, const char *word)
{
    int found = -1;
    for (int i = 0; words[i] != NULL; i++)
        found = strcmp(words[i], word) == 0 ? i : found;
    return found;
}

static void read_field(struct mb_record *record, const struct field *f, const json_t *json)
{
    json_t *value = json_object_get(json, f->key);
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    switch (f->kind) {
    case TEXT: MEMBER(const char *, record, f) = text; break;
    case FLAG: MEMBER(bool, record, f) = json_is_true(value); break;
    case ANSWER: MEMBER(unsigned, record, f) = json_is_boolean(value) + json_is_true(value); break;
    case COUNT:
        MEMBER(int64_t, record, f) =
            json_is_integer(value) || f->presence == SPARSE ? json_integer_value(value) : -1;
        break;
    case REAL: MEMBER(double, record, f) = mb_json_as_number(value); break;
    case WORD: MEMBER(unsigned, record, f) = mb_max(mb_word_find(f->words, text) + 1, 1) - 1; break;
    case VALUE: MEMBER(json_t *, record, f) = value; break;
    case SIGNATURE:
        record->of_case.check = mb_field_text(value, "check");
        record->of_case.frame = mb_field_text(value, "frame");
    }
}

struct mb_record mb_record_as(enum mb_record_type type, const json_t *json)
{
    struct mb_record record = {.type = type, .json = (json_t *)json};
    EACH_FIELD (f, &record)
        read_field(&record, f, json);
    /* Unless a record says otherwise, a rule is required and a target is not certified. */
    if (type == MB_RECORD_CASE)
        record.of_case.required = !json_is_false(json_object_get(json, "required"));
    if (type == MB_RECORD_VERDICT &&
        mb_word_find(mb_verdict_words, mb_field_text(json, "verdict")) < 0)
        record.verdict.verdict = MB_VERDICT_INCOMPLETE;
    return record;
}

struct mb_record mb_record_from_json(const json_t *json)
{
    int type = mb_word_find(type_words, mb_field_text(json, "type"));
    return mb_record_as(type < 0 ? MB_RECORD_OTHER : type, json);
}

static json_t *text_or_none(const char *text, bool optional)
{
    text = text != NULL ? text : "";
    return *text == '\0' && optional ? NULL : mb_json_text(text);
}

/* A new reference, or NULL if the field is absent. */
static json_t *field_value(const struct mb_record *record, const struct field *f)
{
    const struct mb_case_record *c = &record->of_case;
    bool sparse = f->presence == SPARSE;
    int64_t count = f->kind == COUNT ? MEMBER(int64_t, record, f) : 0;
    unsigned place = f->kind == ANSWER || f->kind == WORD ? MEMBER(unsigned, record, f) : 0;
    json_t *value = f->kind == VALUE ? MEMBER(json_t *, record, f) : NULL;
    switch (f->kind) {
    case TEXT:
        return text_or_none(MEMBER(const char *, record, f), sparse || f->presence == NULLABLE);
    case FLAG: return json_boolean(MEMBER(bool, record, f));
    case ANSWER: return place == MB_ANSWER_NONE ? NULL : json_boolean(place == MB_ANSWER_YES);
    case COUNT: return count < 0 ? json_null() : sparse && count == 0 ? NULL : json_integer(count);
    case REAL: return mb_json_number(MEMBER(double, record, f));
    case WORD: return json_string(f->words[place]);
    case VALUE:
        return sparse && json_array_size(value) + json_object_size(value) == 0 ? NULL
                                                                               : json_incref(value);
    default:
        return json_pack("{so ss so so*}", "rule", text_or_none(c->rule, false), "cause",
                         mb_cause_words[c->cause], "check", text_or_none(c->check, false), "frame",
                         text_or_none(c->frame, true));
    }
}

json_t *mb_record_to_json(const struct mb_record *record)
{
    if (tables[record->type] == NULL)
        return json_incref(record->json);
    json_t *json = json_pack("{ss}", "type", type_words[record->type]);
    EACH_FIELD (f, record) {
        if (f->presence == OF_FAILURE && record->of_case.outcome <= MB_OUTCOME_PASS)
            continue;
        json_t *value = field_value(record, f);
        if (value != NULL || f->presence == NULLABLE)
            json_object_set_new(json, f->key, value != NULL ? value : json_null());
    }
    return json;
}

enum mb_outcome mb_record_outcome(const struct mb_case_record *record)
{
    return record->outcome == MB_OUTCOME_FAIL && !record->required ? MB_OUTCOME_ADVISORY
                                                                   : record->outcome;
}

bool mb_record_fell_short(const struct mb_case_record *record)
{
    return record->must_finish && (record->planned < 0 || record->ran < 0 ||
                                   record->presumed < record->planned - record->ran);
}

json_t *mb_records_json_of(const struct mb_case_record *record)
{
    return ((const struct mb_record *)((const char *)record - offsetof(struct mb_record, of_case)))
        ->json;
}

static void hold_text(struct mb_records *list, const char **text)
{
    json_t *copy = text_or_none(*text, true);
    *text = copy != NULL ? json_string_value(copy) : "";
    json_array_append_new(list->held, copy);
}

struct mb_record *mb_records_add(struct mb_records *list, const struct mb_record *record)
{
    struct mb_record copy = *record;
    list->held = list->held != NULL ? list->held : json_array();
    json_array_append(list->held, copy.json);
    EACH_FIELD (f, &copy) {
        if (f->kind == TEXT)
            hold_text(list, &MEMBER(const char *, &copy, f));
        if (f->kind == VALUE)
            json_array_append(list->held, MEMBER(json_t *, &copy, f));
        if (f->kind == SIGNATURE) {
            hold_text(list, &copy.of_case.check);
            hold_text(list, &copy.of_case.frame);
        }
    }
    if (list->count == list->room) {
        list->room = 2 * list->room + 4;
        list->items = mb_memory_or_exit(reallocarray(list->items, list->room, sizeof copy));
    }
    list->items[list->count] = copy;
    return &list->items[list->count++];
}

void mb_records_read(struct mb_records *list, const json_t *array, size_t first)
{
    for (size_t i = first; i < json_array_size(array); i++) {
        struct mb_record record = mb_record_from_json(json_array_get(array, i));
        mb_records_add(list, &record);
    }
}

void mb_records_free(struct mb_records *list)
{
    free(list->items);
    json_decref(list->held);
    *list = (struct mb_records){0};
}

const struct mb_case_record *mb_records_next_case(const struct mb_records *list,
                                                  const struct mb_case_record *previous)
{
    size_t i = 0;
    if (previous != NULL)
        i = (size_t)((const char *)previous - (const char *)list->items) / sizeof *list->items + 1;
    while (i < list->count && list->items[i].type != MB_RECORD_CASE)
        i++;
    return i < list->count ? &list->items[i].of_case : NULL;
}

enum mb_outcome mb_records_worst(const struct mb_records *list)
{
    enum mb_outcome worst = MB_OUTCOME_SKIP;
    MB_EACH_CASE (record, list)
        worst = mb_max(worst, mb_record_outcome(record));
    return worst;
}
