/* What the body of a case finds, and how that reaches the supervisor. */
#include "conformance/rank/task.h"
#include "support/json.h"
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define TEXT 512

bool mb_case_is_spoilt(const struct mb_case *c)
{
    return (c->worst == MB_WORST_REQUIRED && !c->may_be_waived) ||
           (c->worst != MB_WORST_NONE && !mb_case_owes(c, c->rule));
}

void mb_case_report(struct mb_case *c, const char *check, const char *expected, const char *seen)
{
    /* A rule's later failures in one variant mostly follow from its first. An overrun never does.
     */
    bool overrun = strcmp(check, MB_CHECK_OVERRUN) == 0;
    bool repeated = c->failed_rule != NULL && strcmp(c->failed_rule, c->rule) == 0;
    if (overrun || !((repeated || c->afterwards) && mb_case_is_spoilt(c)))
        mb_rank_emit(
            c->view.harness,
            json_pack("{s:I, s:s, s:o, s:o, s:o, s:o}", "failed", (json_int_t)c->number, "rule",
                      c->rule, "variant", mb_json_text(c->variant), "check",
                      mb_json_textf("%s%s", c->afterwards && !overrun ? "afterwards." : "", check),
                      "expected",
                      mb_json_textf("%s%s", c->afterwards ? "in ordinary traffic afterwards, " : "",
                                    expected),
                      "seen", mb_json_text(seen)));
    c->failed_rule = c->rule;
    c->worst = mb_max(c->worst, mb_case_owes(c, c->rule) ? MB_WORST_REQUIRED : MB_WORST_ADVISORY);
    mb_case_require(c, !c->afterwards);
}

void mb_case_out_of_memory(struct mb_case *c, size_t len)
{
    mb_rank_emit(c->view.harness, json_pack("{s:o}", "gave_up",
                                            mb_json_textf("rank %d has no memory for %zu bytes",
                                                          c->view.rank, len)));
    mb_rank_abandon(c->view.harness);
}

void mb_case_require(struct mb_case *c, bool holds)
{
    if (!holds)
        mb_rank_abandon(c->view.harness);
}

bool mb_case_expect(struct mb_case *c, const char *check, bool holds, const char *expected,
                    const char *seen, ...)
{
    c->checks++;
    if (holds)
        return true;
    char text[TEXT];
    va_list args;
    va_start(args, seen);
    vsnprintf(text, sizeof text, seen, args);
    va_end(args);
    mb_case_report(c, check, expected, text);
    return false;
}

static const char *number_text(uint64_t number, char text[32])
{
    if (number == mb_poison_envelope().tag || number == (uint64_t)mb_poison_envelope().source)
        return "the field left unset";
    snprintf(text, 32, number >= (uint64_t)-1000 ? "%" PRId64 : "%" PRIu64, number);
    return text;
}

bool mb_case_expect_equal(struct mb_case *c, const char *check, const char *what, uint64_t seen,
                          uint64_t expected)
{
    c->checks++;
    if (seen == expected)
        return true;
    char wanted[TEXT], number[32];
    snprintf(wanted, sizeof wanted, "%s %s", what, number_text(expected, number));
    mb_case_report(c, check, wanted, number_text(seen, number));
    return false;
}

static const char *status_id(mb_status status)
{
    switch (status) {
    case MB_OK: return "success";
    case MB_PENDING: return "pending";
    case MB_NO_MATCH: return "no_match";
    case MB_ERR_AGAIN: return "again";
    case MB_ERR_NOMEM: return "no_memory";
    case MB_ERR_UNSUPPORTED: return "unsupported";
    case MB_ERR_TRUNCATED: return "truncated";
    case MB_ERR_CANCELLED: return "cancelled";
    case MB_ERR_PEER: return "peer_lost";
    default: return "error";
    }
}

bool mb_case_expect_status(struct mb_case *c, const char *check, const char *what, mb_status seen,
                           mb_status expected)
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
    char id[TEXT];
    snprintf(id, sizeof id, "%s.%s", check, status_id(seen));
    mb_case_report(c, id, wanted, got);
    return false;
}

bool mb_case_expect_bytes(struct mb_case *c, const void *buf, size_t len, struct mb_payload sent)
{
    const unsigned char *bytes = buf;
    size_t at = mb_payload_compare(sent, buf, len);
    bool unwritten = at < len && mb_poison_compare(bytes + at, len - at) == len - at;
    return mb_case_expect(c, unwritten ? "data.unwritten" : "data", at == len,
                          "the bytes that were sent", "%s byte %zu of %zu",
                          unwritten ? "nothing written from" : "a wrong value at", at, len);
}

bool mb_case_expect_untouched(struct mb_case *c, const void *buf, size_t len)
{
    size_t at = mb_poison_compare(buf, len);
    return mb_case_expect(c, MB_CHECK_OVERRUN, at == len, "untouched memory",
                          "a write at byte %zu of those %zu", at, len);
}

void mb_case_skip(struct mb_case *c, const char *format, ...)
{
    char text[TEXT];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    c->skipped = true;
    mb_rank_emit(c->view.harness, json_pack("{s:o, s:I}", "skip", mb_json_text(text), "number",
                                            (json_int_t)c->number));
}

void mb_case_note(struct mb_case *c, const char *name, json_t *value)
{
    mb_rank_emit(c->view.harness, json_pack("{s:o, s:o}", "note", mb_json_text(name), "value",
                                            value == NULL ? json_null() : value));
}
