/* What a profile finds in one target's records. */
#include "conformance/profile/fields.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "support/globs.h"
#include "support/json.h"
#include "support/secret.h"
#include <math.h>
#include <string.h>

struct judge {
    const struct mb_profile *profile;
    struct mb_judgement *judgement;
    json_t *limits;
    json_t *waivers;
};

static void judge_capabilities(struct judge *judge)
{
    struct mb_judgement *judgement = judge->judgement;
    const json_t *target = judgement->described;
    for (uint64_t bit = 1; mb_capability_name(bit) != NULL; bit <<= 1) {
        const char *name = mb_capability_name(bit);
        if ((judge->profile->capabilities & bit) == 0 ||
            mb_json_lists(json_object_get(target, "capabilities"), name))
            continue;
        if (mb_json_lists(json_object_get(target, "untested"), name))
            mb_judgement_add(judgement, MB_GROUND_DOUBT,
                             "the profile requires the capability %s, which is not tested on such "
                             "a target",
                             name);
        else if (mb_json_lists(json_object_get(target, "defective"), name))
            mb_judgement_add(
                judgement, MB_GROUND_KNOWN_DEFECT,
                "a known defect costs it the capability %s, which the profile requires", name);
        else
            mb_judgement_add(judgement, MB_GROUND_FAULT,
                             "it lacks the capability %s, which the profile requires", name);
    }
}

/* "mlx5_0" and "mlx5_0:1" are one device, and "mlx5_0:2" is another port than "mlx5_0:1". */
static bool same_device(const char *a, const char *b)
{
    size_t length = mb_min(strlen(a), strlen(b));
    const char *rest = a[length] != '\0' ? a + length : b + length;
    return length > 0 && strncasecmp(a, b, length) == 0 && (*rest == '\0' || *rest == ':');
}

/* The first of the ranks' devices that is not the wanted one, or else the last. */
static const char *device_of_ranks(const json_t *ranks, const char *wanted)
{
    const char *device = "";
    size_t index;
    json_t *rank;
    json_array_foreach (ranks, index, rank)
        if (json_object_get(rank, "device") != NULL && (index == 0 || same_device(wanted, device)))
            device = mb_field_text(rank, "device");
    return device;
}

/* The same for the devices that counted the traffic. "" unless all of it was counted. */
static const char *device_of_traffic(const struct mb_judgement *judgement, const char *wanted)
{
    const char *device = NULL;
    MB_EACH_RECORD (record, MB_RECORD_TRAFFIC, &judgement->records)
        device = device == NULL || same_device(wanted, device) ? record->traffic.device : device;
    return device != NULL && mb_judgement_crossed(judgement) ? device : "";
}

/* An MPI library names no device, and a target may have its own name for one, as it has for a
 * subnet. The counters speak for those. */
static void judge_device(struct judge *judge)
{
    struct mb_judgement *judgement = judge->judgement;
    const char *wanted = mb_profile_device(judge->profile);
    if (wanted == NULL)
        return;
    const char *named = mb_field_text(judgement->described, "device");
    const json_t *ranks = json_object_get(judgement->described, "ranks");
    if (same_device(wanted, named) && json_object_get(json_array_get(ranks, 0), "device") != NULL)
        named = device_of_ranks(ranks, wanted);
    const char *counted = device_of_traffic(judgement, wanted);
    if (same_device(wanted, named) || same_device(wanted, counted))
        return;
    const char *used = *named != '\0' ? named : counted;
    if (*used == '\0' || strchr(wanted, '/') != NULL || strchr(used, '/') != NULL)
        mb_judgement_add(judgement, MB_GROUND_DOUBT,
                         "the profile requires the device %s, and no counter shows traffic on it",
                         wanted);
    else
        mb_judgement_add(judgement, MB_GROUND_FAULT,
                         "it ran on the device %s, and the profile requires %s", used, wanted);
}

