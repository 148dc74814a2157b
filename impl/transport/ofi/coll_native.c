/* libfabric's own collectives (fi_collective). Each is one call, if the provider offers it. */
#include "impl/transport/ofi/coll.h"
#include "impl/util/list.h"
#include "impl/util/pool.h"
#include <rdma/fi_collective.h>
#include <sched.h>
#include <stdlib.h>

#define CAPS (FI_MSG | FI_COLLECTIVE)

struct request {
    struct fi_context2 context;
    struct mb_list link;
    bool done;
    int error;
};

struct group {
    struct mb_ofi_port port;
    struct fid_av_set *set;
    struct fid_mc *joined;
    fi_addr_t address;
    size_t members;
    struct fi_context2 join_context;
    struct mb_pool requests;
    struct mb_list posted;
};

/* A descriptor in libfabric's terms. */
struct terms {
    enum fi_collective_op coll;
    enum fi_datatype type;
    enum fi_op op;
    size_t count;
};

static mb_status available(void *self)
{
    return mb_ofi_group_available(self, CAPS);
}

/* Read one completion. */
static mb_status progress(struct group *group)
{
    struct fi_cq_tagged_entry entry;
    struct fi_cq_err_entry failed = {0};
    ssize_t count = fi_cq_read(group->port.cq, &entry, 1);
    if (count == -FI_EAVAIL) {
        count = fi_cq_readerr(group->port.cq, &failed, 0);
        entry.op_context = failed.op_context;
    }
    if (count == -FI_EAGAIN || count == 0)
        return MB_OK;
    if (count < 0)
        return mb_ofi_fail(&group->port, "fi_cq_read", count);
    /* A provider may hand back a context of its own, which must not be written to. */
    MB_LIST_EACH (node, &group->posted) {
        struct request *request = MB_CONTAINER(node, struct request, link);
        if (entry.op_context == &request->context) {
            mb_list_remove(node);
            request->error = failed.err;
            request->done = true;
            return MB_OK;
        }
    }
    return mb_fail(MB_ERR_TRANSPORT,
                   "libfabric's %s: a completion whose context is no collective's",
                   group->port.info->fabric_attr->prov_name);
}

/* No page promises that a join succeeds: cxi's needs a fabric manager that lends it a group. */
static mb_status refused_join(const struct group *group, const char *call, long error)
{
    mb_ofi_fail(&group->port, call, error);
    return mb_fail(MB_ERR_UNSUPPORTED, "%s", mb_last_error());
}

static mb_status await_join(struct group *group)
{
    for (;; sched_yield()) {
        uint32_t event = 0;
        struct fi_eq_entry entry;
        struct fi_eq_err_entry failed = {0};
        ssize_t read = fi_eq_read(group->port.eq, &event, &entry, sizeof entry, 0);
        if (read >= 0 && event == FI_JOIN_COMPLETE)
            return MB_OK;
        if (read == -FI_EAVAIL && fi_eq_readerr(group->port.eq, &failed, 0) >= 0)
            return refused_join(group, "joining a collective group", failed.err);
        if (read < 0 && read != -FI_EAGAIN)
            return mb_ofi_at_fault(mb_ofi_fail(&group->port, "fi_eq_read", read));
        mb_status status = progress(group);
        if (status != MB_OK)
            return mb_ofi_at_fault(status);
    }
}

/* The address vector holds the members and nothing else, in order. */
static mb_status make_set(struct group *group)
{
    struct mb_ofi_port *port = &group->port;
    struct fi_av_set_attr attr = {.count = group->members,
                                  .start_addr = port->peers[0],
                                  .end_addr = port->peers[group->members - 1],
                                  .stride = 1};
    int error = fi_av_set(port->av, &attr, &group->set, NULL);
    return error != 0 ? mb_ofi_declined(port, "fi_av_set", error) : MB_OK;
}

static mb_status start_join(struct group *group)
{
    fi_addr_t all = FI_ADDR_NOTAVAIL;
    int error = fi_av_set_addr(group->set, &all);
    if (error == 0)
        error = fi_join_collective(group->port.ep, all, group->set, 0, &group->joined,
                                   &group->join_context);
    return error != 0 ? refused_join(group, "fi_join_collective", error) : MB_OK;
}

static void close_group(void *opened)
{
    struct group *group = opened;
    if (group->joined != NULL)
        fi_close(&group->joined->fid);
    if (group->set != NULL)
        fi_close(&group->set->fid);
    mb_ofi_port_close(&group->port);
    mb_pool_fini(&group->requests);
    free(group);
}

static mb_status open_group(void *self, const struct mb_members *members, void **out)
{
    struct mb_setup setup;
    struct group *group = calloc(1, sizeof *group);
    if (group == NULL)
        return mb_ofi_group_refuse(self, members);
    group->members = (size_t)members->runtime.ranks;
    mb_list_init(&group->posted);
    mb_pool_init(&group->requests, sizeof(struct request), MB_POOL_UNLIMITED);
    mb_status status = mb_ofi_group_open(self, CAPS, members, &setup, &group->port);
    if (status == MB_OK)
        status = mb_setup_agree(&setup, make_set(group));
    if (status == MB_OK)
        status = mb_setup_agree(&setup, start_join(group));
    if (status == MB_OK)
        status = mb_setup_agree(&setup, await_join(group));
    if (status != MB_OK) {
        close_group(group);
        return status;
    }
    group->address = fi_mc_addr(group->joined);
    *out = group;
    return MB_OK;
}

