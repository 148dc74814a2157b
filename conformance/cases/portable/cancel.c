/* Cancelling, before a match and in a race with one. */
#include "conformance/rank/scene.h"

#define ORDERED (MB_CAP_CANCEL | MB_CAP_ORDER)

static void expect_cancelled(struct mb_case *c, struct mb_case_op *op)
{
    mb_case_op_wait(c, op);
    mb_case_require_status(c, "receive_result", "a receive's result", op->envelope.error,
                           MB_ERR_CANCELLED);
    mb_expect_untouched(c, op, 0);
    op->spent = true;
}

/* Cancel a receive that may have matched, and see that its message is received once either way.
 * Returns whether the cancel took effect. */
static bool cancel_or_get(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent)
{
    mb_case_op_cancel(c, op);
    bool cancelled = mb_case_op_wait(c, op)->envelope.error == MB_ERR_CANCELLED;
    struct mb_case_op *taker = op;
    if (cancelled) {
        mb_case_rule(c, "cancel.untouched");
        op->spent = mb_expect_untouched(c, op, 0);
        mb_case_rule(c, "cancel.atomic");
        taker = mb_case_irecv(c, op->key, op->len);
    }
    mb_expect_message(c, taker, sent);
    if (cancelled)
        mb_case_op_free(c, taker);
    mb_case_op_free(c, op);
    return cancelled;
}

MB_CASE(cancel, frees_the_message_for_the_next_receive, .rule = "cancel.pending",
        .needs = MB_CAP_CANCEL, .vary = MB_VARY_USUAL)
{
    if (!mb_case_sends(c)) {
        struct mb_case_op *op = mb_case_irecv(c, mb_varied(c, 0), mb_case_size(c));
        mb_case_op_cancel(c, op);
        expect_cancelled(c, op);
    }
    mb_case_barrier(c);
    mb_scene_play(c, &(struct mb_scene){.count = 1,
                                        .sends = {{.tag = 0, .len = mb_case_size(c)}},
                                        .recvs = {{.gets = 0}}});
}

MB_CASE(cancel, takes_only_the_receive_that_is_named, .rule = "cancel.pending", .needs = ORDERED,
        .vary = MB_VARY_WILDCARD)
{
    enum { COUNT = 4 };
    /* Each set of receives to cancel, as bits. */
    for (unsigned victims = 1; victims < 1U << COUNT; victims += mb_case_amount(c, 1, 5)) {
        struct mb_case_op *ops[COUNT] = {0};
        bool sends = mb_case_sends(c);
        for (size_t i = 0; i < COUNT && !sends; i++)
            ops[i] = mb_case_irecv(c, mb_varied(c, 0), 8);
        for (size_t i = COUNT; i-- > 0 && !sends;) {
            if ((victims >> i & 1) != 0) {
                mb_case_op_cancel(c, ops[i]);
                expect_cancelled(c, ops[i]);
            }
        }
        mb_case_barrier(c);
        for (size_t i = 0; i < COUNT; i++) {
            if ((victims >> i & 1) == 0 && sends)
                mb_give(c, 0, i, 8);
            else if ((victims >> i & 1) == 0)
                mb_expect_message(c, ops[i], mb_given(c, 0, i, 8));
        }
    }
}

MB_CASE(cancel, returns_its_resources, .rule = "cancel.pending", .needs = MB_CAP_CANCEL)
{
    for (size_t i = 0; i < mb_case_amount(c, 5000, 100) && !mb_case_sends(c); i++) {
        struct mb_case_op *op = mb_case_irecv(c, mb_key_in_form(c, mb_exact(c, i), i % 4), 8);
        mb_case_op_cancel(c, op);
        expect_cancelled(c, op);
        mb_case_op_free(c, op);
    }
}

/* Behind a stack of several links, an open receive is in the queue of each. */
MB_CASE(cancel, open_receive_leaves_every_queue, .rule = "cancel.pending", .ranks = 4,
        .takes_all_ranks = true, .needs = MB_CAP_CANCEL | MB_CAP_ANY_SOURCE,
        .vary = MB_VARY_ARRIVAL)
{
    if (mb_case_sends(c)) {
        mb_case_barrier(c);
        mb_case_before_sends(c);
        mb_give(c, 0, mb_case_rank(c), 8);
        mb_case_after_sends(c);
        return;
    }
    for (enum mb_wildcard form = MB_OPEN_SOURCE; form <= MB_OPEN_BOTH; form += MB_OPEN_TAG) {
        struct mb_case_op *op = mb_case_irecv(c, mb_key_in_form(c, mb_exact(c, 0), form), 8);
        mb_case_op_cancel(c, op);
        expect_cancelled(c, op);
    }
    mb_case_barrier(c);
    mb_expect_one_from_each(c, mb_case_key(c, MB_ANY_SOURCE, 0), 8);
}

MB_CASE(cancel, after_the_match_changes_nothing, .rule = "cancel.atomic",
        .also = "cancel.untouched", .needs = ORDERED, .vary = MB_VARY_USUAL)
{
    size_t size = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_case_before_sends(c);
        mb_give(c, 0, 0, size);
        mb_give(c, 1, 1, 8);
        mb_case_after_sends(c);
        return;
    }
    mb_case_before_recvs(c, mb_exact(c, 1));
    struct mb_case_op *op = mb_case_irecv(c, mb_varied(c, 0), size);
    mb_case_after_recvs(c);
    mb_take(c, mb_exact(c, 1), mb_given(c, 1, 1, 8));
    cancel_or_get(c, op, mb_given(c, 0, 0, size));
}

