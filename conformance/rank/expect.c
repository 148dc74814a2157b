/* What the body of a case finds, and how that reaches the supervisor. */
#include "conformance/rank/task.h"
#include <inttypes.h>
#include <matchbench/transport.h>
#include <stdarg.h>
#include <string.h>

#define TEXT 512

bool mb_case_is_spoilt(const struct mb_case *c)
{
    return (c->worst == MB_WORST_REQUIRED && !c->args.may_be_waived) ||
           (c->worst != MB_WORST_NONE && !mb_case_owes(c, c->rule));
}

static void emit(struct mb_case *c, struct mb_case_event *event)
{
    event->number = c->number;
    mb_rank_emit(c->harness, mb_case_event_pack(event));
}

static void emit_failure(struct mb_case *c, const char *check, const char *expected,
                         const char *seen, bool overrun)
{
    struct mb_case_event event = {.kind = MB_EVENT_FAILURE};
    snprintf(event.name, sizeof event.name, "%s%s", c->afterwards && !overrun ? "afterwards." : "",
             check);
    snprintf(event.text, sizeof event.text, "%s", seen);
    snprintf(event.rule, sizeof event.rule, "%s", c->rule);
    snprintf(event.variant, sizeof event.variant, "%s", c->variant);
    snprintf(event.expected, sizeof event.expected, "%s%s",
             c->afterwards ? "in ordinary traffic afterwards, " : "", expected);
    emit(c, &event);
}

void mb_case_report(struct mb_case *c, const char *check, const char *expected, const char *seen)
{
    /* A rule's later failures in a variant mostly follow from its first. An overrun never does. */
    bool overrun = strcmp(check, MB_CHECK_OVERRUN) == 0;
    bool repeated = c->failed_rule != NULL && strcmp(c->failed_rule, c->rule) == 0;
    if (overrun || !((repeated || c->afterwards) && mb_case_is_spoilt(c)))
        emit_failure(c, check, expected, seen, overrun);
    c->failed_rule = c->rule;
    c->worst = mb_max(c->worst, mb_case_owes(c, c->rule) ? MB_WORST_REQUIRED : MB_WORST_ADVISORY);
    mb_case_require(c, !c->afterwards);
}

void mb_case_give_up(struct mb_case *c)
{
    struct mb_case_event event = {.kind = MB_EVENT_GAVE_UP};
    snprintf(event.text, sizeof event.text, "%s", mb_last_error());
    emit(c, &event);
    mb_rank_abandon(c->harness);
}

void mb_case_out_of_memory(struct mb_case *c, size_t len)
{
    mb_fail(MB_ERR_NOMEM, "rank %d has no memory for %zu bytes", c->view.rank, len);
    mb_case_give_up(c);
}

void mb_case_require(struct mb_case *c, bool holds)
{
    if (!holds)
        mb_rank_abandon(c->harness);
}

bool mb_case_expect(struct mb_case *c, const char *check, bool holds, const char *expected,
                    const char *seen, ...)
{
    c->counts.checks++;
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
    c->counts.checks++;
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
    c->counts.checks++;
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
    char id[96];
    snprintf(id, sizeof id, "%s.%s", check, status_id(seen));
    mb_case_report(c, id, wanted, got);
    return false;
}

void mb_case_require_status(struct mb_case *c, const char *check, const char *what, mb_status seen,
                            mb_status expected)
{
    mb_case_require(c, mb_case_expect_status(c, check, what, seen, expected));
}

bool mb_case_expect_bytes(struct mb_case *c, const void *buf, size_t len, struct mb_payload sent)
{
    const unsigned char *bytes = buf;
    size_t at = mb_buffer_check(buf, sent, len);
    bool unwritten = at < len && mb_buffer_check_value(bytes + at, MB_POISON, len - at) == len - at;
    return mb_case_expect(c, unwritten ? "data.unwritten" : "data", at == len,
                          "the bytes that were sent", "%s byte %zu of %zu",
                          unwritten ? "nothing written from" : "a wrong value at", at, len);
}

bool mb_case_expect_untouched(struct mb_case *c, const void *buf, size_t len)
{
    size_t at = mb_buffer_check_value(buf, MB_POISON, len);
    return mb_case_expect(c, MB_CHECK_OVERRUN, at == len, "untouched memory",
                          "a write at byte %zu of those %zu", at, len);
}

void mb_case_skip(struct mb_case *c, const char *format, ...)
{
    struct mb_case_event event = {.kind = MB_EVENT_SKIP};
    va_list args;
    va_start(args, format);
    vsnprintf(event.text, sizeof event.text, format, args);
    va_end(args);
    c->skipped = true;
    emit(c, &event);
}

static void note(struct mb_case *c, enum mb_case_event_kind kind, const char *name, int64_t value)
{
    struct mb_case_event event = {.kind = kind, .value = value};
    snprintf(event.name, sizeof event.name, "%s", name);
    emit(c, &event);
}

void mb_case_note_number(struct mb_case *c, const char *name, int64_t number)
{
    note(c, MB_EVENT_NOTE_NUMBER, name, number);
}

void mb_case_note_flag(struct mb_case *c, const char *name, bool flag)
{
    note(c, MB_EVENT_NOTE_FLAG, name, flag);
}
