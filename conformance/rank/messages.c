/* Checked sends, receives and probes for the body of a case. */
#include "conformance/rank/task.h"
#include "impl/util/clock.h"
#include <inttypes.h>

#define FEW_POLLS 8
#define ARRIVAL_PATIENCE (200 * MB_MS) /* for a probe to hit, where a miss is no failure */
#define ARRIVAL_GUESS (2 * MB_MS)      /* for a message to arrive, where no probe can tell */
#define MAX_VAIN_AWAITS 3

uint64_t mb_case_tag(const struct mb_case *c, uint64_t number)
{
    uint64_t tag = c->first_tag + number;
    return tag <= c->view.attr->max_tag ? tag : tag % (c->view.attr->max_tag + 1);
}

uint32_t mb_case_context(const struct mb_case *c)
{
    return c->context;
}

struct mb_key mb_case_key(const struct mb_case *c, int rank, uint64_t number)
{
    return mb_key_of(c->context, rank, mb_case_tag(c, number));
}

struct mb_key mb_case_opened(const struct mb_case *c, struct mb_key key)
{
    return mb_key_of(key.context, c->view.any_source ? MB_ANY_SOURCE : key.rank,
                     c->view.any_tag ? MB_ANY_TAG : key.tag);
}

struct mb_sent mb_case_sent(const struct mb_case *c, int source, uint64_t tag_number,
                            uint64_t payload_number, size_t len)
{
    return (struct mb_sent){source, mb_case_tag(c, tag_number),
                            mb_case_payload(c, payload_number, len)};
}

struct mb_case_op *mb_case_isend(struct mb_case *c, struct mb_key to, struct mb_payload payload)
{
    struct mb_case_op_spec spec = {
        .key = to, .payload = payload, .sends = true, .synchronous = c->view.synchronous};
    return mb_case_op_start(c, &spec);
}

struct mb_case_op *mb_case_issend(struct mb_case *c, struct mb_key to, struct mb_payload payload)
{
    struct mb_case_op_spec spec = {
        .key = to, .payload = payload, .sends = true, .synchronous = true};
    return mb_case_op_start(c, &spec);
}

struct mb_case_op *mb_case_irecv(struct mb_case *c, struct mb_key from, size_t len)
{
    return mb_case_op_start(c, &(struct mb_case_op_spec){.key = from, .payload.len = len});
}

struct mb_case_op *mb_case_irecv_claimed(struct mb_case *c, mb_message *message, size_t len)
{
    return mb_case_op_start(c, &(struct mb_case_op_spec){.claimed = message, .payload.len = len});
}

/* Tell a whole other message of this variant from a damaged one, by its first byte. */
static bool expect_same_message(struct mb_case *c, const struct mb_case_op *op, struct mb_sent sent)
{
    size_t len = op->envelope.length;
    if (len < 4 || len > op->len)
        return true;
    int distance = (int)((mb_buffer_byte(op->buf, 0) - sent.payload.seed + 64) & 0x7f) - 64;
    struct mb_payload other = {sent.payload.seed + distance, len};
    if (distance == 0 || mb_buffer_check(op->buf, other, len) != len)
        return true;
    static const char format[] = "message %" PRId64 " (%zu bytes, tag %" PRIu64 ", from rank %d)";
    char expected[128], seen[128];
    snprintf(expected, sizeof expected, format, (int64_t)(sent.payload.seed - c->first_payload),
             sent.payload.len, sent.tag, sent.source);
    snprintf(seen, sizeof seen, format, (int64_t)(other.seed - c->first_payload), len,
             op->envelope.tag, op->envelope.source);
    mb_case_report(c, "other_message", expected, seen);
    return false;
}

bool mb_expect_envelope(struct mb_case *c, const struct mb_envelope *envelope, struct mb_sent sent)
{
    return mb_case_expect_equal(c, "source", "source", envelope->source, sent.source) &&
           mb_case_expect_equal(c, "tag", "tag", envelope->tag, sent.tag) &&
           mb_case_expect_equal(c, "length", "length", envelope->length, sent.payload.len) &&
           mb_case_expect_equal(c, "full_length", "full length", envelope->full_length,
                                sent.payload.len) &&
           mb_case_expect_status(c, "envelope_error", "the envelope's error", envelope->error,
                                 MB_OK);
}

void mb_expect_message(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent)
{
    mb_case_op_wait(c, op);
    mb_case_require_status(c, "receive_result", "a receive's result", op->envelope.error, MB_OK);
    if (!expect_same_message(c, op, sent) || !mb_expect_envelope(c, &op->envelope, sent) ||
        !mb_case_expect(c, "short_buffer", sent.payload.len <= op->len,
                        "an error for a buffer that is too short", "success") ||
        !mb_expect_prefix(c, op, sent.payload.len, sent.payload) ||
        !mb_expect_untouched(c, op, sent.payload.len) || op->borrowed)
        return;
    mb_buffer_set(op->buf, MB_POISON, sent.payload.len);
    op->spent = true;
}

