/* The parser of incoming bytes, with no socket under it. */
#include "impl/transport/tcp/wire.h"
#include "impl/util/compiler.h"
#include "tests/unit.h"
#include <string.h>

enum { PEER = 5, WHOLE = 0, PLACED = 1, REFUSED = 2 };

static char stream[4 * MB_TCP_MAX_PACKET];
static size_t stream_len;
static size_t packets;
static size_t bytes;

static mb_status deliver(void *stack, int peer, struct mb_header header, const void *data,
                         size_t len)
{
    (void)stack;
    if (peer != PEER || (header.kind == WHOLE && len != header.word) ||
        (len > 0 &&
         (*(const char *)data != 'x' || memcmp(data, (const char *)data + 1, len - 1) != 0)))
        ck_abort_msg("a wrong delivery of %zu bytes", len);
    packets += header.kind == WHOLE;
    bytes += len;
    return header.kind == REFUSED ? MB_ERR_PEER : MB_OK;
}

static size_t place(void *stack, int peer, struct mb_header header, void **where)
{
    (void)stack, (void)peer, (void)where;
    return header.kind == PLACED ? SIZE_MAX : 0;
}

static void append(struct mb_tcp_frame frame)
{
    size_t len = mb_min(frame.left, MB_TCP_MAX_PACKET);
    memset(mempcpy(stream + stream_len, &frame, sizeof frame), 'x', len);
    stream_len += sizeof frame + len;
}

static struct mb_tcp_frame data_frame(uint32_t kind, uint32_t left)
{
    return (struct mb_tcp_frame){{kind == WHOLE ? left : 0, 0, kind}, left, PEER, MB_TCP_DATA};
}

/* Offer the stream as if it came step bytes at a time. */
static enum mb_tcp_event feed(size_t step)
{
    static const struct mb_link_sink sink = {sizeof sink, NULL, deliver, place, NULL, NULL};
    struct mb_tcp_parser parser = {.sink = &sink, .peer = PEER};
    enum mb_tcp_event event = MB_TCP_SAW_NOTHING;
    packets = bytes = 0;
    for (size_t at = 0, end = 0; end < stream_len && event == MB_TCP_SAW_NOTHING;) {
        size_t used = 0;
        end = mb_min(end + step, stream_len);
        event = mb_tcp_parse(&parser, stream + at, end - at, &used);
        at += used;
    }
    return event;
}

START_TEST(any_cut_of_a_stream_gives_the_same_packets)
{
    append(data_frame(WHOLE, 0));
    append(data_frame(WHOLE, MB_TCP_MAX_PACKET));
    append(data_frame(PLACED, MB_TCP_MAX_PACKET + 7));
    append(data_frame(PLACED, 7));
    append(data_frame(WHOLE, 1));
    append((struct mb_tcp_frame){.source = PEER, .type = MB_TCP_END});
    for (size_t step = 1; step < sizeof stream; step += 1 + step / 32) {
        ck_assert_int_eq(feed(step), MB_TCP_SAW_END);
        ck_assert_uint_eq(packets, 3);
        ck_assert_uint_eq(bytes, 2 * MB_TCP_MAX_PACKET + 8);
    }
}
END_TEST

START_TEST(a_wrong_frame_is_garbage)
{
    const struct mb_tcp_frame wrong[] = {
        {.source = PEER + 1, .type = MB_TCP_DATA},
        {.source = PEER, .type = 0},
        {.source = PEER, .type = MB_TCP_MOVED, .left = 1},
        data_frame(PLACED, MB_TCP_MAX_RUN + 1),
        data_frame(REFUSED, 0),
    };
    for (size_t i = 0; i < MB_COUNT(wrong); i++) {
        stream_len = 0;
        append(wrong[i]);
        ck_assert_int_eq(feed(sizeof stream), MB_TCP_SAW_GARBAGE);
        ck_assert_uint_eq(bytes, 0);
    }
}
END_TEST

START_TEST(a_run_must_go_on_as_it_began)
{
    const struct mb_tcp_frame wrong[] = {
        data_frame(PLACED, 8), data_frame(WHOLE, 7), {.source = PEER, .type = MB_TCP_END}};
    for (size_t i = 0; i < MB_COUNT(wrong); i++) {
        stream_len = 0;
        append(data_frame(PLACED, MB_TCP_MAX_PACKET + 7));
        append(wrong[i]);
        ck_assert_int_eq(feed(sizeof stream), MB_TCP_SAW_GARBAGE);
        ck_assert_uint_eq(bytes, MB_TCP_MAX_PACKET);
    }
}
END_TEST

START_TEST(every_bit_of_a_hello_counts)
{
    const struct mb_setup setup = {.rank = 0, .ranks = 2, .secret = "the secret"};
    struct mb_tcp_hello hello = {MB_TCP_MAGIC, 1, 0, "the secret"};
    ck_assert_int_eq(mb_tcp_parse_hello(&setup, &hello, sizeof hello), 1);
    ck_assert_int_eq(mb_tcp_parse_hello(&setup, &hello, sizeof hello - 1), -1);
    for (size_t bit = 0; bit < 8 * sizeof hello; bit++) {
        struct mb_tcp_hello changed = hello;
        ((unsigned char *)&changed)[bit / 8] ^= 1U << bit % 8;
        ck_assert_int_eq(mb_tcp_parse_hello(&setup, &changed, sizeof changed), -1);
    }
}
END_TEST

static void empty_stream(void)
{
    stream_len = 0;
}

MB_UNIT_MAIN("tcp wire", empty_stream, NULL, any_cut_of_a_stream_gives_the_same_packets,
             a_wrong_frame_is_garbage, a_run_must_go_on_as_it_began, every_bit_of_a_hello_counts)
