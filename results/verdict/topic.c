#include "results/verdict/topic.h"
#include "support/globs.h"
#include "support/json.h"

#define RECEIVES "MPI_Recv MPI_Irecv MPI_Recv_init MPI_Sendrecv MPI_Sendrecv_replace"

/* The first that fits counts. */
static const struct mb_topic topics[] = {
    {"mpi_datatype.*, mpi_explore.datatypes", MB_AREA_DATATYPES, "A datatype", ""},
    {"mpi_request.*, mpi_explore.requests", MB_AREA_REQUESTS, "A request", ""},
    {"mpi_comm.*, mpi_explore.communicators", MB_AREA_COMMUNICATORS, "A communicator", ""},
    {"mpi_topology.*", MB_AREA_TOPOLOGIES, "A topology", ""},
    {"mpi_window.*, mpi_explore.windows, rma.*", MB_AREA_WINDOWS, "A put or get", ""},
    {"mpi_thread.*, threads.*", MB_AREA_THREADS, "A call from several threads", "MPI_Init_thread"},
    {"mpi_coll.*, mpi_explore.collectives, coll.*", MB_AREA_COLLECTIVES, "A collective",
     "MPI_Allreduce MPI_Reduce MPI_Iallreduce MPI_Ireduce"},
    {"gpu.reduce, gpu.mixed_collective", MB_AREA_COLLECTIVES, "A reduction in device memory",
     "MPI_Allreduce"},
    {"gpu.*", MB_AREA_MESSAGES, "A message in device memory", RECEIVES},
    {"trigger.*", MB_AREA_COLLECTIVES, "A deferred operation", ""},
    {"ofi_msg.*", MB_AREA_UNTAGGED, "An untagged message", ""},
    {"ofi_multi_recv.*", MB_AREA_MULTI_RECEIVE, "A multi-receive buffer", ""},
    {"ucx_am.*", MB_AREA_ACTIVE_MESSAGES, "An active message", ""},
    {"ucx_stream.*", MB_AREA_STREAMS, "A stream", ""},
    {"ofi_rma.*, ucx_rma.*", MB_AREA_WINDOWS, "A remote read or write", ""},
    {"ofi_atomic.*, ucx_atomic.*", MB_AREA_ATOMICS, "An atomic operation", ""},
    {"ofi_mr.*, ucx_mem.*", MB_AREA_REGISTRATIONS, "Registered memory", ""},
    {"ucx_datatype.*", MB_AREA_DATATYPES, "A datatype", ""},
    {"ucx_protocol.*", MB_AREA_MESSAGES, "A call under the other UCX_PROTO_ENABLE", ""},
    {"ucx_request.*", MB_AREA_REQUESTS, "A request", ""},
    {"ofi_cq.*, ucx_wakeup.*", MB_AREA_COMPLETIONS, "Waiting for a completion", ""},
    {"ofi_cntr.*", MB_AREA_COUNTERS, "A counter", ""},
    {"ofi_av.*", MB_AREA_ADDRESSES, "An address vector", ""},
    {"ofi_ep.*, ucx_ep.*", MB_AREA_ENDPOINTS, "An endpoint", ""},
    {"ofi_limit.*", MB_AREA_LIMITS, "An advertised limit", ""},
    {"truncate.*, error.*", MB_AREA_MESSAGES, "A receive that is too short", RECEIVES},
    {"cancel.*", MB_AREA_MESSAGES, "A cancel", "MPI_Cancel"},
    {"probe.*", MB_AREA_MESSAGES, "A probe", "MPI_Probe MPI_Iprobe"},
    {"claim.*, discard.*", MB_AREA_MESSAGES, "A matched probe", "MPI_Mprobe MPI_Improbe"},
    {"ssend.*", MB_AREA_MESSAGES, "A synchronous send", "MPI_Ssend MPI_Issend MPI_Ssend_init"},
    {"death.*", MB_AREA_MESSAGES, "An operation with a dead rank", RECEIVES},
    {"close.*", MB_AREA_MESSAGES, "Closing the library", "MPI_Finalize"},
    {"*", MB_AREA_MESSAGES, "A message", RECEIVES},
};

const struct mb_topic *mb_topic_of(const char *rule)
{
    const struct mb_topic *topic = topics;
    while (topic < topics + MB_COUNT(topics) - 1 && !mb_globs_fit(topic->rules, rule))
        topic++;
    return topic;
}

bool mb_topic_is_erroneous(const char *rule)
{
    return mb_globs_fit("truncate.*, error.*, rma.range, *.erroneous_*", rule);
}

bool mb_topic_counts(const char *rule, unsigned areas)
{
    return (areas & 1U << mb_topic_of(rule)->area) != 0 || mb_globs_fit("close.*", rule);
}

bool mb_area_suits(enum mb_area area, const char *target)
{
    switch (area) {
    case MB_AREA_UNTAGGED:
    case MB_AREA_MULTI_RECEIVE:
    case MB_AREA_COUNTERS:
    case MB_AREA_ADDRESSES:
    case MB_AREA_LIMITS: return mb_globs_fit("ofi:*", target);
    case MB_AREA_ACTIVE_MESSAGES:
    case MB_AREA_STREAMS: return mb_globs_fit("ucx, ucx:*", target);
    default: return area < MB_AREA_UNTAGGED || mb_globs_fit("ofi:*, ucx, ucx:*", target);
    }
}

unsigned mb_areas_named(const json_t *names)
{
    unsigned areas = 0;
    for (enum mb_area area = 0; area < MB_AREA_COUNT; area++)
        areas |= (unsigned)mb_json_lists(names, mb_area_words[area]) << area;
    return areas != 0 ? areas : MB_ALL_AREAS;
}
