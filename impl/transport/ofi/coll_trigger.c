/* libfabric's deferred work queue (fi_trigger). Sends and receives are tagged messages; a copy or
 * a calc is an atomic operation that the rank aims at its own memory, from a second endpoint. */
#include "impl/transport/ofi/coll.h"
#include "impl/util/list.h"
#include "impl/util/pool.h"
#include <rdma/fi_trigger.h>
#include <stdio.h>
#include <stdlib.h>

#define CAPS (FI_TAGGED | FI_ATOMIC | FI_TRIGGER | FI_LOCAL_COMM)

enum { TAG_BITS = 16 }; /* the sender's rank lies above them */

/* Everything that the provider may read until the operation has finished. */
struct work {
    struct mb_list link;
    struct fi_deferred_work deferred;
    union {
        struct fi_op_tagged tagged;
        struct fi_op_atomic atomic;
        struct fi_op_cntr add;
    };
    struct iovec iov;
    struct fi_ioc ioc;
    struct fi_rma_ioc target;
    void *descriptor;
    struct fid_mr *local;
    struct fid_mr *remote;
};

/* A provider's counter is used again, and only ever rises: base is what stands for zero. */
struct mb_trigger_counter {
    struct mb_list link;
    struct fid_cntr *cntr;
    uint64_t base;
    struct mb_list works;
};

struct group {
    struct mb_ofi_port port;
    struct fid_ep *local_ep; /* so that atomics share no queue with the sends that release them */
    int rank;
    struct mb_pool works;
    struct mb_list busy; /* counters */
    struct mb_list idle;
    char spare[2];   /* the buffers of trials, and of what has no bytes */
    bool tried;      /* whether the next two are set */
    mb_status taken; /* MB_OK if the provider takes every kind of work */
    char refusal[256];
};

static mb_status available(void *self)
{
    return mb_ofi_group_available(self, CAPS);
}

static void release_regions(struct work *work)
{
    if (work->local != NULL)
        fi_close(&work->local->fid);
    if (work->remote != NULL)
        fi_close(&work->remote->fid);
    work->local = work->remote = NULL;
}

static void free_work(struct group *group, struct work *work)
{
    release_regions(work);
    mb_pool_put(&group->works, work);
}

static void counter_close(void *opened, mb_trigger_counter *counter)
{
    struct group *group = opened;
    MB_LIST_EACH (node, &counter->works)
        free_work(group, MB_CONTAINER(node, struct work, link));
    mb_list_init(&counter->works);
    mb_list_remove(&counter->link);
    mb_list_append(&group->idle, &counter->link);
}

static void close_endpoints(struct group *group)
{
    if (group->local_ep != NULL)
        fi_close(&group->local_ep->fid);
    group->local_ep = NULL;
    mb_ofi_port_stop(&group->port);
}

static void close_group(void *opened)
{
    struct group *group = opened;
    if (!mb_ofi_binds_regions(&group->port))
        close_endpoints(group);
    MB_LIST_EACH (node, &group->busy)
        MB_LIST_EACH (work, &MB_CONTAINER(node, mb_trigger_counter, link)->works)
            release_regions(MB_CONTAINER(work, struct work, link));
    close_endpoints(group);
    MB_LIST_EACH (node, &group->busy)
        counter_close(group, MB_CONTAINER(node, mb_trigger_counter, link));
    MB_LIST_EACH (node, &group->idle) {
        mb_trigger_counter *counter = MB_CONTAINER(node, mb_trigger_counter, link);
        fi_close(&counter->cntr->fid);
        free(counter);
    }
    mb_ofi_port_close(&group->port);
    mb_pool_fini(&group->works);
    free(group);
}

static mb_status open_local_endpoint(struct group *group)
{
    struct mb_ofi_port *port = &group->port;
    int error = fi_endpoint(port->domain, port->info, &group->local_ep, NULL);
    if (error == 0)
        error = fi_ep_bind(group->local_ep, &port->av->fid, 0);
    if (error == 0)
        error = fi_ep_bind(group->local_ep, &port->cq->fid, FI_TRANSMIT | FI_RECV);
    if (error == 0)
        error = fi_enable(group->local_ep);
    return error != 0 ? mb_ofi_declined(port, "opening an endpoint for atomics", error) : MB_OK;
}

