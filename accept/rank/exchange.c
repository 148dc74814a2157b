#include "accept/rank/exchange.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "results/stats/stats.h"
#include "support/buffers.h"
#include "support/memory.h"
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SHORTEST_NAP (50 * MB_US)
#define LONGEST_NAP MB_MS
#define FEWEST_TRIPS 8
#define MOST_TRIPS 100000

enum { TAG_DATA = 1, TAG_SIGNAL, TAG_PING };

void mb_exchange_open(struct mb_exchange *s, struct mb_rank *rank, const json_t *args,
                      size_t buffer_bytes)
{
    *s = (struct mb_exchange){
        .rank = rank,
        .ep = mb_rank_ep(rank),
        .me = mb_rank_id(rank),
        .naps = json_is_true(json_object_get(args, "naps")),
        .hosts = mb_memory_or_exit(calloc((size_t)mb_rank_count(rank), sizeof *s->hosts)),
        .seed = (uint64_t)mb_field_integer(args, "seed"),
    };
    s->bytes = mb_min((size_t)mb_field_integer(args, "bytes"), mb_ep_attr(s->ep)->max_message);
    s->room = mb_min(mb_max(buffer_bytes / s->bytes, 2), MB_EXCHANGE_MOST);
    s->out = mb_memory_or_exit(mb_buffer_alloc_pages(s->room * s->bytes));
    s->in = mb_memory_or_exit(mb_buffer_alloc_pages(s->room * s->bytes));
    struct mb_line name = mb_host_name();
    mb_rank_allgather(rank, &name, sizeof name, s->hosts);
}

void mb_exchange_close(struct mb_exchange *s)
{
    mb_buffer_free_pages(s->out);
    mb_buffer_free_pages(s->in);
    free(s->hosts);
}

void mb_exchange_must(const struct mb_exchange *s, mb_status status)
{
    if (status >= MB_OK)
        return;
    fprintf(stderr, "%s\n", mb_last_error());
    mb_rank_abandon(s->rank);
}

void mb_exchange_corrupt(const struct mb_exchange *s, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    mb_rank_emit(s->rank, json_pack("{so}", "corrupt", mb_json_text(text)));
    mb_rank_abandon(s->rank);
}

/* After a fruitless poll. A nap is a small share of the wait so far. */
static void rest(const struct mb_exchange *s, uint64_t *since)
{
    if (!s->naps)
        return;
    uint64_t now = mb_clock_ns();
    if (mb_progress(s->ep) != 0 || *since == 0)
        *since = now;
    else
        mb_clock_sleep(mb_min(mb_max((now - *since) / 4, SHORTEST_NAP), LONGEST_NAP));
}

/* req may be NULL. Returns the bytes that a receive got. */
static size_t await(const struct mb_exchange *s, mb_request *req)
{
    struct mb_envelope envelope = {0};
    mb_status status = MB_OK;
    for (uint64_t since = 0;
         req != NULL && (status = mb_test(s->ep, req, &envelope)) == MB_PENDING;)
        rest(s, &since);
    mb_exchange_must(s, status);
    mb_rank_step(s->rank);
    return envelope.length;
}

static mb_request *post(const struct mb_exchange *s, bool sends, int peer, uint64_t tag, void *buf,
                        size_t len)
{
    struct mb_key key = mb_key_of(0, peer, tag);
    mb_request *req = NULL;
    mb_status status;
    for (uint64_t since = 0; (status = sends ? mb_send(s->ep, key, buf, len, &req)
                                             : mb_recv(s->ep, key, buf, len, &req)) == MB_ERR_AGAIN;
         rest(s, &since))
        mb_progress(s->ep);
    mb_exchange_must(s, status);
    return req;
}

void mb_exchange_signal(const struct mb_exchange *s, int to)
{
    await(s, post(s, true, to, TAG_SIGNAL, NULL, 0));
}

mb_request *mb_exchange_expect(const struct mb_exchange *s, int from)
{
    return post(s, false, from, TAG_SIGNAL, NULL, 0);
}

/* A few are in flight at a time, since a queue may be short and a provider may hold up what follows
 * a message with no receive. */
static void run_pass(const struct mb_exchange *s, const struct mb_burst *burst)
{
    enum { WINDOW = 16 };
    mb_request *sends[WINDOW] = {NULL}, *receives[WINDOW] = {NULL};
    for (size_t i = 0; i < burst->count + WINDOW; i++) {
        size_t slot = i % WINDOW;
        if (receives[slot] != NULL && await(s, receives[slot]) != s->bytes)
            mb_exchange_corrupt(s, "a message from %s to %s lost its end",
                                s->hosts[burst->from].text, s->hosts[s->me].text);
        await(s, sends[slot]);
        sends[slot] = receives[slot] = NULL;
        if (i < burst->count && burst->from != MB_NOBODY)
            receives[slot] = post(s, false, burst->from, TAG_DATA, s->in + i * s->bytes, s->bytes);
        if (i < burst->count && burst->to != MB_NOBODY)
            sends[slot] = post(s, true, burst->to, TAG_DATA, s->out + i * s->bytes, s->bytes);
    }
}

