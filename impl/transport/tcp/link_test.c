/* The tcp link over real sockets on loopback. */
#include "impl/transport/tcp/rig_fixture.h"
#include "impl/util/random.h"
#include <string.h>
#include <unistd.h>

static bool is_single(int rank, int peer)
{
    const struct mb_tcp_peer *state = &rig[rank].link->peers[peer];
    return (state->dialed != NULL) != (state->accepted != NULL);
}

START_TEST(one_host_listens_on_loopback_and_connects_on_first_use)
{
    union mb_tcp_address address = {0};
    socklen_t size = sizeof address;
    ck_assert_int_eq(getsockname(rig[0].link->listener, &address.any, &size), 0);
    ck_assert_uint_eq(ntohl(address.v4.sin_addr.s_addr), INADDR_LOOPBACK);
    rig_send(0, 1, 8);
    RIG_UNTIL(1U << 1, rig[1].got[0] == 1);
    ck_assert(is_single(0, 1) && is_single(1, 0));
    ck_assert_ptr_null(rig[0].link->peers[2].out);
    ck_assert_ptr_null(rig[1].link->peers[0].accepted->buffer);
}
END_TEST

/* Rank 1 has much unread on its own connection when it moves, so rank 0 must hold back. */
START_TEST(simultaneous_connections_keep_order_and_become_one)
{
    rig_send(0, 1, 8);
    for (int i = 0; i < 20; i++)
        rig_send(1, 0, i == 0 ? 8 : 20000);
    RIG_UNTIL(1U << 1, rig[1].got[0] == 1);
    for (int i = 0; i < 3; i++) {
        rig_send(1, 0, 100);
        rig_send(0, 1, 100);
    }
    RIG_UNTIL(RIG_ALL, rig[0].got[1] == 23 && rig[1].got[0] == 4);
    RIG_UNTIL(RIG_ALL, is_single(0, 1) && is_single(1, 0));
    ck_assert_str_eq(rig[0].lost[1], "");
    ck_assert_str_eq(rig[1].lost[0], "");
}
END_TEST

START_TEST(accepted_packets_leave_with_no_further_call)
{
    rig_fill(0, 1);
    ck_assert_ptr_nonnull(rig[0].link->peers[1].out->backlog);
    RIG_UNTIL(1U << 1, rig[1].got[0] == rig[0].sent[1]);
}
END_TEST

static void *close_rank_0(void *unused)
{
    rig_close_rank(0);
    return unused;
}

/* What rank 1 sends to a closed socket would reset it. */
START_TEST(accepted_packets_outlive_a_close)
{
    pthread_t closer;
    rig_fill(0, 1);
    ck_assert_int_eq(pthread_create(&closer, NULL, close_rank_0, NULL), 0);
    while (rig[1].lost[0][0] == '\0') {
        rig_offer(1, 0, 8);
        rig_turn(1U << 1);
    }
    pthread_join(closer, NULL);
    ck_assert_uint_eq(rig[1].got[0], rig[0].sent[1]);
}
END_TEST

START_TEST(a_closed_peer_is_lost_after_what_it_sent)
{
    rig_send(0, 1, 8);
    rig_close_rank(0);
    mb_tcp_ops.watch(rig[1].link, 0);
    mb_tcp_ops.watch(rig[2].link, 0);
    RIG_UNTIL(RIG_ALL, rig[1].lost[0][0] != '\0' && rig[2].lost[0][0] != '\0');
    ck_assert_uint_eq(rig[1].got[0], 1);
    ck_assert_ptr_nonnull(strstr(rig[2].lost[0], "closed or died"));
}
END_TEST

START_TEST(a_batch_is_held_and_a_lone_send_is_not)
{
    rig_send(0, 1, 8);
    RIG_UNTIL(1U << 1, rig[1].got[0] == 1);
    mb_tcp_ops.batch(rig[0].link, true);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(rig_offer(0, 1, 8), MB_OK);
    ck_assert_uint_eq(mb_tcp_ops.progress(rig[1].link), 0);
    mb_tcp_ops.batch(rig[0].link, false);
    for (int i = 0; i < 10; i++) {
        mb_clock_sleep(100 * MB_US);
        ck_assert_int_eq(rig_offer(0, 1, 8), MB_OK);
    }
    RIG_UNTIL(1U << 1, rig[1].got[0] == 111);
}
END_TEST

START_TEST(a_bulk_lands_in_place_and_in_order)
{
    enum { LEN = (24 << 20) + 13 };
    static uint64_t data[LEN / 8 + 1];
    static char into[LEN];
    for (size_t i = 0; i < MB_COUNT(data); i++)
        data[i] = mb_random_mix(i);
    rig[1].place = into;
    rig[1].place_len = LEN;
    rig_send(0, 1, 8);
    struct mb_header header = {.kind = RIG_PLACED};
    ck_assert_int_eq(mb_tcp_ops.send_bulk(rig[0].link, 1, header, data, LEN, &rig[0]), MB_PENDING);
    RIG_UNTIL(RIG_ALL, rig_offer(0, 1, 8) == MB_OK);
    RIG_UNTIL(RIG_ALL, rig[1].got[0] == 2);
    ck_assert(rig[0].done == 1 && rig[0].result == MB_OK);
    ck_assert(rig[1].placed == LEN && memcmp(into, data, LEN) == 0);
    ck_assert_uint_lt(rig[1].copied, LEN / 4);
}
END_TEST

