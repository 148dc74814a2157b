/* The trial of each capability: its simplest use, which shows whether it is there at all. */
#include "conformance/rank/scene.h"

#define LEN 8

/* Short of the timeout, so that a target that ignores a cancel is told from one that hangs. */
static uint64_t patience(const struct mb_case *c)
{
    return (uint64_t)(mb_case_view(c)->timeout / 2 * MB_SECOND);
}

/* The sender sends one message, and it is given time to arrive. True on the receiver. */
static bool one_is_sent(struct mb_case *c)
{
    if (mb_case_sends(c))
        mb_give(c, 0, 0, LEN);
    mb_case_barrier(c);
    mb_case_linger(c, 20 * MB_MS); /* or the trial would pass or fail by the order of arrival */
    return !mb_case_sends(c);
}

MB_CASE(capability, any_source, .rule = "capability.works", .proves = MB_CAP_ANY_SOURCE)
{
    if (one_is_sent(c))
        mb_take(c, mb_case_key(c, MB_ANY_SOURCE, 0), mb_given(c, 0, 0, LEN));
}

MB_CASE(capability, any_tag, .rule = "capability.works", .proves = MB_CAP_ANY_TAG)
{
    if (one_is_sent(c))
        mb_take(c, mb_key_of(mb_case_context(c), MB_SENDER, MB_ANY_TAG), mb_given(c, 0, 0, LEN));
}

MB_CASE(capability, probe, .rule = "capability.works", .proves = MB_CAP_PROBE)
{
    if (!one_is_sent(c))
        return;
    mb_case_find_message(c, mb_exact(c, 0), NULL);
    mb_expect_miss(c, mb_exact(c, 1), "a probe for another tag to miss");
    mb_take(c, mb_exact(c, 0), mb_given(c, 0, 0, LEN));
}

static mb_message *claim_it(struct mb_case *c)
{
    mb_message *message = NULL;
    mb_case_find_message(c, mb_exact(c, 0), &message);
    return message;
}

/* Where a claim is made of a probe's flags, it cannot work without probes. */
MB_CASE(capability, claim, .rule = "capability.works", .proves = MB_CAP_CLAIM,
        .needs = MB_CAP_PROBE)
{
    if (!one_is_sent(c))
        return;
    struct mb_case_op *op = mb_case_op_wait(c, mb_case_irecv_claimed(c, claim_it(c), LEN));
    mb_expect_prefix(c, op, LEN, mb_case_payload(c, 0, LEN));
}

MB_CASE(capability, discard, .rule = "capability.works", .proves = MB_CAP_DISCARD,
        .needs = MB_CAP_CLAIM)
{
    if (one_is_sent(c))
        mb_case_discard(c, claim_it(c));
}

MB_CASE(capability, cancel, .rule = "capability.works", .proves = MB_CAP_CANCEL)
{
    struct mb_case_op *op = mb_case_irecv(c, mb_case_key(c, 1 - mb_case_rank(c), 0), LEN);
    mb_case_op_cancel(c, op);
    mb_case_require(c, mb_case_expect(c, MB_CHECK_TIMED "cancel",
                                      mb_case_op_wait_for(c, op, patience(c)),
                                      "a cancelled receive to end", "it stay posted"));
    mb_case_expect_status(c, "receive_result", "a receive's result", op->envelope.error,
                          MB_ERR_CANCELLED);
}

MB_CASE(capability, ssend, .rule = "capability.works", .proves = MB_CAP_SSEND)
{
    struct mb_case_op *op = NULL;
    if (mb_case_sends(c))
        op = mb_case_issend(c, mb_case_key(c, MB_RECEIVER, 0), mb_case_payload(c, 0, LEN));
    mb_case_linger(c, 20 * MB_MS);
    if (op != NULL)
        mb_expect_pending(c, op, "a synchronous send to wait for its receive");
    mb_case_barrier(c);
    if (op == NULL)
        mb_take(c, mb_exact(c, 0), mb_given(c, 0, 0, LEN));
}

MB_CASE(capability, iovec, .rule = "capability.works", .proves = MB_CAP_IOVEC)
{
    struct mb_case_op_spec spec = {
        .key = mb_case_key(c, 1 - mb_case_rank(c), 0),
        .payload = mb_case_payload(c, 0, LEN),
        .sends = mb_case_sends(c),
        .cuts = (const size_t[]){LEN},
        .cut_count = 1,
    };
    struct mb_case_op *op = mb_case_op_start(c, &spec);
    if (!spec.sends)
        mb_expect_message(c, op, mb_given(c, 0, 0, LEN));
}

MB_CASE(capability, self, .rule = "capability.works", .proves = MB_CAP_SELF)
{
    int me = mb_case_rank(c);
    struct mb_case_op *op = mb_case_irecv(c, mb_case_key(c, me, 0), LEN);
    mb_case_isend(c, mb_case_key(c, me, 0), mb_case_payload(c, 0, LEN));
    mb_expect_message(c, op, mb_case_sent(c, me, 0, 0, LEN));
}
