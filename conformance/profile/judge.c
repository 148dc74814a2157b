/* What a profile finds in one target's records. */
#include "conformance/names.h"
#include "conformance/profile/fields.h"
#include "results/figure.h"
#include "results/unit.h"
#include "results/value.h"
#include <math.h>
#include <string.h>

struct trial {
    const struct mb_profile *profile;
    struct mb_judgement *judgement;
    json_t *limits;
    json_t *waivers;
};

static void judge_capabilities(struct trial *trial)
{
    struct mb_judgement *judgement = trial->judgement;
    const json_t *target = judgement->described;
    for (uint64_t bit = 1; mb_capability_name(bit) != NULL; bit <<= 1) {
        const char *name = mb_capability_name(bit);
        if ((trial->profile->capabilities & bit) == 0 ||
            mb_value_lists(json_object_get(target, "capabilities"), name))
            continue;
        if (mb_value_lists(json_object_get(target, "untested"), name))
            mb_judgement_add(judgement, MB_GROUND_DOUBT,
                             "the profile requires the capability %s, which is not tested on such "
                             "a target",
                             name);
        else if (mb_value_lists(json_object_get(target, "defective"), name))
            mb_judgement_add(
                judgement, MB_GROUND_KNOWN_DEFECT,
                "a known defect costs it the capability %s, which the profile requires", name);
        else
            mb_judgement_add(judgement, MB_GROUND_FAULT,
                             "it lacks the capability %s, which the profile requires", name);
    }
}

/* "mlx5_0" stands for any of its ports, such as "mlx5_0:1". */
static bool is_device(const char *wanted, const char *used)
{
    size_t length = strlen(wanted);
    return strncasecmp(wanted, used, length) == 0 && (used[length] == '\0' || used[length] == ':');
}

static void judge_device(struct trial *trial)
{
    const char *wanted = mb_profile_device(trial->profile);
    if (wanted == NULL)
        return;
    const char *used = mb_field_text(trial->judgement->described, "device");
    size_t index;
    json_t *rank;
    json_array_foreach (json_object_get(trial->judgement->described, "ranks"), index, rank) {
        if (is_device(wanted, used) && json_object_get(rank, "device") != NULL)
            used = mb_field_text(rank, "device");
    }
    if (*used == '\0')
        mb_judgement_add(trial->judgement, MB_GROUND_DOUBT,
                         "the profile requires the device %s, and the target names no device",
                         wanted);
    else if (!is_device(wanted, used))
        mb_judgement_add(trial->judgement, MB_GROUND_FAULT,
                         "it ran on the device %s, and the profile requires %s", used, wanted);
}

static void judge_hosts(struct trial *trial)
{
    struct mb_judgement *judgement = trial->judgement;
    int wanted = trial->profile->hosts;
    if (wanted > 1 && mb_judgement_hosts(judgement) < wanted)
        mb_judgement_add(judgement, MB_GROUND_DOUBT,
                         "the profile requires %d hosts, and the ranks were on %d", wanted,
                         mb_judgement_hosts(judgement));
    else if (wanted > 1 && !mb_judgement_crossed(judgement))
        mb_judgement_add(judgement, MB_GROUND_DOUBT,
                         "the profile requires %d hosts, and no counter shows traffic between them",
                         wanted);
}

/* A rule that the site asks for is not met by cases that were all skipped. */
static void judge_rule(struct trial *trial, const char *rule)
{
    const char *skipped = NULL;
    size_t index;
    json_t *record;
    json_array_foreach (trial->judgement->cases, index, record) {
        if (!mb_field_is(record, "rule", rule))
            continue;
        if (!mb_field_is(record, "outcome", "skip"))
            return;
        skipped = mb_field_text(record, "detail");
    }
    if (skipped != NULL || mb_judgement_narrowed(trial->judgement) == NULL)
        mb_judgement_add(trial->judgement, MB_GROUND_DOUBT,
                         "the profile requires the rule %s, which was not tested: %s", rule,
                         skipped != NULL ? skipped : "none of its cases ran");
}

static bool binds(const json_t *limit, const json_t *measure)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(limit, "params"), name, value) {
        const json_t *measured = json_object_get(json_object_get(measure, "params"), name);
        if (!json_equal(value, (json_t *)measured))
            return false;
    }
    return mb_field_is(measure, "bench", mb_field_text(limit, "bench")) &&
           mb_field_is(measure, "unit", mb_field_text(limit, "unit"));
}

static struct mb_label bound_text(const json_t *limit)
{
    bool upper = json_object_get(limit, "at_most") != NULL;
    struct mb_label text = {""};
    mb_label_add(&text, "", upper ? "at most" : "at least");
    mb_label_add(&text, " ",
                 mb_unit_text(mb_field_number(limit, upper ? "at_most" : "at_least"),
                              mb_field_text(limit, "unit"))
                     .text);
    return text;
}

static void note_limit(struct trial *trial, const json_t *limit, const json_t *measure,
                       const char *outcome)
{
    json_array_append_new(
        trial->limits,
        json_pack("{so so so ss}", "figure", mb_value_text(mb_figure_name(measure).text), "limit",
                  mb_value_text(bound_text(limit).text), "measured",
                  mb_value_text(mb_figure_text(measure).text), "outcome", outcome));
}

