/* Probes: what they find, what they miss, and that they change nothing. */
#include "conformance/rank/scene.h"

MB_CASE(probe, reports_the_envelope, .rule = "probe.envelope", .needs = MB_CAP_PROBE,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD | MB_VARY_MODE)
{
    int me = mb_case_rank(c), peer = 1 - me;
    struct mb_key key = mb_case_key(c, peer, 0);
    struct mb_sent sent = mb_case_sent(c, peer, 0, peer, mb_case_size(c));
    mb_case_isend(c, key, mb_case_payload(c, me, mb_case_size(c)));
    mb_expect_probe(c, mb_case_opened(c, key), sent);
    mb_take(c, key, sent);
}

MB_CASE(probe, reports_the_whole_length, .rule = "probe.envelope", .needs = MB_CAP_PROBE,
        .vary = MB_VARY_ALL_SIZES)
{
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    if (mb_case_sends(c)) {
        mb_give(c, 0, 0, sent.payload.len);
        return;
    }
    mb_expect_probe(c, mb_exact(c, 0), sent);
    mb_take(c, mb_exact(c, 0), sent);
}

MB_CASE(probe, leaves_the_message_in_its_place, .rule = "probe.keeps",
        .needs = MB_CAP_PROBE | MB_CAP_ORDER, .vary = MB_VARY_SIZE | MB_VARY_WILDCARD,
        .waits_behind_unreceived = true)
{
    struct mb_sent first = mb_given(c, 0, 0, mb_case_size(c)), second = mb_given(c, 0, 1, 5);
    if (mb_case_sends(c)) {
        mb_give(c, 0, 0, first.payload.len);
        mb_give(c, 0, 1, second.payload.len);
        mb_give(c, 1, 2, 6);
        return;
    }
    mb_expect_probe(c, mb_exact(c, 1), mb_given(c, 1, 2, 6));
    mb_expect_probe(c, mb_varied(c, 0), first);
    for (int i = 0; i < 3; i++) {
        struct mb_envelope envelope;
        if (mb_case_expect(c, "probe_again", mb_case_look(c, mb_varied(c, 0), &envelope, NULL),
                           "a probe that has hit to hit again", "a miss"))
            mb_expect_envelope(c, &envelope, first);
    }
    mb_take(c, mb_varied(c, 0), first);
    mb_take(c, mb_varied(c, 0), second);
    mb_take(c, mb_varied(c, 1), mb_given(c, 1, 2, 6));
}

MB_CASE(probe, miss_leaves_no_receive_behind, .rule = "probe.keeps", .needs = MB_CAP_PROBE,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    if (!mb_case_sends(c))
        mb_expect_miss(c, mb_varied(c, 0), "a miss while nothing has been sent");
    mb_scene_play(c, &(struct mb_scene){.count = 1,
                                        .sends = {{.tag = 0, .len = mb_case_size(c)}},
                                        .recvs = {{.gets = 0}}});
}

MB_CASE(probe, follows_the_queue, .rule = "probe.order", .needs = MB_CAP_PROBE | MB_CAP_ORDER,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    const size_t lens[] = {3, mb_case_size(c), 5, 7};
    const uint64_t tags[] = {2, 0, 2, 1};
    if (!mb_case_sends(c))
        mb_case_await(c, mb_exact(c, 1));
    for (size_t i = 0; i < MB_COUNT(lens); i++) {
        if (mb_case_sends(c)) {
            mb_give(c, tags[i], i, lens[i]);
            continue;
        }
        mb_expect_probe(c, mb_varied(c, tags[i]), mb_given(c, tags[i], i, lens[i]));
        mb_take(c, mb_exact(c, tags[i]), mb_given(c, tags[i], i, lens[i]));
    }
}

MB_CASE(probe, looks_past_other_messages, .rule = "probe.order", .needs = MB_CAP_PROBE,
        .waits_behind_unreceived = true)
{
    enum { COUNT = 40 };
    size_t *order = mb_case_shuffle(c, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        if (mb_case_sends(c))
            mb_give(c, i, i, i + 1);
        else
            mb_expect_probe(c, mb_key_in_form(c, mb_exact(c, order[i]), i % 2),
                            mb_given(c, order[i], order[i], order[i] + 1));
    }
    for (size_t i = 0; i < COUNT && !mb_case_sends(c); i++)
        mb_take(c, mb_exact(c, i), mb_given(c, i, i, i + 1));
}

MB_CASE(probe, misses_what_does_not_fit, .rule = "probe.miss", .needs = MB_CAP_PROBE,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    const struct mb_case_view *view = mb_case_view(c);
    if (mb_case_sends(c)) {
        mb_give(c, 0, 0, view->size);
        return;
    }
    mb_case_find_message(c, mb_exact(c, 0), NULL);
    if (!view->any_tag)
        mb_expect_miss(c, mb_varied(c, 1), "a probe for another tag to miss");
    if (!view->any_source && mb_case_has(c, MB_CAP_SELF))
        mb_expect_miss(c, mb_case_opened(c, mb_case_key(c, MB_RECEIVER, 0)),
                       "a probe for another source to miss");
    struct mb_key elsewhere = mb_varied(c, 0);
    elsewhere.context = mb_other_context(c, 1);
    if (elsewhere.context != mb_case_context(c))
        mb_expect_miss(c, elsewhere, "a probe in another context to miss");
    mb_take(c, mb_exact(c, 0), mb_given(c, 0, 0, view->size));
    mb_expect_miss(c, mb_varied(c, 0), "a probe to miss a message that has been received");
}

MB_CASE(probe, misses_what_a_posted_receive_takes, .rule = "probe.miss", .needs = MB_CAP_PROBE,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    size_t size = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_case_barrier(c);
        mb_give(c, 0, 0, size);
        return;
    }
    struct mb_case_op *op = mb_case_irecv(c, mb_exact(c, 0), size);
    mb_case_barrier(c);
    struct mb_spin spin = {.check = "receive", .what = "a receive to complete"};
    struct mb_envelope envelope;
    bool hit;
    while (!(hit = mb_case_look(c, mb_varied(c, 0), &envelope, NULL)) && !mb_case_op_test(c, op))
        mb_case_spin(c, &spin);
    mb_case_expect(c, "miss", !hit, "a probe to miss a message whose receive was posted before",
                   "a hit");
    mb_expect_message(c, op, mb_given(c, 0, 0, size));
}

MB_CASE(probe, alone_makes_progress, .rule = "probe.progress", .needs = MB_CAP_PROBE)
{
    const size_t sizes[] = {8, mb_case_fit(c, MB_MIB)};
    for (size_t i = 0; i < 4; i++) {
        bool claims = i >= 2;
        size_t size = sizes[i % 2];
        if ((claims && !mb_case_has(c, MB_CAP_CLAIM)) ||
            !mb_case_variant(c, "size=%zu route=%s", size, claims ? "claim" : "probe"))
            continue;
        if (mb_case_sends(c)) {
            mb_clock_sleep((i == 0 ? 100 : 20) * MB_MS);
            mb_give(c, 0, 0, size);
            continue;
        }
        struct mb_key from =
            mb_key_in_form(c, mb_exact(c, 0), i % 2 == 0 ? MB_EXACT : MB_OPEN_BOTH);
        mb_message *message = NULL;
        mb_case_find_message(c, from, claims ? &message : NULL);
        mb_expect_message(
            c, claims ? mb_case_irecv_claimed(c, message, size) : mb_case_irecv(c, from, size),
            mb_given(c, 0, 0, size));
    }
}
