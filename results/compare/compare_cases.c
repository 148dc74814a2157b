/* Which cases of a target changed between two runs, and which failures are new. */
#include "results/compare/compare_parts.h"
#include "results/record/outcome.h"
#include "results/verdict/signature.h"
#include <ctype.h>
#include <string.h>

/* One case in both runs. A list is empty where it did not run. */
struct pair {
    const char *name;
    const struct mb_records *old;
    const struct mb_records *new;
    const struct mb_records *all_old; /* every case of the target */
};

static bool failed(const struct mb_case_record *record)
{
    return record->outcome > MB_OUTCOME_PASS;
}

static bool has_signature(const struct mb_case_record *record, const struct mb_signature *signature)
{
    struct mb_signature own = mb_signature_of(record);
    return failed(record) && mb_signature_same(&own, signature);
}

static size_t count_signature(const struct mb_records *records,
                              const struct mb_signature *signature)
{
    size_t count = 0;
    MB_EACH_CASE (record, records)
        count += has_signature(record, signature);
    return count;
}

bool mb_compare_same_but_for_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (isdigit((unsigned char)*a))
            a++;
        while (isdigit((unsigned char)*b))
            b++;
        if (*a != *b || *a == '\0')
            return *a == *b;
    }
}

/* Whether the failure in record, one of own, is also among others.
 *
 * A mismatch of release 1.0 has no check, and so agrees with every mismatch under its rule. But
 * that release too wrote one record for each way of failing. So an overrun, or one of more
 * mismatches than the others have, must also agree in what it expected. */
static bool is_among(const struct mb_case_record *record, const struct mb_records *own,
                     const struct mb_records *others)
{
    struct mb_signature signature = mb_signature_of(record);
    struct mb_signature any_check = {signature.rule, signature.cause, "", ""};
    bool needs_wording = signature.cause == MB_CAUSE_MISMATCH &&
                         (mb_signature_is_grave(&signature) ||
                          count_signature(own, &any_check) > count_signature(others, &any_check));
    MB_EACH_CASE (other, others) {
        bool both_checked = *signature.check != '\0' && *other->check != '\0';
        if (has_signature(other, &signature) &&
            (both_checked || !needs_wording ||
             mb_compare_same_but_for_numbers(record->expected, other->expected)))
            return true;
    }
    return false;
}

/* Whether the old run tried other variants of this case. One seed picks others in release 1.0,
 * which wrote no coverage. The seeds are compared as text, since the largest are stored as text. */
static bool tried_others(const struct mb_pairing *pairing, const struct pair *pair)
{
    const struct mb_stored_run *old = pairing->old;
    const struct mb_stored_run *new = pairing->new;
    return pair->old->count == 0 ||
           (json_object_size(old->coverage) == 0) != (json_object_size(new->coverage) == 0) ||
           strcmp(mb_param_text("", json_object_get(old->head, "seed")).text,
                  mb_param_text("", json_object_get(new->head, "seed")).text) != 0;
}

/* Another seed picks other sizes and programs, so what the old run found may show elsewhere: a
 * known defect by another of its signs, or a signature in a random program. */
static bool is_luck(const struct mb_pairing *pairing, const struct pair *pair,
                    const struct mb_case_record *record)
{
    const char *defect = record->defect;
    bool reseeded = tried_others(pairing, pair);
    struct mb_signature signature = mb_signature_of(record);
    if (reseeded && *record->trace != '\0' && count_signature(pair->all_old, &signature) > 0)
        return true;
    if (*defect == '\0' || !(reseeded || record->intermittent == MB_ANSWER_YES))
        return false;
    MB_EACH_CASE (old, pair->all_old) {
        if (failed(old) && strcmp(old->defect, defect) == 0)
            return true;
    }
    return false;
}

static const char *remark_on(const struct mb_case_record *record, bool luck)
{
    if (luck)
        return ", by a defect that the old run shows too";
    return record != NULL && record->intermittent == MB_ANSWER_YES
               ? ", by a known defect that comes and goes"
               : "";
}

static void compare_failures(struct mb_pairing *pairing, const struct pair *pair)
{
    struct mb_comparison *out = pairing->out;
    MB_EACH_CASE (record, pair->new) {
        if (!failed(record) || is_among(record, pair->new, pair->old))
            continue;
        bool luck = is_luck(pairing, pair, record);
        json_array_append_new(luck ? out->changed : out->worse,
                              mb_json_textf("%s %s fails in a new way (%s)%s: %s", pairing->name,
                                            pair->name, mb_signature_label(record).text,
                                            remark_on(record, luck), record->detail));
    }
    MB_EACH_CASE (record, pair->old) {
        if (failed(record) && !is_among(record, pair->old, pair->new))
            json_array_append_new(
                out->changed, mb_json_textf("%s %s no longer fails in one way (%s)", pairing->name,
                                            pair->name, mb_signature_label(record).text));
    }
}

