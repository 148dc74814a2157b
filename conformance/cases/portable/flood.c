/* Long runs, deep queues and floods. A target may push back, and how soon it does is noted. A
 * library may also run out of resources: all must still arrive, and the variant is then a skip. */
#include "conformance/rank/stream.h"

#define ORDERED .needs = MB_CAP_ORDER
#define PUSH_BACK_PATIENCE (300 * MB_MS)

static void offer_all(struct mb_case *c, struct mb_stream *stream)
{
    stream->window = stream->count;
    stream->floods = true;
    mb_stream_offer(c, stream);
}

static void shape_forms(const struct mb_case *c, size_t number, struct mb_item *item)
{
    item->form = mb_stream_random(c, number / 1000) % 4;
}

MB_CASE(flood, counters_pass_16_bits, .rule = "message.once", ORDERED, .slow = true)
{
    struct mb_stream stream = mb_stream_of(c, 200000, 8, 24);
    stream.shape = shape_forms;
    mb_streams_run(c, &stream, 1);
}

static void shape_synchronous(const struct mb_case *c, size_t number, struct mb_item *item)
{
    shape_forms(c, number, item);
    item->synchronous = true;
}

/* These wait for an answer, and so use the identifiers and handles that rendezvous does. */
MB_CASE(flood, handshakes_pass_16_bits, .rule = "message.once",
        .needs = MB_CAP_ORDER | MB_CAP_SSEND, .slow = true)
{
    struct mb_stream stream = mb_stream_of(c, 70000, 8, 8);
    stream.shape = shape_synchronous;
    stream.route = mb_case_has(c, MB_CAP_CLAIM) ? MB_BY_CLAIM : MB_BY_RECEIVE;
    mb_streams_run(c, &stream, 1);
}

MB_CASE(flood, both_ways_at_once, .rule = "progress.flood", ORDERED, .vary = MB_VARY_SIZE)
{
    size_t count = mb_min(mb_case_amount(c, 2000, 50), 8 * MB_MIB / (mb_case_size(c) + 1) + 1);
    struct mb_stream streams[2] = {mb_stream_of(c, count, mb_case_size(c), 0)};
    streams[1] = streams[0];
    streams[1].sends = !streams[0].sends;
    streams[mb_case_sends(c) ? 0 : 1].window = count;
    mb_streams_flood(c, streams, 2);
}

MB_CASE(flood, recovers_from_back_pressure, .rule = "progress.flood", ORDERED)
{
    static const struct {
        size_t count;
        size_t size;
        const char *note;
    } loads[] = {{20000, 8, "sends_accepted_at_8_B"},
                 {5000, 2000, "sends_accepted_at_2000_B"},
                 {300, 100000, "sends_accepted_at_100000_B"}};
    for (size_t i = 0; i < MB_COUNT(loads); i++) {
        if (!mb_case_variant(c, "size=%zu", loads[i].size))
            continue;
        struct mb_stream stream = mb_stream_of(
            c, mb_case_amount(c, loads[i].count, loads[i].count / 20), loads[i].size, 0);
        if (stream.sends) {
            offer_all(c, &stream);
            mb_case_note_number(c, loads[i].note, stream.started);
        }
        mb_case_barrier(c);
        mb_streams_flood(c, &stream, 1);
    }
}

/* The receiver makes no call at all meanwhile, so the flood fills what lies between the ranks. */
MB_CASE(flood, into_a_sleeping_receiver, .rule = "progress.flood", ORDERED)
{
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 5000, 200), 1, 16 * MB_KIB);
    mb_round_trip(c, 1);
    if (stream.sends)
        stream.window = stream.count;
    else
        mb_clock_sleep(60 * MB_MS);
    mb_streams_flood(c, &stream, 1);
}

static void shape_marked(const struct mb_case *c, size_t number, struct mb_item *item)
{
    if (number + 1 == mb_case_amount(c, 5001, 201))
        item->tag = mb_case_tag(c, 1);
}

MB_CASE(flood, last_message_is_received_first, .rule = "progress.overtakes",
        .also = "progress.flood", ORDERED)
{
    static const size_t sizes[] = {8, 9000};
    for (size_t i = 0; i < MB_COUNT(sizes); i++) {
        if (!mb_case_variant(c, "size=%zu", sizes[i]))
            continue;
        struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 5001, 201), sizes[i], 0);
        stream.shape = shape_marked;
        struct mb_case_op *last = NULL;
        mb_case_rule(c, "progress.flood");
        if (stream.sends) {
            offer_all(c, &stream);
        } else {
            stream.count--;
            last = mb_case_irecv(c, mb_exact(c, 1), mb_case_fit(c, sizes[i]));
        }
        bool refused = mb_case_greatest(c, mb_refused(&stream.refusal)) != 0;
        if (last != NULL && !refused) {
            mb_case_rule(c, "progress.overtakes");
            if (mb_case_owes(c, "progress.overtakes"))
                mb_case_op_wait(c, last);
            else if (!mb_case_op_wait_for(c, last, PUSH_BACK_PATIENCE))
                mb_case_note_flag(c, "pushed_back", true);
        }
        mb_case_rule(c, "progress.flood");
        stream.floods = true;
        mb_streams_run(c, &stream, 1);
        if (last != NULL)
            mb_expect_message(c, last, mb_stream_sent(c, &stream, stream.count));
        mb_flood_end(c, &stream.refusal);
    }
}

