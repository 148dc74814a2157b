/* Admitting a job's processes, and nobody else. */
#include "harness/control/listener.h"
#include "harness/control/protocol.h"
#include "impl/util/siphash.h"

#include "tests/unit.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mb_listener listener;
static int admitted;

static void open_listener(void)
{
    setenv("MB_CONTROL_DEVICE", "lo", 1);
    ck_assert_int_eq(mb_listener_open(&listener, 1, true), MB_OK);
}

static void close_listener(void)
{
    mb_listener_close(&listener);
}

#define INVITED 7

static void admit(void *context, struct mb_channel channel, const struct mb_caller *who)
{
    (void)context;
    admitted += who->rank == INVITED ? 1 : 100;
    mb_channel_close(&channel);
}

static void serve_once(void)
{
    struct pollfd wanted[2 + MB_TICKET_ADDRESSES + MB_LISTENER_SPARE];
    poll(wanted, mb_listener_poll(&listener, wanted), 10);
    ck_assert_int_eq(mb_listener_serve(&listener, wanted, admit, NULL), MB_OK);
}

static struct mb_channel connect_to_listener(void)
{
    struct sockaddr_in address = {
        AF_INET, htons(listener.ticket.port), {htonl(INADDR_LOOPBACK)}, {0}};
    struct mb_channel channel = mb_channel_of(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(channel.fd, (struct sockaddr *)&address, sizeof address) != 0)
        mb_channel_close(&channel);
    return channel;
}

static void expect_dropped(struct mb_channel *stranger)
{
    while (stranger->fd >= 0) {
        serve_once();
        mb_channel_move(stranger);
    }
    mb_channel_close(stranger);
    ck_assert_int_eq(admitted, 0);
}

static void expect_admitted_from(const char *host)
{
    int before = admitted;
    if (fork() == 0) {
        struct mb_channel channel;
        if (host != NULL)
            snprintf(listener.ticket.host, sizeof listener.ticket.host, "%s", host);
        _exit(mb_listener_call(&listener.ticket, &(struct mb_caller){.rank = INVITED}, &channel) !=
              MB_OK);
    }
    while (admitted == before)
        serve_once();
    int status;
    wait(&status);
    ck_assert_int_eq(status, 0);
    ck_assert_int_eq(admitted, before + 1);
}

START_TEST(the_tcp_port_is_shut_until_it_is_needed)
{
    ck_assert_int_eq(connect_to_listener().fd, -1);
    expect_admitted_from(NULL);
    mb_listener_open_remote(&listener);
    expect_admitted_from("elsewhere");
}
END_TEST

/* Challenge the listener as a caller does, and return the proof that it gives. */
static struct mb_proof challenge_listener(struct mb_call *call)
{
    struct mb_frame greeting;
    struct mb_proof proof;
    *call = (struct mb_call){connect_to_listener(), {.called = listener.ticket.addresses[0]}};
    mb_channel_send(&call->channel, MB_MSG_GREETING, call->challenge.of_caller, MB_CHALLENGE_BYTES);
    while (!mb_channel_take(&call->channel, &greeting)) {
        serve_once();
        mb_channel_move(&call->channel);
    }
    memcpy(&proof, greeting.data, sizeof proof);
    memcpy(call->challenge.of_supervisor, greeting.data + sizeof proof, MB_CHALLENGE_BYTES);
    ck_assert(mb_ticket_check(&listener.ticket, &call->challenge, MB_MSG_GREETING, &greeting));
    return proof;
}

static void expect_hello_dropped(struct mb_call *call, struct mb_proof proof)
{
    char hello[sizeof proof + 2];
    memcpy(hello, &proof, sizeof proof);
    hello[sizeof proof] = '{';
    hello[sizeof proof + 1] = '}';
    mb_channel_send(&call->channel, MB_MSG_HELLO, hello, sizeof hello);
    expect_dropped(&call->channel);
}

START_TEST(a_wrong_proof_or_garbage_is_dropped)
{
    mb_listener_open_remote(&listener);
    struct mb_call call;
    struct mb_proof the_listeners_own = challenge_listener(&call);
    expect_hello_dropped(&call, the_listeners_own);
    struct mb_proof an_old_one = mb_ticket_prove(&listener.ticket, &call.challenge, MB_MSG_HELLO);
    challenge_listener(&call);
    expect_hello_dropped(&call, an_old_one);
    challenge_listener(&call);
    struct mb_ticket other = listener.ticket;
    other.secret[MB_TICKET_SECRET - 1] = other.secret[MB_TICKET_SECRET - 1] == '0' ? '1' : '0';
    expect_hello_dropped(&call, mb_ticket_prove(&other, &call.challenge, MB_MSG_HELLO));
    challenge_listener(&call);
    call.challenge.called.s6_addr[15]++;
    expect_hello_dropped(&call, mb_ticket_prove(&listener.ticket, &call.challenge, MB_MSG_HELLO));
    struct mb_channel stranger = connect_to_listener();
    ck_assert_int_gt(dprintf(stranger.fd, "GET / HTTP/1.0\r\n\r\n"), 0);
    expect_dropped(&stranger);
    expect_admitted_from("elsewhere");
}
END_TEST

