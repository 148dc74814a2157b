/* Checked operations on bare match bits. */
#include "conformance/ofi/bare.h"
#include <inttypes.h>
#include <matchbench/transport.h>
#include <string.h>

bool mb_bare_open(struct mb_case *c, struct mb_bare *bare)
{
    bare->c = c;
    bare->ops = mb_ep_extension(mb_case_ep(c), MB_OFI_RAW, &bare->self);
    if (bare->ops == NULL) {
        mb_case_skip(c, "the target does not give access to libfabric's match bits");
        return false;
    }
    bare->claims = bare->ops->claims(bare->self);
    return true;
}

uint64_t mb_bare_bits(const struct mb_bare *bare)
{
    return mb_case_random(bare->c) & bare->claims->usable;
}

const char *mb_bare_call_name(enum mb_ofi_call call)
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

static void pause_and_progress(const struct mb_bare *bare, struct mb_spin *spin)
{
    mb_progress(mb_case_ep(bare->c));
    mb_case_spin(bare->c, spin);
}

struct mb_bare_op mb_bare_send(const struct mb_bare *bare, struct mb_ofi_send to,
                               struct mb_payload payload)
{
    struct mb_bare_op op = {
        .sends = true, .buf = mb_case_buffer(bare->c, payload.len), .len = payload.len};
    struct mb_spin spin = {.check = "send_accepted", .what = "the provider to accept a send"};
    mb_payload_fill(payload, op.buf);
    mb_status status;
    while ((status = bare->ops->send(bare->self, &to, op.buf, op.len, &op.request)) == MB_ERR_AGAIN)
        pause_and_progress(bare, &spin);
    require_no_error(bare->c, status, "a send that starts");
    if (mb_bare_injects(to.call))
        memset(op.buf, 0, op.len);
    return op;
}

struct mb_bare_op mb_bare_recv(const struct mb_bare *bare, struct mb_ofi_match from, size_t len)
{
    struct mb_bare_op op = {.buf = mb_case_buffer(bare->c, len), .len = len};
    struct mb_spin spin = {.check = "receive_accepted", .what = "the provider to accept a receive"};
    mb_status status;
    while ((status = bare->ops->recv(bare->self, &from, op.buf, len, &op.request)) == MB_ERR_AGAIN)
        pause_and_progress(bare, &spin);
    require_no_error(bare->c, status, "a receive that starts");
    return op;
}

bool mb_bare_test(const struct mb_bare *bare, struct mb_bare_op *op)
{
    if (op->request == NULL)
        return true;
    mb_status status = bare->ops->test(bare->self, op->request, &op->completion);
    if (status == MB_PENDING)
        return false;
    op->request = NULL;
    require_no_error(bare->c, status,
                     op->sends ? "a send that succeeds" : "a receive that succeeds");
    if (op->sends)
        memset(op->buf, 0, op->len);
    mb_case_step(bare->c);
    return true;
}

void mb_bare_wait(const struct mb_bare *bare, struct mb_bare_op *op)
{
    struct mb_spin spin = {.check = op->sends ? "send" : "receive",
                           .what = op->sends ? "a send to complete" : "a receive to complete"};
    while (!mb_bare_test(bare, op))
        mb_case_spin(bare->c, &spin);
}

void mb_bare_expect(const struct mb_bare *bare, struct mb_bare_op *op, uint64_t bits,
                    struct mb_payload sent)
{
    struct mb_case *c = bare->c;
    mb_bare_wait(bare, op);
    mb_case_require(
        c, mb_case_expect(c, "match_bits", op->completion.bits == bits,
                          "the match bits of the message that fits", "%#" PRIx64 ", not %#" PRIx64,
                          op->completion.bits, bits) &&
               mb_case_expect_equal(c, "length", "length", op->completion.length, sent.len) &&
               mb_case_expect_bytes(c, op->buf, sent.len, sent));
}

static bool goes_second(const struct mb_bare *bare, bool unexpected)
{
    return (mb_case_rank(bare->c) == MB_RECEIVER) == unexpected;
}

void mb_bare_before(const struct mb_bare *bare, bool unexpected)
{
    if (!goes_second(bare, unexpected))
        return;
    mb_case_barrier(bare->c);
    if (unexpected)
        mb_case_linger(bare->c, MB_BARE_ARRIVAL_NS);
}

void mb_bare_after(const struct mb_bare *bare, bool unexpected)
{
    if (!goes_second(bare, unexpected))
        mb_case_barrier(bare->c);
}

struct mb_bare_op mb_bare_pass(const struct mb_bare *bare, struct mb_ofi_send how,
                               struct mb_payload payload, bool unexpected)
{
    struct mb_ofi_match exact = {.rank = MB_ANY_SOURCE, .bits = how.bits};
    bool sends = mb_case_rank(bare->c) == MB_SENDER;
    how.rank = MB_RECEIVER;
    mb_bare_before(bare, unexpected);
    struct mb_bare_op op =
        sends ? mb_bare_send(bare, how, payload) : mb_bare_recv(bare, exact, payload.len);
    mb_bare_after(bare, unexpected);
    if (sends)
        mb_bare_wait(bare, &op);
    else
        mb_bare_expect(bare, &op, how.bits, payload);
    return op;
}
