#include "results/verdict/defect.h"
#include "results/verdict/condition.h"
#include "results/verdict/signature.h"
#include "results/verdict/topic.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/memory.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The checks that look at what a buffer holds, and the rules that only wrong contents can break. */
#define DATA_CHECKS                                                                                \
    "data*, afterwards.data*, overrun, reduction, send_buffer, short_buffer, other_message, "      \
    "bytes, blocks, same_bits, taken_once, each_sender, match_bits, cq_data, *_inspection"
#define DATA_RULES "order.*, match.*, model.*, message.data, truncate.bounds, coll.reduces"

static enum mb_effect effect_of(const struct mb_case_record *failure)
{
    if (failure->cause != MB_CAUSE_MISMATCH)
        return failure->cause == MB_CAUSE_CRASH ? MB_EFFECT_CRASH : MB_EFFECT_HANG;
    if (mb_globs_fit("never_*", failure->check)) /* a wait that the case itself gave up */
        return MB_EFFECT_HANG;
    bool is_result = mb_globs_fit("*_result*, *.error", failure->check);
    return mb_globs_fit(DATA_CHECKS, failure->check) ||
                   (!is_result && mb_globs_fit(DATA_RULES, failure->rule))
               ? MB_EFFECT_WRONG_DATA
               : MB_EFFECT_WRONG_STATUS;
}

static bool rejects(const struct mb_case_record *failure, unsigned areas)
{
    return mb_record_outcome(failure) == MB_OUTCOME_FAIL && mb_topic_counts(failure->rule, areas);
}

/* Lower is worse: what rejects, what hits correct programs, and then silent wrong data. */
static int severity(const struct mb_case_record *failure, unsigned areas)
{
    return 32 * !rejects(failure, areas) + 16 * mb_topic_is_erroneous(failure->rule) +
           8 * !failure->required + (int)effect_of(failure);
}

static int compare_failures(const void *left, const void *right, void *areas)
{
    const struct mb_case_record *a = *(const struct mb_case_record *const *)left;
    const struct mb_case_record *b = *(const struct mb_case_record *const *)right;
    int order = severity(a, *(unsigned *)areas) - severity(b, *(unsigned *)areas);
    return order != 0 ? order : (a > b) - (a < b);
}

static bool share_a_call(const struct mb_case_record *a, const struct mb_case_record *b)
{
    json_t *ours = mb_condition_calls(a), *theirs = mb_condition_calls(b), *call;
    bool shared = false;
    size_t index;
    json_array_foreach (ours, index, call)
        shared |= mb_json_lists(theirs, json_string_value(call));
    json_decref(ours);
    json_decref(theirs);
    return shared;
}

/* A list of known defects says what belongs together. Other failures do if they have one effect,
 * and crash in one place, break one rule, or show in one call of one area. */
static bool same_root(const struct mb_case_record *a, const struct mb_case_record *b)
{
    if (*a->defect != '\0' || *b->defect != '\0')
        return strcmp(a->defect, b->defect) == 0;
    if (effect_of(a) != effect_of(b) || mb_record_outcome(a) != mb_record_outcome(b) ||
        mb_topic_is_erroneous(a->rule) != mb_topic_is_erroneous(b->rule))
        return false;
    if (*a->frame != '\0' && strcmp(a->frame, b->frame) == 0)
        return true;
    bool named_calls = json_object_get(a->variant, "call") != NULL;
    if (strcmp(a->rule, b->rule) == 0 && !named_calls)
        return true;
    return mb_topic_of(a->rule)->area == mb_topic_of(b->rule)->area && share_a_call(a, b);
}

static struct mb_defect *defect_for(struct mb_defects *defects,
                                    const struct mb_case_record *failure)
{
    MB_EACH_DEFECT (defect, defects)
        for (size_t i = 0; i < defect->count; i++)
            if (same_root(defect->failures[i], failure))
                return defect;
    defects->items =
        mb_memory_or_exit(reallocarray(defects->items, defects->count + 1, sizeof *defects->items));
    defects->items[defects->count] = (struct mb_defect){0};
    return &defects->items[defects->count++];
}

const char *mb_defects_hold(struct mb_defects *defects, json_t *value)
{
    json_array_append_new(defects->held, value);
    return json_string_value(value);
}

static json_t *new_name(const struct mb_defects *defects, const struct mb_defect *defect)
{
    char stem[128];
    snprintf(stem, sizeof stem, "%s-%s", defect->failures[0]->rule,
             mb_effect_words[defect->record.effect]);
    for (char *at = stem; *at != '\0'; at++)
        *at = isalnum((unsigned char)*at) ? *at : '-';
    size_t twins = 0;
    for (const struct mb_defect *other = defects->items; other < defect; other++)
        twins += strncmp(other->record.name, stem, strlen(stem)) == 0;
    return mb_json_textf(twins > 0 ? "%s-%zu" : "%s", stem, twins + 1);
}

static struct mb_label subject_of(const struct mb_defect *defect)
{
    const struct mb_case_record *worst = defect->failures[0];
    size_t calls = json_array_size(defect->record.calls);
    struct mb_label subject = {""};
    if (calls == 0 || json_object_get(worst->variant, "call") == NULL) {
        mb_label_add(&subject, "", mb_topic_of(worst->rule)->subject);
        return subject;
    }
    mb_label_add(&subject, "", mb_field_text(worst->variant, "call"));
    char others[48];
    snprintf(others, sizeof others, calls == 2 ? "like 1 other call," : "like %zu other calls,",
             calls - 1);
    mb_label_add(&subject, ", ", calls > 1 ? others : "");
    return subject;
}

