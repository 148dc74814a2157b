/* What tells one way of failing from another, in any run and in any wording. */
#include "results/verdict/signature.h"
#include <string.h>

const char *mb_cause_name(enum mb_cause cause)
{
    return mb_cause_words[cause];
}

struct mb_signature mb_signature_of(const struct mb_case_record *record)
{
    return (struct mb_signature){record->rule, record->cause, record->check,
                                 record->frame != NULL ? record->frame : ""};
}

struct mb_label mb_signature_label(const struct mb_case_record *record)
{
    struct mb_label label = {""};
    mb_label_add(&label, "", record->rule);
    mb_label_add(&label, ", ", mb_cause_name(record->cause));
    mb_label_add(&label, ", ", record->check);
    mb_label_add(&label, " in ", record->frame);
    return label;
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
