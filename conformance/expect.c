/* What the body of a case finds, and how that reaches the supervisor. */
#include "conformance/context.h"
#include "results/value.h"
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define TEXT 512

void mb_case_report(struct mb_case *c, const char *cause, const char *way, const char *expected,
                    const char *seen)
{
    /* A rule's later failures in one variant mostly follow from its first. */
    bool repeated = c->failed_rule != NULL && strcmp(c->failed_rule, c->rule) == 0;
    c->failed_rule = c->rule;
    const char *when = c->afterwards ? "in ordinary traffic afterwards, " : "";
    if (!repeated && !c->muted)
        mb_rank_emit(c->view.harness,
                     json_pack("{s:I, s:s, s:s, s:o, s:o, s:o, s:o}", "failed",
                               (json_int_t)c->number, "cause", cause, "rule", c->rule, "variant",
                               mb_value_text(c->variant), "way", mb_value_textf("%s%s", when, way),
                               "expected", mb_value_textf("%s%s", when, expected), "seen",
                               mb_value_text(seen)));
    mb_case_require(c, !c->afterwards);
}

void mb_case_out_of_memory(struct mb_case *c, size_t len)
{
    mb_rank_emit(c->view.harness, json_pack("{s:o}", "gave_up",
                                            mb_value_textf("rank %d has no memory for %zu bytes",
                                                           c->view.rank, len)));
    mb_rank_abandon(c->view.harness);
}

void mb_case_require(struct mb_case *c, bool holds)
{
    if (!holds)
        mb_rank_abandon(c->view.harness);
}

bool mb_case_expect(struct mb_case *c, bool holds, const char *expected, const char *seen, ...)
{
    c->checks++;
    if (holds)
        return true;
    char text[TEXT];
    va_list args;
    va_start(args, seen);
    vsnprintf(text, sizeof text, seen, args);
    va_end(args);
    mb_case_report(c, "mismatch", expected, expected, text);
    return false;
}

static const char *number_text(uint64_t number, char text[32])
{
    if (number == mb_poison_envelope().tag || number == (uint64_t)mb_poison_envelope().source)
        return "the field left unset";
    snprintf(text, 32, number >= (uint64_t)-1000 ? "%" PRId64 : "%" PRIu64, number);
    return text;
}

bool mb_case_expect_equal(struct mb_case *c, const char *what, uint64_t seen, uint64_t expected)
{
    c->checks++;
    if (seen == expected)
        return true;
    char wanted[TEXT], number[32];
    snprintf(wanted, sizeof wanted, "%s %s", what, number_text(expected, number));
    mb_case_report(c, "mismatch", what, wanted, number_text(seen, number));
    return false;
}

bool mb_case_expect_status(struct mb_case *c, const char *what, mb_status seen, mb_status expected)
{
    c->checks++;
    if (seen == expected)
        return true;
    char wanted[TEXT], got[TEXT];
    snprintf(wanted, sizeof wanted, "%s '%s'", what, mb_status_name(expected));
    if (seen == mb_poison_envelope().error)
        snprintf(got, sizeof got, "the field left unset");
    else if (seen < 0 && seen != MB_ERR_CANCELLED && seen != MB_ERR_TRUNCATED)
        snprintf(got, sizeof got, "'%s' (%s)", mb_status_name(seen), mb_last_error());
    else
        snprintf(got, sizeof got, "'%s'", mb_status_name(seen));
    mb_case_report(c, "mismatch", what, wanted, got);
    return false;
}

bool mb_case_expect_bytes(struct mb_case *c, const void *buf, size_t len, struct mb_payload sent)
{
    const unsigned char *bytes = buf;
    size_t at = mb_payload_compare(sent, buf, len);
    bool unwritten = at < len && mb_poison_compare(bytes + at, len - at) == len - at;
    return mb_case_expect(c, at == len, "the bytes that were sent", "%s byte %zu of %zu",
                          unwritten ? "nothing written from" : "a wrong value at", at, len);
}

bool mb_case_expect_untouched(struct mb_case *c, const void *buf, size_t len)
{
    size_t at = mb_poison_compare(buf, len);
    return mb_case_expect(c, at == len, "untouched memory", "a write at byte %zu of those %zu", at,
                          len);
}

void mb_case_skip(struct mb_case *c, const char *format, ...)
{
    char text[TEXT];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    c->skipped = true;
    mb_rank_emit(c->view.harness, json_pack("{s:o}", "skip", mb_value_text(text)));
}

void mb_case_note(struct mb_case *c, const char *name, json_t *value)
{
    mb_rank_emit(c->view.harness, json_pack("{s:o, s:o}", "note", mb_value_text(name), "value",
                                            value == NULL ? json_null() : value));
}
