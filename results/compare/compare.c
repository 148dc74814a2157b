/* What changed between two runs. */
#include "results/compare/compare_parts.h"
#include "results/record/figure.h"
#include "results/verdict/verdict.h"
#include "support/memory.h"
#include <string.h>

/* An array as an object: items go by their names, or else by their places. */
static json_t *as_object(const json_t *value)
{
    if (json_is_object(value))
        return json_incref((json_t *)value);
    json_t *object = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (value, index, item) {
        char place[32];
        snprintf(place, sizeof place, "%zu", index);
        json_object_set(object, mb_field_is(item, "name", "") ? place : mb_field_text(item, "name"),
                        item);
    }
    return object;
}

static struct mb_label brief(const json_t *value)
{
    if (value == NULL || json_is_object(value) || json_is_array(value))
        return value == NULL ? (struct mb_label){"(absent)"} : (struct mb_label){"(present)"};
    return mb_param_text("", value);
}

static void list_differences(struct mb_pairing *pairing, const char *path, const json_t *old,
                             const json_t *new)
{
    /* One of the runs may have passed through a tool whose numbers are doubles. */
    if (old == new || json_equal((json_t *)old, (json_t *)new) ||
        mb_json_as_number(old) == mb_json_as_number(new))
        return;
    if (!(json_is_object(old) && json_is_object(new)) &&
        !(json_is_array(old) && json_is_array(new))) {
        json_array_append_new(
            pairing->out->differences,
            mb_json_textf("%s: %s -> %s", path, brief(old).text, brief(new).text));
        return;
    }
    json_t *sides[] = {as_object(old), as_object(new)};
    for (int side = 0; side < 2; side++) {
        const char *name;
        json_t *value;
        json_object_foreach (sides[side], name, value) {
            struct mb_label deeper = {""};
            mb_label_add(&deeper, "", path);
            mb_label_add(&deeper, " ", name);
            if (side == 0 || json_object_get(sides[0], name) == NULL)
                list_differences(pairing, deeper.text, json_object_get(sides[0], name),
                                 json_object_get(sides[1], name));
        }
    }
    json_decref(sides[0]);
    json_decref(sides[1]);
}

static void compare_machines(struct mb_pairing *pairing)
{
    const json_t *old = json_object_get(pairing->old->head, "hosts");
    const json_t *new = json_object_get(pairing->new->head, "hosts");
    list_differences(pairing, "matchbench", json_object_get(pairing->old->head, "version"),
                     json_object_get(pairing->new->head, "version"));
    if (json_array_size(old) == 1 && json_array_size(new) == 1)
        list_differences(pairing, "host", json_array_get(old, 0), json_array_get(new, 0));
    else
        list_differences(pairing, "host", old, new);
}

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

static void compare_target(struct mb_pairing *pairing, const char *target, const json_t *old,
                           const json_t *new)
{
    static const char *const fields[] = {"library",  "path",   "device",
                                         "settings", "limits", "planted"};
    struct mb_comparison *out = pairing->out;
    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        struct mb_label path = {""};
        mb_label_add(&path, "", target);
        mb_label_add(&path, " ", fields[i]);
        list_differences(pairing, path.text, json_object_get(old, fields[i]),
                         json_object_get(new, fields[i]));
    }
    list_absent(target, old, new, out->lost, "lost");
    list_absent(target, new, old, out->changed, "gained");
}

/* That a run was cut short after a verdict does not make the target worse. */
static json_t *earned_verdict(const struct mb_stored_run *run, const char *target)
{
    return mb_verdict_review(target, json_object_get(run->records, target),
                             json_object_get(run->stored, target), true);
}

static void compare_verdicts(struct mb_pairing *pairing, const char *target)
{
    if (json_object_get(pairing->old->stored, target) == NULL)
        return;
    json_t *old = earned_verdict(pairing->old, target);
    json_t *new = earned_verdict(pairing->new, target);
    struct mb_verdict_record before = mb_record_as(MB_RECORD_VERDICT, old).verdict;
    struct mb_verdict_record after = mb_record_as(MB_RECORD_VERDICT, new).verdict;
    const char *reason = json_string_value(json_array_get(after.reasons, 0));
    int change = rank_of(&after) - rank_of(&before);
    if (change != 0)
        json_array_append_new(
            change < 0 ? pairing->out->worse : pairing->out->changed,
            mb_json_textf("%s was %s, and is %s%s%s", target, mb_verdict_words[before.verdict],
                          mb_verdict_words[after.verdict], reason != NULL ? ": " : "",
                          reason != NULL ? reason : ""));
    list_differences(pairing, "profile", json_object_get(old, "profile"),
                     json_object_get(new, "profile"));
    json_decref(old);
    json_decref(new);
}

static void compare_targets(struct mb_pairing *pairing)
{
    const struct mb_stored_run *old = pairing->old;
    const struct mb_stored_run *new = pairing->new;
    json_t *groups[] = {
        mb_json_group_by(old->cases, "target"), mb_json_group_by(new->cases, "target"),
        mb_json_group_by(old->measures, "target"), mb_json_group_by(new->measures, "target")};
    const char *target;
    json_t *record;
    json_object_foreach (old->targets, target, record) {
        const json_t *later = json_object_get(new->targets, target);
        if (later == NULL) {
            json_array_append_new(pairing->out->lost,
                                  mb_json_textf("the target %s is missing", target));
            continue;
        }
        compare_target(pairing, target, record, later);
        compare_verdicts(pairing, target);
        mb_compare_cases(pairing, target, json_object_get(groups[0], target),
                         json_object_get(groups[1], target));
        mb_compare_figures(pairing, target, json_object_get(groups[2], target),
                           json_object_get(groups[3], target));
    }
    json_object_foreach (new->targets, target, record) {
        if (json_object_get(old->targets, target) == NULL)
            json_array_append_new(pairing->out->changed,
                                  mb_json_textf("the target %s is new", target));
    }
    for (size_t i = 0; i < MB_COUNT(groups); i++)
        json_decref(groups[i]);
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

void mb_compare(const struct mb_stored_run *old, const struct mb_stored_run *new, double tolerance,
                struct mb_comparison *out)
{
    *out = (struct mb_comparison){.shifts = mb_memory_or_exit(calloc(
                                      json_array_size(old->measures) + 1, sizeof *out->shifts)),
                                  .lost = json_array(),
                                  .worse = json_array(),
                                  .changed = json_array(),
                                  .differences = json_array(),
                                  .doubts = json_array()};
    struct mb_pairing pairing = {old, new, tolerance, out};
    compare_machines(&pairing);
    compare_targets(&pairing);
    mb_significance_judge(out->shifts, out->shift_count, tolerance);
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
}
