/* The verdict on one target, from its records and a profile. */
#include "conformance/names.h"
#include "conformance/profile/fields.h"
#include "results/figure.h"
#include "results/unit.h"
#include "results/value.h"
#include <math.h>
#include <string.h>

struct trial {
    const struct mb_profile *profile;
    const struct mb_profile_run *run;
    const json_t *target;
    const json_t *traffic;
    json_t *cases;
    json_t *measures;
    bool rejected;
    bool in_doubt;
    json_t *rejections;
    json_t *doubts;
    json_t *notes;
    json_t *limits;
    json_t *waivers;
};

/* These two take the reference to sentence. */
static void reject(struct trial *trial, json_t *sentence)
{
    trial->rejected = true;
    json_array_append_new(trial->rejections, sentence);
}

static void doubt(struct trial *trial, json_t *sentence)
{
    trial->in_doubt = true;
    json_array_append_new(trial->doubts, sentence);
}

static void gather(struct trial *trial, const json_t *records)
{
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        if (!mb_field_is(record, "target", trial->run->target))
            continue;
        if (mb_field_is(record, "type", "target"))
            trial->target = record;
        else if (mb_field_is(record, "type", "traffic"))
            trial->traffic = record;
        else if (mb_field_is(record, "type", "case"))
            json_array_append(trial->cases, record);
        else if (mb_field_is(record, "type", "measure"))
            json_array_append(trial->measures, record);
    }
}