static struct terms terms_of(const struct mb_coll_desc *desc)
{
    static const enum fi_collective_op colls[] = {
        FI_BARRIER, FI_BROADCAST, FI_REDUCE,   FI_ALLREDUCE,      FI_GATHER,
        FI_SCATTER, FI_ALLGATHER, FI_ALLTOALL, FI_REDUCE_SCATTER,
    };
    enum fi_collective_op coll = colls[desc->kind];
    if (coll == FI_BARRIER)
        return (struct terms){coll, FI_VOID, FI_NOOP, 0};
    if (coll != FI_REDUCE && coll != FI_ALLREDUCE && coll != FI_REDUCE_SCATTER)
        return (struct terms){coll, FI_UINT8, FI_NOOP, desc->bytes};
    return (struct terms){coll, mb_ofi_datatype(desc->reduction.type),
                          mb_ofi_operator(desc->reduction.op),
                          desc->bytes / mb_type_size(desc->reduction.type)};
}

static mb_status check(void *opened, const struct mb_coll_desc *desc)
{
    const struct group *group = opened;
    const char *provider = group->port.info->fabric_attr->prov_name;
    const char *name = mb_coll_kind_name(desc->kind);
    struct terms terms = terms_of(desc);
    struct fi_collective_attr attr = {.op = terms.op, .datatype = terms.type};
    int error = fi_query_collective(group->port.domain, terms.coll, &attr, 0);
    if (error != 0)
        return mb_fail(MB_ERR_UNSUPPORTED, "libfabric's %s: fi_query_collective for %s: %s",
                       provider, name, fi_strerror(abs(error)));
    if (desc->kind > MB_COLL_BCAST && (desc->send == MB_IN_PLACE || desc->recv == MB_IN_PLACE))
        return mb_fail(MB_ERR_UNSUPPORTED, "libfabric has no collectives in place");
    if (attr.max_members != 0 && group->members > attr.max_members)
        return mb_fail(MB_ERR_UNSUPPORTED, "libfabric's %s takes at most %zu members in %s",
                       provider, attr.max_members, name);
    if (attr.datatype_attr.count != 0 && terms.count > attr.datatype_attr.count)
        return mb_fail(MB_ERR_UNSUPPORTED, "libfabric's %s takes at most %zu elements in %s",
                       provider, attr.datatype_attr.count, name);
    return MB_OK;
}

static ssize_t call(const struct group *group, const struct mb_coll_desc *desc, void *context)
{
    struct terms t = terms_of(desc);
    struct fid_ep *ep = group->port.ep;
    fi_addr_t all = group->address;
    const void *in = desc->send;
    void *out = desc->recv;
    bool rooted = t.coll == FI_BROADCAST || t.coll == FI_REDUCE || t.coll == FI_GATHER ||
                  t.coll == FI_SCATTER;
    fi_addr_t root = group->port.peers[rooted ? desc->root : 0];
    size_t whole = t.count * group->members;
    switch (t.coll) {
    case FI_BROADCAST: return fi_broadcast(ep, out, t.count, NULL, all, root, t.type, 0, context);
    case FI_REDUCE:
        return fi_reduce(ep, in, t.count, NULL, out, NULL, all, root, t.type, t.op, 0, context);
    case FI_ALLREDUCE:
        return fi_allreduce(ep, in, t.count, NULL, out, NULL, all, t.type, t.op, 0, context);
    case FI_GATHER:
        return fi_gather(ep, in, t.count, NULL, out, NULL, all, root, t.type, 0, context);
    case FI_SCATTER:
        return fi_scatter(ep, in, t.count, NULL, out, NULL, all, root, t.type, 0, context);
    case FI_ALLGATHER:
        return fi_allgather(ep, in, t.count, NULL, out, NULL, all, t.type, 0, context);
    case FI_ALLTOALL: return fi_alltoall(ep, in, whole, NULL, out, NULL, all, t.type, 0, context);
    case FI_REDUCE_SCATTER:
        return fi_reduce_scatter(ep, in, whole, NULL, out, NULL, all, t.type, t.op, 0, context);
    default: return fi_barrier(ep, all, context);
    }
}

static mb_status post(void *opened, const struct mb_coll_desc *desc, void **out)
{
    struct group *group = opened;
    struct request *request = mb_pool_get(&group->requests);
    if (request == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a collective");
    request->done = false;
    ssize_t error = call(group, desc, request);
    if (error == 0) {
        mb_list_append(&group->posted, &request->link);
        *out = request;
        return MB_PENDING;
    }
    mb_pool_put(&group->requests, request);
    if (error != -FI_EAGAIN)
        return mb_ofi_fail(&group->port, mb_coll_kind_name(desc->kind), error);
    mb_status status = progress(group);
    return status == MB_OK ? MB_ERR_AGAIN : status;
}

static mb_status test(void *opened, void *posted)
{
    struct group *group = opened;
    struct request *request = posted;
    mb_status status = request->done ? MB_OK : progress(group);
    if (status != MB_OK)
        return status; /* the provider may still hold the request, which goes with the group */
    if (!request->done)
        return MB_PENDING;
    int error = request->error;
    mb_pool_put(&group->requests, request);
    return error == 0 ? MB_OK : mb_ofi_fail(&group->port, "a collective's completion", error);
}

const struct mb_native_ops mb_ofi_native_ops = {
    .base = {sizeof mb_ofi_native_ops, available, open_group, close_group},
    .check = check,
    .post = post,
    .test = test,
};
