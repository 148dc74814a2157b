/* Long runs of numbered messages between two ranks. */
#include "conformance/rank/stream.h"
#include "impl/util/random.h"
#include <string.h>

#define STALL (150 * MB_MS)

struct mb_stream mb_stream_of(const struct mb_case *c, size_t count, size_t min_len, size_t max_len)
{
    return (struct mb_stream){
        .count = count,
        .min_len = min_len,
        .max_len = max_len,
        .peer = mb_case_sends(c) ? MB_RECEIVER : MB_SENDER,
        .sends = mb_case_sends(c),
    };
}

uint64_t mb_stream_random(const struct mb_case *c, size_t number)
{
    return mb_random_mix(~mb_case_payload(c, number, 0).seed);
}

static struct mb_item item_of(const struct mb_case *c, const struct mb_stream *stream,
                              size_t number)
{
    uint64_t state = mb_stream_random(c, number);
    struct mb_item item = {
        .tag = mb_case_tag(c, 0),
        .context = mb_case_context(c),
        .len = mb_spread(&state, stream->min_len, mb_max(stream->min_len, stream->max_len)),
        .form = MB_AS_VARIED,
        .synchronous = mb_case_view(c)->synchronous,
    };
    if (stream->shape != NULL)
        stream->shape(c, number, &item);
    item.len = mb_case_fit(c, item.len);
    item.synchronous &= mb_case_has(c, MB_CAP_SSEND);
    return item;
}

struct mb_sent mb_stream_sent(const struct mb_case *c, const struct mb_stream *stream,
                              size_t number)
{
    struct mb_item item = item_of(c, stream, number);
    int source = stream->sends ? mb_case_rank(c) : stream->peer;
    uint64_t payload = number + ((uint64_t)source << 32);
    return (struct mb_sent){source, item.tag, mb_case_payload(c, payload, item.len)};
}

/* The streams that one rank runs at once. */
struct bundle {
    struct mb_stream *streams;
    size_t count;
};

/* They share the library's resources, so after a refusal all of them hold back. */
static struct mb_case_op *start_in(struct mb_case *c, struct bundle bundle,
                                   struct mb_stream *stream, const struct mb_case_op_spec *spec)
{
    if (!stream->floods && stream->window <= MB_STREAM_WINDOW)
        return mb_case_op_start(c, spec);
    size_t in_flight = 0;
    for (size_t i = 0; i < bundle.count; i++)
        in_flight += bundle.streams[i].started - bundle.streams[i].finished;
    struct mb_case_op *op = mb_flood_start(c, *spec, in_flight, &stream->refusal);
    for (size_t i = 0; i < bundle.count && mb_refused(&stream->refusal); i++) {
        if (!mb_refused(&bundle.streams[i].refusal))
            memcpy(bundle.streams[i].refusal.text, stream->refusal.text,
                   sizeof stream->refusal.text);
    }
    return op;
}

/* NULL if the next operation cannot start yet. */
static struct mb_case_op *start_next(struct mb_case *c, struct bundle bundle,
                                     struct mb_stream *stream)
{
    struct mb_item item = item_of(c, stream, stream->started);
    struct mb_sent sent = mb_stream_sent(c, stream, stream->started);
    struct mb_case_op_spec spec = {
        .key = mb_key_of(item.context, stream->peer, item.tag),
        .payload = sent.payload,
        .sends = stream->sends,
        .synchronous = item.synchronous,
        .try_once = true,
    };
    if (stream->sends)
        return start_in(c, bundle, stream, &spec);
    spec.key = mb_key_in_form(c, spec.key, item.form);
    if (stream->route == MB_BY_RECEIVE)
        return start_in(c, bundle, stream, &spec);
    struct mb_envelope envelope;
    if (!mb_case_look(c, spec.key, &envelope, stream->route == MB_BY_CLAIM ? &spec.claimed : NULL))
        return NULL;
    mb_case_require(c, mb_expect_envelope(c, &envelope, sent));
    spec.try_once = stream->route == MB_BY_PROBE;
    return mb_case_op_start(c, &spec);
}

