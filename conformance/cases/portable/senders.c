/* Several ranks that send to one, and all to all. */
#include "conformance/rank/stream.h"

#define GROUP .ranks = 4, .takes_all_ranks = true

MB_CASE(senders, source_selects, .rule = "match.selects", GROUP,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    int ranks = mb_case_ranks(c);
    size_t size = mb_case_size(c);
    size_t *order = mb_case_shuffle(c, ranks - 1);
    if (mb_case_sends(c)) {
        mb_case_before_sends(c);
        mb_give(c, 0, mb_case_rank(c), size);
        mb_case_after_sends(c);
        return;
    }
    struct mb_case_op **ops = mb_case_scratch(c, ranks * sizeof *ops);
    mb_case_before_recvs(c, mb_case_key(c, ranks - 1, 0));
    for (int i = 0; i < ranks - 1; i++) {
        struct mb_key from = mb_case_key(c, 1 + (int)order[i], 0);
        ops[from.rank] =
            mb_case_irecv(c, mb_key_in_form(c, from, i % 2 ? MB_OPEN_TAG : MB_EXACT), size);
    }
    mb_case_after_recvs(c);
    for (int source = 1; source < ranks; source++)
        mb_expect_message(c, ops[source], mb_case_sent(c, source, 0, source, size));
}

MB_CASE(senders, open_source_hears_each_once, .rule = "match.wildcard", GROUP,
        .needs = MB_CAP_ANY_SOURCE, .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    if (mb_case_sends(c)) {
        mb_case_before_sends(c);
        mb_give(c, 0, mb_case_rank(c), mb_case_size(c));
        mb_case_after_sends(c);
        return;
    }
    enum mb_wildcard form = mb_case_random(c) % 2 == 0 ? MB_OPEN_SOURCE : MB_OPEN_BOTH;
    mb_expect_one_from_each(c, mb_key_in_form(c, mb_exact(c, 0), form), mb_case_size(c));
}

/* A rank that has never sent may be unknown to the receiver, and pass for any source. */
MB_CASE(senders, first_message_ever_is_not_anybodys, .rule = "match.selects", .ranks = 3,
        .fresh_ranks = true)
{
    enum { STRANGER = 2 };
    int me = mb_case_rank(c);
    struct mb_case_op *op = me == MB_RECEIVER ? mb_case_irecv(c, mb_exact(c, 0), 8) : NULL;
    mb_case_barrier(c);
    if (me == STRANGER)
        mb_give(c, 0, STRANGER, 8);
    mb_case_barrier(c);
    if (op != NULL) {
        mb_case_await(c, mb_case_key(c, STRANGER, 0));
        mb_expect_pending(c, op, "a receive to stay posted when another rank's message arrives");
    }
    mb_case_barrier(c);
    if (me == MB_SENDER)
        mb_give(c, 0, MB_SENDER, 8);
    if (op != NULL) {
        mb_expect_message(c, op, mb_given(c, 0, MB_SENDER, 8));
        mb_take(c, mb_case_key(c, STRANGER, 0), mb_case_sent(c, STRANGER, 0, STRANGER, 8));
    }
}

/* Every rank receives in turn, so that every pair of numbers is tried. */
MB_CASE(senders, probe_tells_them_apart, .rule = "probe.envelope", GROUP,
        .needs = MB_CAP_PROBE | MB_CAP_ANY_SOURCE, .vary = MB_VARY_SIZE)
{
    int me = mb_case_rank(c), ranks = mb_case_ranks(c);
    size_t size = mb_case_size(c);
    for (int peer = 0; peer < ranks; peer++)
        if (peer != me)
            mb_case_isend(c, mb_case_key(c, peer, me),
                          mb_case_payload(c, me, size - mb_min(size, me)));
    for (int peer = 0; peer < ranks; peer++) {
        struct mb_sent sent = mb_case_sent(c, peer, peer, peer, size - mb_min(size, peer));
        struct mb_key from = mb_case_key(c, peer, peer);
        if (peer == me)
            continue;
        mb_expect_probe(c, mb_key_in_form(c, from, MB_OPEN_SOURCE), sent);
        mb_expect_probe(c, mb_key_in_form(c, from, MB_OPEN_TAG), sent);
        mb_expect_miss(c, mb_case_key(c, peer, (peer + 1) % ranks),
                       "a probe for another source's tag to miss");
        mb_message *message = mb_case_has(c, MB_CAP_CLAIM)
                                  ? mb_expect_claim(c, mb_key_in_form(c, from, 1 + peer % 2), sent)
                                  : NULL;
        mb_expect_message(c,
                          message != NULL ? mb_case_irecv_claimed(c, message, size)
                                          : mb_case_irecv(c, from, size),
                          sent);
    }
}

