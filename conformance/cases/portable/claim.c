/* Matched probes, and receiving or discarding what they have claimed. */
#include "conformance/rank/stream.h"

#define ORDERED (MB_CAP_CLAIM | MB_CAP_ORDER)
#define SMALL 5

static void take_claimed(struct mb_case *c, mb_message *message, struct mb_sent sent)
{
    mb_expect_message(c, mb_case_irecv_claimed(c, message, sent.payload.len), sent);
}

static void expect_no_claim(struct mb_case *c, struct mb_key from, const char *expected)
{
    struct mb_envelope envelope;
    mb_message *message;
    mb_case_require(c, mb_case_expect(c, "miss", !mb_case_look(c, from, &envelope, &message),
                                      expected, "a hit"));
}

/* The sender sends the variant's size, then a small message, on one tag. True on the receiver. */
static bool two_are_sent(struct mb_case *c, struct mb_sent *first, struct mb_sent *second)
{
    *first = mb_given(c, 0, 0, mb_case_size(c));
    *second = mb_given(c, 0, 1, SMALL);
    if (mb_case_sends(c)) {
        mb_give(c, 0, 0, first->payload.len);
        mb_give(c, 0, 1, SMALL);
    }
    return !mb_case_sends(c);
}

MB_CASE(claim, gives_the_message, .rule = "claim.receives", .needs = MB_CAP_CLAIM,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD | MB_VARY_MODE)
{
    int me = mb_case_rank(c), peer = 1 - me;
    struct mb_key key = mb_case_key(c, peer, 0);
    struct mb_sent sent = mb_case_sent(c, peer, 0, peer, mb_case_size(c));
    mb_case_isend(c, key, mb_case_payload(c, me, mb_case_size(c)));
    take_claimed(c, mb_expect_claim(c, mb_case_opened(c, key), sent), sent);
}

MB_CASE(claim, into_a_longer_buffer, .rule = "claim.receives", .needs = MB_CAP_CLAIM,
        .vary = MB_VARY_ALL_SIZES)
{
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    if (mb_case_sends(c)) {
        mb_give(c, 0, 0, sent.payload.len);
        return;
    }
    mb_message *message = mb_expect_claim(c, mb_exact(c, 0), sent);
    size_t room = mb_case_fit(c, sent.payload.len + mb_case_spread(c, 1, 4 * MB_KIB));
    mb_expect_message(c, mb_case_irecv_claimed(c, message, room), sent);
}

MB_CASE(claim, hides_it_from_probes, .rule = "claim.removes", .needs = MB_CAP_CLAIM | MB_CAP_PROBE,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    if (mb_case_sends(c)) {
        mb_give(c, 0, 0, sent.payload.len);
        return;
    }
    mb_message *message = mb_expect_claim(c, mb_varied(c, 0), sent);
    for (enum mb_wildcard form = MB_EXACT; form <= MB_OPEN_BOTH; form++) {
        struct mb_key from = mb_key_in_form(c, mb_exact(c, 0), form);
        mb_expect_miss(c, from, "a probe to miss a claimed message");
        expect_no_claim(c, from, "a matched probe to miss a claimed message");
    }
    take_claimed(c, message, sent);
}

MB_CASE(claim, hides_it_from_receives, .rule = "claim.removes", .needs = ORDERED,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    struct mb_sent first, second;
    if (!two_are_sent(c, &first, &second))
        return;
    mb_message *message = mb_expect_claim(c, mb_exact(c, 0), first);
    struct mb_case_op *op = mb_case_irecv(c, mb_varied(c, 0), mb_max(first.payload.len, SMALL));
    /* The second message may lawfully wait behind the first, so neither is waited for alone. */
    struct mb_case_op *claimed = mb_case_irecv_claimed(c, message, first.payload.len);
    mb_expect_message(c, op, second);
    mb_expect_message(c, claimed, first);
}

MB_CASE(claim, passes_over_what_does_not_fit, .rule = "claim.removes", .needs = ORDERED,
        .vary = MB_VARY_SIZE, .waits_behind_unreceived = true)
{
    struct mb_sent sent = mb_given(c, 1, 1, mb_case_size(c));
    if (mb_case_sends(c)) {
        mb_give(c, 0, 0, SMALL);
        mb_give(c, 1, 1, sent.payload.len);
        mb_give(c, 2, 2, SMALL);
        return;
    }
    take_claimed(c,
                 mb_expect_claim(c, mb_key_in_form(c, mb_exact(c, 1), mb_case_random(c) % 2), sent),
                 sent);
    expect_no_claim(c, mb_exact(c, 3), "a matched probe for another tag to miss");
    struct mb_key elsewhere = mb_key_in_form(c, mb_exact(c, 0), MB_OPEN_BOTH);
    elsewhere.context = mb_other_context(c, 1);
    if (elsewhere.context != mb_case_context(c))
        expect_no_claim(c, elsewhere, "a matched probe in another context to miss");
    for (int i = 0; i <= 2; i += 2)
        mb_take(c, mb_key_in_form(c, mb_exact(c, i), MB_OPEN_TAG), mb_given(c, i, i, SMALL));
}

