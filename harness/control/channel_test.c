/* One payload, sent on many channels. */
#include "harness/control/channel.h"
#include "tests/unit.h"
#include <string.h>
#include <sys/socket.h>

#define CHANNELS 3
#define BYTES (4 << 20) /* more than a socket takes at once */

static struct mb_channel senders[CHANNELS], receivers[CHANNELS];
static struct mb_channel_payload *payload;

static void send_to_all(void)
{
    payload = mb_channel_payload_new();
    for (uint32_t word = 0; word < BYTES / sizeof word; word++)
        mb_channel_buffer_append(&payload->bytes, &word, sizeof word);
    for (int i = 0; i < CHANNELS; i++) {
        int ends[2];
        ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        senders[i] = mb_channel_of(ends[0]);
        receivers[i] = mb_channel_of(ends[1]);
        mb_channel_send_shared(&senders[i], 1, payload);
    }
}

static void close_all(void)
{
    for (int i = 0; i < CHANNELS; i++) {
        mb_channel_close(&senders[i]);
        mb_channel_close(&receivers[i]);
    }
    ck_assert_uint_eq(payload->users, 1);
    mb_channel_payload_drop(payload);
}

static void expect_frame(int channel, uint32_t kind, const void *data, size_t len)
{
    struct mb_frame frame;
    while (!mb_channel_take(&receivers[channel], &frame)) {
        mb_channel_move(&senders[channel]);
        mb_channel_move(&receivers[channel]);
    }
    ck_assert(frame.kind == kind && frame.len == len && memcmp(frame.data, data, len) == 0);
}

START_TEST(no_channel_keeps_a_copy)
{
    for (int i = 0; i < CHANNELS; i++) {
        ck_assert_uint_lt(senders[i].out.room, 1024);
        expect_frame(i, 1, payload->bytes.data, BYTES);
        ck_assert_uint_eq(payload->users, CHANNELS - i);
    }
}
END_TEST

START_TEST(a_later_frame_comes_after_it)
{
    mb_channel_send(&senders[0], 2, "next", 4);
    expect_frame(0, 1, payload->bytes.data, BYTES);
    expect_frame(0, 2, "next", 4);
}
END_TEST

int main(void)
{
    const TTest *const tests[] = {no_channel_keeps_a_copy, a_later_frame_comes_after_it, NULL};
    return mb_unit_run("channel", send_to_all, close_all, tests);
}