static void shape_own_tag(const struct mb_case *c, size_t number, struct mb_item *item)
{
    item->form = mb_stream_random(c, number) % 2 == 0 ? MB_EXACT : MB_OPEN_TAG;
}

/* Receives are posted late and one at a time, so that some meet a message in mid-arrival. */
MB_CASE(senders, long_messages_are_not_mixed, .rule = "message.data", GROUP, .needs = MB_CAP_ORDER)
{
    static const size_t sizes[] = {5 * MB_KIB, 30 * MB_KIB, 100 * MB_KIB};
    int ranks = mb_case_ranks(c);
    struct mb_stream *streams = mb_case_scratch(c, ranks * sizeof *streams);
    for (size_t i = 0; i < MB_COUNT(sizes); i++) {
        if (!mb_case_variant(c, "size=%zu", sizes[i]))
            continue;
        for (int peer = 1; peer < ranks; peer++) {
            struct mb_stream *stream = &streams[peer - 1];
            *stream = mb_stream_of(c, mb_case_amount(c, 50, 6), sizes[i] / 2, sizes[i]);
            stream->shape = shape_own_tag;
            stream->peer = stream->sends ? MB_RECEIVER : peer;
            stream->window = stream->sends ? 50 : (size_t)peer;
        }
        mb_streams_run(c, streams, mb_case_sends(c) ? 1 : ranks - 1);
    }
}

MB_CASE(senders, each_keeps_its_order, .rule = "order.sends", GROUP,
        .needs = MB_CAP_ORDER | MB_CAP_ANY_SOURCE)
{
    enum { WINDOW = 8, LONGEST = 80000 };
    int ranks = mb_case_ranks(c);
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 200, 16), 4, LONGEST);
    if (stream.sends) {
        mb_streams_run(c, &stream, 1);
        return;
    }
    size_t *heard = mb_case_scratch(c, ranks * sizeof *heard);
    struct mb_case_op *ops[WINDOW];
    for (size_t done = 0; done < stream.count * (ranks - 1); done += WINDOW) {
        for (size_t i = 0; i < WINDOW; i++)
            ops[i] = mb_case_irecv(
                c, mb_key_in_form(c, mb_exact(c, 0), i % 2 ? MB_OPEN_SOURCE : MB_OPEN_BOTH),
                mb_case_fit(c, LONGEST));
        for (size_t i = 0; i < WINDOW; i++) {
            stream.peer = mb_case_op_wait(c, ops[i])->envelope.source;
            mb_case_require(c, mb_case_expect(c, "source", stream.peer > 0 && stream.peer < ranks,
                                              "a sender as the source", "%d", stream.peer));
            mb_expect_message(c, ops[i], mb_stream_sent(c, &stream, heard[stream.peer]++));
            mb_case_op_free(c, ops[i]);
        }
    }
}

MB_CASE(senders, all_flood_all, .rule = "progress.flood", GROUP, .needs = MB_CAP_ORDER)
{
    static const struct {
        size_t count;
        size_t longest;
    } loads[] = {{5000, 64}, {600, 64 * MB_KIB}};
    int me = mb_case_rank(c), ranks = mb_case_ranks(c);
    struct mb_stream *streams = mb_case_scratch(c, 2 * ranks * sizeof *streams);
    for (size_t i = 0; i < MB_COUNT(loads); i++) {
        if (!mb_case_variant(c, "size=%zu", loads[i].longest))
            continue;
        size_t count = 0;
        for (int side = 0; side < 2 * ranks; side++) {
            if (side / 2 == me)
                continue;
            struct mb_stream stream = mb_stream_of(
                c, mb_case_amount(c, loads[i].count * 3 / (ranks - 1), 40), 1, loads[i].longest);
            stream.peer = side / 2;
            stream.sends = side % 2 == 0;
            /* Receives for one peer must leave room for another's in a short queue. */
            stream.window = stream.sends ? 500 : mb_max(1, MB_STREAM_WINDOW / ranks);
            streams[count++] = stream;
        }
        mb_streams_flood(c, streams, count);
    }
}
