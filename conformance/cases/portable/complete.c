/* What a completion means, and the calls that report one. */
#include "conformance/rank/stream.h"

/* The receiver sleeps, so a send that completes without having left its buffer shows. */
MB_CASE(complete, send_buffer_is_free_again, .rule = "complete.reuse",
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, .min_size = 1)
{
    size_t size = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_case_barrier_still(c);
        mb_case_op_wait(c, mb_give(c, 0, 0, size));
        return;
    }
    struct mb_case_op *op =
        mb_case_view(c)->unexpected ? NULL : mb_case_irecv(c, mb_exact(c, 0), size);
    mb_case_barrier_still(c);
    mb_clock_sleep(2 * MB_MS);
    if (op == NULL) {
        mb_case_linger(c, 500 * MB_US);
        op = mb_case_irecv(c, mb_exact(c, 0), size);
    }
    mb_expect_message(c, op, mb_given(c, 0, 0, size));
}

MB_CASE(complete, one_buffer_serves_again_and_again, .rule = "complete.reuse", .vary = MB_VARY_SIZE,
        .min_size = 1)
{
    size_t size = mb_case_size(c);
    void *buf = mb_case_buffer(c, size);
    for (size_t i = 0; i < mb_case_amount(c, 12, 3); i++)
        mb_move_payload(c, i, buf, size);
}

MB_CASE(complete, blocking_calls, .rule = "complete.calls", .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    mb_ep *ep = mb_case_ep(c);
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    size_t size = sent.payload.len, room = mb_case_fit(c, size + 8);
    unsigned char *buf = mb_case_buffer(c, room);
    if (mb_case_sends(c)) {
        mb_buffer_fill(buf, sent.payload);
        mb_case_label(c, "in a blocking send");
        mb_status status = mb_send_wait(ep, mb_case_key(c, MB_RECEIVER, 0), buf, size);
        mb_buffer_set(buf, 0, size);
        mb_case_require_status(c, "send_result", "a send's result", status, MB_OK);
        return;
    }
    struct mb_envelope envelope = mb_poison_envelope();
    mb_case_label(c, "in a blocking receive");
    mb_status status = mb_recv_wait(ep, mb_varied(c, 0), buf, room, &envelope);
    mb_case_require_status(c, "receive_result", "a receive's result", status, MB_OK);
    if (mb_expect_envelope(c, &envelope, sent) && mb_case_expect_bytes(c, buf, size, sent.payload))
        mb_case_expect_untouched(c, buf + size, room - size);
}

#define BATCH 6

static size_t batch_len(const struct mb_case *c, size_t i)
{
    return i % 3 == 1 ? mb_case_size(c) : i;
}

/* Receives are posted against the order of sending, so that requests end out of order. */
static void start_batch(struct mb_case *c, struct mb_case_op *ops[BATCH])
{
    for (size_t i = 0; i < BATCH; i++) {
        size_t last = BATCH - 1 - i;
        if (mb_case_sends(c))
            ops[i] = mb_give(c, i, i, batch_len(c, i));
        else
            ops[last] = mb_case_irecv(c, mb_exact(c, last), batch_len(c, last));
    }
}

static void check_batch(struct mb_case *c, struct mb_case_op *ops[BATCH])
{
    for (size_t i = 0; i < BATCH && !mb_case_sends(c); i++)
        mb_expect_message(c, ops[i], mb_given(c, i, i, batch_len(c, i)));
}

MB_CASE(complete, wait_in_any_order, .rule = "complete.calls", .vary = MB_VARY_SIZE | MB_VARY_MODE)
{
    struct mb_case_op *ops[BATCH];
    start_batch(c, ops);
    size_t *order = mb_case_shuffle(c, BATCH);
    mb_case_label(c, "in a blocking wait");
    for (size_t i = 0; i < BATCH; i++) {
        struct mb_case_op *op = ops[order[i]];
        if (!op->done)
            mb_case_op_finished(c, op, mb_wait(mb_case_ep(c), op->request, &op->envelope));
    }
    check_batch(c, ops);
}