static bool pump(struct mb_case *c, struct bundle bundle, struct mb_stream *stream)
{
    if (stream->window == 0)
        stream->window = MB_STREAM_WINDOW;
    if (stream->ring == NULL)
        stream->ring = mb_case_scratch(c, stream->window * sizeof *stream->ring);
    size_t before = stream->started + stream->finished;
    size_t window = mb_refused(&stream->refusal) ? 1 : stream->window;
    while (stream->started < mb_min(stream->count, stream->finished + window)) {
        struct mb_case_op *op = start_next(c, bundle, stream);
        if (op == NULL)
            break;
        stream->ring[stream->started++ % stream->window] = op;
    }
    for (; stream->finished < stream->started; stream->finished++) {
        struct mb_case_op *op = stream->ring[stream->finished % stream->window];
        if (!mb_case_op_test(c, op))
            break;
        if (!stream->sends)
            mb_expect_message(c, op, mb_stream_sent(c, stream, stream->finished));
        mb_case_op_free(c, op);
    }
    return stream->started + stream->finished != before;
}

bool mb_stream_pump(struct mb_case *c, struct mb_stream *stream)
{
    return pump(c, (struct bundle){stream, 1}, stream);
}

void mb_streams_run(struct mb_case *c, struct mb_stream *streams, size_t count)
{
    struct mb_spin spin = {0};
    for (;;) {
        bool moved = false;
        const struct mb_stream *busy = NULL;
        for (struct mb_stream *stream = streams; stream < streams + count; stream++) {
            moved |= pump(c, (struct bundle){streams, count}, stream);
            busy = stream->finished < stream->count ? stream : busy;
        }
        if (busy == NULL)
            return;
        if (moved || spin.what == NULL)
            spin =
                (struct mb_spin){.check = busy->sends ? "send" : "receive",
                                 .what = busy->sends ? "a send to complete" : "the next message"};
        else
            mb_case_spin(c, &spin);
    }
}

void mb_streams_flood(struct mb_case *c, struct mb_stream *streams, size_t count)
{
    for (size_t i = 0; i < count; i++)
        streams[i].floods = true;
    /* Were every rank's sends to take all its resources, none could post a receive. */
    for (size_t i = 0; i < count; i++) {
        if (!streams[i].sends)
            pump(c, (struct bundle){streams, count}, &streams[i]);
    }
    mb_streams_run(c, streams, count);
    mb_flood_end(c, &streams->refusal);
}

void mb_stream_offer(struct mb_case *c, struct mb_stream *stream)
{
    uint64_t last = mb_clock_ns();
    unsigned polls = 0;
    while (stream->started < stream->count && !mb_refused(&stream->refusal)) {
        if (mb_stream_pump(c, stream)) {
            last = mb_clock_ns();
            polls = 0;
        } else if (mb_clock_ns() - last > STALL) {
            return;
        } else {
            mb_relax(mb_case_ep(c), &polls);
        }
    }
}

static void run_expected(struct mb_case *c, struct mb_stream *stream)
{
    size_t total = stream->count;
    struct mb_key token = mb_case_key(c, stream->peer, 0);
    for (stream->count = 0; stream->count < total;) {
        stream->count = mb_min(total, stream->count + MB_STREAM_WINDOW);
        if (stream->sends) {
            mb_case_op_free(c, mb_case_irecv(c, token, 1));
        } else {
            mb_stream_pump(c, stream);
            mb_case_op_free(c, mb_case_isend(c, token, mb_case_payload(c, 0, 1)));
        }
        mb_streams_run(c, stream, 1);
    }
}

void mb_stream_sweep(struct mb_case *c, struct mb_stream stream)
{
    static const struct {
        const char *variant;
        uint64_t needs;
    } routes[] = {
        [MB_BY_RECEIVE] = {"arrival=expected route=receive", 0},
        [MB_BY_PROBE] = {"arrival=unexpected route=probe", MB_CAP_PROBE},
        [MB_BY_CLAIM] = {"arrival=unexpected route=claim", MB_CAP_CLAIM},
    };
    for (enum mb_route route = MB_BY_RECEIVE; route <= MB_BY_CLAIM; route++) {
        if (!mb_case_has(c, routes[route].needs) ||
            !mb_case_variant(c, "%s", routes[route].variant))
            continue;
        struct mb_stream fresh = stream;
        fresh.route = route;
        if (route == MB_BY_RECEIVE)
            run_expected(c, &fresh);
        else
            mb_streams_run(c, &fresh, 1);
    }
    if (!mb_case_has(c, MB_CAP_PROBE) && mb_case_variant(c, "arrival=unexpected route=receive")) {
        stream.window = stream.sends ? MB_STREAM_WINDOW : 1;
        mb_streams_run(c, &stream, 1);
    }
}
