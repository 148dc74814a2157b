/* Several threads that use one endpoint at once. They only gather what they see, and the main
 * thread judges it. */
#include "conformance/rank/scene.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define THREADED .rule = "threads.safe", .threads = true
#define THREADS 4
#define WINDOW 8
#define LONGEST (70 * MB_KIB)

/* What the threads of a rank share. A message's first bytes say which of all the messages it is. */
struct team {
    struct mb_case *c;
    size_t each; /* messages that each sending thread sends */
    bool shares; /* any receiving thread may take any message; otherwise each has its own tag */
    bool claims;
    bool cancels;
    atomic_size_t tickets; /* messages that some thread has undertaken to receive */
    atomic_uchar *received;
};

struct worker {
    struct team *team;
    size_t index;
    bool sends;
    pthread_t thread;
    unsigned char *buffers; /* WINDOW of LONGEST bytes */
    size_t done;
};

static _Atomic(const char *) broken; /* what the first thread to fail had expected */
static char broken_seen[256];

/* Returns holds. */
static bool verify(bool holds, const char *expected, const char *seen)
{
    const char *none = NULL;
    if (!holds && atomic_compare_exchange_strong(&broken, &none, expected))
        snprintf(broken_seen, sizeof broken_seen, "%s", seen);
    return holds;
}

/* Threads outnumber processors, so each fruitless poll gives way. False once one has failed. */
static bool give_way(void)
{
    sched_yield();
    return atomic_load(&broken) == NULL;
}

static size_t length_of(const struct mb_case *c, uint32_t number)
{
    return mb_case_fit(c, number % 16 == 0 ? LONGEST : sizeof number + number % 200);
}

static struct mb_payload body_of(const struct mb_case *c, uint32_t number)
{
    return mb_case_payload(c, number, length_of(c, number) - sizeof number);
}

static mb_status finish(struct worker *w, mb_status status, mb_request *request,
                        struct mb_envelope *envelope)
{
    while (status == MB_PENDING &&
           (status = mb_test(mb_case_ep(w->team->c), request, envelope)) == MB_PENDING &&
           give_way())
        continue;
    mb_case_step(w->team->c);
    return status;
}

static bool must_retry(struct worker *w, mb_status status)
{
    if (status != MB_ERR_AGAIN && status != MB_NO_MATCH)
        return false;
    mb_progress(mb_case_ep(w->team->c));
    return give_way();
}

static bool send_window(struct worker *w)
{
    struct mb_case *c = w->team->c;
    struct mb_key to = mb_case_key(c, 1 - mb_case_rank(c), w->team->shares ? 0 : w->index);
    mb_request *requests[WINDOW] = {0};
    mb_status statuses[WINDOW];
    for (size_t i = 0; i < WINDOW; i++) {
        uint32_t number = w->index * w->team->each + w->done++;
        unsigned char *buf = w->buffers + i * LONGEST;
        mb_buffer_write(buf, &number, sizeof number);
        mb_buffer_fill(buf + sizeof number, body_of(c, number));
        do
            statuses[i] = mb_send(mb_case_ep(c), to, buf, length_of(c, number), &requests[i]);
        while (must_retry(w, statuses[i]));
    }
    bool sent = true;
    for (size_t i = 0; i < WINDOW && sent; i++) {
        mb_status status = finish(w, statuses[i], requests[i], NULL);
        sent = verify(status == MB_OK, "every send to succeed", mb_status_name(status));
    }
    return sent;
}

static mb_status receive_once(struct worker *w, struct mb_envelope *envelope, bool cancels)
{
    struct mb_case *c = w->team->c;
    mb_ep *ep = mb_case_ep(c);
    struct mb_key from = mb_case_key(c, 1 - mb_case_rank(c), w->team->shares ? 0 : w->index);
    from = mb_key_in_form(c, from, w->team->shares ? w->index % 4 : w->index % 2);
    size_t room = mb_case_fit(c, LONGEST);
    mb_request *request = NULL;
    mb_message *message = NULL;
    struct mb_envelope claimed = mb_poison_envelope();
    mb_status status = MB_OK;
    while (w->team->claims && must_retry(w, status = mb_claim(ep, from, &claimed, &message)))
        continue;
    if (status != MB_OK)
        return status;
    do
        status = message != NULL ? mb_message_recv(ep, message, w->buffers, room, &request)
                                 : mb_recv(ep, from, w->buffers, room, &request);
    while (must_retry(w, status));
    if (cancels && status == MB_PENDING)
        mb_cancel(ep, request);
    *envelope = mb_poison_envelope();
    status = finish(w, status, request, envelope);
    if (status == MB_OK && message != NULL)
        verify(claimed.source == envelope->source && claimed.tag == envelope->tag &&
                   claimed.length == envelope->length,
               "a matched probe to report the message that it claims",
               "another source, tag or length");
    return status;
}