static mb_status open_group(void *self, const struct mb_members *members, void **out)
{
    struct group *group = calloc(1, sizeof *group);
    if (group == NULL)
        return mb_ofi_group_refuse(self, members);
    group->rank = members->runtime.rank;
    mb_pool_init(&group->works, sizeof(struct work), MB_POOL_UNLIMITED);
    mb_list_init(&group->busy);
    mb_list_init(&group->idle);
    struct mb_setup setup;
    mb_status status = mb_ofi_group_open(self, CAPS, members, &setup, &group->port);
    if (status == MB_OK)
        status = mb_setup_agree(&setup, open_local_endpoint(group));
    if (status != MB_OK) {
        close_group(group);
        return status;
    }
    *out = group;
    return MB_OK;
}

static mb_status add_counter(struct group *group)
{
    mb_trigger_counter *counter = calloc(1, sizeof *counter);
    if (counter == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a counter");
    struct fi_cntr_attr attr = {.events = FI_CNTR_EVENTS_COMP, .wait_obj = FI_WAIT_NONE};
    int error = fi_cntr_open(group->port.domain, &attr, &counter->cntr, NULL);
    if (error != 0) {
        free(counter);
        return mb_ofi_declined(&group->port, "fi_cntr_open", error);
    }
    mb_list_init(&counter->works);
    mb_list_append(&group->idle, &counter->link);
    return MB_OK;
}

static mb_status counter_open(void *opened, mb_trigger_counter **out)
{
    struct group *group = opened;
    mb_status status = mb_list_empty(&group->idle) ? add_counter(group) : MB_OK;
    if (status != MB_OK)
        return status;
    mb_trigger_counter *counter = MB_CONTAINER(group->idle.next, mb_trigger_counter, link);
    mb_list_remove(&counter->link);
    mb_list_append(&group->busy, &counter->link);
    counter->base = fi_cntr_read(counter->cntr);
    *out = counter;
    return MB_OK;
}

static mb_status counter_add(void *opened, mb_trigger_counter *counter, uint64_t amount)
{
    int error = fi_cntr_add(counter->cntr, amount);
    return error == 0 ? MB_OK : mb_ofi_fail(&((struct group *)opened)->port, "fi_cntr_add", error);
}

/* Deferred work writes no completion, but reading the queue makes progress and shows failures. */
static mb_status progress(struct group *group)
{
    struct fi_cq_tagged_entry entry;
    struct fi_cq_err_entry failed = {0};
    ssize_t count = fi_cq_read(group->port.cq, &entry, 1);
    if (count == -FI_EAVAIL && fi_cq_readerr(group->port.cq, &failed, 0) > 0)
        return mb_ofi_fail(&group->port, "a deferred operation", failed.err);
    return count >= 0 || count == -FI_EAGAIN ? MB_OK
                                             : mb_ofi_fail(&group->port, "fi_cq_read", count);
}

static mb_status counter_read(void *opened, mb_trigger_counter *counter, uint64_t *value)
{
    struct group *group = opened;
    mb_status status = progress(group);
    *value = fi_cntr_read(counter->cntr) - counter->base;
    MB_LIST_EACH (node, &group->busy) {
        if (status == MB_OK && fi_cntr_readerr(MB_CONTAINER(node, mb_trigger_counter, link)->cntr))
            status = mb_ofi_fail(&group->port, "a deferred operation", FI_EOTHER);
    }
    return status;
}

static enum mb_type type_of(const struct mb_deferred *asked)
{
    return asked->kind == MB_DEFERRED_CALC ? asked->type : MB_TYPE_UINT8;
}

static enum fi_op operator_of(const struct mb_deferred *asked)
{
    return asked->kind == MB_DEFERRED_CALC ? mb_ofi_operator(asked->op) : FI_ATOMIC_WRITE;
}

static mb_status register_local(struct group *group, struct work *work, const void *base,
                                size_t len, uint64_t access)
{
    if (!mb_ofi_registers_local(&group->port))
        return MB_OK;
    mb_status status = mb_ofi_register(&group->port, len > 0 ? base : group->spare, mb_max(len, 1),
                                       access, &work->local);
    if (status == MB_OK)
        work->descriptor = fi_mr_desc(work->local);
    return status;
}

static mb_status describe_message(struct group *group, const struct mb_deferred *asked,
                                  struct work *work)
{
    bool sends = asked->kind == MB_DEFERRED_SEND;
    uint64_t sender = (uint64_t)(sends ? group->rank : asked->peer);
    work->iov = (struct iovec){sends ? (void *)asked->in : asked->out, asked->len};
    work->tagged = (struct fi_op_tagged){
        .ep = group->port.ep,
        .msg = {.msg_iov = &work->iov,
                .desc = &work->descriptor,
                .iov_count = 1,
                .addr = sends ? group->port.peers[asked->peer] : FI_ADDR_UNSPEC,
                .tag = sender << TAG_BITS | asked->tag,
                .context = &work->deferred.context},
        /* So that a rank which has finished may close without losing what it sent. */
        .flags = sends ? FI_TRANSMIT_COMPLETE : 0,
    };
    work->deferred.op_type = sends ? FI_OP_TSEND : FI_OP_TRECV;
    work->deferred.op.tagged = &work->tagged;
    return register_local(group, work, work->iov.iov_base, asked->len, sends ? FI_SEND : FI_RECV);
}

static mb_status describe_atomic(struct group *group, const struct mb_deferred *asked,
                                 struct work *work)
{
    struct mb_ofi_port *port = &group->port;
    mb_status status =
        mb_ofi_register(port, asked->out, asked->len, FI_REMOTE_WRITE, &work->remote);
    if (status != MB_OK)
        return status;
    size_t count = asked->len / mb_type_size(type_of(asked));
    work->ioc = (struct fi_ioc){(void *)asked->in, count};
    work->target = (struct fi_rma_ioc){mb_ofi_remote_address(port, asked->out), count,
                                       fi_mr_key(work->remote)};
    work->atomic = (struct fi_op_atomic){
        .ep = group->local_ep,
        .msg = {.msg_iov = &work->ioc,
                .desc = &work->descriptor,
                .iov_count = 1,
                .addr = port->peers[group->rank],
                .rma_iov = &work->target,
                .rma_iov_count = 1,
                .datatype = mb_ofi_datatype(type_of(asked)),
                .op = operator_of(asked),
                .context = &work->deferred.context},
        .flags = FI_DELIVERY_COMPLETE,
    };
    work->deferred.op_type = FI_OP_ATOMIC;
    work->deferred.op.atomic = &work->atomic;
    /* A registration may be bound to the port's endpoint, and this one is for the other. */
    struct fid_ep *own = port->ep;
    port->ep = group->local_ep;
    status = register_local(group, work, asked->in, asked->len, FI_WRITE);
    port->ep = own;
    return status;
}

static mb_status describe(struct group *group, const struct mb_deferred *asked, struct work *work)
{
    *work = (struct work){.deferred = {.threshold = asked->trigger->base + asked->threshold,
                                       .triggering_cntr = asked->trigger->cntr}};
    if (asked->kind == MB_DEFERRED_ADD) {
        work->add = (struct fi_op_cntr){asked->done->cntr, 1};
        work->deferred.op_type = FI_OP_CNTR_ADD;
        work->deferred.op.cntr = &work->add;
        return MB_OK;
    }
    work->deferred.completion_cntr = asked->done->cntr;
    if (asked->kind == MB_DEFERRED_SEND || asked->kind == MB_DEFERRED_RECV)
        return describe_message(group, asked, work);
    return describe_atomic(group, asked, work);
}

static mb_status queue(void *opened, const struct mb_deferred *asked)
{
    struct group *group = opened;
    struct work *work = mb_pool_get(&group->works);
    if (work == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for deferred work");
    mb_status status = describe(group, asked, work);
    int error =
        status == MB_OK ? fi_control(&group->port.domain->fid, FI_QUEUE_WORK, &work->deferred) : 0;
    if (error != 0)
        status = mb_ofi_declined(&group->port, "FI_QUEUE_WORK", error);
    if (status == MB_OK) {
        mb_list_append(&asked->trigger->works, &work->link);
        return MB_OK;
    }
    free_work(group, work);
    if (status != MB_ERR_AGAIN)
        return status;
    status = progress(group);
    return status == MB_OK ? MB_ERR_AGAIN : status;
}

/* FI_TRIGGER does not say which work a provider takes: psm3 takes none, and cxi no receive that
 * has to wait. So queue each kind on a counter that never rises, and withdraw it. A provider that
 * cannot withdraw it keeps it until the group closes. */
static mb_status try_each_kind(struct group *group)
{
    static const struct {
        enum mb_deferred_kind kind;
        const char *name;
    } kinds[] = {{MB_DEFERRED_RECV, "a receive"},
                 {MB_DEFERRED_SEND, "a send"},
                 {MB_DEFERRED_ADD, "a counter's rise"},
                 {MB_DEFERRED_COPY, "an atomic write"}};
    struct mb_deferred trial = {.peer = group->rank,
                                .in = &group->spare[0],
                                .out = &group->spare[1],
                                .len = 1,
                                .threshold = 1};
    mb_status status = counter_open(group, &trial.trigger);
    trial.done = trial.trigger;
    for (size_t i = 0; i < MB_COUNT(kinds) && status == MB_OK; i++) {
        trial.kind = kinds[i].kind;
        status = queue(group, &trial);
        if (status == MB_ERR_AGAIN)
            return MB_OK; /* a full queue refuses nothing */
        if (status != MB_OK)
            return mb_fail(status, "%s, for %s at threshold 1", mb_last_error(), kinds[i].name);
        struct work *queued = MB_CONTAINER(trial.trigger->works.prev, struct work, link);
        fi_control(&group->port.domain->fid, FI_CANCEL_WORK, &queued->deferred);
    }
    return status;
}

/* Limits are asked for schedules, which need every kind of work: one refusal rules out all. */
static mb_status limit(void *opened, const struct mb_deferred *asked, size_t *len)
{
    struct group *group = opened;
    const struct mb_ofi_port *port = &group->port;
    if (!group->tried) {
        group->tried = true;
        group->taken = try_each_kind(group);
        snprintf(group->refusal, sizeof group->refusal, "%s", mb_last_error());
    }
    if (group->taken != MB_OK)
        return mb_fail(group->taken, "%s", group->refusal);
    if (asked->kind != MB_DEFERRED_COPY && asked->kind != MB_DEFERRED_CALC) {
        *len = port->info->ep_attr->max_msg_size;
        return MB_OK;
    }
    size_t count = 0;
    enum mb_type type = type_of(asked);
    if (fi_atomicvalid(port->ep, mb_ofi_datatype(type), operator_of(asked), &count) != 0 ||
        count == 0)
        return mb_fail(MB_ERR_UNSUPPORTED, "libfabric's %s has no atomic %s of %s",
                       port->info->fabric_attr->prov_name,
                       asked->kind == MB_DEFERRED_CALC ? mb_op_name(asked->op) : "write",
                       mb_type_name(type));
    *len = count * mb_type_size(type);
    return MB_OK;
}

const struct mb_trigger_ops mb_ofi_trigger_ops = {
    .base = {sizeof mb_ofi_trigger_ops, available, open_group, close_group},
    .limit = limit,
    .counter_open = counter_open,
    .counter_close = counter_close,
    .counter_add = counter_add,
    .counter_read = counter_read,
    .queue = queue,
};
