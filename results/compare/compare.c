/* What changed between two runs. */
#include "results/compare/compare_parts.h"
#include "results/compare/pairs.h"
#include "results/verdict/verdict.h"
#include <stdlib.h>
#include <string.h>

static void list_absent(const char *target, const json_t *from, const json_t *in, json_t *list,
                        const char *verb)
{
    size_t index;
    json_t *name;
    json_array_foreach (json_object_get(from, "capabilities"), index, name) {
        if (json_is_string(name) &&
            !mb_json_lists(json_object_get(in, "capabilities"), json_string_value(name)))
            json_array_append_new(list, mb_json_textf("%s %s the capability %s%s", target, verb,
                                                      json_string_value(name),
                                                      mb_json_lists(json_object_get(in, "untested"),
                                                                    json_string_value(name))
                                                          ? ", which one run did not test"
                                                          : ""));
    }
}

/* A narrowed run that passed stands above one that is in doubt. */
static int rank_of(const struct mb_verdict_record *record)
{
    if (record->verdict == MB_VERDICT_INCOMPLETE)
        return 1 + record->passed;
    return record->verdict == MB_VERDICT_CERTIFIED ? 3 : 0;
}

static void compare_capabilities(struct mb_pairing *pairing)
{
    const json_t *old = json_object_get(pairing->old->targets, pairing->old_target);
    const json_t *new = json_object_get(pairing->new->targets, pairing->new_target);
    list_absent(pairing->name, old, new, pairing->out->lost, "lost");
    list_absent(pairing->name, new, old, pairing->out->changed, "gained");
}

/* That a run was cut short after a verdict does not make the target worse. */
static json_t *earned_verdict(const struct mb_stored_run *run, const char *target)
{
    return mb_verdict_review(target, json_object_get(run->records, target),
                             json_object_get(run->stored, target), true);
}

static void compare_verdicts(struct mb_pairing *pairing)
{
    if (json_object_get(pairing->old->stored, pairing->old_target) == NULL)
        return;
    json_t *old = earned_verdict(pairing->old, pairing->old_target);
    json_t *new = earned_verdict(pairing->new, pairing->new_target);
    struct mb_verdict_record before = mb_record_as(MB_RECORD_VERDICT, old).verdict;
    struct mb_verdict_record after = mb_record_as(MB_RECORD_VERDICT, new).verdict;
    const char *reason = json_string_value(json_array_get(after.reasons, 0));
    int change = rank_of(&after) - rank_of(&before);
    if (change != 0)
        json_array_append_new(
            change < 0 ? pairing->out->worse : pairing->out->changed,
            mb_json_textf("%s was %s, and is %s%s%s", pairing->name,
                          mb_verdict_words[before.verdict], mb_verdict_words[after.verdict],
                          reason != NULL ? ": " : "", reason != NULL ? reason : ""));
    json_decref(old);
    json_decref(new);
}

/* A new array of those of the records that are about a target. */
static json_t *about(const json_t *records, const char *target)
{
    json_t *own = json_array(), *record;
    size_t index;
    json_array_foreach (records, index, record)
        if (mb_field_is(record, "target", target))
            json_array_append(own, record);
    return own;
}

static void compare_records(struct mb_pairing *pairing, const json_t *old, const json_t *new,
                            void (*compare)(struct mb_pairing *, const json_t *, const json_t *))
{
    json_t *before = about(old, pairing->old_target), *after = about(new, pairing->new_target);
    compare(pairing, before, after);
    json_decref(before);
    json_decref(after);
}

json_t *mb_compare_name(const char *old, const char *new)
{
    return strcmp(old, new) == 0 ? mb_json_text(new) : mb_json_textf("%s (against %s)", new, old);
}

static void compare_pair(struct mb_pairing *pairing, const json_t *pair, unsigned leave_out)
{
    pairing->old_target = mb_pair_name(pair, 0);
    pairing->new_target = mb_pair_name(pair, 1);
    json_t *name = mb_compare_name(pairing->old_target, pairing->new_target);
    pairing->name = json_string_value(name);
    mb_compare_libraries(pairing);
    if ((leave_out & MB_COMPARE_VERDICTS) == 0)
        compare_verdicts(pairing);
    if ((leave_out & MB_COMPARE_CASES) == 0) {
        compare_capabilities(pairing);
        compare_records(pairing, pairing->old->cases, pairing->new->cases, mb_compare_cases);
    }
    if ((leave_out & MB_COMPARE_FIGURES) == 0)
        compare_records(pairing, pairing->old->measures, pairing->new->measures,
                        mb_compare_figures);
    json_decref(name);
}

static void list_unpaired(struct mb_pairing *pairing, const json_t *pairs)
{
    const char *target, *hint = "";
    json_t *record;
    json_object_foreach (pairing->new->targets, target, record) {
        if (mb_pairs_have(pairs, 1, target) ||
            json_object_get(pairing->old->targets, target) != NULL)
            continue;
        json_array_append_new(pairing->out->changed, mb_json_textf("the target %s is new", target));
        hint = "; if a new one takes its place, say so with --pair OLD=NEW";
    }
    json_object_foreach (pairing->old->targets, target, record)
        if (!mb_pairs_have(pairs, 0, target))
            json_array_append_new(pairing->out->lost,
                                  mb_json_textf("the target %s is missing%s", target, hint));
}

static void conclude(struct mb_pairing *pairing)
{
    struct mb_comparison *out = pairing->out;
    mb_compare_count_figures(pairing);
    out->found.worse =
        out->kinds[MB_SHIFT_SLOWER] + json_array_size(out->lost) + json_array_size(out->worse);
    const char *unfinished = NULL;
    if (!mb_stored_run_is_whole(pairing->old) || !mb_stored_run_is_whole(pairing->new))
        unfinished = "a run is incomplete";
    else if (out->shift_count + out->cases == 0)
        unfinished = "the runs have no case or figure in common";
    out->found.unfinished |= unfinished != NULL;
    if (unfinished != NULL)
        json_array_append_new(out->doubts, json_string(unfinished));
}

void mb_compare(const struct mb_stored_run *old, const struct mb_stored_run *new,
                const struct mb_compare_request *request, struct mb_comparison *out)
{
    *out = (struct mb_comparison){.lost = json_array(),
                                  .worse = json_array(),
                                  .changed = json_array(),
                                  .differences = json_array(),
                                  .doubts = json_array(),
                                  .held = json_array()};
    struct mb_pairing pairing = {old, new, request->tolerance, out};
    json_t *pairs = json_array(), *pair;
    json_array_extend(pairs, request->pairs);
    if (!request->only_pairs)
        mb_pairs_complete(old->targets, new->targets, pairs);
    mb_compare_machines(&pairing);
    size_t index;
    json_array_foreach (pairs, index, pair)
        compare_pair(&pairing, pair, request->leave_out);
    if (!request->only_pairs)
        list_unpaired(&pairing, pairs);
    json_decref(pairs);
    mb_significance_judge(out->shifts, out->shift_count, request->tolerance);
    conclude(&pairing);
}

void mb_compare_free(struct mb_comparison *comparison)
{
    free(comparison->shifts);
    json_decref(comparison->lost);
    json_decref(comparison->worse);
    json_decref(comparison->changed);
    json_decref(comparison->differences);
    json_decref(comparison->doubts);
    json_decref(comparison->held);
}
