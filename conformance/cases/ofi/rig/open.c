/* Choosing the provider's attributes, and opening and closing its objects. */
#include "conformance/cases/ofi/rig/rig.h"
#include "conformance/variant.h"
#include <matchbench.h>
#include <stdio.h>
#include <stdlib.h>

#define GREATEST_CQ 4096

void (*mb_fi_plant)(struct fid *fid);
size_t mb_fi_left_open;

static const uint64_t counted_flags[MB_FI_COUNTERS] = {FI_SEND,  FI_RECV,        FI_READ,
                                                       FI_WRITE, FI_REMOTE_READ, FI_REMOTE_WRITE};

struct object {
    struct mb_list link;
    struct fid *fid;
    struct fi_info *info;
    enum mb_fi_life life;
};

static struct object *add_object(struct mb_fi *t, enum mb_fi_life life)
{
    struct object *object = calloc(1, sizeof *object);
    if (object == NULL)
        mb_case_out_of_memory(t->c, sizeof *object);
    object->life = life;
    mb_list_append(&t->objects, &object->link);
    mb_case_step(t->c);
    return object;
}

void mb_fi_keep(struct mb_fi *t, struct fid *fid, enum mb_fi_life life)
{
    add_object(t, life)->fid = fid;
    if (mb_fi_plant != NULL)
        mb_fi_plant(fid);
}

struct fi_info *mb_fi_keep_info(struct mb_fi *t, struct fi_info *info)
{
    if (info == NULL)
        mb_case_out_of_memory(t->c, sizeof *info);
    return add_object(t, MB_FI_LASTING)->info = info;
}

static void forget(struct mb_fi *t, struct object *object)
{
    if (object->info != NULL)
        t->library->freeinfo(object->info);
    mb_list_remove(&object->link);
    free(object);
    mb_case_step(t->c);
}

int mb_fi_close(struct mb_fi *t, struct fid *fid)
{
    int error = fi_close(fid);
    MB_LIST_EACH (link, &t->objects) {
        struct object *object = MB_CONTAINER(link, struct object, link);
        if (error == 0 && object->fid == fid)
            forget(t, object);
    }
    return error;
}

/* Endpoints let go of registered buffers and so close first, unless regions are bound to them. */
static int turn_to_close(const struct mb_fi *t, const struct fid *fid)
{
    switch (fid != NULL ? fid->fclass : FI_CLASS_UNSPEC) {
    case FI_CLASS_MR: return (t->info->domain_attr->mr_mode & FI_MR_ENDPOINT) != 0 ? 0 : 2;

    case FI_CLASS_EP:
    case FI_CLASS_TX_CTX:
    case FI_CLASS_RX_CTX: return 1;
    default: return 3;
    }
}

bool mb_fi_blocks_on_peers(const struct mb_fi *t)
{
    return mb_variant_fits(mb_case_view(t->c)->attr->notes, "provider=psm2|psm3");
}

int mb_fi_close_all(struct mb_fi *t, enum mb_fi_life life)
{
    int first_error = 0;
    for (int turn = 0; turn <= 3; turn++) {
        for (struct mb_list *link = t->objects.prev, *before; link != &t->objects; link = before) {
            struct object *object = MB_CONTAINER(link, struct object, link);
            // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed object has left the list
            before = link->prev;
            if (object->life < life || turn_to_close(t, object->fid) != turn)
                continue;
            bool closes = object->fid != NULL &&
                          (object->life == MB_FI_OF_VARIANT || !mb_fi_blocks_on_peers(t));
            int error = closes ? fi_close(object->fid) : 0;
            first_error = first_error != 0 ? first_error : error;
            forget(t, object);
        }
    }
    for (size_t i = 0; i < t->endpoint_count; i++) {
        mb_list_init(&t->endpoints[i].events);
        t->endpoints[i].driven = MB_FI_READ;
    }
    if (life == MB_FI_LASTING) {
        mb_fi_left_open += mb_fi_blocks_on_peers(t) ? t->endpoint_count : 0;
        t->endpoint_count = 0;
        t->a = t->b = NULL;
        t->has_traffic = false;
    }
    return first_error;
}

