/* The shipped profiles, finding a profile, and asking what it requires. */
#include "conformance/profile/fields.h"
#include "impl/util/text.h"
#include "results/verdict/topic.h"
#include "support/file.h"
#include "support/globs.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *text;
} shipped[] = {
    {"mpi", "[profile]\n"
            "name = mpi\n"
            "description = What an MPI library needs from a transport\n"
            "[require]\n"
            "capabilities = order, any_source, any_tag, probe, claim, cancel\n"},
    {"basic", "[profile]\n"
              "name = basic\n"
              "description = Ordered tagged messages between named ranks\n"
              "[require]\n"
              "capabilities = order\n"},
    {"strict", "[profile]\n"
               "name = strict\n"
               "description = As mpi, and a receive that is too short is safe\n"
               "base = mpi\n"
               "[require]\n"
               "rules = truncate.bounds, truncate.error\n"},
};

mb_status mb_profile_load(const char *name_or_file, const struct mb_profile_words *words,
                          struct mb_profile **profile)
{
    const char *name = name_or_file != NULL ? name_or_file : MB_PROFILE_DEFAULT;
    struct mb_nearest nearest = {.typed = name};
    for (size_t i = 0; i < MB_COUNT(shipped); i++) {
        if (strcasecmp(name, shipped[i].name) == 0)
            return mb_profile_parse(shipped[i].text, strlen(shipped[i].text), "shipped", words,
                                    profile);
        mb_nearest_offer(&nearest, shipped[i].name);
    }
    if (strpbrk(name, "/.") == NULL && access(name, F_OK) != 0)
        return mb_fail(MB_ERR_ARG,
                       "'%s' is neither a file nor a shipped profile (mpi, strict or basic)%s",
                       name, mb_nearest_hint(&nearest).text);
    char *text;
    size_t length;
    mb_status status = mb_file_read(name, MB_PROFILE_MAX_BYTES, &text, &length);
    if (status != MB_OK)
        return status;
    status = mb_profile_parse(text, length, name, words, profile);
    free(text);
    return status;
}

void mb_profile_free(struct mb_profile *profile)
{
    if (profile == NULL)
        return;
    json_decref(profile->about);
    json_decref(profile->of_hosts);
    json_decref(profile->rules);
    json_decref(profile->limits);
    json_decref(profile->waivers);
    json_decref(profile->warnings);
    free(profile);
}

const char *mb_profile_name(const struct mb_profile *profile)
{
    const char *name = mb_field_text(profile->about, "name");
    return *name != '\0' ? name : mb_field_text(profile->about, "origin");
}

uint64_t mb_profile_capabilities(const struct mb_profile *profile)
{
    return profile->capabilities;
}

bool mb_profile_requires_rule(const struct mb_profile *profile, const char *rule)
{
    return mb_json_lists(profile->rules, rule);
}

unsigned mb_profile_areas(const struct mb_profile *profile)
{
    return mb_areas_named(json_object_get(profile->about, "areas"));
}

json_t *mb_profile_settings(const struct mb_profile *profile)
{
    return json_object_get(profile->about, "settings");
}

unsigned mb_profile_memory(const struct mb_profile *profile)
{
    return mb_memory_kinds_named(json_object_get(profile->about, "memory"));
}

const char *mb_profile_device(const struct mb_profile *profile)
{
    return json_string_value(json_object_get(profile->about, "device"));
}

json_t *mb_profile_of_hosts(const struct mb_profile *profile)
{
    return profile->of_hosts;
}

int mb_profile_hosts(const struct mb_profile *profile)
{
    return profile->hosts;
}

const json_t *mb_profile_warnings(const struct mb_profile *profile)
{
    return profile->warnings;
}

bool mb_profile_is_for(const json_t *item, const char *target)
{
    const char *targets = mb_field_text(item, "target");
    return *targets == '\0' || mb_names_fit(targets, MB_BY_WORDS, target);
}

const json_t *mb_profile_rules(const struct mb_profile *profile)
{
    return profile->rules;
}

bool mb_profile_may_waive(const struct mb_profile *profile, const char *target)
{
    size_t index;
    json_t *waiver;
    json_array_foreach (profile->waivers, index, waiver)
        if (mb_waiver_in_force(waiver) && mb_profile_is_for(waiver, target))
            return true;
    return false;
}

void mb_profile_waive(const struct mb_profile *profile, const json_t *target_record,
                      struct mb_case_record *record)
{
    record->required |= mb_profile_requires_rule(profile, record->rule);
    size_t index;
    json_t *waiver;
    json_array_foreach (profile->waivers, index, waiver) {
        if (record->outcome == MB_OUTCOME_FAIL && mb_waiver_in_force(waiver) &&
            mb_waiver_binds(waiver, record->target, target_record) &&
            mb_waiver_covers(waiver, record)) {
            record->waiver = json_object_get(waiver, "grounds");
            record->outcome = MB_OUTCOME_WAIVED;
        }
    }
}