START_TEST(a_bulk_to_a_closed_peer_ends_once)
{
    static char data[24 << 20];
    struct mb_header header = {.kind = RIG_PLACED};
    rig_send(0, 1, 8);
    ck_assert_int_eq(mb_tcp_ops.send_bulk(rig[0].link, 1, header, data, sizeof data, &rig[0]),
                     MB_PENDING);
    rig_close_rank(1);
    RIG_UNTIL(RIG_ALL, rig[0].lost[1][0] != '\0');
    ck_assert(rig[0].done == 1 && rig[0].result == MB_ERR_PEER);
}
END_TEST

/* Connect to rank 0 from outside the link. */
static int call(const void *bytes, size_t len)
{
    const union mb_tcp_address *address = &rig[1].link->peers[0].address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_ge(fd, 0);
    ck_assert_int_eq(connect(fd, &address->any, sizeof address->v4), 0);
    ck_assert_int_eq(send(fd, bytes, len, 0), len);
    return fd;
}

static bool is_dropped(int fd)
{
    char byte;
    ssize_t got = recv(fd, &byte, 1, MSG_DONTWAIT);
    return got == 0 || (got < 0 && errno == ECONNRESET);
}

static void expect_dropped(int fd)
{
    RIG_UNTIL(1U << 0, is_dropped(fd));
    close(fd);
}

static void expect_job_goes_on(void)
{
    rig_send(1, 0, 100);
    RIG_UNTIL(RIG_ALL, rig[0].got[1] == 1);
    ck_assert_str_eq(rig[0].lost[1], "");
}

struct opening {
    struct mb_tcp_hello hello;
    struct mb_tcp_frame frame;
};

static struct opening opening_of(uint16_t rank)
{
    return (struct opening){{MB_TCP_MAGIC, rank, 0, "the secret"}, {{0}, 0, rank, MB_TCP_DATA}};
}

START_TEST(strangers_are_dropped)
{
    static const char request[] = "GET / HTTP/1.1\r\nHost: localhost\r\nAccept: text/plain\r\n\r\n";
    struct opening wrong[] = {opening_of(1), opening_of(RIG_RANKS), opening_of(0), opening_of(1)};
    wrong[0].hello.secret[MB_SECRET_BYTES - 1] ^= 1;
    wrong[3].hello.target = 2;
    expect_dropped(call(request, sizeof request));
    for (size_t i = 0; i < MB_COUNT(wrong); i++)
        expect_dropped(call(&wrong[i], sizeof wrong[i]));
    close(call("mb", 2));
    ck_assert_uint_eq(rig[0].got[1], 0);
    expect_job_goes_on();
    RIG_UNTIL(RIG_ALL, rig[0].link->stranger_count == 0);
}
END_TEST

START_TEST(silent_strangers_do_not_crowd_out_a_rank)
{
    int fds[100];
    for (size_t i = 0; i < MB_COUNT(fds); i++)
        fds[i] = call("", 0);
    expect_job_goes_on();
    ck_assert_uint_lt(rig[0].link->stranger_count, MB_COUNT(fds));
    expect_dropped(fds[0]);
    for (size_t i = 1; i < MB_COUNT(fds); i++)
        close(fds[i]);
}
END_TEST

START_TEST(a_second_connection_cannot_replace_a_rank)
{
    struct opening again = opening_of(1);
    expect_job_goes_on();
    expect_dropped(call(&again, sizeof again));
    rig_send(1, 0, 8);
    RIG_UNTIL(RIG_ALL, rig[0].got[1] == 2);
}
END_TEST

START_TEST(garbage_after_the_secret_loses_that_peer_alone)
{
    struct opening garbled = opening_of(2);
    garbled.frame.left = UINT32_MAX;
    expect_dropped(call(&garbled, sizeof garbled));
    ck_assert_ptr_nonnull(strstr(rig[0].lost[2], "corrupt"));
    expect_job_goes_on();
}
END_TEST

MB_UNIT_MAIN("tcp link", rig_open, rig_close,
             one_host_listens_on_loopback_and_connects_on_first_use,
             simultaneous_connections_keep_order_and_become_one,
             accepted_packets_leave_with_no_further_call, accepted_packets_outlive_a_close,
             a_closed_peer_is_lost_after_what_it_sent, a_batch_is_held_and_a_lone_send_is_not,
             a_bulk_lands_in_place_and_in_order, a_bulk_to_a_closed_peer_ends_once,
             strangers_are_dropped, silent_strangers_do_not_crowd_out_a_rank,
             a_second_connection_cannot_replace_a_rank,
             garbage_after_the_secret_loses_that_peer_alone)