START_TEST(a_caller_tells_nothing_to_a_listener_without_the_secret)
{
    if (fork() == 0) {
        struct mb_channel channel;
        listener.ticket.secret[0] = listener.ticket.secret[0] == '0' ? '1' : '0';
        _exit(mb_listener_call(&listener.ticket, &(struct mb_caller){0}, &channel) != MB_ERR_PEER);
    }
    int status;
    while (waitpid(-1, &status, WNOHANG) == 0)
        serve_once();
    ck_assert_int_eq(status, 0);
}
END_TEST

START_TEST(a_given_port_serves_one_job_after_another)
{
    unsigned port = listener.ticket.port;
    char text[16];
    snprintf(text, sizeof text, "%u", port);
    setenv("MB_CONTROL_PORTS", text, 1);
    for (int job = 0; job < 2; job++) {
        close_listener();
        open_listener();
        ck_assert_uint_eq(listener.ticket.port, port);
        expect_admitted_from("elsewhere");
    }
    struct mb_listener second;
    ck_assert_int_eq(mb_listener_open(&second, 1, true), MB_ERR_SYSTEM);
    mb_listener_close(&second);
    static const char *const wrong[] = {"0", "9-8", "1-65536", "80,81", "-5", "http"};
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
        setenv("MB_CONTROL_PORTS", wrong[i], 1);
        ck_assert_int_eq(mb_listener_open(&second, 1, true), MB_ERR_ARG);
        mb_listener_close(&second);
    }
    unsetenv("MB_CONTROL_PORTS");
}
END_TEST

/* The example in the appendix of the paper that defines it. */
START_TEST(siphash_gives_the_published_value)
{
    static const uint64_t key[] = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
    static const char message[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    ck_assert_uint_eq(mb_siphash(key, message, sizeof message), 0xa129ca6149be45e5);
}
END_TEST

START_TEST(silent_callers_do_not_keep_a_rank_out)
{
    mb_listener_open_remote(&listener);
    for (size_t i = 0; i < 2 * listener.caller_count; i++) {
        ck_assert_int_ge(connect_to_listener().fd, 0);
        serve_once();
    }
    expect_admitted_from("elsewhere");
}
END_TEST

START_TEST(a_ticket_reads_back_and_a_cut_one_does_not)
{
    struct mb_ticket_text text = mb_ticket_format(&listener.ticket);
    struct mb_ticket ticket;
    ck_assert(mb_ticket_parse(text.text, strlen(text.text), &ticket));
    ck_assert_mem_eq(mb_ticket_format(&ticket).text, text.text, strlen(text.text) + 1);
    for (size_t len = 0; len <= MB_TICKET_ID + MB_TICKET_SECRET + strlen(listener.ticket.host);
         len++)
        ck_assert(!mb_ticket_parse(text.text, len, &ticket));
}
END_TEST

START_TEST(a_frame_is_whole_only_with_its_last_byte)
{
    static const char bytes[] = "\0\0\0\3\0\0\0\7abc";
    struct mb_frame frame;
    for (size_t len = 0; len < sizeof bytes - 1; len++)
        ck_assert_int_eq(mb_frame_parse(bytes, len, 3, &frame), MB_FRAME_PARTIAL);
    ck_assert_int_eq(mb_frame_parse(bytes, sizeof bytes, 2, &frame), MB_FRAME_GARBLED);
    ck_assert_int_eq(mb_frame_parse(bytes, sizeof bytes - 1, 3, &frame), MB_FRAME_WHOLE);
    ck_assert_uint_eq(frame.kind, 7);
    ck_assert_mem_eq(frame.data, "abc", frame.len);
}
END_TEST

MB_UNIT_MAIN("listener", open_listener, close_listener, the_tcp_port_is_shut_until_it_is_needed,
             a_wrong_proof_or_garbage_is_dropped,
             a_caller_tells_nothing_to_a_listener_without_the_secret,
             a_given_port_serves_one_job_after_another, siphash_gives_the_published_value,
             silent_callers_do_not_keep_a_rank_out, a_ticket_reads_back_and_a_cut_one_does_not,
             a_frame_is_whole_only_with_its_last_byte)
