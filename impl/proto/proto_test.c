/* The protocol against a scripted peer: what no well-behaved rank can be made to do on cue. */
#include "impl/proto/scripted.h"
#include "tests/unit.h"

static const struct mb_key key = {.tag = 7, .rank = 1};

START_TEST(sends_with_no_token_wait_in_order_and_can_be_cancelled)
{
    const char bytes[] = "abc";
    mb_request *reqs[3];
    peer.tokens = 0;
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(mb_stack_send(peer.stack, key, &bytes[i], 1, &reqs[i]), MB_PENDING);
    mb_stack_cancel(peer.stack, reqs[1]);
    ck_assert_int_eq(mb_stack_test(peer.stack, reqs[1], NULL), MB_ERR_CANCELLED);
    for (int i = 0; i < 3; i += 2) {
        ck_assert_int_eq(mb_stack_test(peer.stack, reqs[i], NULL), MB_PENDING);
        peer.tokens = 1;
        ck_assert_int_eq(mb_stack_test(peer.stack, reqs[i], NULL), MB_OK);
        ck_assert_int_eq(peer.payload[0], bytes[i]);
    }
}
END_TEST

START_TEST(unmatched_synchronous_send_is_recalled)
{
    mb_request *req = NULL;
    struct mb_envelope envelope;
    struct mb_key self = mb_key_of(0, 0, 7);
    mb_stack_ssend(peer.stack, self, "a", 1, &req);
    ck_assert_int_eq(mb_stack_probe(peer.stack, self, &envelope), MB_OK);
    mb_stack_cancel(peer.stack, req);
    ck_assert_int_eq(mb_stack_wait(peer.stack, req, NULL), MB_ERR_CANCELLED);
    ck_assert_int_eq(mb_stack_probe(peer.stack, self, &envelope), MB_NO_MATCH);
}
END_TEST

START_TEST(long_send_in_packets_waits_for_its_match_and_can_be_cancelled_midway)
{
    static char buf[SCRIPTED_EAGER + 1];
    struct mb_peer *other = &peer.stack->peers[1];
    struct mb_wire_start start;
    mb_request *req = NULL;
    other->link->attr.races_packets = true;
    other->races = calloc(MB_RACES, sizeof *other->races);
    other->races[0].packets = true;
    peer.tokens = 1;
    ck_assert_int_eq(mb_stack_send(peer.stack, key, buf, sizeof buf, &req), MB_PENDING);
    ck_assert_uint_eq(peer.header.kind, MB_PACKET_FIRST);
    memcpy(&start, peer.payload, sizeof start);
    mb_stack_cancel(peer.stack, req);
    peer.tokens = SIZE_MAX;
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(mb_stack_test(peer.stack, req, NULL), MB_PENDING);
    ck_assert(peer.header.kind == MB_PACKET_RECALL && peer.header.word == start.send);
    scripted_arrival((struct mb_header){start.send, MB_ENDED_RECALLED, MB_PACKET_DONE}, NULL, 0);
    ck_assert_int_eq(mb_stack_test(peer.stack, req, NULL), MB_ERR_CANCELLED);
    ck_assert_uint_eq(other->races[0].in_flight, 0);
}
END_TEST

static uint64_t pretended_ns;

static uint64_t pretended_clock(void)
{
    return pretended_ns;
}

static size_t percent_in_packets(struct mb_race *race, size_t window, size_t messages,
                                 uint64_t packets_ns, uint64_t read_ns)
{
    size_t in_packets = 0;
    for (size_t round = 0; round < messages / window; round++) {
        uint64_t ns = 0;
        for (size_t i = 0; i < window; i++) {
            bool packets = mb_race_begin(race, MB_RACE_SHORTEST, pretended_clock);
            in_packets += packets;
            ns += packets ? packets_ns : read_ns;
        }
        pretended_ns += ns;
        for (size_t i = 0; i < window; i++)
            mb_race_end(race, MB_RACE_SHORTEST, pretended_clock);
    }
    return in_packets * 100 / messages;
}

START_TEST(race_follows_the_quicker_way_and_bounds_unmatched_bytes)
{
    for (size_t window = 1; window <= 64; window *= 8) {
        struct mb_race race = {0};
        ck_assert_uint_ge(percent_in_packets(&race, window, 100000, 1500, 2000), 97);
        ck_assert_uint_le(percent_in_packets(&race, window, 100000, 4000, 2000), 20);
        ck_assert_uint_le(percent_in_packets(&race, window, 100000, 4000, 2000), 2);
    }
    struct mb_race young = {0};
    ck_assert_uint_ge(percent_in_packets(&young, 1, 100, 1500, 2000), 75);
    struct mb_race flood = {.packets = true};
    size_t held = 0;
    for (int i = 0; i < 1000; i++)
        held += mb_race_begin(&flood, MB_RACE_LONGEST, pretended_clock) ? MB_RACE_LONGEST : 0;
    ck_assert_uint_eq(held, 2 << 20);
}
END_TEST