uint64_t mb_exchange_burst(struct mb_exchange *s, struct mb_burst burst)
{
    size_t len = burst.count * s->bytes;
    s->seed = mb_random_mix(s->seed + 1);
    if (burst.to != MB_NOBODY)
        mb_buffer_fill(s->out, (struct mb_payload){s->seed + (uint64_t)s->me, len});
    if (burst.from != MB_NOBODY)
        mb_buffer_set(s->in, MB_POISON, len);
    mb_request *go = burst.to != MB_NOBODY ? mb_exchange_expect(s, burst.to) : NULL;
    mb_rank_barrier(s->rank);
    /* Nothing is sent before the receiver's clock runs, so no figure is too good. */
    uint64_t began = mb_clock_ns();
    if (burst.from != MB_NOBODY)
        mb_exchange_signal(s, burst.from);
    await(s, go);
    for (size_t pass = 0; pass < burst.passes; pass++)
        run_pass(s, &burst);
    uint64_t took = mb_clock_ns() - began;
    if (burst.from == MB_NOBODY)
        return took;
    size_t at =
        mb_buffer_check(s->in, (struct mb_payload){s->seed + (uint64_t)burst.from, len}, len);
    if (at < len)
        mb_exchange_corrupt(s, "byte %zu of a message of %zu from %s to %s is wrong", at % s->bytes,
                            s->bytes, s->hosts[burst.from].text, s->hosts[s->me].text);
    return took;
}

uint64_t mb_exchange_greatest(const struct mb_exchange *s, uint64_t value)
{
    int ranks = mb_rank_count(s->rank);
    uint64_t *all = mb_memory_or_exit(calloc((size_t)ranks, sizeof *all));
    mb_rank_allgather(s->rank, &value, sizeof value, all);
    for (int i = 0; i < ranks; i++)
        value = mb_max(value, all[i]);
    free(all);
    return value;
}

/* The word goes out and comes back. It counts the trips, and is 0 in the last. */
static uint64_t round_trip(struct mb_exchange *s, int peer, bool leads, uint64_t word)
{
    uint64_t got = 0;
    mb_request *receive = post(s, false, peer, TAG_PING, s->in, sizeof got);
    if (leads) {
        mb_buffer_write(s->out, &word, sizeof word);
        await(s, post(s, true, peer, TAG_PING, s->out, sizeof word));
    }
    await(s, receive);
    mb_buffer_read(s->in, &got, sizeof got);
    if (got != word && (leads || got != 0))
        mb_exchange_corrupt(s, "a message of 8 bytes from %s to %s is wrong", s->hosts[peer].text,
                            s->hosts[s->me].text);
    if (!leads)
        await(s, post(s, true, peer, TAG_PING, s->in, sizeof got));
    return got;
}

struct mb_latency mb_exchange_latency(struct mb_exchange *s, int peer, bool leads, uint64_t ns)
{
    if (!leads) {
        for (uint64_t word = 1; round_trip(s, peer, false, word) != 0;)
            word++;
        return (struct mb_latency){NAN, NAN};
    }
    double *times = mb_memory_or_exit(calloc(MOST_TRIPS, sizeof *times));
    size_t count = 0;
    for (uint64_t now = mb_clock_ns(), end = now + ns;
         count < FEWEST_TRIPS || (now < end && count < MOST_TRIPS); count++) {
        uint64_t before = now;
        round_trip(s, peer, true, count + 1);
        now = mb_clock_ns();
        times[count] = (double)(now - before) / 2;
    }
    round_trip(s, peer, true, 0);
    mb_stats_sort(times, count);
    struct mb_latency latency = {mb_stats_percentile(times, count, 0.5),
                                 mb_stats_percentile(times, count, 0.99)};
    free(times);
    return latency;
}

void mb_exchange_collective(const struct mb_exchange *s, mb_group *group,
                            const struct mb_coll_desc *desc)
{
    mb_coll *coll = NULL;
    mb_status status = s->naps ? mb_coll_post(group, desc, &coll) : mb_coll_run(group, desc);
    for (uint64_t since = 0; status == MB_PENDING && (status = mb_coll_test(coll)) == MB_PENDING;)
        rest(s, &since);
    mb_exchange_must(s, status);
    mb_rank_step(s->rank);
}
