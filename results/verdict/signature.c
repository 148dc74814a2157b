/* What tells one way of failing from another, in any run and in any wording. */
#include "results/verdict/signature.h"
#include "support/json.h"
#include <string.h>

static const char *const cause_names[MB_CAUSE_COUNT] = {"mismatch", "timeout", "crash"};

const char *mb_cause_name(enum mb_cause cause)
{
    return cause_names[cause];
}

bool mb_cause_parse(const char *name, enum mb_cause *cause)
{
    for (enum mb_cause each = 0; each < MB_CAUSE_COUNT; each++) {
        if (strcmp(name, cause_names[each]) == 0) {
            *cause = each;
            return true;
        }
    }
    return false;
}

json_t *mb_signature_value(const struct mb_signature *signature)
{
    json_t *value =
        json_pack("{ss ss so}", "rule", signature->rule, "cause", mb_cause_name(signature->cause),
                  "check", mb_json_text(signature->check));
    if (*signature->frame != '\0')
        json_object_set_new(value, "frame", mb_json_text(signature->frame));
    return value;
}

struct mb_signature mb_signature_of(const json_t *case_record)
{
    const json_t *stored = json_object_get(case_record, "signature");
    struct mb_signature signature = {
        .rule = mb_field_text(case_record, "rule"),
        .check = mb_field_text(stored, "check"),
        .frame = mb_field_text(stored, "frame"),
    };
    mb_cause_parse(mb_field_text(case_record, "cause"), &signature.cause);
    return signature;
}

static bool agree(const char *a, const char *b)
{
    return *a == '\0' || *b == '\0' || strcmp(a, b) == 0;
}

bool mb_signature_same(const struct mb_signature *a, const struct mb_signature *b)
{
    return strcmp(a->rule, b->rule) == 0 && a->cause == b->cause && agree(a->check, b->check) &&
           agree(a->frame, b->frame);
}

bool mb_signature_is_grave(const struct mb_signature *signature)
{
    return signature->cause != MB_CAUSE_MISMATCH || strcmp(signature->check, MB_CHECK_OVERRUN) == 0;
}
