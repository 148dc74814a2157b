/* Checked operations on raw match bits. */
#include "conformance/cases/ofi/raw_ops.h"
#include <inttypes.h>
#include <matchbench/transport.h>

bool mb_raw_open(struct mb_case *c, struct mb_raw *raw)
{
    raw->c = c;
    raw->ops = mb_ep_extension(mb_case_ep(c), MB_OFI_RAW, &raw->self);
    if (raw->ops == NULL) {
        mb_case_skip(c, "the target does not give access to libfabric's match bits");
        return false;
    }
    raw->claims = raw->ops->claims(raw->self);
    return true;
}

uint64_t mb_raw_bits(const struct mb_raw *raw)
{
    return mb_case_random(raw->c) & raw->claims->usable;
}

const char *mb_raw_call_name(enum mb_ofi_call call)
{
    static const char *const names[] = {[MB_OFI_SENDMSG] = "sendmsg",
                                        [MB_OFI_SENDMSG_INJECT] = "sendmsg-inject",
                                        [MB_OFI_SEND] = "send",
                                        [MB_OFI_INJECT] = "inject"};
    return names[call];
}

static void require_no_error(struct mb_case *c, mb_status status, const char *expected)
{
    mb_case_require(c,
                    mb_case_expect(c, "call_result", status >= 0, expected, "%s", mb_last_error()));
}

struct mb_raw_op mb_raw_send(const struct mb_raw *raw, struct mb_ofi_send to,
                             struct mb_payload payload)
{
    struct mb_raw_op op = {
        .sends = true, .buf = mb_case_buffer(raw->c, payload.len), .len = payload.len};
    struct mb_spin spin = {.check = "send_accepted", .what = "the provider to accept a send"};
    mb_buffer_fill(op.buf, payload);
    mb_status status;
    do
        status = raw->ops->send(raw->self, &to, op.buf, op.len, &op.request);
    while (mb_case_retry(raw->c, status, &spin));
    require_no_error(raw->c, status, "a send that starts");
    if (mb_raw_injects(to.call))
        mb_buffer_set(op.buf, 0, op.len);
    return op;
}

struct mb_raw_op mb_raw_recv(const struct mb_raw *raw, struct mb_ofi_match from, size_t len)
{
    struct mb_raw_op op = {.buf = mb_case_buffer(raw->c, len), .len = len};
    struct mb_spin spin = {.check = "receive_accepted", .what = "the provider to accept a receive"};
    mb_status status;
    do
        status = raw->ops->recv(raw->self, &from, op.buf, len, &op.request);
    while (mb_case_retry(raw->c, status, &spin));
    require_no_error(raw->c, status, "a receive that starts");
    return op;
}

bool mb_raw_test(const struct mb_raw *raw, struct mb_raw_op *op)
{
    if (op->request == NULL)
        return true;
    mb_status status = raw->ops->test(raw->self, op->request, &op->completion);
    if (status == MB_PENDING)
        return false;
    op->request = NULL;
    require_no_error(raw->c, status,
                     op->sends ? "a send that succeeds" : "a receive that succeeds");
    if (op->sends)
        mb_buffer_set(op->buf, 0, op->len);
    mb_case_step(raw->c);
    return true;
}

void mb_raw_wait(const struct mb_raw *raw, struct mb_raw_op *op)
{
    struct mb_spin spin = {.check = op->sends ? "send" : "receive",
                           .what = op->sends ? "a send to complete" : "a receive to complete"};
    while (!mb_raw_test(raw, op))
        mb_case_spin(raw->c, &spin);
}

void mb_raw_expect(const struct mb_raw *raw, struct mb_raw_op *op, uint64_t bits,
                   struct mb_payload sent)
{
    struct mb_case *c = raw->c;
    mb_raw_wait(raw, op);
    mb_case_require(
        c, mb_case_expect(c, "match_bits", op->completion.bits == bits,
                          "the match bits of the message that fits", "%#" PRIx64 ", not %#" PRIx64,
                          op->completion.bits, bits) &&
               mb_case_expect_equal(c, "length", "length", op->completion.length, sent.len) &&
               mb_case_expect_bytes(c, op->buf, sent.len, sent));
}

static bool goes_second(const struct mb_raw *raw, bool unexpected)
{
    return (mb_case_rank(raw->c) == MB_RECEIVER) == unexpected;
}

void mb_raw_before(const struct mb_raw *raw, bool unexpected)
{
    if (!goes_second(raw, unexpected))
        return;
    mb_case_barrier(raw->c);
    if (unexpected)
        mb_case_linger(raw->c, MB_RAW_ARRIVAL_NS);
}

void mb_raw_after(const struct mb_raw *raw, bool unexpected)
{
    if (!goes_second(raw, unexpected))
        mb_case_barrier(raw->c);
}

struct mb_raw_op mb_raw_pass(const struct mb_raw *raw, struct mb_ofi_send how,
                             struct mb_payload payload, bool unexpected)
{
    struct mb_ofi_match exact = {.rank = MB_ANY_SOURCE, .bits = how.bits};
    bool sends = mb_case_rank(raw->c) == MB_SENDER;
    how.rank = MB_RECEIVER;
    mb_raw_before(raw, unexpected);
    struct mb_raw_op op =
        sends ? mb_raw_send(raw, how, payload) : mb_raw_recv(raw, exact, payload.len);
    mb_raw_after(raw, unexpected);
    if (sends)
        mb_raw_wait(raw, &op);
    else
        mb_raw_expect(raw, &op, how.bits, payload);
    return op;
}
