/* Where a target's verdict changed, and which of its failures are new. A narrowed run is held only
 * against runs that planned the same, and against certificates. */
#include "results/trend/trend_parts.h"
#include <string.h>

/* That a run was cut short does not make its target worse. */
static bool has_verdict(const struct mb_trend *trend, const struct mb_trend_entry *entry)
{
    return entry->verdict == MB_TREND_REJECTED ||
           (entry->verdict != MB_TREND_NO_VERDICT && trend->runs[entry->run].whole);
}

static bool are_alike(const struct mb_trend *trend, const struct mb_trend_entry *a,
                      const struct mb_trend_entry *b)
{
    return has_verdict(trend, a) && has_verdict(trend, b) && strcmp(a->scope, b->scope) == 0;
}

/* A certificate covers whatever a narrowed run checks. */
static bool is_worse(const struct mb_trend *trend, const struct mb_trend_entry *old,
                     const struct mb_trend_entry *new)
{
    return are_alike(trend, old, new)
               ? new->verdict < old->verdict
               : old->verdict == MB_TREND_CERTIFIED &&new->verdict < MB_TREND_PASSED;
}

static void note_verdict(struct mb_trend *trend, const struct mb_trend_target *target,
                         const struct mb_trend_entry *entry)
{
    for (const struct mb_trend_entry *old = entry; old-- > target->entries;) {
        bool worse = is_worse(trend, old, entry);
        if (!worse && !are_alike(trend, old, entry))
            continue;
        if (old->verdict != entry->verdict)
            mb_trend_note(trend, target, old->run, entry->run, worse ? "worse" : "better",
                          mb_json_textf("the verdict: %s -> %s",
                                        mb_trend_verdict_words[old->verdict],
                                        mb_trend_verdict_words[entry->verdict]));
        return;
    }
}

static void judge_verdict(struct mb_trend *trend, const struct mb_trend_target *target,
                          const struct mb_trend_entry *newest)
{
    const struct mb_trend_entry *since = newest;
    for (const struct mb_trend_entry *old = newest; old-- > target->entries;) {
        if (is_worse(trend, old, newest)) {
            json_array_append_new(trend->regressions,
                                  mb_json_textf("%s was %s, and is %s since %s",
                                                mb_trend_name(target),
                                                mb_trend_verdict_words[old->verdict],
                                                mb_trend_verdict_words[newest->verdict],
                                                mb_trend_run_label(trend, since->run).text));
            return;
        }
        if (are_alike(trend, old, newest) && old->verdict == newest->verdict)
            since = old;
    }
}

static void note_failure(struct mb_trend *trend, const struct mb_trend_target *target,
                         const struct mb_trend_entry *previous, const struct mb_trend_entry *entry,
                         const char *failure)
{
    bool by_chance = json_object_get(trend->intermittent, failure) != NULL, stays = false;
    mb_trend_note(
        trend, target, previous->run, entry->run, by_chance ? "changed" : "worse",
        mb_json_textf("a new failure%s: %s", by_chance ? ", known to come and go" : "", failure));
    for (const struct mb_trend_entry *later = entry; later < target->entries + target->entry_count;
         later++) {
        if (later->failures == NULL || !are_alike(trend, entry, later))
            continue;
        by_chance |= !mb_json_lists(later->failures, failure);
        stays = mb_trend_is_newest(trend, later->run);
    }
    if (stays && !by_chance)
        json_array_append_new(trend->regressions,
                              mb_json_textf("%s fails in a new way since %s: %s",
                                            mb_trend_name(target),
                                            mb_trend_run_label(trend, entry->run).text, failure));
}

static void note_cure(struct mb_trend *trend, const struct mb_trend_target *target,
                      const struct mb_trend_entry *previous, const struct mb_trend_entry *entry,
                      const char *failure)
{
    if (json_object_get(trend->intermittent, failure) != NULL)
        return;
    for (const struct mb_trend_entry *later = entry; later < target->entries + target->entry_count;
         later++)
        if (mb_json_lists(later->failures, failure))
            return;
    mb_trend_note(trend, target, previous->run, entry->run, "better",
                  mb_json_textf("a failure that no later run shows: %s", failure));
}

/* seen is the set of the failures of all earlier runs. */
static void judge_failures(struct mb_trend *trend, const struct mb_trend_target *target,
                           const struct mb_trend_entry *entry, json_t *seen)
{
    const struct mb_trend_entry *previous = NULL;
    for (const struct mb_trend_entry *old = entry; previous == NULL && old-- > target->entries;)
        if (old->failures != NULL && are_alike(trend, old, entry))
            previous = old;
    size_t index;
    json_t *name;
    json_array_foreach (entry->failures, index, name) {
        if (previous != NULL && json_object_get(seen, json_string_value(name)) == NULL)
            note_failure(trend, target, previous, entry, json_string_value(name));
        json_object_set(seen, json_string_value(name), json_true());
    }
    if (previous == NULL)
        return;
    json_array_foreach (previous->failures, index, name)
        note_cure(trend, target, previous, entry, json_string_value(name));
}

void mb_trend_judge_verdicts(struct mb_trend *trend)
{
    MB_EACH_TREND_TARGET (target, trend) {
        json_t *seen = json_object();
        for (const struct mb_trend_entry *entry = target->entries;
             entry < target->entries + target->entry_count; entry++) {
            if (!has_verdict(trend, entry))
                continue;
            note_verdict(trend, target, entry);
            if (mb_trend_is_newest(trend, entry->run))
                judge_verdict(trend, target, entry);
            if (entry->failures != NULL)
                judge_failures(trend, target, entry, seen);
        }
        json_decref(seen);
    }
}
