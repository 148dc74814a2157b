/* Evidence from port counters that a target's messages take the network, or a chosen device. One
 * trial that falls short disproves the path, and it takes two good ones to prove it. */
#include "harness/supervisor/traffic_check.h"
#include "harness/host/ports.h"
#include "harness/rank/traffic.h"
#include "harness/supervisor/state.h"
#include "support/memory.h"
#include <stdlib.h>
#include <string.h>

#define GOOD_TRIALS 2
#define MOST_TRIALS 5

/* "senders" is how many of the ring's ranks each host has. */
static json_t *plan_trial(const struct mb_job *job)
{
    json_t *ring = json_array();
    for (int i = 0; i < job->ranks; i++)
        if (job->hosts == 1 ? i < 2 : job->members[i].host == (int)json_array_size(ring))
            json_array_append_new(ring, json_integer(i));
    return json_pack("{so so si}", "ring", ring, "device", mb_json_text_or_null(job->launch.device),
                     "senders", job->hosts == 1 ? 2 : 1);
}

struct evidence {
    json_t *ports; /* of the latest trial */
    int *good;     /* for each rank, the trials in which its host counted the payload */
    enum mb_traffic_finding finding;
    const char *host; /* the first with that finding */
};

static void add_ports(json_t *ports, size_t rank, const char *host, json_t *counters)
{
    const char *port;
    json_t *pair;
    json_object_foreach (counters, port, pair)
        if (mb_ports_counted(counters, port, 0) != 0 || mb_ports_counted(counters, port, 1) != 0)
            json_array_append_new(ports, json_pack("{si ss ss sI sI}", "rank", (int)rank, "host",
                                                   host, "device", port, "sent",
                                                   mb_ports_counted(counters, port, 0), "received",
                                                   mb_ports_counted(counters, port, 1)));
}

static void weigh_trial(struct evidence *evidence, const struct mb_job *job, const json_t *results)
{
    json_array_clear(evidence->ports);
    evidence->finding = MB_TRAFFIC_COUNTED;
    size_t rank;
    json_t *result;
    json_array_foreach (results, rank, result) {
        if (!json_is_object(result))
            continue;
        const char *host = job->members[rank].who.name.text;
        add_ports(evidence->ports, rank, host, json_object_get(result, "counters"));
        enum mb_traffic_finding finding =
            (enum mb_traffic_finding)mb_field_integer(result, "finding");
        evidence->good[rank] += finding == MB_TRAFFIC_COUNTED;
        if (finding <= MB_TRAFFIC_BUSY)
            finding = evidence->good[rank] >= GOOD_TRIALS ? MB_TRAFFIC_COUNTED : MB_TRAFFIC_BUSY;
        if (finding > evidence->finding) {
            evidence->finding = finding;
            evidence->host = host;
        }
    }
}

static json_t *explain(const struct evidence *evidence, const char *asked)
{
    const char *device = asked != NULL ? asked : "the target's device";
    if (evidence->finding == MB_TRAFFIC_COUNTED)
        return json_sprintf("%s counted the whole payload on each host",
                            asked != NULL ? asked : "network ports");
    if (evidence->finding == MB_TRAFFIC_BUSY)
        return json_sprintf("on %s, other traffic could account for what the ports counted",
                            evidence->host);
    if (evidence->finding == MB_TRAFFIC_SHORT)
        return json_sprintf("on %s, %s did not count the payload, which went some other way",
                            evidence->host, device);
    if (asked != NULL)
        return json_sprintf("on %s, there are no counters for %s", evidence->host, asked);
    return json_sprintf("on %s, no port counted the payload: it used shared memory, or a port "
                        "with no counters",
                        evidence->host);
}

json_t *mb_traffic_check(struct mb_job *job, struct mb_job_outcome *outcome)
{
    *outcome = (struct mb_job_outcome){.state = MB_JOB_DONE, .rank = -1};
    if (job->ranks < 2 || (job->hosts < 2 && job->launch.device == NULL))
        return NULL;
    json_t *args = plan_trial(job);
    struct evidence evidence = {json_array(),
                                mb_memory_or_exit(calloc((size_t)job->ranks, sizeof(int))),
                                MB_TRAFFIC_BUSY, ""};
    for (int trial = 0; trial < MOST_TRIALS && evidence.finding == MB_TRAFFIC_BUSY; trial++) {
        mb_job_run(job, "traffic", args, NULL, NULL, outcome);
        if (outcome->state != MB_JOB_DONE)
            break;
        weigh_trial(&evidence, job, outcome->results);
        json_decref(outcome->results);
        outcome->results = NULL;
    }
    free(evidence.good);
    json_decref(args);
    bool is_known = evidence.finding == MB_TRAFFIC_COUNTED || evidence.finding == MB_TRAFFIC_SHORT;
    json_t *device = mb_json_text_or_null(job->launch.device);
    json_t *detail = outcome->state == MB_JOB_DONE ? explain(&evidence, json_string_value(device))
                                                   : mb_json_text_or_null(outcome->detail);
    return json_pack("{ss so so si so so so}", "type", "traffic", "target",
                     mb_json_text_or_null(job->target), "device", device, "bytes",
                     MB_TRAFFIC_PAYLOAD, "ports", evidence.ports, "crossed",
                     is_known ? json_boolean(evidence.finding == MB_TRAFFIC_COUNTED) : json_null(),
                     "detail", detail);
}