void mb_fi_close_endpoint(struct mb_fi_ep *e)
{
    struct mb_fi *t = e->t;
    if (mb_fi_blocks_on_peers(t))
        mb_fi_skip(t, "the provider cannot close an endpoint whose peer is in the same thread");
    if ((t->info->domain_attr->mr_mode & FI_MR_ENDPOINT) != 0) {
        MB_LIST_EACH (link, &t->objects) {
            struct fid *fid = MB_CONTAINER(link, struct object, link)->fid;
            if (fid != NULL && fid->fclass == FI_CLASS_MR && fid->context == e)
                MB_FI_MUST(t, mb_fi_close(t, fid));
        }
    }
    mb_case_label_wait(t->c, "fi_close", "closing an endpoint");
    mb_fi_expect_result(t, "fi_close", mb_fi_close(t, &e->ep->fid), 0);
    mb_case_label(t->c, "");
    e->ep = e->rx = NULL;
    e->driven = MB_FI_STILL;
}

/* ---- Attributes ---- */

static void fill_hints(const struct mb_fi *t, struct fi_info *hints)
{
    const struct mb_fi_needs *needs = &t->needs;
    hints->caps = needs->caps;
    hints->mode |= FI_ASYNC_IOV | FI_RX_CQ_DATA;
    hints->ep_attr->type = t->type;
    hints->ep_attr->tx_ctx_cnt = needs->tx_contexts;
    hints->ep_attr->rx_ctx_cnt = needs->rx_contexts;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = needs->order;
    hints->tx_attr->op_flags = needs->tx_flags;
    hints->rx_attr->op_flags = needs->rx_flags;
    hints->domain_attr->mr_mode &= ~(int)needs->mr_modes_refused;
    hints->domain_attr->av_type = (enum fi_av_type)needs->av_type;
    if (t->type == FI_EP_DGRAM)
        hints->domain_attr->resource_mgmt = FI_RM_UNSPEC;
    if (needs->thread_safe)
        hints->domain_attr->threading = FI_THREAD_SAFE;
    if (needs->auto_progress)
        hints->domain_attr->data_progress = FI_PROGRESS_AUTO;
}

static void ask(struct mb_fi *t)
{
    t->library->freeinfo(t->info);
    t->info = NULL;
    struct fi_info *hints = t->library->hints(t->adapter);
    if (hints == NULL)
        mb_case_out_of_memory(t->c, sizeof *hints);
    fill_hints(t, hints);
    mb_status status = t->library->select(t->adapter, hints, &t->info);
    size_t used = (size_t)snprintf(t->refusal, sizeof t->refusal, "the provider offers no %s",
                                   t->library->tostr(&t->type, FI_TYPE_EP_TYPE));
    snprintf(t->refusal + used, sizeof t->refusal - used, " with %s%s",
             t->library->tostr(&hints->caps, FI_TYPE_CAPS),
             memcmp(&t->needs, &(struct mb_fi_needs){.caps = t->needs.caps},
                    offsetof(struct mb_fi_needs, format)) != 0
                 ? " and the attributes that a variant needs"
                 : "");
    t->library->freeinfo(hints);
    if (status != MB_OK && status != MB_ERR_UNAVAILABLE) {
        t->type = FI_EP_UNSPEC;
        MB_FI_EXPECT(t, "fi_getinfo_result", false, "an answer from fi_getinfo", "%s",
                     mb_last_error());
    }
}

struct fi_info *mb_fi_select(struct mb_fi *t, struct mb_fi_needs needs)
{
    enum fi_ep_type type = needs.connected || mb_fi_is(t, "endpoint=msg") ? FI_EP_MSG
                           : mb_fi_is(t, "endpoint=dgram")                ? FI_EP_DGRAM
                                                                          : FI_EP_RDM;
    if (type != t->type || memcmp(&needs, &t->needs, sizeof needs) != 0) {
        bool same_hints =
            type == t->type && memcmp(&needs, &t->needs, offsetof(struct mb_fi_needs, format)) == 0;
        mb_fi_close_all(t, MB_FI_LASTING);
        t->type = type;
        t->needs = needs;
        if (!same_hints)
            ask(t);
    }
    if (t->plan->on_both_ranks && mb_case_least(t->c, t->info != NULL) == 0) {
        t->library->freeinfo(t->info);
        t->info = NULL;
    }
    if (t->info == NULL)
        mb_fi_skip(t, "%s", t->refusal);
    return t->info;
}

/* ---- Objects ---- */

static struct mb_fi_ep *add_endpoint(struct mb_fi *t)
{
    if (t->endpoint_count == MB_FI_ENDPOINTS)
        abort();
    struct mb_fi_ep *e = &t->endpoints[t->endpoint_count++];
    *e = (struct mb_fi_ep){.t = t, .info = t->info, .driven = MB_FI_STILL};
    mb_list_init(&e->events);
    for (size_t i = 0; i < MB_FI_ENDPOINTS; i++)
        e->addresses[i] = FI_ADDR_UNSPEC;
    return e;
}

