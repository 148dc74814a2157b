#include "conformance/advice/search.h"
#include "conformance/advice/remedy.h"
#include "support/json.h"
#include "support/memory.h"
#include <stdlib.h>
#include <string.h>

#define INTERMITTENT_TRIES 4

enum outcome { PASSES, FAILS, UNCLEAR /* it did not run, or failed in a new way */ };

static bool same_failure(const struct mb_case_record *a, const struct mb_case_record *b)
{
    if (*a->defect != '\0' || *b->defect != '\0')
        return strcmp(a->defect, b->defect) == 0;
    return strcmp(a->name, b->name) == 0 && strcmp(a->rule, b->rule) == 0 && a->cause == b->cause &&
           strcmp(a->check, b->check) == 0;
}

static bool shows_in(const struct mb_defect *defect, const struct mb_case_record *failure)
{
    for (size_t i = 0; failure->outcome > MB_OUTCOME_PASS && i < defect->count; i++)
        if (same_failure(defect->failures[i], failure))
            return true;
    return false;
}

static bool was_seen(const struct mb_judgement *before, const struct mb_case_record *failure)
{
    MB_EACH_DEFECT (defect, &before->defects)
        if (shows_in(defect, failure))
            return true;
    return false;
}

/* A setting under which variants are skipped hides a defect, and does not cure it. */
static bool ran_as_before(const struct mb_case_record *failure, const struct mb_records *records)
{
    bool ran = false;
    MB_EACH_CASE (record, records) {
        if (strcmp(record->name, failure->name) != 0 || record->outcome == MB_OUTCOME_SKIP)
            continue;
        ran |= json_array_size(record->skipped) <= json_array_size(failure->skipped) &&
               record->ran + record->presumed >= record->planned;
    }
    return ran;
}

/* count is how many of its failures had their cases run. */
static enum outcome outcome_of(const struct mb_defect *defect, size_t count,
                               const struct mb_records *records)
{
    MB_EACH_CASE (record, records)
        if (shows_in(defect, record))
            return FAILS;
    for (size_t i = 0; i < count; i++)
        if (!ran_as_before(defect->failures[i], records))
            return UNCLEAR;
    return PASSES;
}

json_t *mb_search_settings(const struct mb_search *search, const json_t *change)
{
    json_t *settings = json_object();
    json_object_update(settings, search->options->site->settings);
    json_object_update(settings, (json_t *)change);
    return settings;
}

/* The pattern that picks a failure's first variant. The caller frees it. */
static char *pattern_of(const struct mb_case_record *failure)
{
    char *text;
    size_t length;
    FILE *out = mb_memory_or_exit(open_memstream(&text, &length));
    const char *key;
    json_t *value;
    json_object_foreach (failure->variant, key, value)
        fprintf(out, "%s%s=%s", ftell(out) > 0 ? " " : "", key, mb_param_text("", value).text);
    return mb_memory_or_exit(fclose(out) == 0 ? text : NULL);
}

/* The caller frees the list. */
static char *cases_of(const struct mb_defect *defect, size_t count)
{
    char *text;
    size_t length;
    FILE *out = mb_memory_or_exit(open_memstream(&text, &length));
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%s", i > 0 ? "," : "", defect->failures[i]->name);
    return mb_memory_or_exit(fclose(out) == 0 ? text : NULL);
}

/* Run a defect's cases under a change: whole, or only the variant in which it first showed. */
static enum outcome run_trial(const struct mb_search *search, const struct mb_defect *defect,
                              const json_t *change, bool whole)
{
    size_t count = whole ? defect->count : 1;
    char *cases = cases_of(defect, count), *pattern = pattern_of(defect->failures[0]);
    struct mb_site site = *search->options->site;
    struct mb_certify options = *search->options;
    site.settings = mb_search_settings(search, change);
    options.site = &site;
    options.only = cases;
    options.variants = whole || *pattern == '\0' ? options.variants : pattern;
    options.expect_known = true;
    options.dir = NULL;
    options.on_case = NULL;
    options.take_record = NULL;
    struct mb_records records = {0};
    bool finished = mb_certify_run(&options, &records) == MB_OK;
    enum outcome outcome = outcome_of(defect, count, &records);
    MB_EACH_CASE (record, &records)
        finished &= record->outcome <= MB_OUTCOME_PASS || !record->required ||
                    was_seen(search->before, record);
    mb_records_free(&records);
    json_decref(site.settings);
    free(pattern);
    free(cases);
    return outcome == PASSES && !finished ? UNCLEAR : outcome;
}

/* A new array of what tells a defect from those of other runs. Its name does not: one that no list
 * has is named after its rule and effect alone. */
static json_t *identity_of(const struct mb_defect *defect)
{
    json_t *failures = json_array();
    for (size_t i = 0; i < defect->count; i++) {
        const struct mb_case_record *failure = defect->failures[i];
        json_array_append_new(failures,
                              json_pack("[sssisO?]", failure->defect, failure->name, failure->rule,
                                        (int)failure->cause, failure->check, failure->variant));
    }
    return failures;
}

static enum outcome try_change(struct mb_search *search, const struct mb_defect *defect,
                               const json_t *change, bool whole)
{
    json_t *trial = json_pack("[oOb]", identity_of(defect), change, whole);
    char *key = json_dumps(trial, JSON_SORT_KEYS);
    json_int_t outcome = mb_field_integer(search->outcomes, key);
    if (outcome < 0 && !mb_interrupted()) {
        search->on_trial(defect, change);
        int tries = defect->failures[0]->intermittent == MB_ANSWER_YES ? INTERMITTENT_TRIES : 1;
        for (outcome = PASSES; tries-- > 0 && outcome == PASSES;)
            outcome = run_trial(search, defect, change, whole);
        json_object_set_new(search->outcomes, key, json_integer(outcome));
    }
    free(key);
    json_decref(trial);
    return outcome < 0 ? UNCLEAR : (enum outcome)outcome;
}