static bool receive(struct worker *w)
{
    struct team *team = w->team;
    struct mb_envelope envelope;
    uint32_t number = UINT32_MAX;
    mb_buffer_write(w->buffers, &number, sizeof number);
    mb_status status = receive_once(w, &envelope, team->cancels);
    if (team->cancels && status == MB_ERR_CANCELLED)
        status = receive_once(w, &envelope, false);
    if (!verify(status == MB_OK, "every receive to succeed", mb_status_name(status)))
        return false;
    mb_buffer_read(w->buffers, &number, sizeof number);
    struct mb_payload body = body_of(team->c, number);
    size_t next = w->index * team->each + w->done++;
    return verify(number < THREADS * team->each && envelope.length == length_of(team->c, number) &&
                      envelope.source == 1 - mb_case_rank(team->c) &&
                      envelope.tag == mb_case_tag(team->c, team->shares ? 0 : w->index) &&
                      mb_buffer_check(w->buffers + sizeof number, body, body.len) == body.len,
                  "the message as it was sent", "another length, source, tag or content") &&
           verify(atomic_fetch_add(&team->received[number], 1) == 0,
                  "each message to be taken once", "one taken twice") &&
           verify(team->shares || number == next,
                  "a thread's messages in the order that it sent them", "another order");
}

static void *work(void *context)
{
    struct worker *w = context;
    struct team *team = w->team;
    if (w->sends)
        while (w->done < team->each && send_window(w))
            continue;
    else if (team->shares)
        while (atomic_fetch_add(&team->tickets, 1) < THREADS * team->each && receive(w))
            continue;
    else
        while (w->done < team->each && receive(w))
            continue;
    return NULL;
}

/* With both_ways each rank has sending and receiving threads; otherwise only its own part's. */
static void run_team(struct mb_case *c, struct team team, bool both_ways)
{
    team.c = c;
    team.each = WINDOW * mb_case_amount(c, 40, 3);
    team.received = mb_case_scratch(c, THREADS * team.each);
    struct worker workers[2 * THREADS];
    size_t count = both_ways ? 2 * THREADS : THREADS;
    mb_case_label(c, "waiting for its threads");
    for (size_t i = 0; i < count; i++) {
        workers[i] = (struct worker){.team = &team,
                                     .index = i % THREADS,
                                     .sends = both_ways ? i < THREADS : mb_case_sends(c),
                                     .buffers = mb_case_buffer(c, WINDOW * LONGEST)};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            mb_case_out_of_memory(c, WINDOW * LONGEST);
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    const char *expected = atomic_load(&broken);
    if (expected != NULL)
        mb_case_require(c, mb_case_expect(c, "threads", false, expected, "%s", broken_seen));
    for (size_t i = 0; i < THREADS * team.each && !workers[count - 1].sends; i++)
        mb_case_expect_equal(c, "taken_once", "times that a message is taken:", team.received[i],
                             1);
}

MB_CASE(threads, each_keeps_its_order, THREADED, .needs = MB_CAP_ORDER)
{
    run_team(c, (struct team){0}, true);
}

MB_CASE(threads, share_receives, THREADED)
{
    run_team(c, (struct team){.shares = true}, false);
}

MB_CASE(threads, share_matched_probes, THREADED, .needs = MB_CAP_CLAIM)
{
    run_team(c, (struct team){.shares = true, .claims = true}, false);
}

MB_CASE(threads, cancel_while_others_progress, THREADED, .needs = MB_CAP_CANCEL)
{
    run_team(c, (struct team){.shares = true, .cancels = true}, false);
}