static size_t depth_of(const struct mb_case *c)
{
    return mb_min(mb_case_amount(c, 5000, 100), mb_case_view(c)->attr->max_tag);
}

MB_CASE(flood, deep_queue_of_receives, .rule = "match.selects")
{
    size_t depth = depth_of(c);
    struct mb_case_op **ops = mb_case_scratch(c, depth * sizeof *ops);
    struct mb_refusal refusal = {0};
    for (size_t i = 0; i < depth && !mb_case_sends(c); i++) {
        struct mb_case_op_spec spec = {.key = mb_key_in_form(c, mb_exact(c, i), i % 2),
                                       .payload.len = 8};
        ops[i] = i > 0 ? mb_flood_start(c, spec, i, &refusal) : mb_case_op_start(c, &spec);
        if (ops[i] == NULL) {
            mb_case_note_number(c, "receives_accepted", i);
            depth = i;
        }
    }
    depth = mb_case_least(c, depth);
    size_t *order = mb_case_shuffle(c, depth);
    for (size_t i = 0; i < depth; i++) {
        if (!mb_case_sends(c)) {
            mb_expect_message(c, ops[order[i]], mb_given(c, order[i], order[i], 8));
            continue;
        }
        if (i >= MB_STREAM_WINDOW)
            mb_case_op_wait(c, ops[i - MB_STREAM_WINDOW]);
        ops[i] = mb_give(c, order[i], order[i], 8);
    }
    mb_flood_end(c, &refusal);
}

static void shape_own_tags(const struct mb_case *c, size_t number, struct mb_item *item)
{
    item->tag = mb_case_tag(c, number);
}

/* Only what has arrived can be taken out of order: a target that pushes back is read in order. */
MB_CASE(flood, deep_queue_of_messages, .rule = "match.selects", ORDERED)
{
    struct mb_stream stream = mb_stream_of(c, depth_of(c), 8, 0);
    stream.shape = shape_own_tags;
    if (stream.sends)
        offer_all(c, &stream);
    stream.count = mb_case_least(c, stream.sends ? mb_max(stream.started, 1) : stream.count);
    if (!stream.sends && (mb_case_await(c, mb_exact(c, stream.count - 1)) ||
                          mb_case_owes(c, "progress.overtakes"))) {
        mb_case_note_number(c, "messages_queued", stream.count);
        size_t *order = mb_case_shuffle(c, stream.count);
        for (size_t i = 0; i < stream.count; i++)
            mb_take(c, mb_key_in_form(c, mb_exact(c, order[i]), i % 2),
                    mb_stream_sent(c, &stream, order[i]));
        mb_flood_end(c, &stream.refusal);
        return;
    }
    mb_streams_flood(c, &stream, 1);
}

static void shape_soak(const struct mb_case *c, size_t number, struct mb_item *item)
{
    uint64_t random = mb_stream_random(c, number);
    item->tag = mb_case_tag(c, random % 16);
    item->context = mb_other_context(c, (random >> 8) % 2);
    item->form = (random >> 16) % 4;
    item->synchronous = (random >> 24) % 8 == 0;
}

#define DEFAULT_SOAK_SECONDS 30

MB_CASE(soak, mixed_traffic, .rule = "message.once", ORDERED, .soak = true)
{
    double seconds = mb_case_view(c)->soak > 0 ? mb_case_view(c)->soak : DEFAULT_SOAK_SECONDS;
    uint64_t end = mb_clock_ns() + (uint64_t)(seconds * MB_SECOND);
    struct mb_stream streams[2] = {mb_stream_of(c, 0, 0, 512 * MB_KIB)};
    streams[0].shape = shape_soak;
    streams[1] = streams[0];
    streams[1].sends = !streams[0].sends;
    do {
        enum mb_route route = mb_case_random(c) % 3;
        if (!mb_case_has(c, route == MB_BY_CLAIM ? MB_CAP_CLAIM : MB_CAP_PROBE))
            route = MB_BY_RECEIVE;
        size_t more = mb_case_spread(c, 1, 2000);
        for (size_t i = 0; i < MB_COUNT(streams); i++) {
            streams[i].route = route;
            streams[i].count += more;
        }
        mb_streams_run(c, streams, 2);
    } while (mb_case_greatest(c, mb_clock_ns() < end) != 0);
    mb_case_note_number(c, "messages_each_way", streams[0].count);
}