static void compare_outcomes(struct mb_pairing *pairing, const struct pair *pair)
{
    struct mb_comparison *out = pairing->out;
    enum mb_outcome before = mb_records_worst(pair->old);
    enum mb_outcome after = mb_records_worst(pair->new);
    if (before == after)
        return;
    const struct mb_case_record *worst = NULL;
    bool luck = after > MB_OUTCOME_PASS && after > before;
    MB_EACH_CASE (record, pair->new) {
        worst = worst == NULL && mb_record_outcome(record) == after ? record : worst;
        /* A failure that both runs have got worse by a change in the profile. */
        if (failed(record) && (mb_record_outcome(record) == after || before <= MB_OUTCOME_PASS))
            luck =
                luck && !is_among(record, pair->new, pair->old) && is_luck(pairing, pair, record);
    }
    bool worse = after > MB_OUTCOME_PASS && after > before && !luck &&
                 !(after == MB_OUTCOME_ADVISORY && before == MB_OUTCOME_WAIVED);
    const char *detail = worst != NULL ? worst->detail : "";
    json_array_append_new(after == MB_OUTCOME_SKIP ? out->lost
                          : worse                  ? out->worse
                                                   : out->changed,
                          mb_json_textf("%s %s: %s -> %s%s%s%s", pairing->name, pair->name,
                                        pair->old->count > 0 ? mb_outcome_name(before) : "not run",
                                        pair->new->count > 0 ? mb_outcome_name(after) : "not run",
                                        remark_on(worst, luck), *detail != '\0' ? ": " : "",
                                        detail));
}

static bool was_cut_short(const struct mb_stored_run *run, const char *target,
                          const struct mb_records *records)
{
    bool fell_short = false;
    MB_EACH_CASE (record, records)
        fell_short |= mb_record_fell_short(record);
    const json_t *coverage = json_object_get(run->coverage, target);
    return fell_short && mb_record_as(MB_RECORD_COVERAGE, coverage).coverage.cut_short;
}

/* Where the run of a rejected target is cut short differs from run to run, and is no regression. */
static bool is_untold(const struct mb_pairing *pairing, const struct pair *pair)
{
    enum mb_outcome before = mb_records_worst(pair->old);
    enum mb_outcome after = mb_records_worst(pair->new);
    if (after == MB_OUTCOME_SKIP)
        return before != after && was_cut_short(pairing->new, pairing->new_target, pair->new);
    return before <= MB_OUTCOME_PASS && after > MB_OUTCOME_PASS &&
           was_cut_short(pairing->old, pairing->old_target, pair->old);
}

static void compare_case(struct mb_pairing *pairing, const struct pair *pair)
{
    if (is_untold(pairing, pair)) {
        pairing->out->found.unfinished = true;
        json_array_append_new(
            pairing->out->doubts,
            mb_json_textf(
                "%s %s: %s -> %s, but one run was cut short there once the target was rejected",
                pairing->name, pair->name, mb_outcome_name(mb_records_worst(pair->old)),
                mb_outcome_name(mb_records_worst(pair->new))));
        return;
    }
    pairing->out->cases += pair->old->count > 0 && pair->new->count > 0;
    compare_outcomes(pairing, pair);
    if (mb_records_worst(pair->old) > MB_OUTCOME_PASS &&
        mb_records_worst(pair->new) > MB_OUTCOME_PASS)
        compare_failures(pairing, pair);
}

void mb_compare_cases(struct mb_pairing *pairing, const json_t *old, const json_t *new)
{
    json_t *old_cases = mb_json_group_by(old, "case");
    json_t *new_cases = mb_json_group_by(new, "case");
    json_t *names = json_copy(old_cases), *unused;
    if (json_object_size(old_cases) > 0)
        json_object_update_missing(names, new_cases);
    struct mb_records all_old = {0};
    mb_records_read(&all_old, old, 0);
    const char *name;
    json_object_foreach (names, name, unused) {
        struct mb_records before = {0}, after = {0};
        mb_records_read(&before, json_object_get(old_cases, name), 0);
        mb_records_read(&after, json_object_get(new_cases, name), 0);
        compare_case(pairing, &(struct pair){name, &before, &after, &all_old});
        mb_records_free(&before);
        mb_records_free(&after);
    }
    mb_records_free(&all_old);
    json_decref(names);
    json_decref(old_cases);
    json_decref(new_cases);
}