bool mb_expect_prefix(struct mb_case *c, const struct mb_case_op *op, size_t len,
                      struct mb_payload sent)
{
    return mb_case_expect_bytes(c, op->buf, len, sent);
}

bool mb_expect_untouched(struct mb_case *c, const struct mb_case_op *op, size_t offset)
{
    return offset >= op->len || mb_case_expect_untouched(c, op->buf + offset, op->len - offset);
}

void mb_expect_pending(struct mb_case *c, struct mb_case_op *op, const char *expected)
{
    for (int i = 0; i < FEW_POLLS; i++)
        mb_case_op_test(c, op);
    mb_case_require(c, mb_case_expect(c, "pending", !op->done, expected, "its completion with '%s'",
                                      mb_status_name(op->envelope.error)));
}

bool mb_case_look(struct mb_case *c, struct mb_key from, struct mb_envelope *envelope,
                  mb_message **message)
{
    mb_ep *ep = mb_case_ep(c);
    struct mb_spin spin = {.check = "probe_accepted", .what = "a probe to be accepted"};
    mb_status status;
    do {
        *envelope = mb_poison_envelope();
        status =
            message != NULL ? mb_claim(ep, from, envelope, message) : mb_probe(ep, from, envelope);
    } while (mb_case_retry(c, status, &spin));
    if (status == MB_NO_MATCH)
        return false;
    mb_case_require_status(c, "probe_result", "a probe's result", status, MB_OK);
    mb_case_step(c);
    return true;
}

struct mb_envelope mb_case_find_message(struct mb_case *c, struct mb_key from, mb_message **message)
{
    struct mb_spin spin = {.check = message != NULL ? "claim" : "probe",
                           .what = message != NULL ? "a matched probe to hit" : "a probe to hit"};
    struct mb_envelope envelope;
    while (!mb_case_look(c, from, &envelope, message))
        mb_case_spin(c, &spin);
    return envelope;
}

void mb_expect_probe(struct mb_case *c, struct mb_key from, struct mb_sent sent)
{
    struct mb_envelope envelope = mb_case_find_message(c, from, NULL);
    mb_expect_envelope(c, &envelope, sent);
}

mb_message *mb_expect_claim(struct mb_case *c, struct mb_key from, struct mb_sent sent)
{
    mb_message *message = NULL;
    struct mb_envelope envelope = mb_case_find_message(c, from, &message);
    mb_expect_envelope(c, &envelope, sent);
    mb_case_require(c, mb_case_expect(c, "claim_handle", message != NULL, "a claimed message",
                                      "a null handle"));
    return message;
}

void mb_expect_miss(struct mb_case *c, struct mb_key from, const char *expected)
{
    struct mb_envelope envelope;
    bool hit = false;
    for (int i = 0; i < FEW_POLLS && !hit; i++)
        hit = mb_case_look(c, from, &envelope, NULL);
    mb_case_expect(c, "miss", !hit, expected, "a hit: %zu bytes, tag %" PRIu64 ", from rank %d",
                   envelope.length, envelope.tag, envelope.source);
}

void mb_case_discard(struct mb_case *c, mb_message *message)
{
    struct mb_spin spin = {.check = "discard_accepted", .what = "a discard to be accepted"};
    mb_status status;
    do
        status = mb_message_discard(mb_case_ep(c), message);
    while (mb_case_retry(c, status, &spin));
    mb_case_require_status(c, "discard_result", "the result of discard", status, MB_OK);
}

bool mb_case_await(struct mb_case *c, struct mb_key from)
{
    if (!mb_case_has(c, MB_CAP_PROBE)) {
        mb_case_linger(c, ARRIVAL_GUESS);
        return false;
    }
    mb_ep *ep = mb_case_ep(c);
    uint64_t end =
        mb_clock_ns() + (c->vain_awaits < MAX_VAIN_AWAITS ? ARRIVAL_PATIENCE : ARRIVAL_GUESS);
    struct mb_envelope envelope;
    for (unsigned polls = 0; mb_probe(ep, from, &envelope) != MB_OK; mb_relax(ep, &polls)) {
        if (mb_clock_ns() > end) {
            c->vain_awaits++;
            return false;
        }
    }
    c->vain_awaits = 0;
    /* Later messages with the same key cannot be seen behind this one, but are close behind. */
    for (int i = 0; i < FEW_POLLS; i++)
        mb_progress(ep);
    return true;
}

void mb_case_before_sends(struct mb_case *c)
{
    if (!c->view.unexpected)
        mb_case_barrier(c);
}

void mb_case_after_sends(struct mb_case *c)
{
    if (c->view.unexpected)
        mb_case_barrier(c);
}

void mb_case_before_recvs(struct mb_case *c, struct mb_key last)
{
    if (c->view.unexpected) {
        mb_case_barrier(c);
        mb_case_await(c, last);
    }
}

void mb_case_after_recvs(struct mb_case *c)
{
    mb_case_before_sends(c);
}