MB_CASE(complete, wait_for_all_at_once, .rule = "complete.calls",
        .vary = MB_VARY_SIZE | MB_VARY_MODE)
{
    struct mb_case_op *ops[BATCH];
    mb_request *requests[BATCH];
    struct mb_envelope envelopes[BATCH];
    start_batch(c, ops);
    for (size_t i = 0; i < BATCH; i++) {
        requests[i] = ops[i]->done ? NULL : ops[i]->request;
        envelopes[i] = mb_poison_envelope();
    }
    mb_case_label(c, "in a wait for several requests");
    mb_status status = mb_wait_all(mb_case_ep(c), requests, BATCH, envelopes);
    mb_case_require_status(c, "wait_result", "the result of the wait", status, MB_OK);
    for (size_t i = 0; i < BATCH; i++) {
        if (requests[i] != NULL) {
            ops[i]->envelope = envelopes[i];
            mb_case_op_finished(c, ops[i], MB_OK);
        }
    }
    check_batch(c, ops);
}

MB_CASE(complete, inspection_frees_nothing, .rule = "complete.calls",
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    mb_ep *ep = mb_case_ep(c);
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    if (mb_case_sends(c)) {
        mb_case_barrier(c);
        mb_give(c, 0, 0, sent.payload.len);
        return;
    }
    struct mb_case_op *op = mb_case_irecv(c, mb_varied(c, 0), sent.payload.len);
    mb_case_expect_status(c, "early_inspection", "an early inspection's result",
                          mb_inspect(ep, op->request, NULL), MB_PENDING);
    mb_case_barrier(c);
    struct mb_spin spin = {.check = "inspection",
                           .what = "an inspection to find the receive complete"};
    while (mb_inspect(ep, op->request, NULL) == MB_PENDING) {
        mb_progress(ep);
        mb_case_spin(c, &spin);
    }
    struct mb_envelope envelope = mb_poison_envelope();
    if (mb_case_expect_status(c, "second_inspection", "a second inspection's result",
                              mb_inspect(ep, op->request, &envelope), MB_OK) &&
        mb_expect_envelope(c, &envelope, sent))
        mb_expect_prefix(c, op, sent.payload.len, sent.payload);
    mb_expect_message(c, op, sent);
}

MB_CASE(complete, senders_close_at_once, .rule = "complete.close", .needs = MB_CAP_ORDER,
        .fresh_ranks = true, .no_exchange_after = true)
{
    static const size_t longest[] = {4 * MB_KIB, MB_MIB};
    for (size_t i = 0; i < MB_COUNT(longest); i++) {
        if (!mb_case_variant(c, "size=%zu", longest[i]))
            continue;
        struct mb_stream stream = mb_stream_of(c, i == 0 ? mb_case_amount(c, 2000, 100) : 6,
                                               longest[i] / 512, longest[i]);
        /* The receiver lags, so that the last messages are still on their way at the close. */
        size_t total = stream.count;
        for (size_t part = 1; part <= 4; part++) {
            if (!stream.sends)
                mb_clock_sleep(10 * MB_MS);
            stream.count = stream.sends ? total : total * part / 4;
            mb_streams_run(c, &stream, 1);
        }
        mb_case_label(c, "closing its endpoint");
        mb_case_close(c);
    }
}

MB_CASE(close, ends_cleanly, .rule = "close.clean", .role = MB_CASE_TAKES_BAD_CLOSES,
        .fresh_ranks = true, .no_exchange_after = true)
{
    mb_round_trip(c, 0);
    mb_case_barrier(c);
    mb_case_label_wait(c, "close", "closing its endpoint");
    mb_case_close(c);
}