struct mb_fi_ep *mb_fi_begin(struct mb_fi *t, const struct mb_fi_ep *beside)
{
    struct mb_fi_ep *e = add_endpoint(t);
    if (beside != NULL) {
        e->fabric = beside->fabric;
        e->domain = beside->domain;
        return e;
    }
    mb_fi_expect_or_skip(t, "fi_fabric",
                         t->library->fabric(t->info->fabric_attr, &e->fabric, NULL));
    mb_fi_keep(t, &e->fabric->fid, MB_FI_LASTING);
    MB_FI_MAY(t, fi_domain(e->fabric, t->info, &e->domain, NULL));
    mb_fi_keep(t, &e->domain->fid, MB_FI_LASTING);
    return e;
}

struct fid_cq *mb_fi_open_cq(struct mb_fi_ep *e)
{
    struct mb_fi *t = e->t;
    struct fid_cq *cq = NULL;
    size_t both = mb_min(t->info->tx_attr->size + t->info->rx_attr->size, GREATEST_CQ);
    struct fi_cq_attr attr = {.size = t->needs.cq_size != 0 ? t->needs.cq_size : both,
                              .format = t->needs.format != 0 ? (enum fi_cq_format)t->needs.format
                                                             : FI_CQ_FORMAT_TAGGED,
                              .wait_obj = (enum fi_wait_obj)t->needs.wait};
    MB_FI_MAY(t, fi_cq_open(e->domain, &attr, &cq, NULL));
    mb_fi_keep(t, &cq->fid, MB_FI_LASTING);
    return cq;
}

struct fid_eq *mb_fi_open_eq(struct mb_fi_ep *e)
{
    struct fi_eq_attr attr = {.wait_obj = FI_WAIT_UNSPEC};
    if (e->eq == NULL) {
        MB_FI_MAY(e->t, fi_eq_open(e->fabric, &attr, &e->eq, NULL));
        mb_fi_keep(e->t, &e->eq->fid, MB_FI_LASTING);
    }
    return e->eq;
}

struct fid_cntr *mb_fi_open_counter(struct mb_fi_ep *e)
{
    struct fid_cntr *counter = NULL;
    struct fi_cntr_attr attr = {.events = FI_CNTR_EVENTS_COMP,
                                .wait_obj = (enum fi_wait_obj)e->t->needs.wait};
    MB_FI_MAY(e->t, fi_cntr_open(e->domain, &attr, &counter, NULL));
    mb_fi_keep(e->t, &counter->fid, MB_FI_LASTING);
    return counter;
}

struct fid_cntr *mb_fi_counter(const struct mb_fi_ep *e, uint64_t flag)
{
    size_t i = 0;
    while (i < MB_FI_COUNTERS - 1 && counted_flags[i] != flag)
        i++;
    return e->counters[i];
}

static void open_av(struct mb_fi_ep *e)
{
    struct mb_fi *t = e->t;
    struct fi_av_attr attr = {.type = t->info->domain_attr->av_type,
                              .count = t->needs.av_count != 0 ? t->needs.av_count : 8};
    if (attr.type == FI_AV_UNSPEC)
        attr.type = FI_AV_TABLE;
    MB_FI_MAY(t, fi_av_open(e->domain, &attr, &e->av, NULL));
    mb_fi_keep(t, &e->av->fid, MB_FI_LASTING);
}

void mb_fi_create(struct mb_fi_ep *e)
{
    struct mb_fi *t = e->t;
    if (t->type == FI_EP_MSG)
        mb_fi_open_eq(e);
    else if (e->av == NULL)
        open_av(e);
    e->cq = e->cq != NULL ? e->cq : mb_fi_open_cq(e);
    e->rx_cq = e->rx_cq != NULL ? e->rx_cq : e->cq;
    for (size_t i = 0; i < MB_FI_COUNTERS; i++)
        if ((t->needs.counted & counted_flags[i]) != 0 && e->counters[i] == NULL)
            e->counters[i] = mb_fi_open_counter(e);
    if (e->ep != NULL)
        return;
    MB_FI_MAY(t, fi_endpoint(e->domain, e->info, &e->ep, NULL));
    mb_fi_keep(t, &e->ep->fid, MB_FI_LASTING);
}

static void bind_cq(struct mb_fi_ep *e, struct fid_cq *cq, uint64_t direction)
{
    if ((e->t->needs.selective & direction) != 0)
        MB_FI_MAY(e->t, fi_ep_bind(e->ep, &cq->fid, direction | FI_SELECTIVE_COMPLETION));
    else
        MB_FI_MUST(e->t, fi_ep_bind(e->ep, &cq->fid, direction));
}

