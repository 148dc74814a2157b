/* The task that measures a pair of hosts, each way in turn, and checks every byte. Each rank's
 * result has its "host", the B/s that it "received", its "port", and with "describe" its "facts".
 * Rank 0 has the "latency". One whose ports did not count the bytes has "strayed". */
#include "accept/rank/exchange.h"
#include "harness/host/ports.h"
#include "harness/host/tuning.h"
#include "impl/util/clock.h"
#include "results/stats/stats.h"
#include "support/secret.h"
#include <string.h>

#define BUFFER_BYTES (64 << 20)
#define BURST_TIME (120 * MB_MS) /* unless the buffers last less long */
#define TIME_EACH_WAY (300 * MB_MS)
#define LATENCY_TIME (30 * MB_MS)
#define FEWEST_BURSTS 3
#define MOST_BURSTS 15

/* Some drivers bring their counters up to date only every second or two. */
#define COUNTER_LAG (2500 * MB_MS)
#define COUNTER_PAUSE (50 * MB_MS)

/* Returns the median B/s, and adds the bytes to *moved. The bursts grow until they last long
 * enough. A short one that touches new pages is not counted. */
static double measure_one_way(struct mb_exchange *s, int sender, json_int_t *moved)
{
    bool sends = s->me == sender;
    struct mb_burst burst = {sends ? !sender : MB_NOBODY, sends ? MB_NOBODY : sender, 1, 1};
    double rates[MOST_BURSTS];
    size_t count = 0;
    bool is_warm = false;
    for (uint64_t spent = 0;
         count < FEWEST_BURSTS || (spent < TIME_EACH_WAY && count < MOST_BURSTS);) {
        uint64_t took = mb_exchange_burst(s, burst);
        took = mb_exchange_greatest(s, sends ? 1 : took);
        *moved += (json_int_t)(burst.count * s->bytes);
        if (count == 0 && took < BURST_TIME / 2 && burst.count < s->room) {
            burst.count =
                mb_min(mb_min(burst.count * BURST_TIME / took + 1, 16 * burst.count), s->room);
            is_warm = false;
        } else if (is_warm || took > BURST_TIME / 2) {
            rates[count++] = (double)(burst.count * s->bytes) * MB_SECOND / (double)took;
            spent += took;
        } else {
            is_warm = true;
        }
    }
    /* On shared processors, only the best burst has been held up by nothing but the link. */
    return mb_stats_percentile(rates, mb_stats_sort(rates, count), s->naps ? 1 : 0.5);
}

struct carrier {
    const char *port; /* that counted most */
    json_int_t most, total;
};

static struct carrier find_carrier(const json_t *ports, const json_t *before, const json_t *after)
{
    struct carrier carrier = {0};
    size_t index;
    json_t *name;
    json_array_foreach (ports, index, name) {
        const char *port = json_string_value(name);
        json_int_t bytes = mb_ports_counted(after, port, 1) - mb_ports_counted(before, port, 1);
        carrier.total += bytes;
        if (bytes > carrier.most)
            carrier = (struct carrier){port, bytes, carrier.total};
    }
    return carrier;
}

/* A new object as from mb_ports_find(): the device's ports, or all but loopback. */
static json_t *candidate_ports(const char *device)
{
    if (*device != '\0')
        return mb_ports_find(device);
    json_t *all = mb_ports_describe(), *found = json_pack("{s[] s[]}", "net", "rdma"), *port;
    size_t index;
    json_array_foreach (all, index, port)
        if (!mb_field_is(port, "name", "lo"))
            json_array_append(json_object_get(found, mb_field_text(port, "kind")),
                              json_object_get(port, "name"));
    json_decref(all);
    return found;
}

/* Figures from another path would clear an adapter that was never used. An RDMA port with no
 * counters has to be taken on trust. */
static void check_path(struct mb_exchange *s, const json_t *before, json_int_t due, json_t *result)
{
    json_t *ports = candidate_ports(mb_rank_device(s->rank)), *name;
    struct carrier carrier;
    bool is_trusted = false;
    size_t index;
    json_array_foreach (json_object_get(ports, "rdma"), index, name)
        is_trusted |= json_object_get(before, json_string_value(name)) == NULL;
    for (uint64_t end = mb_clock_ns() + COUNTER_LAG;; mb_clock_sleep(COUNTER_PAUSE)) {
        json_t *after = mb_ports_count();
        carrier = find_carrier(json_object_get(ports, "rdma"), before, after);
        if (carrier.total < due)
            carrier = find_carrier(json_object_get(ports, "net"), before, after);
        json_decref(after);
        mb_rank_step(s->rank);
        if (carrier.total >= due || is_trusted || mb_clock_ns() > end)
            break;
    }
    if (carrier.total >= due)
        json_object_set_new(result, "port", mb_json_text(carrier.port));
    else if (!is_trusted)
        json_object_set_new(result, "strayed", json_true());
    json_decref(ports);
}

static json_t *describe_library(mb_ep *ep)
{
    const struct mb_attr *attr = mb_ep_attr(ep);
    json_t *facts =
        json_pack("{so}", "library", mb_json_textf("%s %s", attr->library, attr->version));
    json_t *tuning = mb_tuning_describe(ep, mb_tuning_variables(true)), *value;
    const char *name;
    json_object_foreach (json_object_get(tuning, "settings"), name, value) {
        struct mb_line key;
        snprintf(key.text, sizeof key.text, "settings of %s", name);
        if (mb_tuning_is_setting(name) && !mb_secret_is_name(name))
            json_object_set(facts, key.text, value);
    }
    json_decref(tuning);
    return facts;
}

MB_TASK(accept_pair)
{
    struct mb_exchange s;
    mb_exchange_open(&s, rank, args, BUFFER_BYTES);
    json_t *before = mb_ports_count();
    json_t *result = json_pack("{so}", "host", mb_json_text(s.hosts[s.me].text));
    mb_rank_label(rank, "measuring latency");
    double latency = mb_exchange_latency(&s, !s.me, s.me == 0, LATENCY_TIME).median;
    json_object_set_new(result, "latency", mb_json_number(latency));
    json_int_t moved[2] = {0, 0};
    for (int sender = 0; sender < 2; sender++) {
        mb_rank_label(rank, "measuring bandwidth");
        double rate = measure_one_way(&s, sender, &moved[sender]);
        if (sender != s.me)
            json_object_set_new(result, "received", mb_json_number(rate));
    }
    check_path(&s, before, moved[!s.me], result);
    if (json_is_true(json_object_get(args, "describe")))
        json_object_set_new(result, "facts", describe_library(s.ep));
    json_decref(before);
    mb_exchange_close(&s);
    return result;
}
