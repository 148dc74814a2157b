/* What the "case" records of a file say, for its reports. */
#include "results/record/outcome.h"
#include "results/verdict/signature.h"
#include "support/json.h"

enum mb_outcome mb_outcome_of(const json_t *case_record)
{
    struct mb_record record = mb_record_as(MB_RECORD_CASE, case_record);
    return mb_record_outcome(&record.of_case);
}

enum mb_outcome mb_outcome_worst(const json_t *cases)
{
    enum mb_outcome worst = MB_OUTCOME_SKIP;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        enum mb_outcome outcome = mb_outcome_of(json_array_get(cases, i));
        worst = outcome > worst ? outcome : worst;
    }
    return worst;
}

const char *mb_outcome_name(enum mb_outcome outcome)
{
    static const char *const names[] = {"skipped", "passed", "waived", "advisory", "failed"};
    return names[outcome];
}

bool mb_outcome_fell_short(const json_t *case_record)
{
    struct mb_record record = mb_record_as(MB_RECORD_CASE, case_record);
    return mb_record_fell_short(&record.of_case);
}

struct mb_label mb_outcome_signature(const json_t *case_record)
{
    struct mb_record record = mb_record_as(MB_RECORD_CASE, case_record);
    return mb_signature_label(&record.of_case);
}

struct mb_label mb_outcome_counts(const json_t *cases)
{
    static const enum mb_outcome order[] = {MB_OUTCOME_PASS, MB_OUTCOME_FAIL, MB_OUTCOME_ADVISORY,
                                            MB_OUTCOME_WAIVED, MB_OUTCOME_SKIP};
    size_t counts[MB_OUTCOME_COUNT] = {0};
    json_t *by_case = mb_json_group_by(cases, "case");
    const char *name;
    json_t *records;
    json_object_foreach (by_case, name, records)
        counts[mb_outcome_worst(records)]++;
    json_decref(by_case);
    struct mb_label summary = {""};
    for (size_t i = 0; i < MB_COUNT(order); i++) {
        char part[64];
        snprintf(part, sizeof part, "%zu %s", counts[order[i]], mb_outcome_name(order[i]));
        mb_label_add(&summary, ", ",
                     counts[order[i]] > 0 ||
                             (order[i] != MB_OUTCOME_ADVISORY && order[i] != MB_OUTCOME_WAIVED)
                         ? part
                         : "");
    }
    return summary;
}

struct mb_label mb_outcome_title(const json_t *case_record)
{
    struct mb_label title = {""};
    mb_label_add(&title, "", mb_field_text(case_record, "case"));
    mb_label_add(&title, ": ", mb_field_text(case_record, "variant"));
    mb_label_add(&title, ": ", mb_params_text(json_object_get(case_record, "variant")).text);
    return title;
}