static void set_min_multi_recv(struct mb_fi_ep *e)
{
    size_t least = e->t->needs.min_multi_recv;
    if (least != 0)
        MB_FI_MAY(e->t, fi_setopt(&e->ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &least,
                                  sizeof least));
}

struct mb_fi_ep *mb_fi_enable(struct mb_fi_ep *e)
{
    struct mb_fi *t = e->t;
    /* Older manuals let an option follow fi_enable, and a provider may take it only then. */
    bool late = t->library->version() < FI_VERSION(1, 21) && !mb_fi_is(t, "call=fi_setopt");
    mb_fi_create(e);
    MB_FI_MUST(t, fi_ep_bind(e->ep, t->type == FI_EP_MSG ? &e->eq->fid : &e->av->fid, 0));
    bind_cq(e, e->cq, FI_TRANSMIT);
    bind_cq(e, e->rx_cq, FI_RECV);
    for (size_t i = 0; i < MB_FI_COUNTERS; i++)
        if (e->counters[i] != NULL)
            MB_FI_MAY(t, fi_ep_bind(e->ep, &e->counters[i]->fid, counted_flags[i]));
    if (!late)
        set_min_multi_recv(e);
    MB_FI_MAY(t, fi_enable(e->ep));
    if (late)
        set_min_multi_recv(e);
    /* Again, since a provider may choose its tables of calls as it enables an endpoint. */
    if (mb_fi_plant != NULL)
        mb_fi_plant(&e->ep->fid);
    e->rx = e->rx != NULL ? e->rx : e->ep;
    e->driven = MB_FI_READ;
    if (t->type != FI_EP_MSG) {
        e->name_len = sizeof e->name;
        MB_FI_MUST(t, fi_getname(&e->ep->fid, e->name, &e->name_len));
    }
    return e;
}

struct mb_fi_ep *mb_fi_open(struct mb_fi *t)
{
    return mb_fi_enable(mb_fi_begin(t, NULL));
}

/* ---- Pairs ---- */

fi_addr_t mb_fi_insert(struct mb_fi_ep *e, const struct mb_fi_ep *peer)
{
    MB_FI_RETURNS(e->t, 1, fi_av_insert(e->av, peer->name, 1, mb_fi_address(e, peer), 0, NULL));
    return *mb_fi_address(e, peer);
}

void mb_fi_remove(struct mb_fi_ep *e, const struct mb_fi_ep *peer)
{
    MB_FI_MUST(e->t, fi_av_remove(e->av, mb_fi_address(e, peer), 1, 0));
}

void mb_fi_introduce(struct mb_fi_ep *one, struct mb_fi_ep *other)
{
    mb_fi_insert(one, other);
    mb_fi_insert(other, one);
}

void mb_fi_pair(struct mb_fi *t, struct mb_fi_needs needs)
{
    mb_fi_select(t, needs);
    if (t->b != NULL)
        return;
    struct mb_fi_ep *a = mb_fi_begin(t, NULL), *b = mb_fi_begin(t, NULL);
    if (t->type == FI_EP_MSG) {
        mb_fi_listen(b);
        mb_fi_request(a, b, b);
        mb_fi_accept(a, b);
    } else {
        mb_fi_enable(a);
        mb_fi_introduce(a, mb_fi_enable(b));
    }
    t->a = a;
    t->b = b;
}

void mb_fi_pair_ranks(struct mb_fi *t, struct mb_fi_needs needs, struct mb_fi_ep *b_of_rank[2])
{
    int rank = mb_case_rank(t->c);
    char mine[2][MB_FI_NAME_BYTES], all[2][2][MB_FI_NAME_BYTES];
    mb_fi_select(t, needs);
    if (t->b == NULL) {
        t->a = mb_fi_open(t);
        t->b = mb_fi_open(t);
        memcpy(mine[0], t->a->name, sizeof mine[0]);
        memcpy(mine[1], t->b->name, sizeof mine[1]);
        mb_case_allgather(t->c, mine, sizeof mine, all);
        struct mb_fi_ep *far_a = add_endpoint(t), *far_b = add_endpoint(t);
        memcpy(far_a->name, all[1 - rank][0], sizeof far_a->name);
        memcpy(far_b->name, all[1 - rank][1], sizeof far_b->name);
        mb_fi_introduce(t->a, t->b);
        mb_fi_insert(t->a, far_b);
        mb_fi_insert(t->b, far_a);
        mb_fi_barrier(t);
    }
    b_of_rank[rank] = t->b;
    b_of_rank[1 - rank] = t->b + 2;
}