START_TEST(refused_read_resumes_in_packets_at_its_offset)
{
    enum { READ = 9000, REST = 500 };
    static char buf[READ + REST];
    char rest[REST];
    mb_request *req = NULL;
    struct mb_wire_ask ask;
    const uint64_t ready[] = {sizeof buf, 55, 0x1000, READ, 0};
    peer.readable = READ;
    mb_stack_recv(peer.stack, key, buf, sizeof buf, &req);
    scripted_arrival((struct mb_header){7, 0, MB_PACKET_READY}, ready, sizeof ready);
    memcpy(&ask, peer.payload, sizeof ask);
    ck_assert(peer.header.kind == MB_PACKET_ASK && peer.header.context == 1 && ask.offset == READ);
    scripted_arrival((struct mb_header){ask.receive, 0, MB_PACKET_OFFER},
                     &(struct mb_region){0x9000, REST, 0}, sizeof(struct mb_region));
    memcpy(&ask, peer.payload, sizeof ask);
    ck_assert(peer.header.kind == MB_PACKET_ASK && peer.header.context == 0 && ask.offset == READ);
    scripted_arrival((struct mb_header){ask.receive, 0, MB_PACKET_DATA}, memset(rest, 'p', REST),
                     REST);
    ck_assert_int_eq(mb_stack_test(peer.stack, req, NULL), MB_OK);
    ck_assert(buf[READ - 1] == 'r' && buf[READ] == 'p' && buf[sizeof buf - 1] == 'p');
}
END_TEST

START_TEST(corrupt_packet_loses_the_peer_and_allocates_nothing)
{
    mb_request *req = NULL;
    struct mb_wire_start start = {UINT64_C(1) << 40, 0};
    mb_stack_recv(peer.stack, mb_key_of(0, 1, 8), NULL, 0, &req);
    ck_assert_int_eq(
        scripted_arrival((struct mb_header){7, 0, MB_PACKET_FIRST}, &start, sizeof start),
        MB_ERR_PEER);
    ck_assert_uint_eq(peer.stack->held, 0);
    ck_assert_int_eq(mb_stack_test(peer.stack, req, NULL), MB_ERR_PEER);
    ck_assert_str_eq(mb_last_error(), "rank 1 is gone: it sent a corrupt FIRST packet");
}
END_TEST

START_TEST(flood_is_paused_at_the_limit_and_resumed)
{
    peer.stack->held_limit = 100 * sizeof(mb_message);
    for (int i = 0; i <= 100; i++) {
        ck_assert_uint_eq(peer.sent, 0);
        scripted_arrival((struct mb_header){7, 0, MB_PACKET_EAGER}, &i, sizeof i);
    }
    ck_assert(peer.header.kind == MB_PACKET_PAUSE && peer.header.context == 1);
    for (int i = 0, got = -1; i <= 100; i++)
        ck_assert(mb_stack_recv_wait(peer.stack, key, &got, sizeof got, NULL) == MB_OK && got == i);
    ck_assert(peer.sent == 2 && peer.header.kind == MB_PACKET_PAUSE && peer.header.context == 0);
}
END_TEST

static void pause_sends(bool paused)
{
    scripted_arrival((struct mb_header){0, paused, MB_PACKET_PAUSE}, NULL, 0);
}

static void expect_next_packet(uint32_t kind)
{
    peer.tokens = 1;
    mb_stack_progress(peer.stack);
    ck_assert_uint_eq(peer.tokens, 0);
    ck_assert_uint_eq(peer.header.kind, kind);
}