static void judge_memory(struct judge *judge)
{
    const json_t *memory = judge->judgement->coverage.memory;
    unsigned untested = mb_profile_memory(judge->profile) & MB_GPU_KINDS &
                        ~mb_memory_kinds_named(json_object_get(memory, "tested"));
    for (unsigned kind = 0; untested >> kind != 0; kind++) {
        const char *name = mb_memory_kind_words[kind];
        bool unclaimed = json_object_get(json_object_get(memory, "unclaimed"), name) != NULL;
        if ((untested & MB_KIND(kind)) != 0)
            mb_judgement_add(judge->judgement, unclaimed ? MB_GROUND_FAULT : MB_GROUND_DOUBT,
                             "the profile requires %s memory, which %s", name,
                             unclaimed ? "it does not claim to take" : "was not tested");
    }
}

static void judge_hosts(struct judge *judge)
{
    struct mb_judgement *judgement = judge->judgement;
    int wanted = judge->profile->hosts;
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
static void judge_rule(struct judge *judge, const char *rule)
{
    const char *skipped = NULL;
    MB_EACH_CASE (record, &judge->judgement->records) {
        /* The generator's one case checks a rule for each area. */
        bool generated =
            mb_globs_fit("mpi_explore.*", rule) && mb_globs_fit("mpi_explore/*", record->name);
        if (strcmp(record->rule, rule) != 0 && strcmp(record->case_rule, rule) != 0 &&
            strcmp(record->second_rule, rule) != 0 && !generated)
            continue;
        if (record->outcome != MB_OUTCOME_SKIP)
            return;
        skipped = record->detail;
    }
    if (skipped != NULL || *judge->judgement->coverage.narrowed == '\0')
        mb_judgement_add(judge->judgement, MB_GROUND_DOUBT,
                         "the profile requires the rule %s, which was not tested: %s", rule,
                         skipped != NULL ? skipped : "none of its cases ran");
}

/* An area that the site names is not met by a target that has nothing there. */
static void judge_areas(struct judge *judge)
{
    const json_t *named = json_object_get(judge->profile->about, "areas");
    struct mb_label absent = {""};
    for (enum mb_area area = 0; area < MB_AREA_COUNT; area++)
        if (mb_json_lists(named, mb_area_words[area]) &&
            mb_judgement_area(judge->judgement, area) == MB_VERDICT_ABSENT)
            mb_label_add(&absent, ", ", mb_area_words[area]);
    if (*absent.text != '\0')
        mb_judgement_add(judge->judgement, MB_GROUND_DOUBT,
                         "the profile requires %s, of which no case ran", absent.text);
}

/* A secret's value is in no record, so only its name can be compared. */
static void judge_settings(struct judge *judge)
{
    const json_t *in_force = json_object_get(judge->judgement->described, "settings");
    const char *name;
    json_t *value;
    json_object_foreach (mb_profile_settings(judge->profile), name, value)
        if (!json_equal(json_object_get(in_force, name), value) &&
            strstr(mb_field_text(in_force, name), MB_WITHHELD) == NULL)
            mb_judgement_add(judge->judgement, MB_GROUND_DOUBT,
                             "the cases did not run with the profile's value of %s", name);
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

static void note_limit(struct judge *judge, const json_t *limit, const json_t *measure,
                       enum mb_limit_outcome outcome)
{
    json_array_append_new(
        judge->limits,
        json_pack("{so so so ss}", "figure", mb_json_text(mb_figure_name(measure).text), "limit",
                  mb_json_text(bound_text(limit).text), "measured",
                  mb_json_text(mb_figure_text(measure).text), "outcome", mb_limit_words[outcome]));
}

/* Work on its other hardware thread can halve a core's speed. */
#define MOST_SLOWDOWN 2

static void judge_figure(struct judge *judge, const json_t *limit, const json_t *measure)
{
    struct mb_estimate seen = mb_figure_estimate(measure);
    double most = mb_field_number(limit, "at_most");
    double least = mb_field_number(limit, "at_least");
    bool measured = !isnan(seen.value);
    if (measured && (seen.high <= most || seen.low >= least)) {
        note_limit(judge, limit, measure, MB_LIMIT_MET);
        return;
    }
    /* Other work only ever slows a target, so it puts a miss in doubt, and not a pass. */
    bool busy = mb_figure_disturbed(measure) >= 0.5;
    bool slowed = mb_figure_is_slowed(measure);
    double leeway = slowed ? MOST_SLOWDOWN : 1;
    bool missed = measured && !busy && (seen.low > most * leeway || seen.high < least / leeway);
    note_limit(judge, limit, measure,
               missed     ? MB_LIMIT_MISSED
               : measured ? MB_LIMIT_NOISY
                          : MB_LIMIT_UNMEASURED);
    mb_judgement_add(judge->judgement, missed ? MB_GROUND_FAULT : MB_GROUND_DOUBT,
                     "%s must be %s, and is %s%s%s", mb_figure_name(measure).text,
                     bound_text(limit).text, mb_figure_text(measure).text,
                     measured && !missed ? ": too noisy to tell" : "",
                     busy                ? ", since the ranks had to share their processors"
                     : slowed && !missed ? ", since other work slowed the cores"
                                         : "");
}

static void judge_limit(struct judge *judge, const json_t *limit)
{
    if (!mb_profile_is_for(limit, judge->judgement->target)) {
        mb_judgement_add(judge->judgement, MB_GROUND_NOTE, "the limit on %s is only for %s",
                         mb_figure_name(limit).text, mb_field_text(limit, "target"));
        return;
    }
    bool found = false;
    size_t index;
    json_t *measure;
    json_array_foreach (judge->judgement->measures, index, measure) {
        if (mb_limit_binds(limit, measure, judge->judgement->measures)) {
            found = true;
            judge_figure(judge, limit, measure);
        }
    }
    if (found)
        return;
    note_limit(judge, limit, limit, MB_LIMIT_UNMEASURED);
    mb_judgement_add(
        judge->judgement, MB_GROUND_DOUBT, "%s must be %s, and no such figure in %s was measured",
        mb_figure_name(limit).text, bound_text(limit).text, mb_field_text(limit, "unit"));
}

static enum mb_waiver_state waiver_state(const struct judge *judge, const json_t *waiver)
{
    bool ran = false, used = false;
    MB_EACH_CASE (record, &judge->judgement->records) {
        ran |= mb_waiver_concerns(waiver, record) && record->outcome != MB_OUTCOME_SKIP;
        used |= json_equal(record->waiver, json_object_get(waiver, "grounds")) &&
                mb_waiver_covers(waiver, record);
    }
    if (used)
        return MB_WAIVER_USED;
    if (mb_waiver_expired(waiver))
        return MB_WAIVER_EXPIRED;
    if (!mb_waiver_in_force(waiver))
        return MB_WAIVER_DRAFT;
    /* The records do not show whether a narrowed run had the cases of a defect. */
    bool by_defect =
        json_object_get(waiver, "cases") == NULL && json_object_get(waiver, "defects") != NULL;
    return ran && !(by_defect && *judge->judgement->coverage.narrowed != '\0') ? MB_WAIVER_UNNEEDED
                                                                               : MB_WAIVER_UNTESTED;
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

static struct mb_label waiver_subject(const json_t *waiver)
{
    static const char *const lists[][2] = {
        {"defects", "the defect"}, {"rules", "the rule"}, {"cases", ""}};
    struct mb_label subject = {""};
    for (size_t i = 0; i < MB_COUNT(lists); i++) {
        const json_t *names = json_object_get(waiver, lists[i][0]);
        struct mb_label part = {""};
        mb_label_add(&part, "", lists[i][1]);
        mb_label_add(&part, " ", name_some(names).text);
        if (names != NULL)
            mb_label_add(&subject, " in ", part.text);
    }
    return subject;
}

/* Tell of each failure that fits a waiver and is too grave for it. Returns whether there is one. */
static bool note_uncovered(struct judge *judge, const json_t *waiver)
{
    bool any = false;
    MB_EACH_CASE (record, &judge->judgement->records) {
        if (record->outcome != MB_OUTCOME_FAIL || !mb_waiver_fits(waiver, record) ||
            mb_waiver_covers(waiver, record))
            continue;
        any = true;
        const char *cause = mb_waiver_cause_of(record);
        mb_judgement_add(judge->judgement, MB_GROUND_NOTE,
                         "the waiver of %s does not cover the %s in %s: that takes 'cause = %s'",
                         waiver_subject(waiver).text, cause, record->name, cause);
    }
    return any;
}

static void judge_waiver(struct judge *judge, json_t *waiver)
{
    struct mb_judgement *judgement = judge->judgement;
    struct mb_label subject = waiver_subject(waiver);
    if (!mb_profile_is_for(waiver, judgement->target))
        return;
    if (!mb_waiver_binds(waiver, judgement->target, judgement->described)) {
        mb_judgement_add(judgement, MB_GROUND_NOTE, "the waiver of %s is only for the library %s",
                         subject.text, mb_field_text(waiver, "library"));
        return;
    }
    enum mb_waiver_state state = waiver_state(judge, waiver);
    const char *expires = mb_field_text(waiver, "expires");
    const char *approver = mb_field_text(waiver, "approved_by");
    json_array_append_new(judge->waivers, mb_waiver_entry(waiver, state));
    bool uncovered = mb_waiver_in_force(waiver) && note_uncovered(judge, waiver);
    if (state == MB_WAIVER_USED)
        mb_judgement_add(judgement, MB_GROUND_NOTE, "%s is waived until %s%s%s: %s", subject.text,
                         expires, *approver != '\0' ? ", approved by " : "", approver,
                         mb_field_text(waiver, "reason"));
    else if (state == MB_WAIVER_EXPIRED)
        mb_judgement_add(judgement, MB_GROUND_NOTE,
                         "the waiver of %s expired on %s, and no longer waives", subject.text,
                         expires);
    else if (state == MB_WAIVER_DRAFT)
        mb_judgement_add(judgement, MB_GROUND_NOTE,
                         "a waiver with an empty 'approved by' is a draft, and waives nothing");
    else if (state == MB_WAIVER_UNNEEDED && !uncovered)
        mb_judgement_add(
            judgement, MB_GROUND_NOTE,
            "the waiver of %s is no longer needed: nothing that it covers failed in this run",
            subject.text);
}

static void judge_all(struct judge *judge)
{
    size_t index;
    json_t *item;
    judge_areas(judge);
    judge_settings(judge);
    judge_capabilities(judge);
    judge_device(judge);
    judge_memory(judge);
    judge_hosts(judge);
    json_array_foreach (judge->profile->rules, index, item)
        judge_rule(judge, json_string_value(item));
    json_array_foreach (judge->profile->limits, index, item)
        judge_limit(judge, item);
    json_array_foreach (judge->profile->waivers, index, item)
        judge_waiver(judge, item);
}

static json_t *requirements(const struct mb_profile *profile)
{
    json_t *all = json_copy(profile->about);
    json_object_set_new(all, "capabilities", mb_capability_names(profile->capabilities));
    json_object_set(all, "rules", profile->rules);
    return all;
}

void mb_profile_judge(const struct mb_profile *profile, struct mb_judgement *judgement)
{
    struct judge judge = {profile, judgement, json_array(), json_array()};
    if (judgement->described != NULL)
        judge_all(&judge);
    struct mb_verdict_record *verdict = mb_judgement_conclude(judgement);
    verdict->profile = mb_profile_name(profile);
    verdict->requirements = requirements(profile);
    verdict->limits = judge.limits;
    verdict->waivers = judge.waivers;
}
