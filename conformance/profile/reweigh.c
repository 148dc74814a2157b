/* Stored records, as a run under another profile would have written them. */
#include "conformance/profile/fields.h"
#include "conformance/rule.h"
#include "conformance/variant.h"
#include "support/globs.h"
#include "support/json.h"

/* Where today's rules cannot tell, what was required stays so. */
static bool requires(const struct mb_profile *profile, const struct mb_case_record *record,
                     const char *rule, bool stored)
{
    enum mb_family family = mb_target_family(record->target);
    if (*rule == '\0')
        return false;
    return mb_profile_requires_rule(profile, rule) ||
           (family != MB_FAMILY_OTHER && mb_rule_find(rule) != NULL
                ? mb_rule_promised(rule, 1U << family,
                                   mb_variant_object_is_on_device(record->variant))
                : stored);
}

static void reweigh_case(const struct mb_profile *profile, const json_t *target, json_t *json)
{
    struct mb_case_record record = mb_record_as(MB_RECORD_CASE, json).of_case;
    record.required = requires(profile, &record, record.rule, record.required);
    if (record.planned >= 0)
        json_object_set_new(
            json, "must_finish",
            json_boolean(requires(profile, &record,
                                  *record.case_rule != '\0' ? record.case_rule : record.rule,
                                  record.must_finish) ||
                         requires(profile, &record, record.second_rule, record.must_finish)));
    if (record.outcome > MB_OUTCOME_PASS) {
        record.outcome = MB_OUTCOME_FAIL;
        mb_profile_waive(profile, target, &record);
        json_object_set_new(json, "outcome", json_string(mb_outcome_words[record.outcome]));
        json_object_del(json, "waiver");
    }
    json_object_set_new(json, "required", json_boolean(record.required));
    if (record.outcome != MB_OUTCOME_WAIVED)
        return;
    json_object_set(json, "waiver", record.waiver);
    /* Variants that were presumed to fail with it have not run, and now nothing stands for them. */
    json_object_del(json, "presumed");
}

json_t *mb_profile_reweigh(const struct mb_profile *profile, const json_t *target,
                           const json_t *stored)
{
    json_t *records = json_deep_copy(stored), *json;
    size_t index;
    json_array_foreach (records, index, json)
        if (mb_field_is(json, "type", "case"))
            reweigh_case(profile, target, json);
    return records;
}