MB_CASE(claim, miss_takes_nothing_later, .rule = "claim.removes", .needs = MB_CAP_CLAIM,
        .vary = MB_VARY_WILDCARD)
{
    if (!mb_case_sends(c))
        expect_no_claim(c, mb_varied(c, 0), "a miss while nothing has been sent");
    mb_scene_play(
        c, &(struct mb_scene){.count = 1, .sends = {{.tag = 0, .len = 8}}, .recvs = {{.gets = 0}}});
}

MB_CASE(claim, several_are_received_in_any_order, .rule = "claim.receives", .needs = ORDERED,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD, .waits_behind_unreceived = true)
{
    const size_t lens[] = {SMALL, mb_case_size(c), SMALL + 1, mb_case_size(c) / 2, SMALL};
    mb_message *messages[MB_COUNT(lens)] = {0};
    bool sends = mb_case_sends(c);
    size_t *order = mb_case_shuffle(c, MB_COUNT(lens));
    for (size_t i = 0; i < MB_COUNT(lens); i++) {
        if (sends)
            mb_give(c, 0, i, lens[i]);
        else
            messages[i] = mb_expect_claim(c, mb_varied(c, 0), mb_given(c, 0, i, lens[i]));
    }
    for (size_t i = 0; i < MB_COUNT(lens) && !sends; i++)
        take_claimed(c, messages[order[i]], mb_given(c, 0, order[i], lens[order[i]]));
}

MB_CASE(claim, outlasts_later_traffic, .rule = "claim.receives", .needs = ORDERED,
        .vary = MB_VARY_SIZE, .waits_behind_unreceived = true)
{
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    mb_message *message = NULL;
    if (mb_case_sends(c))
        mb_give(c, 0, 0, sent.payload.len);
    else
        message = mb_expect_claim(c, mb_exact(c, 0), sent);
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 600, 20), 1, 4 * MB_KIB);
    mb_streams_run(c, &stream, 1);
    if (message != NULL)
        take_claimed(c, message, sent);
}

/* Two messages race a loop of matched probes and a receive that was posted before. */
MB_CASE(claim, races_a_posted_receive, .rule = "claim.removes", .needs = ORDERED,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    struct mb_case_op *op = NULL;
    if (!mb_case_sends(c))
        op = mb_case_irecv(c, mb_varied(c, 0), mb_max(mb_case_size(c), SMALL));
    mb_case_barrier(c);
    struct mb_sent first, second;
    if (!two_are_sent(c, &first, &second))
        return;
    mb_message *message =
        mb_expect_claim(c, mb_key_in_form(c, mb_exact(c, 0), mb_case_random(c) % 4), second);
    mb_expect_message(c, op, first);
    take_claimed(c, message, second);
}

/* Both ranks call this last. libfabric ties only a synchronous send's completion to a discard. */
static void let_sends_complete(struct mb_case *c)
{
    if (mb_case_view(c)->synchronous)
        return;
    mb_case_barrier(c);
    mb_case_rule(c, "discard.completes");
    if (!mb_case_owes(c, "discard.completes"))
        mb_case_required_checks_done(c);
}

MB_CASE(discard, drops_only_that_message, .rule = "discard.drops",
        .needs = ORDERED | MB_CAP_DISCARD | MB_CAP_PROBE,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD | MB_VARY_MODE)
{
    struct mb_sent first, second;
    if (two_are_sent(c, &first, &second)) {
        mb_case_discard(c, mb_expect_claim(c, mb_varied(c, 0), first));
        mb_expect_probe(c, mb_varied(c, 0), second);
        mb_take(c, mb_varied(c, 0), second);
        mb_expect_miss(c, mb_varied(c, 0), "a probe to miss a discarded message");
    }
    let_sends_complete(c);
}

MB_CASE(discard, leaves_other_claims, .rule = "discard.drops", .needs = ORDERED | MB_CAP_DISCARD,
        .vary = MB_VARY_SIZE, .waits_behind_unreceived = true)
{
    enum { COUNT = 4 };
    size_t size = mb_case_size(c);
    mb_message *messages[COUNT];
    if (mb_case_sends(c)) {
        for (size_t i = 0; i < COUNT; i++)
            mb_give(c, 0, i, size);
        let_sends_complete(c);
        return;
    }
    for (size_t i = 0; i < COUNT; i++)
        messages[i] = mb_expect_claim(c, mb_exact(c, 0), mb_given(c, 0, i, size));
    mb_case_discard(c, messages[2]);
    mb_case_discard(c, messages[1]);
    take_claimed(c, messages[3], mb_given(c, 0, 3, size));
    take_claimed(c, messages[0], mb_given(c, 0, 0, size));
    let_sends_complete(c);
}

/* A discard that keeps a buffer or a credit shows only when they run out. A stall cannot be told
 * from sends that do not complete, but a wrong message can. */
MB_CASE(discard, returns_its_resources, .rule = "discard.completes",
        .needs = ORDERED | MB_CAP_DISCARD)
{
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 3000, 100), 0, 128 * MB_KIB);
    if (stream.sends) {
        mb_streams_run(c, &stream, 1);
        return;
    }
    for (size_t i = 0; i < stream.count; i++) {
        mb_message *message = NULL;
        struct mb_envelope envelope = mb_case_find_message(c, mb_exact(c, 0), &message);
        mb_case_rule(c, "discard.drops");
        mb_expect_envelope(c, &envelope, mb_stream_sent(c, &stream, i));
        mb_case_discard(c, message);
        mb_case_rule(c, "discard.completes");
    }
}