/* Neither rank has sent anything before, so both sides of a connection start at once. */
MB_CASE(progress, first_messages_cross, .rule = "progress.completes", .fresh_ranks = true)
{
    int peer = 1 - mb_case_rank(c);
    const size_t lens[] = {8, mb_case_fit(c, MB_MIB)};
    mb_case_barrier_still(c);
    for (size_t i = 0; i < MB_COUNT(lens); i++)
        mb_case_isend(c, mb_case_key(c, peer, i), mb_case_payload(c, i, lens[i]));
    for (size_t i = 0; i < MB_COUNT(lens); i++)
        mb_take(c, mb_case_key(c, peer, i), mb_case_sent(c, peer, i, i, lens[i]));
}

/* A rank that waits for one operation must keep all its others moving. */
MB_CASE(progress, one_wait_moves_the_others, .rule = "progress.completes",
        .vary = MB_VARY_SIZE | MB_VARY_MODE)
{
    size_t size = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_case_op_wait(c, mb_give(c, 0, 0, size));
        mb_take(c, mb_case_key(c, MB_RECEIVER, 1), mb_case_sent(c, MB_RECEIVER, 1, 1, size));
        mb_give(c, 2, 2, 8);
        return;
    }
    struct mb_case_op *unwatched = mb_case_irecv(c, mb_exact(c, 0), size);
    mb_case_isend(c, mb_case_key(c, MB_SENDER, 1), mb_case_payload(c, 1, size));
    mb_take(c, mb_exact(c, 2), mb_given(c, 2, 2, 8));
    mb_expect_message(c, unwatched, mb_given(c, 0, 0, size));
}

enum { SMALL_AHEAD = 40, AHEAD = SMALL_AHEAD + 4 };

static size_t len_ahead(const struct mb_case *c, size_t number)
{
    return number < SMALL_AHEAD ? 8 : mb_case_fit(c, MB_MIB);
}

/* As many messages wait here as in any case that sets .waits_behind_unreceived, since this is the
 * trial that tells whether a hang in one of those is lawful. A target that may hold up the last
 * message is not given a whole timeout to show that it does. */
MB_CASE(progress, passes_unreceived_messages, .rule = "progress.passes",
        .role = MB_CASE_TRIES_PASSING)
{
    if (mb_case_sends(c)) {
        for (size_t i = 0; i < AHEAD; i++)
            mb_give(c, i, i, len_ahead(c, i));
        mb_give(c, AHEAD, AHEAD, 8);
        return;
    }
    struct mb_case_op *last = mb_case_irecv(c, mb_exact(c, AHEAD), 8);
    if (!mb_case_owes(c, "progress.passes")) {
        double seconds = mb_case_view(c)->timeout / 3;
        bool passed = mb_case_op_wait_for(c, last, (uint64_t)(seconds * MB_SECOND));
        mb_case_require(c, mb_case_expect(c, MB_CHECK_TIMED "pass", passed,
                                          "a message to pass those that have no receive",
                                          "it held up for %.1f s", seconds));
    }
    mb_expect_message(c, last, mb_given(c, AHEAD, AHEAD, 8));
    for (size_t i = 0; i < AHEAD; i++)
        mb_take(c, mb_exact(c, i), mb_given(c, i, i, len_ahead(c, i)));
}

MB_CASE(progress, ping_pong, .rule = "progress.completes", .role = MB_CASE_TAKES_FIRST_MESSAGES)
{
    for (size_t i = 0; i < mb_case_amount(c, 300, 20); i++)
        mb_round_trip(c, i);
}

/* A transport that goes to sleep, or drops an idle connection, must wake again. */
MB_CASE(progress, resumes_after_a_silence, .rule = "progress.completes")
{
    for (size_t i = 0; i < 2; i++) {
        i == 0 ? mb_case_linger(c, 50 * MB_MS) : mb_clock_sleep(50 * MB_MS);
        mb_round_trip(c, i);
    }
}