static void judge_capabilities(struct trial *trial)
{
    const json_t *offered = json_object_get(trial->target, "capabilities");
    for (uint64_t bit = 1; mb_capability_name(bit) != NULL; bit <<= 1) {
        if ((trial->profile->capabilities & bit) &&
            !mb_value_lists(offered, mb_capability_name(bit)))
            reject(trial, mb_value_textf("it lacks the capability %s, which the profile requires",
                                         mb_capability_name(bit)));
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
    const char *used = mb_field_text(trial->target, "device");
    size_t index;
    json_t *rank;
    json_array_foreach (json_object_get(trial->target, "ranks"), index, rank) {
        if (is_device(wanted, used) && json_object_get(rank, "device") != NULL)
            used = mb_field_text(rank, "device");
    }
    if (*used == '\0')
        doubt(trial,
              mb_value_textf("the profile requires the device %s, and the target names no device",
                             wanted));
    else if (!is_device(wanted, used))
        reject(trial, mb_value_textf("it ran on the device %s, and the profile requires %s", used,
                                     wanted));
}

static void judge_hosts(struct trial *trial)
{
    int wanted = trial->profile->hosts;
    if (wanted > 1 && trial->run->hosts < wanted)
        doubt(trial, mb_value_textf("the profile requires %d hosts, and the ranks were on %d",
                                    wanted, trial->run->hosts));
    if (!json_is_false(json_object_get(trial->traffic, "crossed")))
        return;
    json_t *sentence = mb_value_textf("the traffic did not cross the network: %s",
                                      mb_field_text(trial->traffic, "detail"));
    if (wanted > 1 || mb_profile_device(trial->profile) != NULL)
        doubt(trial, sentence);
    else
        json_array_append_new(trial->notes, sentence);
}

static void judge_cases(struct trial *trial)
{
    json_t *failed = json_object();   /* the set of cases that reject */
    json_t *advisory = json_object(); /* for each advisory rule, the set of cases that broke it */
    bool any_ran = false;
    size_t index;
    json_t *record;
    json_array_foreach (trial->cases, index, record) {
        const char *name = mb_field_text(record, "case");
        const char *rule = mb_field_text(record, "rule");
        any_ran |= !mb_field_is(record, "outcome", "skip");
        if (!mb_field_is(record, "outcome", "fail"))
            continue;
        if (json_is_false(json_object_get(record, "required")) &&
            !mb_profile_requires_rule(trial->profile, rule)) {
            json_object_set(mb_value_table(advisory, rule), name, json_true());
        } else if (json_object_get(failed, name) == NULL) {
            json_object_set(failed, name, json_true());
            reject(trial, mb_value_textf("%s failed (rule %s)", name, rule));
        }
    }
    const char *rule;
    json_t *cases;
    json_object_foreach (advisory, rule, cases)
        json_array_append_new(trial->notes,
                              mb_value_textf("the advisory rule %s is broken in %zu case%s", rule,
                                             json_object_size(cases),
                                             json_object_size(cases) == 1 ? "" : "s"));
    json_decref(advisory);
    json_decref(failed);
    if (!any_ran && trial->run->unfinished == NULL)
        doubt(trial, json_string("no case could run"));
}

/* A rule that the site asks for is not met by cases that were all skipped. */
static void judge_rule(struct trial *trial, const char *rule)
{
    const char *skipped = NULL;
    size_t index;
    json_t *record;
    json_array_foreach (trial->cases, index, record) {
        if (!mb_field_is(record, "rule", rule))
            continue;
        if (!mb_field_is(record, "outcome", "skip"))
            return;
        skipped = mb_field_text(record, "detail");
    }
    if (skipped != NULL || (trial->run->narrowed == NULL && trial->run->unfinished == NULL))
        doubt(trial, mb_value_textf("the profile requires the rule %s, which was not tested: %s",
                                    rule, skipped != NULL ? skipped : "none of its cases ran"));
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
    json_t *sentence = mb_value_textf(
        "%s must be %s, and is %s%s%s", mb_figure_name(measure).text, bound_text(limit).text,
        mb_figure_text(measure).text, measured && !missed ? ": too noisy to tell" : "",
        busy ? ", since the ranks had to share their processors" : "");
    (missed ? reject : doubt)(trial, sentence);
}

static void judge_limit(struct trial *trial, const json_t *limit)
{
    const char *targets = mb_field_text(limit, "target");
    if (*targets != '\0' && !mb_profile_fits(targets, trial->run->target)) {
        json_array_append_new(trial->notes, mb_value_textf("the limit on %s is only for %s",
                                                           mb_figure_name(limit).text, targets));
        return;
    }
    bool found = false;
    size_t index;
    json_t *measure;
    json_array_foreach (trial->measures, index, measure) {
        if (binds(limit, measure)) {
            found = true;
            judge_figure(trial, limit, measure);
        }
    }
    if (found)
        return;
    note_limit(trial, limit, limit, "not measured");
    if (trial->run->narrowed == NULL)
        doubt(trial, mb_value_textf("%s must be %s, and no such figure in %s was measured",
                                    mb_figure_name(limit).text, bound_text(limit).text,
                                    mb_field_text(limit, "unit")));
}

static const char *waiver_state(const struct trial *trial, const json_t *waiver)
{
    bool ran = false;
    size_t index;
    json_t *record;
    json_array_foreach (trial->cases, index, record) {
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
    if (!mb_profile_fits(mb_field_text(waiver, "target"), trial->run->target))
        return;
    const char *state = waiver_state(trial, waiver);
    const char *expires = mb_field_text(waiver, "expires");
    struct mb_label cases = name_some(json_object_get(waiver, "cases"));
    json_t *entry = json_copy(waiver);
    json_object_set_new(entry, "state", json_string(state));
    json_array_append_new(trial->waivers, entry);
    json_t *note = NULL;
    if (strcmp(state, "used") == 0)
        note = mb_value_textf("%s is waived until %s: %s", cases.text, expires,
                              mb_field_text(waiver, "reason"));
    else if (strcmp(state, "expired") == 0)
        note = mb_value_textf("the waiver of %s expired on %s, and no longer waives", cases.text,
                              expires);
    else if (strcmp(state, "not needed") == 0)
        note = mb_value_textf(
            "the waiver of %s is no longer needed: nothing that it covers failed in this run",
            cases.text);
    json_array_append_new(trial->notes, note);
}

static void judge_all(struct trial *trial)
{
    size_t index;
    json_t *item;
    judge_capabilities(trial);
    judge_device(trial);
    judge_cases(trial);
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

enum mb_verdict mb_profile_judge(const struct mb_profile *profile, const struct mb_profile_run *run,
                                 const json_t *records, json_t **record)
{
    struct trial trial = {.profile = profile,
                          .run = run,
                          .cases = json_array(),
                          .measures = json_array(),
                          .rejections = json_array(),
                          .doubts = json_array(),
                          .notes = json_array(),
                          .limits = json_array(),
                          .waivers = json_array()};
    gather(&trial, records);
    if (run->unfinished != NULL || trial.target == NULL)
        doubt(&trial,
              mb_value_text(run->unfinished != NULL ? run->unfinished : "it did not start"));
    if (trial.target != NULL)
        judge_all(&trial);
    json_array_extend(trial.rejections, trial.doubts);
    if (run->narrowed != NULL)
        json_array_append_new(
            trial.rejected ? trial.notes : trial.rejections,
            mb_value_textf("%sthe run was narrowed by %s, so it cannot certify",
                           trial.rejected || trial.in_doubt ? "" : "nothing required failed, but ",
                           run->narrowed));
    enum mb_verdict verdict = trial.rejected          ? MB_VERDICT_REJECTED
                              : trial.in_doubt        ? MB_VERDICT_INCOMPLETE
                              : run->narrowed != NULL ? MB_VERDICT_NARROWED
                                                      : MB_VERDICT_CERTIFIED;
    static const char *const words[] = {[MB_VERDICT_CERTIFIED] = "certified",
                                        [MB_VERDICT_NARROWED] = "incomplete",
                                        [MB_VERDICT_REJECTED] = "rejected",
                                        [MB_VERDICT_INCOMPLETE] = "incomplete"};
    *record =
        json_pack("{ss so so ss so so so sb si so so so}", "type", "verdict", "target",
                  mb_value_text(run->target), "profile", mb_value_text(mb_profile_name(profile)),
                  "verdict", words[verdict], "reasons", trial.rejections, "notes", trial.notes,
                  "narrowed", mb_value_text(run->narrowed), "passed",
                  !trial.rejected && !trial.in_doubt, "hosts", run->hosts, "requires",
                  requirements(profile), "limits", trial.limits, "waivers", trial.waivers);
    json_decref(trial.cases);
    json_decref(trial.measures);
    json_decref(trial.doubts);
    return verdict;
}