static json_t *new_summary(const struct mb_defect *defect)
{
    const struct mb_case_record *worst = defect->failures[0];
    struct mb_label subject = subject_of(defect);
    enum mb_effect effect = defect->record.effect;
    if (effect == MB_EFFECT_HANG)
        return mb_json_textf("%s hangs the program.", subject.text);
    if (effect == MB_EFFECT_CRASH)
        return mb_json_textf("%s crashes the program%s%s.", subject.text,
                             *worst->frame != '\0' ? " in " : "", worst->frame);
    const char *what = effect == MB_EFFECT_WRONG_DATA          ? "gives wrong data"
                       : mb_globs_fit("*.error", worst->check) ? "fails"
                                                               : "gives a wrong answer";
    return mb_json_textf("%s %s (%s).", subject.text, what, worst->detail);
}

static void describe(struct mb_defects *defects, struct mb_defect *defect, unsigned areas)
{
    const struct mb_case_record *worst = defect->failures[0];
    struct mb_defect_record *record = &defect->record;
    *record = (struct mb_defect_record){
        .target = worst->target,
        .area = mb_topic_of(worst->rule)->area,
        .affects = MB_AFFECTS_ERRONEOUS,
        .effect = effect_of(worst),
        .rejects = rejects(worst, areas),
        .known = *worst->defect != '\0',
        .cases = json_array(),
        .reproducer = "",
        .workaround = worst->workaround,
    };
    mb_defects_hold(defects, record->cases);
    for (size_t i = 0; i < defect->count; i++) {
        const struct mb_case_record *failure = defect->failures[i];
        if (!mb_json_lists(record->cases, failure->name))
            json_array_append_new(record->cases, mb_json_text(failure->name));
        if (!mb_topic_is_erroneous(failure->rule))
            record->affects = MB_AFFECTS_CORRECT;
        if (*record->reproducer == '\0')
            record->reproducer = failure->reproducer;
        record->waived |= failure->outcome == MB_OUTCOME_WAIVED && !record->rejects;
    }
    mb_condition_describe(defects, defect);
    record->name =
        record->known ? worst->defect : mb_defects_hold(defects, new_name(defects, defect));
    record->summary = record->known ? worst->known : mb_defects_hold(defects, new_summary(defect));
}

static void take_findings(struct mb_defect_record *record, const struct mb_records *records)
{
    MB_EACH_RECORD (stored, MB_RECORD_DEFECT, records) {
        if (strcmp(stored->defect.name, record->name) != 0)
            continue;
        record->reproducer = stored->defect.reproducer;
        record->reproduced = stored->defect.reproduced;
        record->workaround = stored->defect.workaround;
        record->touches = stored->defect.touches;
        record->unread = stored->defect.unread;
    }
}

void mb_defects_find(const struct mb_records *records, unsigned areas, struct mb_defects *defects)
{
    *defects = (struct mb_defects){.held = json_array()};
    const struct mb_case_record **failures =
        mb_memory_or_exit(calloc(records->count + 1, sizeof(void *)));
    size_t count = 0;
    MB_EACH_CASE (record, records)
        if (record->outcome > MB_OUTCOME_PASS)
            failures[count++] = record;
    qsort_r(failures, count, sizeof(void *), compare_failures, &areas);
    for (size_t i = 0; i < count; i++) {
        struct mb_defect *defect = defect_for(defects, failures[i]);
        defect->failures =
            mb_memory_or_exit(reallocarray(defect->failures, defect->count + 1, sizeof(void *)));
        defect->failures[defect->count++] = failures[i];
    }
    free(failures);
    MB_EACH_DEFECT (defect, defects) {
        describe(defects, defect, areas);
        take_findings(&defect->record, records);
    }
}

void mb_defects_free(struct mb_defects *defects)
{
    MB_EACH_DEFECT (defect, defects)
        free(defect->failures);
    free(defects->items);
    json_decref(defects->held);
}

size_t mb_defects_in_area(const struct mb_defects *defects, enum mb_area area)
{
    size_t count = 0;
    MB_EACH_DEFECT (defect, defects) {
        bool found = false;
        for (size_t i = 0; i < defect->count; i++)
            found |= mb_record_outcome(defect->failures[i]) == MB_OUTCOME_FAIL &&
                     mb_topic_of(defect->failures[i]->rule)->area == area;
        count += found;
    }
    return count;
}

struct mb_label mb_defect_kind(const struct mb_defect_record *record)
{
    static const char *const effects[] = {"wrong data", "a crash", "a hang", "a wrong status"};
    struct mb_label kind = {""};
    mb_label_add(&kind, "", effects[record->effect]);
    mb_label_add(&kind, " in ",
                 record->affects == MB_AFFECTS_CORRECT ? "correct programs"
                                                       : "erroneous programs only");
    return kind;
}

bool mb_defect_is_serious(const struct mb_defect *defect)
{
    for (size_t i = 0; i < defect->count; i++)
        if (defect->failures[i]->required)
            return true;
    return false;
}

const char *mb_defect_standing(const struct mb_defect *defect)
{
    if (defect->record.rejects || defect->record.waived)
        return defect->record.rejects ? "rejects" : "waived";
    return mb_defect_is_serious(defect) ? "not required by the profile" : "advisory";
}

const char *mb_defect_reproduced(const struct mb_defect_record *record)
{
    static const char *const phrases[] = {"was not run here", "was run here, and did not fail",
                                          "was run here, and failed"};
    return phrases[record->reproduced];
}
