/* One trial of mb_traffic_check(), on a rank.
 *
 * The counters are the host's, and others use its ports too. So a trial has two halves of equal
 * length: the counters must rise by the payload while it moves, and must not while the ranks rest.
 */
#include "harness/rank/traffic.h"
#include "harness/host/ports.h"
#include "harness/rank.h"
#include "impl/util/clock.h"
#include "support/json.h"
#include <string.h>

#define LARGEST_PIECE (64 << 10)

/* Some drivers bring their counters up to date only every second or two. */
#define COUNTER_LAG (2500 * MB_MS)
#define COUNTER_PAUSE (100 * MB_MS)

static json_t *counted_since(const json_t *before)
{
    json_t *counters = mb_ports_count();
    const char *port;
    json_t *pair;
    json_object_foreach (counters, port, pair)
        for (size_t i = 0; i < 2; i++)
            json_integer_set(json_array_get(pair, i), mb_ports_counted(counters, port, i) -
                                                          mb_ports_counted(before, port, i));
    return counters;
}

/* The ports that must count the payload. */
struct watch {
    json_t *ports;    /* as from mb_ports_find(); NULL for all but loopback */
    bool is_decisive; /* they all have counters, so a shortfall means another path */
    bool may_lag;
    json_int_t due; /* bytes in each direction */
};

static bool all_have_counters(const json_t *ports, const json_t *counters)
{
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port)
        if (json_object_get(counters, json_string_value(port)) == NULL)
            return false;
    return true;
}

static struct watch choose_watch(const char *asked, const char *named, const json_t *counters)
{
    json_t *ports = mb_ports_find(asked != NULL ? asked : named);
    bool is_decisive = json_object_get(ports, "absent") == NULL &&
                       all_have_counters(json_object_get(ports, "rdma"), counters);
    if (asked == NULL && !is_decisive) {
        json_decref(ports);
        return (struct watch){.may_lag = true};
    }
    return (struct watch){ports, is_decisive, .may_lag = asked == NULL || strcmp(asked, "lo") != 0};
}

static json_int_t sum(const json_t *counters, const json_t *ports, size_t direction)
{
    json_int_t bytes = 0;
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port)
        bytes += mb_ports_counted(counters, json_string_value(port), direction);
    return bytes;
}

static json_int_t watched(const struct watch *watch, json_t *counters, size_t direction)
{
    if (watch->ports != NULL) {
        /* IP over InfiniBand is counted by both the interface and the port. */
        json_int_t net = sum(counters, json_object_get(watch->ports, "net"), direction);
        json_int_t rdma = sum(counters, json_object_get(watch->ports, "rdma"), direction);
        return net > rdma ? net : rdma;
    }
    json_int_t bytes = 0;
    const char *port;
    json_t *pair;
    json_object_foreach (counters, port, pair)
        bytes += strcmp(port, "lo") != 0 ? mb_ports_counted(counters, port, direction) : 0;
    return bytes;
}

static bool has_payload(const struct watch *watch, json_t *counters)
{
    return watched(watch, counters, 0) >= watch->due && watched(watch, counters, 1) >= watch->due;
}

static void rest(struct mb_rank *rank, uint64_t ns)
{
    for (uint64_t pause; ns > 0; ns -= pause) {
        pause = mb_min(ns, COUNTER_PAUSE / 10);
        mb_clock_sleep(pause);
        mb_rank_step(rank);
    }
}

/* The ring is ranks in rising order. Its even places send first, so that no send waits for ever. */
static void pass_payload(struct mb_rank *rank, const json_t *ring, size_t place)
{
    static char piece[LARGEST_PIECE];
    mb_ep *ep = mb_rank_ep(rank);
    size_t count = json_array_size(ring);
    int next = (int)json_integer_value(json_array_get(ring, (place + 1) % count));
    int last = (int)json_integer_value(json_array_get(ring, (place + count - 1) % count));
    size_t len = mb_min(sizeof piece, mb_ep_attr(ep)->max_message);
    for (size_t done = 0; done < MB_TRAFFIC_PAYLOAD; done += len) {
        for (size_t leg = 0; leg < 2; leg++) {
            mb_status status = leg == place % 2
                                   ? mb_send_wait(ep, mb_key_of(0, next, 1), piece, len)
                                   : mb_recv_wait(ep, mb_key_of(0, last, 1), piece, len, NULL);
            if (status != MB_OK) {
                fprintf(stderr, "%s\n", mb_last_error());
                mb_rank_abandon(rank);
            }
        }
        mb_rank_step(rank);
    }
}

static json_t *await_counters(struct mb_rank *rank, const struct watch *watch, const json_t *before,
                              bool *lagged)
{
    json_t *counters = counted_since(before);
    *lagged = watch->may_lag && !has_payload(watch, counters);
    uint64_t deadline = mb_clock_ns() + COUNTER_LAG;
    while (*lagged && !has_payload(watch, counters) && mb_clock_ns() < deadline) {
        rest(rank, COUNTER_PAUSE);
        json_decref(counters);
        counters = counted_since(before);
    }
    return counters;
}

static bool stays_quiet(struct mb_rank *rank, const struct watch *watch, uint64_t ns)
{
    json_t *before = mb_ports_count();
    rest(rank, ns);
    json_t *counters = counted_since(before);
    bool is_quiet = watched(watch, counters, 0) < watch->due / 4 &&
                    watched(watch, counters, 1) < watch->due / 4;
    json_decref(counters);
    json_decref(before);
    return is_quiet;
}

static json_t *take_part(struct mb_rank *rank, const json_t *args, size_t place)
{
    json_t *before = mb_ports_count();
    uint64_t began = mb_clock_ns();
    struct watch watch = choose_watch(json_string_value(json_object_get(args, "device")),
                                      mb_ep_attr(mb_rank_ep(rank))->device, before);
    watch.due = MB_TRAFFIC_PAYLOAD * mb_field_integer(args, "senders");
    mb_rank_barrier(rank);
    pass_payload(rank, json_object_get(args, "ring"), place);
    mb_rank_barrier(rank);
    uint64_t took = mb_clock_ns() - began;
    bool lagged;
    json_t *counters = await_counters(rank, &watch, before, &lagged);
    enum mb_traffic_finding finding = watch.is_decisive ? MB_TRAFFIC_SHORT : MB_TRAFFIC_UNCOUNTED;
    if (has_payload(&watch, counters))
        finding = stays_quiet(rank, &watch, took + (lagged ? COUNTER_LAG : 0)) ? MB_TRAFFIC_COUNTED
                                                                               : MB_TRAFFIC_BUSY;
    json_decref(watch.ports);
    json_decref(before);
    return json_pack("{si so}", "finding", finding, "counters", counters);
}

MB_TASK(traffic)
{
    mb_rank_label(rank, "swapping a payload for the port counters");
    size_t place;
    json_t *member;
    json_array_foreach (json_object_get(args, "ring"), place, member)
        if (json_integer_value(member) == mb_rank_id(rank))
            return take_part(rank, args, place);
    mb_rank_barrier(rank);
    mb_rank_barrier(rank);
    return NULL;
}
