/* Evidence from port counters that a target's messages cross the network. The control channel
 * may use the same port, so counters that merely move prove nothing: they must move by a payload
 * far larger than its messages. */
#include "harness/traffic.h"
#include "harness/crew.h"
#include "harness/ports.h"
#include "harness/rank.h"
#include "impl/util/clock.h"
#include <stdlib.h>
#include <string.h>

#define PAYLOAD (4 << 20)
#define LARGEST_PIECE (64 << 10)

/* Some drivers bring their counters up to date only every second or two. */
#define COUNTER_READS 10
#define COUNTER_PAUSE (250 * MB_MS)

enum crossing { CROSSED, NOT_CROSSED, UNKNOWN };

static mb_status swap_payload(struct mb_rank *rank)
{
    static char piece[LARGEST_PIECE];
    mb_ep *ep = mb_rank_ep(rank);
    size_t len = mb_min(sizeof piece, mb_ep_attr(ep)->max_message);
    struct mb_key peer = mb_key_of(0, 1 - mb_rank_id(rank), 1);
    mb_status status = MB_OK;
    for (size_t done = 0; done < PAYLOAD && status == MB_OK; done += len) {
        for (int sender = 0; sender < 2 && status == MB_OK; sender++)
            status = sender == mb_rank_id(rank) ? mb_send_wait(ep, peer, piece, len)
                                                : mb_recv_wait(ep, peer, piece, len, NULL);
        mb_rank_step(rank);
    }
    return status;
}

static json_int_t counted(const json_t *counters, const char *port, size_t direction)
{
    return json_integer_value(json_array_get(json_object_get(counters, port), direction));
}

static json_t *counted_since(const json_t *before)
{
    json_t *counters = mb_ports_count();
    const char *port;
    json_t *pair;
    json_object_foreach (counters, port, pair)
        for (size_t i = 0; i < 2; i++)
            json_integer_set(json_array_get(pair, i),
                             counted(counters, port, i) - counted(before, port, i));
    return counters;
}

static bool belongs_to(const char *port, const char *device)
{
    size_t len = strlen(device);
    return strncmp(port, device, len) == 0 && (port[len] == ':' || port[len] == '\0');
}

/* device is what the target says that it uses: a port, an RDMA device, or "". Where that has no
 * counters, any ports will do, since a library may spread its traffic over several. */
static enum crossing judge(json_t *counters, const char *device)
{
    bool has_counters = false;
    const char *port;
    json_t *pair;
    json_object_foreach (counters, port, pair)
        has_counters |= belongs_to(port, device);
    json_int_t sent = 0;
    json_int_t received = 0;
    json_object_foreach (counters, port, pair) {
        if (strcmp(port, "lo") != 0 && (!has_counters || belongs_to(port, device))) {
            sent += counted(counters, port, 0);
            received += counted(counters, port, 1);
        }
    }
    if (sent >= PAYLOAD && received >= PAYLOAD)
        return CROSSED;
    return has_counters ? NOT_CROSSED : UNKNOWN;
}

MB_TASK(traffic)
{
    (void)args;
    if (mb_rank_id(rank) > 1) {
        mb_rank_barrier(rank);
        mb_rank_barrier(rank);
        return NULL;
    }
    mb_rank_label(rank, "swapping a payload for the port counters");
    json_t *before = mb_ports_count();
    mb_rank_barrier(rank);
    if (swap_payload(rank) != MB_OK) {
        fprintf(stderr, "%s\n", mb_last_error());
        mb_rank_abandon(rank);
    }
    mb_rank_barrier(rank);
    const char *device = mb_ep_attr(mb_rank_ep(rank))->device;
    json_t *counters = counted_since(before);
    for (int i = 0; i < COUNTER_READS && judge(counters, device) != CROSSED; i++) {
        mb_clock_sleep(COUNTER_PAUSE);
        mb_rank_step(rank);
        json_decref(counters);
        counters = counted_since(before);
    }
    json_decref(before);
    return counters;
}

static void add_ports(json_t *ports, int rank, const struct mb_member *member, json_t *counters)
{
    const char *port;
    json_t *pair;
    json_object_foreach (counters, port, pair)
        if (counted(counters, port, 0) != 0 || counted(counters, port, 1) != 0)
            json_array_append_new(ports, json_pack("{si ss ss sI sI}", "rank", rank, "host",
                                                   mb_field_text(member->who, "name"), "device",
                                                   port, "sent", counted(counters, port, 0),
                                                   "received", counted(counters, port, 1)));
}

json_t *mb_traffic_record(struct mb_job *job, struct mb_job_outcome *outcome)
{
    static const char *const details[] = {
        [CROSSED] = "each host's network ports counted the whole payload",
        [NOT_CROSSED] = "the target's device did not count the payload, which went some other way",
        [UNKNOWN] =
            "no port counted the payload: it used shared memory, or a port with no counters",
    };
    *outcome = (struct mb_job_outcome){.state = MB_JOB_DONE, .rank = -1};
    if (job->hosts < 2)
        return NULL;
    mb_job_run(job, "traffic", NULL, NULL, NULL, outcome);
    bool done = outcome->state == MB_JOB_DONE;
    json_t *ports = json_array();
    enum crossing verdict = done ? CROSSED : UNKNOWN;
    for (int rank = 0; rank < 2 && done; rank++) {
        json_t *counters = json_array_get(outcome->results, (size_t)rank);
        enum crossing one = judge(counters, job->members[rank].opened.attr.device);
        verdict = one == CROSSED || verdict == NOT_CROSSED ? verdict : one;
        add_ports(ports, rank, &job->members[rank], counters);
    }
    json_decref(outcome->results);
    outcome->results = NULL;
    return json_pack("{ss so si so so ss}", "type", "traffic", "target", mb_json_text(job->target),
                     "bytes", PAYLOAD, "ports", ports, "crossed",
                     verdict == UNKNOWN ? json_null() : json_boolean(verdict == CROSSED), "detail",
                     done ? details[verdict] : outcome->detail);
}
