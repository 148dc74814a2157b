/* The shipped profiles, finding a profile, and asking what it requires. */
#include "conformance/profile/fields.h"
#include "impl/util/text.h"
#include "results/file.h"
#include "results/value.h"
#include <fnmatch.h>
#include <matchbench/transport.h>
#include <string.h>
#include <time.h>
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
                       "'%s' is neither a file nor a shipped profile; the nearest is '%s'", name,
                       nearest.best);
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
    json_decref(profile->rules);
    json_decref(profile->limits);
    json_decref(profile->waivers);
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
    return mb_value_lists(profile->rules, rule);
}

const char *mb_profile_device(const struct mb_profile *profile)
{
    return json_string_value(json_object_get(profile->about, "device"));
}

int mb_profile_hosts(const struct mb_profile *profile)
{
    return profile->hosts;
}

json_t *mb_profile_limits(const struct mb_profile *profile)
{
    return profile->limits;
}

static bool glob_fits(const char *glob, const char *target)
{
    return strcasecmp(glob, target) == 0 || fnmatch(glob, target, FNM_CASEFOLD) == 0;
}

/* The commas of "ucx:sm,self" belong to the name, so only a space ends it. */
static size_t first_target_length(const char *list)
{
    size_t length = strcspn(list, strncasecmp(list, "ucx:", 4) == 0 ? " \t" : ", \t");
    return length - (list[length - 1] == ',');
}

bool mb_profile_fits(const char *targets, const char *target)
{
    if (glob_fits(targets, target)) /* a path may hold commas and spaces */
        return true;
    while (*(targets += strspn(targets, ", \t")) != '\0') {
        char glob[PATH_MAX];
        size_t length = first_target_length(targets);
        snprintf(glob, sizeof glob, "%.*s", (int)length, targets);
        if (glob_fits(glob, target))
            return true;
        targets += length;
    }
    return false;
}

bool mb_waiver_expired(const json_t *waiver)
{
    char today[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(today, sizeof today, "%Y-%m-%d", gmtime_r(&now, &parts));
    return strcmp(today, mb_field_text(waiver, "expires")) > 0;
}

bool mb_waiver_covers(const json_t *waiver, const json_t *case_record)
{
    return mb_value_lists(json_object_get(waiver, "cases"), mb_field_text(case_record, "case")) &&
           mb_profile_fits(mb_field_text(waiver, "target"), mb_field_text(case_record, "target"));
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
        if (!mb_waiver_expired(waiver) && mb_profile_fits(mb_field_text(waiver, "target"), target))
            return true;
    return false;
}

void mb_profile_apply(const struct mb_profile *profile, const json_t *target_record,
                      json_t *case_record)
{
    (void)target_record;
    if (mb_profile_requires_rule(profile, mb_field_text(case_record, "rule")))
        json_object_set_new(case_record, "required", json_true());
    size_t index;
    json_t *waiver;
    json_array_foreach (profile->waivers, index, waiver) {
        if (!mb_field_is(case_record, "outcome", "fail") || mb_waiver_expired(waiver) ||
            !mb_waiver_covers(waiver, case_record))
            continue;
        json_t *grounds = json_pack("{ss ss}", "reason", mb_field_text(waiver, "reason"), "expires",
                                    mb_field_text(waiver, "expires"));
        if (json_object_set_new(case_record, "waiver", grounds) == 0)
            json_object_set_new(case_record, "outcome", json_string("waived"));
    }
}