START_TEST(accesses_pass_paused_sends_and_split_no_message)
{
    static char two_packets[SCRIPTED_PACKET + 1];
    mb_remote remote = {.card = {.window = 9, .owner = 1}};
    mb_request *reqs[3];
    pause_sends(true);
    peer.tokens = 0;
    mb_stack_send(peer.stack, key, two_packets, sizeof two_packets, &reqs[0]);
    mb_stack_get(peer.stack, &remote, 0, two_packets, 1, NULL);
    mb_stack_send(peer.stack, key, "b", 1, &reqs[1]);
    mb_stack_put(peer.stack, &remote, 0, two_packets, sizeof two_packets, NULL);
    mb_stack_send(peer.stack, key, "c", 1, &reqs[2]);
    expect_next_packet(MB_PACKET_GET);
    expect_next_packet(MB_PACKET_PUT);
    pause_sends(false);
    expect_next_packet(MB_PACKET_MORE);
    expect_next_packet(MB_PACKET_FIRST);
    pause_sends(true);
    mb_stack_get(peer.stack, &remote, 0, two_packets, 1, NULL);
    expect_next_packet(MB_PACKET_MORE);
    expect_next_packet(MB_PACKET_GET);
    ck_assert_int_eq(mb_stack_test(peer.stack, reqs[0], NULL), MB_OK);
    pause_sends(false);
    for (int i = 1; i < 3; i++) {
        expect_next_packet(MB_PACKET_EAGER);
        ck_assert_int_eq(peer.payload[0], 'a' + i);
        ck_assert_int_eq(mb_stack_test(peer.stack, reqs[i], NULL), MB_OK);
    }
}
END_TEST

START_TEST(paused_send_fails_with_its_peer)
{
    mb_request *req = NULL;
    pause_sends(true);
    ck_assert_int_eq(mb_stack_send(peer.stack, key, "a", 1, &req), MB_PENDING);
    mb_peer_lose(peer.stack, &peer.stack->peers[1], "it has died");
    ck_assert_int_eq(mb_stack_test(peer.stack, req, NULL), MB_ERR_PEER);
}
END_TEST

START_TEST(window_closed_in_mid_put_is_not_written_again)
{
    char memory[4] = "....";
    struct mb_window_key name;
    mb_window *window = NULL;
    struct mb_wire_access access = {55, 0, sizeof memory};
    mb_stack_window_open(peer.stack, memory, sizeof memory, &name, &window);
    scripted_arrival((struct mb_header){window->handle, 0, MB_PACKET_PUT}, &access, sizeof access);
    scripted_arrival((struct mb_header){.kind = MB_PACKET_MORE}, "ab", 2);
    mb_stack_window_close(peer.stack, window);
    scripted_arrival((struct mb_header){.kind = MB_PACKET_MORE}, "cd", 2);
    ck_assert_mem_eq(memory, "ab..", sizeof memory);
    ck_assert(peer.header.kind == MB_PACKET_DONE && peer.header.context == 1);
}
END_TEST

static mb_status atomic_arrival(const mb_window *window, enum mb_access_kind kind, uint64_t offset,
                                uint64_t operand, uint64_t expected)
{
    struct mb_wire_atomic wire = {{55, offset, sizeof(uint64_t)}, operand, expected};
    return scripted_arrival((struct mb_header){window->handle, kind, MB_PACKET_ATOMIC}, &wire,
                            sizeof wire);
}

START_TEST(owner_answers_an_atomic_only_on_a_whole_word)
{
    uint64_t words[2] = {40, 7};
    struct mb_window_key name;
    mb_window *window = NULL;
    mb_stack_window_open(peer.stack, words, sizeof words, &name, &window);
    atomic_arrival(window, MB_ACCESS_FETCH_ADD, 0, 2, 0);
    ck_assert_mem_eq(peer.payload, &(uint64_t){40}, sizeof(uint64_t));
    atomic_arrival(window, MB_ACCESS_COMPARE_SWAP, 0, 1, 40);
    ck_assert_mem_eq(peer.payload, &(uint64_t){42}, sizeof(uint64_t));
    atomic_arrival(window, MB_ACCESS_COMPARE_SWAP, 8, 9, 7);
    for (uint64_t offset = 4; offset <= sizeof words; offset += 12) {
        atomic_arrival(window, MB_ACCESS_FETCH_ADD, offset, 1, 0);
        ck_assert(peer.header.kind == MB_PACKET_DONE && peer.header.context == MB_ENDED_REFUSED);
    }
    ck_assert_int_eq(atomic_arrival(window, MB_ACCESS_PUT, 0, 1, 0), MB_ERR_PEER);
    ck_assert(words[0] == 42 && words[1] == 9);
}
END_TEST

MB_UNIT_MAIN("proto", scripted_start, scripted_stop,
             sends_with_no_token_wait_in_order_and_can_be_cancelled,
             unmatched_synchronous_send_is_recalled,
             long_send_in_packets_waits_for_its_match_and_can_be_cancelled_midway,
             race_follows_the_quicker_way_and_bounds_unmatched_bytes,
             refused_read_resumes_in_packets_at_its_offset,
             corrupt_packet_loses_the_peer_and_allocates_nothing,
             flood_is_paused_at_the_limit_and_resumed,
             accesses_pass_paused_sends_and_split_no_message, paused_send_fails_with_its_peer,
             window_closed_in_mid_put_is_not_written_again,
             owner_answers_an_atomic_only_on_a_whole_word)