static void judge_figure(struct trial *trial, const json_t *limit, const json_t *measure)
{
    struct mb_estimate seen = mb_figure_estimate(measure);
    double most = mb_field_number(limit, "at_most");
    double least = mb_field_number(limit, "at_least");
    bool measured = !isnan(seen.value);
    if (measured && (seen.high <= most || seen.low >= least)) {
        note_limit(trial, limit, measure, "met");
        return;
    }
    /* Other work only ever slows a target, so it puts a miss in doubt, and not a pass. */
    bool busy = mb_figure_disturbed(measure) >= 0.5;
    bool missed = measured && !busy && (seen.low > most || seen.high < least);
    note_limit(trial, limit, measure,
               missed     ? "missed"
               : measured ? "too noisy to tell"
                          : "not measured");
    mb_judgement_add(trial->judgement, missed ? MB_GROUND_FAULT : MB_GROUND_DOUBT,
                     "%s must be %s, and is %s%s%s", mb_figure_name(measure).text,
                     bound_text(limit).text, mb_figure_text(measure).text,
                     measured && !missed ? ": too noisy to tell" : "",
                     busy ? ", since the ranks had to share their processors" : "");
}

static void judge_limit(struct trial *trial, const json_t *limit)
{
    const char *targets = mb_field_text(limit, "target");
    if (*targets != '\0' && !mb_profile_fits(targets, trial->judgement->target)) {
        mb_judgement_add(trial->judgement, MB_GROUND_NOTE, "the limit on %s is only for %s",
                         mb_figure_name(limit).text, targets);
        return;
    }
    bool found = false;
    size_t index;
    json_t *measure;
    json_array_foreach (trial->judgement->measures, index, measure) {
        if (binds(limit, measure)) {
            found = true;
            judge_figure(trial, limit, measure);
        }
    }
    if (found)
        return;
    note_limit(trial, limit, limit, "not measured");
    mb_judgement_add(
        trial->judgement, MB_GROUND_DOUBT, "%s must be %s, and no such figure in %s was measured",
        mb_figure_name(limit).text, bound_text(limit).text, mb_field_text(limit, "unit"));
}

static const char *waiver_state(const struct trial *trial, const json_t *waiver)
{
    bool ran = false;
    size_t index;
    json_t *record;
    json_array_foreach (trial->judgement->cases, index, record) {
        if (!mb_value_lists(json_object_get(waiver, "cases"), mb_field_text(record, "case")))
            continue;
        ran |= !mb_field_is(record, "outcome", "skip");
        if (mb_field_is(record, "outcome", "waived") && mb_waiver_covers(waiver, record) &&
            mb_field_is(json_object_get(record, "waiver"), "expires",
                        mb_field_text(waiver, "expires")))
            return "used";
        if (mb_field_is(record, "outcome", "fail") && mb_waiver_covers(waiver, record))
            return "expired";
    }
    if (mb_waiver_expired(waiver))
        return "expired";
    return ran ? "not needed" : "not tested";
}

/* The first few names, and how many more there are. */
static struct mb_label name_some(const json_t *names)
{
    enum { SHOWN = 3 };
    struct mb_label label = {""};
    size_t count = json_array_size(names);
    for (size_t i = 0; i < mb_min(count, SHOWN); i++)
        mb_label_add(&label, ", ", json_string_value(json_array_get(names, i)));
    if (count > SHOWN) {
        char rest[32];
        snprintf(rest, sizeof rest, "%zu more", count - SHOWN);
        mb_label_add(&label, " and ", rest);
    }
    return label;
}

static void judge_waiver(struct trial *trial, json_t *waiver)
{
    if (!mb_profile_fits(mb_field_text(waiver, "target"), trial->judgement->target))
        return;
    const char *state = waiver_state(trial, waiver);
    const char *expires = mb_field_text(waiver, "expires");
    struct mb_label cases = name_some(json_object_get(waiver, "cases"));
    json_t *entry = json_copy(waiver);
    json_object_set_new(entry, "state", json_string(state));
    json_array_append_new(trial->waivers, entry);
    if (strcmp(state, "used") == 0)
        mb_judgement_add(trial->judgement, MB_GROUND_NOTE, "%s is waived until %s: %s", cases.text,
                         expires, mb_field_text(waiver, "reason"));
    else if (strcmp(state, "expired") == 0)
        mb_judgement_add(trial->judgement, MB_GROUND_NOTE,
                         "the waiver of %s expired on %s, and no longer waives", cases.text,
                         expires);
    else if (strcmp(state, "not needed") == 0)
        mb_judgement_add(
            trial->judgement, MB_GROUND_NOTE,
            "the waiver of %s is no longer needed: nothing that it covers failed in this run",
            cases.text);
}

static void judge_all(struct trial *trial)
{
    size_t index;
    json_t *item;
    judge_capabilities(trial);
    judge_device(trial);
    judge_hosts(trial);
    json_array_foreach (trial->profile->rules, index, item)
        judge_rule(trial, json_string_value(item));
    json_array_foreach (trial->profile->limits, index, item)
        judge_limit(trial, item);
    json_array_foreach (trial->profile->waivers, index, item)
        judge_waiver(trial, item);
}

static json_t *requirements(const struct mb_profile *profile)
{
    json_t *all = json_copy(profile->about);
    json_object_set_new(all, "capabilities", mb_capability_names(profile->capabilities));
    json_object_set(all, "rules", profile->rules);
    return all;
}

json_t *mb_profile_judge(const struct mb_profile *profile, struct mb_judgement *judgement)
{
    struct trial trial = {profile, judgement, json_array(), json_array()};
    if (judgement->described != NULL)
        judge_all(&trial);
    json_t *record = mb_judgement_record(judgement);
    json_object_set_new(record, "profile", mb_value_text(mb_profile_name(profile)));
    json_object_set_new(record, "requires", requirements(profile));
    json_object_set_new(record, "limits", trial.limits);
    json_object_set_new(record, "waivers", trial.waivers);
    return record;
}