/* The receiver asks for a message, and cancels its receive after a seeded number of polls. */
MB_CASE(cancel, races_the_arrival, .rule = "cancel.atomic", .also = "cancel.untouched",
        .needs = ORDERED, .vary = MB_VARY_SIZE | MB_VARY_MODE)
{
    size_t size = mb_case_size(c);
    size_t rounds = mb_case_amount(c, size > 64 * MB_KIB ? 8 : 32, 4);
    struct mb_key token = mb_case_key(c, 1 - mb_case_rank(c), 1);
    size_t cancelled = 0;
    for (size_t round = 0; round < rounds; round++) {
        if (mb_case_sends(c)) {
            mb_case_op_free(c, mb_case_irecv(c, token, 1));
            mb_case_op_free(c, mb_give(c, 0, round, size));
            continue;
        }
        struct mb_case_op *op =
            mb_case_irecv(c, mb_key_in_form(c, mb_exact(c, 0), round % 4), size);
        struct mb_case_op *ask = mb_case_isend(c, token, mb_case_payload(c, 0, 1));
        unsigned idle = 0;
        for (uint64_t polls = mb_case_spread(c, 0, 500); polls > 0; polls--) {
            if (mb_progress(mb_case_ep(c)) != 0)
                polls = mb_min(polls, 1 + round % 3);
            else
                mb_relax(mb_case_ep(c), &idle);
        }
        cancelled += cancel_or_get(c, op, mb_given(c, 0, round, size));
        mb_case_op_free(c, ask);
    }
    if (!mb_case_sends(c))
        mb_case_note_number(c, "cancelled_in_last_variant", (int64_t)cancelled);
}

MB_CASE(cancel, in_mid_transfer, .rule = "cancel.atomic", .also = "cancel.untouched",
        .needs = ORDERED, .slow = true)
{
    size_t size = mb_case_fit(c, 10 * MB_MIB);
    for (size_t polls = 0; polls < 4; polls++) {
        if (!mb_case_variant(c, "size=%zu polls=%zu", size, polls))
            continue;
        if (mb_case_sends(c)) {
            mb_give(c, 0, 0, size);
            continue;
        }
        mb_case_await(c, mb_exact(c, 0));
        struct mb_case_op *op = mb_case_irecv(c, mb_exact(c, 0), size);
        for (size_t i = 0; i < polls * polls; i++)
            mb_progress(mb_case_ep(c));
        cancel_or_get(c, op, mb_given(c, 0, 0, size));
    }
}

/* Libraries need not be able to cancel a send, so how many were cancelled is only noted. */
MB_CASE(cancel, send_is_all_or_nothing, .rule = "cancel.send", .needs = ORDERED,
        .only = MB_OF_REFERENCE | MB_OF_OTHER, .vary = MB_VARY_SIZE)
{
    enum { COUNT = 48 };
    size_t size = mb_min(mb_case_size(c), 128 * MB_KIB);
    uint64_t cancelled = 0;
    if (mb_case_sends(c)) {
        struct mb_case_op *ops[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            struct mb_case_op_spec spec = {.key = mb_case_key(c, MB_RECEIVER, 0),
                                           .payload = mb_case_payload(c, i, size),
                                           .sends = true,
                                           .may_fail = true};
            ops[i] = mb_case_op_start(c, &spec);
        }
        for (size_t i = 1; i < COUNT; i += 2)
            mb_case_op_cancel(c, ops[i]);
        mb_give(c, 1, 0, 1);
        for (size_t i = 0; i < COUNT; i++) {
            mb_status result = mb_case_op_wait(c, ops[i])->envelope.error;
            if (result == MB_ERR_CANCELLED && i % 2 == 1)
                cancelled |= UINT64_C(1) << i;
            else
                mb_case_expect_status(c, "send_result", "a send's result", result, MB_OK);
        }
        mb_case_note_number(c, "cancelled_in_last_variant", __builtin_popcountll(cancelled));
        mb_give(c, 2, 0, 1);
        mb_case_greatest(c, cancelled);
        return;
    }
    struct mb_case_op *ops[COUNT];
    mb_clock_sleep(2 * MB_MS); /* so that some of the sends have to queue */
    mb_take(c, mb_exact(c, 1), mb_given(c, 1, 0, 1));
    for (size_t i = 0; i < COUNT; i++)
        ops[i] = mb_case_irecv(c, mb_exact(c, 0), size);
    mb_take(c, mb_exact(c, 2), mb_given(c, 2, 0, 1));
    cancelled = mb_case_greatest(c, 0);
    size_t next = 0;
    for (size_t i = 0; i < COUNT; i++)
        if ((cancelled >> i & 1) == 0)
            mb_expect_message(c, ops[next++], mb_given(c, 0, i, size));
    for (; next < COUNT; next++) {
        mb_case_op_cancel(c, ops[next]);
        expect_cancelled(c, ops[next]);
    }
}