/* One variant is quick, and rules most remedies out; but only if it fails by itself. */
static bool cures(struct mb_search *search, const struct mb_defect *defect, const json_t *change,
                  bool by_variant)
{
    return (!by_variant || try_change(search, defect, change, false) == PASSES) &&
           try_change(search, defect, change, true) == PASSES;
}

static bool lists(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

static json_t *with_remedy(const struct mb_search *search, const json_t *settings,
                           const json_t *remedy)
{
    return mb_remedy_add(settings, remedy, json_object_get(search->before->described, "settings"));
}

/* Take a remedy if it fits beside those that are taken, and cures the defect by itself. */
static bool take(struct mb_search *search, const struct mb_defect *defect, json_t *remedy,
                 bool by_variant)
{
    json_t *none = json_object();
    json_t *alone = with_remedy(search, none, remedy),
           *all = with_remedy(search, search->change, remedy);
    bool taken =
        all != NULL && !lists(search->refused, alone) && cures(search, defect, alone, by_variant);
    if (taken) {
        json_object_update(search->change, all);
        json_object_set(search->cures, defect->record.name, alone);
    }
    json_decref(all);
    json_decref(alone);
    json_decref(none);
    return taken;
}

/* Two remedies may each avoid the defect in some of its variants. */
static void take_pair(struct mb_search *search, const struct mb_defect *defect,
                      const json_t *remedies)
{
    json_t *none = json_object(), *first = NULL, *remedy;
    size_t index;
    json_array_foreach (remedies, index, remedy) {
        json_t *alone = with_remedy(search, none, remedy);
        if (first == NULL && !lists(search->refused, alone) &&
            try_change(search, defect, alone, false) == PASSES)
            first = remedy;
        json_decref(alone);
    }
    json_decref(none);
    bool taken = first == NULL;
    for (size_t i = 0; i < json_array_size(remedies) && !taken; i++) {
        json_t *pair = with_remedy(search, first, json_array_get(remedies, i));
        taken = pair != NULL && json_array_get(remedies, i) != first &&
                take(search, defect, pair, true);
        json_decref(pair);
    }
}

static void find_cure(struct mb_search *search, const struct mb_defect *defect)
{
    json_t *none = json_object(), *remedy;
    json_t *remedies = mb_remedies_for(search->before->described, defect);
    bool by_variant =
        json_array_size(remedies) > 0 && try_change(search, defect, none, false) == FAILS;
    /* What does not fail again cannot be shown to be cured. */
    bool done = json_array_size(remedies) == 0 ||
                (!by_variant && try_change(search, defect, none, true) != FAILS);
    json_t *taken = json_copy(search->cures);
    const char *name;
    json_object_foreach (taken, name, remedy)
        done = done || take(search, defect, remedy, by_variant);
    for (size_t i = 0; i < json_array_size(remedies) && !done; i++)
        done = take(search, defect, json_array_get(remedies, i), by_variant);
    if (!done && by_variant)
        take_pair(search, defect, remedies);
    json_decref(taken);
    json_decref(remedies);
    json_decref(none);
}

void mb_search_run(struct mb_search *search)
{
    json_decref(search->change);
    json_decref(search->cures);
    search->change = json_object();
    search->cures = json_object();
    if (search->outcomes == NULL) {
        search->outcomes = json_object();
        search->refused = json_array();
    }
    MB_EACH_DEFECT (defect, &search->before->defects)
        if (!defect->record.waived &&
            (mb_defect_is_serious(defect) || defect->record.effect == MB_EFFECT_WRONG_DATA))
            find_cure(search, defect);
}

bool mb_search_avoided(const struct mb_defect *defect, const struct mb_judgement *after)
{
    return outcome_of(defect, defect->count, &after->records) == PASSES;
}

/* False if the defect shows with no change too, as one may that comes and goes. */
static bool refuse_cause(struct mb_search *search, const struct mb_defect *defect)
{
    json_t *none = json_object(), *remedy, *last = NULL;
    bool is_old = try_change(search, defect, none, true) == FAILS;
    json_decref(none);
    if (is_old || (defect->failures[0]->intermittent == MB_ANSWER_YES &&
                   try_change(search, defect, search->change, true) != FAILS))
        return false;
    bool found = false;
    const char *name;
    json_object_foreach (search->cures, name, remedy) {
        last = remedy;
        if (try_change(search, defect, remedy, false) != FAILS)
            continue;
        json_array_append(search->refused, remedy);
        found = true;
    }
    if (!found)
        json_array_append(search->refused, last);
    return true;
}

const struct mb_defect *mb_search_refuse_harm(struct mb_search *search,
                                              const struct mb_judgement *after)
{
    const struct mb_defect *worst = NULL;
    MB_EACH_DEFECT (defect, &after->defects) {
        bool seen = false;
        for (size_t i = 0; i < defect->count; i++)
            seen |= was_seen(search->before, defect->failures[i]);
        if (!seen && mb_defect_is_serious(defect) && refuse_cause(search, defect) && worst == NULL)
            worst = defect;
    }
    return worst;
}

void mb_search_free(struct mb_search *search)
{
    json_decref(search->change);
    json_decref(search->cures);
    json_decref(search->refused);
    json_decref(search->outcomes);
}
