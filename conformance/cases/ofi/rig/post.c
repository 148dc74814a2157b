/* Memory for operations, and every call that starts one. */
#include "conformance/cases/ofi/rig/rig.h"
#include <stdlib.h>

#define GAP 64 /* keeps every piece as aligned as its unit */

#define LONG_READ (256 << 10)

/* ---- Memory ---- */

/* Pieces differ in length, and two lists of one length are cut in different places. */
struct mb_buffer_list mb_fi_list(struct mb_fi *t, size_t len, size_t pieces, size_t unit)
{
    size_t left = len / unit;
    pieces = mb_max(mb_min(mb_min(pieces, left), MB_FI_PIECES), 1);
    struct mb_buffer_list list = {mb_case_scratch(t->c, pieces * sizeof *list.iov), pieces, GAP};
    char *at = (char *)mb_case_buffer(t->c, len + (pieces + 1) * GAP) + GAP;
    for (size_t i = 0; i < pieces; i++) {
        size_t after = pieces - 1 - i, spare = left - mb_min(left, after + 1);
        size_t units = after == 0 ? left : 1 + spare / (after + 1 + (i + t->payloads) % 3);
        list.iov[i] = (struct iovec){at, units * unit};
        at += units * unit + GAP;
        left -= units;
    }
    return list;
}

size_t mb_fi_list_len(struct mb_buffer_list list)
{
    size_t len = 0;
    for (size_t i = 0; i < list.count; i++)
        len += list.iov[i].iov_len;
    return len;
}

void mb_fi_adopt(struct mb_fi_ep *e, struct fid_mr *mr)
{
    mb_fi_keep(e->t, &mr->fid, MB_FI_OF_VARIANT);
    if ((e->t->info->domain_attr->mr_mode & FI_MR_ENDPOINT) != 0) {
        MB_FI_MUST(e->t, fi_mr_bind(mr, &e->ep->fid, 0));
        MB_FI_MUST(e->t, fi_mr_enable(mr));
    }
}

struct mb_fi_region *mb_fi_register(struct mb_fi_ep *e, struct mb_buffer_list list, uint64_t access)
{
    struct mb_fi *t = e->t;
    struct mb_fi_region *region = mb_case_scratch(t->c, sizeof *region);
    size_t len = mb_max(mb_fi_list_len(list) + (list.count - 1) * list.gap, 1);
    region->list = list;
    region->start = list.iov[0].iov_base;
    int error = fi_mr_reg(e->domain, region->start, len, access, 0, ++t->keys, 0, &region->mr, e);
    if (error == -FI_ENOMEM || error == -FI_ENOSPC)
        mb_fi_skip(t, "the provider has no room to register the memory of a variant");
    mb_fi_expect_result(t, "fi_mr_reg", error, 0);
    mb_fi_adopt(e, region->mr);
    region->key = fi_mr_key(region->mr);
    if ((t->info->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0)
        region->address = (uintptr_t)region->start;
    return region;
}

struct mb_fi_region *mb_fi_window(struct mb_fi_ep *e, size_t len)
{
    return mb_fi_register(e, mb_fi_list(e->t, len, 1, 1), FI_REMOTE_READ | FI_REMOTE_WRITE);
}

/* ---- Calls ---- */

#define THREE_FORMS(name, verb, cap)                                                               \
    {name, verb, MB_FI_PLAIN, cap}, {name "v", verb, MB_FI_VECTOR, cap},                           \
    {                                                                                              \
        name "msg", verb, MB_FI_MSG, cap                                                           \
    }
#define SIX_FORMS(name, inject, verb, cap)                                                         \
    THREE_FORMS(name, verb, cap), {name "data", verb, MB_FI_DATA, cap},                            \
        {inject, verb, MB_FI_INJECT, cap},                                                         \
    {                                                                                              \
        inject "data", verb, MB_FI_INJECT_DATA, cap                                                \
    }

const struct mb_fi_call *mb_fi_call(const char *name)
{
    static const struct mb_fi_call calls[] = {
        SIX_FORMS("fi_send", "fi_inject", MB_FI_SENDS, FI_MSG),
        THREE_FORMS("fi_recv", MB_FI_RECEIVES, FI_MSG),
        SIX_FORMS("fi_tsend", "fi_tinject", MB_FI_SENDS, FI_TAGGED),
        THREE_FORMS("fi_trecv", MB_FI_RECEIVES, FI_TAGGED),
        SIX_FORMS("fi_write", "fi_inject_write", MB_FI_WRITES, FI_RMA),
        THREE_FORMS("fi_read", MB_FI_READS, FI_RMA),
        THREE_FORMS("fi_atomic", MB_FI_UPDATES, FI_ATOMIC),
        {"fi_inject_atomic", MB_FI_UPDATES, MB_FI_INJECT, FI_ATOMIC},
        THREE_FORMS("fi_fetch_atomic", MB_FI_FETCHES, FI_ATOMIC),
        THREE_FORMS("fi_compare_atomic", MB_FI_COMPARES, FI_ATOMIC),
    };
    for (size_t i = 0; i < MB_COUNT(calls); i++)
        if (strcmp(calls[i].name, name) == 0)
            return &calls[i];
    abort();
}

const char *mb_fi_receive_for(const char *call)
{
    return mb_fi_call(call)->cap == FI_TAGGED ? "fi_trecv" : "fi_recv";
}

uint64_t mb_fi_data_mask(struct mb_fi *t)
{
    size_t bytes = t->info->domain_attr->cq_data_size;
    if (bytes == 0)
        mb_fi_skip(t, "the provider's cq_data_size is 0");
    return bytes >= sizeof(uint64_t) ? UINT64_MAX : (UINT64_C(1) << (8 * bytes)) - 1;
}

/* A list as the calls take it. */
struct local {
    struct iovec *iov;
    struct fi_ioc *ioc;
    void **desc;
    size_t count;
    void *buf;
};

/* An operation with the arguments of its call. */
struct prepared {
    struct mb_fi_op op;
    struct local source, compare, result;
    struct fi_rma_iov *remote;
    struct fi_rma_ioc *remote_ioc;
    size_t remote_count;
    fi_addr_t address;
};

static struct local local_of(struct mb_fi_op *op, struct mb_buffer_list list, uint64_t access)
{
    struct mb_fi *t = op->e->t;
    size_t n = list.count;
    static void *no_descriptor;
    if (n == 0)
        return (struct local){.desc = &no_descriptor};
    struct local local = {.count = n, .buf = list.iov[0].iov_base};
    local.iov = mb_case_scratch(t->c, n * (sizeof *local.iov + sizeof *local.ioc + sizeof(void *)));
    local.ioc = (struct fi_ioc *)(local.iov + n);
    local.desc = (void **)(local.ioc + n);
    void *desc = (t->info->domain_attr->mr_mode & FI_MR_LOCAL) != 0
                     ? fi_mr_desc(mb_fi_register(op->e, list, access)->mr)
                     : NULL;
    for (size_t i = 0; i < n; i++) {
        local.iov[i] = list.iov[i];
        local.ioc[i] = (struct fi_ioc){list.iov[i].iov_base, list.iov[i].iov_len / op->args.unit};
        local.desc[i] = desc;
    }
    return local;
}

static void aim(struct prepared *p)
{
    const struct mb_fi_args *args = &p->op.args;
    const struct mb_fi_region *region = args->region;
    size_t n = p->remote_count = mb_max(region->list.count, 1);
    p->remote = mb_case_scratch(p->op.e->t->c, n * (sizeof *p->remote + sizeof *p->remote_ioc));
    p->remote_ioc = (struct fi_rma_ioc *)(p->remote + n);
    for (size_t i = 0; i < n; i++) {
        size_t offset =
            n > 1 ? (size_t)((char *)region->list.iov[i].iov_base - region->start) : args->offset;
        size_t len = n > 1 ? region->list.iov[i].iov_len : args->len;
        p->remote[i] = (struct fi_rma_iov){region->address + offset, len, region->key};
        p->remote_ioc[i] =
            (struct fi_rma_ioc){region->address + offset, len / args->unit, region->key};
    }
}

static bool injects(const struct mb_fi_op *op)
{
    uint64_t flags = op->call->form == MB_FI_MSG ? op->args.flags : op->e->t->needs.tx_flags;
    return op->call->verb != MB_FI_RECEIVES &&
           (op->call->form == MB_FI_INJECT || op->call->form == MB_FI_INJECT_DATA ||
            (flags & FI_INJECT) != 0);
}

/* The default for an atomic call swaps or adds bytes. */
static void check_atomic(struct mb_fi_op *op)
{
    struct mb_fi_args *args = &op->args;
    enum mb_fi_verb verb = op->call->verb;
    size_t most = 0;
    if (args->unit == 0) {
        args->type = FI_UINT8;
        args->op = verb == MB_FI_COMPARES ? FI_CSWAP : FI_ATOMIC_WRITE;
    }
    struct fid_ep *ep = op->e->ep;
    int error = verb == MB_FI_UPDATES   ? fi_atomicvalid(ep, args->type, args->op, &most)
                : verb == MB_FI_FETCHES ? fi_fetch_atomicvalid(ep, args->type, args->op, &most)
                                        : fi_compare_atomicvalid(ep, args->type, args->op, &most);
    if (error != 0 || args->len / mb_max(args->unit, 1) > most)
        mb_fi_skip(op->e->t, "some variants are not among the provider's atomic operations");
}

static void check_limits(struct mb_fi_op *op)
{
    struct mb_fi *t = op->e->t;
    if (op->call->form == MB_FI_DATA || op->call->form == MB_FI_INJECT_DATA ||
        (op->args.flags & FI_REMOTE_CQ_DATA) != 0)
        op->args.data &= mb_fi_data_mask(t);
    if (injects(op) && op->args.len > t->info->tx_attr->inject_size)
        mb_fi_skip(t, "some sizes are over inject_size");
    if (op->call->verb != MB_FI_RECEIVES && op->args.len > t->info->ep_attr->max_msg_size)
        mb_fi_skip(t, "some sizes are over max_msg_size");
    if (op->call->verb == MB_FI_READS && op->args.len > LONG_READ && !t->plan->on_both_ranks &&
        mb_fi_blocks_on_peers(t))
        mb_fi_skip(t, "the provider cannot answer a long read from the same thread");
    if (op->call->cap == FI_ATOMIC)
        check_atomic(op);
}

static struct mb_buffer_list new_list(struct mb_fi_op *op, const void *contents)
{
    const struct fi_info *info = op->e->t->info;
    const struct mb_fi_args *args = &op->args;
    size_t limit =
        op->call->verb == MB_FI_RECEIVES ? info->rx_attr->iov_limit : info->tx_attr->iov_limit;
    size_t pieces = args->pieces != 0 ? args->pieces : op->call->form == MB_FI_VECTOR ? 3 : 1;
    struct mb_buffer_list list = mb_fi_list(op->e->t, args->len, mb_min(pieces, limit), args->unit);
    for (size_t i = 0, at = 0; contents != NULL && i < list.count; at += list.iov[i++].iov_len)
        mb_buffer_write(list.iov[i].iov_base, (const char *)contents + at, list.iov[i].iov_len);
    return list;
}

struct mb_fi_op *mb_fi_prepare(struct mb_fi_ep *e, struct mb_fi_args args)
{
    struct mb_fi *t = e->t;
    struct prepared *p = mb_case_scratch(t->c, sizeof *p);
    struct mb_fi_op *op = &p->op;
    *op = (struct mb_fi_op){.e = e, .call = mb_fi_call(args.call), .args = args};
    enum mb_fi_verb verb = op->call->verb;
    check_limits(op);
    op->args.unit = mb_max(args.unit, 1);
    op->args.silent |= op->call->form == MB_FI_INJECT || op->call->form == MB_FI_INJECT_DATA;
    op->payload = mb_case_payload(t->c, t->payloads++, args.len);
    if (verb != MB_FI_RECEIVES && verb != MB_FI_READS)
        op->source = new_list(op, args.operand);
    if (args.operand == NULL)
        mb_buffer_list_fill(op->source, op->payload);
    if (verb == MB_FI_COMPARES)
        op->compare = new_list(op, args.compare);
    if (verb != MB_FI_SENDS && verb != MB_FI_WRITES && verb != MB_FI_UPDATES)
        op->result = new_list(op, NULL);
    p->source = local_of(op, op->source, verb == MB_FI_SENDS ? FI_SEND : FI_WRITE);
    p->compare = local_of(op, op->compare, FI_WRITE);
    p->result = local_of(op, op->result, verb == MB_FI_RECEIVES ? FI_RECV : FI_READ);
    p->address = args.peer != NULL ? *mb_fi_address(e, args.peer) : FI_ADDR_UNSPEC;
    if (args.region != NULL)
        aim(p);
    if (args.trigger != NULL) {
        op->context.triggered.event_type = FI_TRIGGER_THRESHOLD;
        op->context.triggered.trigger.threshold =
            (struct fi_trigger_threshold){args.trigger, args.threshold};
    }
    return op;
}

static ssize_t call_send(struct prepared *p, struct fid_ep *ep, const struct mb_fi_args *a)
{
    const struct local *s = &p->source;
    fi_addr_t to = p->address;
    struct fi_msg msg = {s->iov, s->desc, s->count, to, p, a->data};
    switch (p->op.call->form) {
    case MB_FI_PLAIN: return fi_send(ep, s->buf, a->len, *s->desc, to, p);
    case MB_FI_VECTOR: return fi_sendv(ep, s->iov, s->desc, s->count, to, p);
    case MB_FI_MSG: return fi_sendmsg(ep, &msg, a->flags);
    case MB_FI_INJECT: return fi_inject(ep, s->buf, a->len, to);
    case MB_FI_DATA: return fi_senddata(ep, s->buf, a->len, *s->desc, a->data, to, p);
    default: return fi_injectdata(ep, s->buf, a->len, a->data, to);
    }
}

static ssize_t call_tagged_send(struct prepared *p, struct fid_ep *ep, const struct mb_fi_args *a)
{
    const struct local *s = &p->source;
    fi_addr_t to = p->address;
    struct fi_msg_tagged msg = {s->iov, s->desc, s->count, to, MB_FI_TAG, 0, p, a->data};
    switch (p->op.call->form) {
    case MB_FI_PLAIN: return fi_tsend(ep, s->buf, a->len, *s->desc, to, MB_FI_TAG, p);
    case MB_FI_VECTOR: return fi_tsendv(ep, s->iov, s->desc, s->count, to, MB_FI_TAG, p);
    case MB_FI_MSG: return fi_tsendmsg(ep, &msg, a->flags);
    case MB_FI_INJECT: return fi_tinject(ep, s->buf, a->len, to, MB_FI_TAG);
    case MB_FI_DATA: return fi_tsenddata(ep, s->buf, a->len, *s->desc, a->data, to, MB_FI_TAG, p);
    default: return fi_tinjectdata(ep, s->buf, a->len, a->data, to, MB_FI_TAG);
    }
}

static ssize_t call_receive(struct prepared *p, struct fid_ep *ep, const struct mb_fi_args *a)
{
    const struct local *r = &p->result;
    fi_addr_t from = p->address;
    struct fi_msg msg = {r->iov, r->desc, r->count, from, p, 0};
    struct fi_msg_tagged tagged_msg = {r->iov, r->desc, r->count, from, MB_FI_TAG, 0, p, 0};
    bool tagged = p->op.call->cap == FI_TAGGED;
    switch (p->op.call->form) {
    case MB_FI_PLAIN:
        return tagged ? fi_trecv(ep, r->buf, a->len, *r->desc, from, MB_FI_TAG, 0, p)
                      : fi_recv(ep, r->buf, a->len, *r->desc, from, p);
    case MB_FI_VECTOR:
        return tagged ? fi_trecvv(ep, r->iov, r->desc, r->count, from, MB_FI_TAG, 0, p)
                      : fi_recvv(ep, r->iov, r->desc, r->count, from, p);
    default:
        return tagged ? fi_trecvmsg(ep, &tagged_msg, a->flags) : fi_recvmsg(ep, &msg, a->flags);
    }
}

static ssize_t call_write(struct prepared *p, struct fid_ep *ep, const struct mb_fi_args *a)
{
    const struct local *s = &p->source;
    fi_addr_t to = p->address;
    uint64_t at = p->remote->addr, key = p->remote->key;
    struct fi_msg_rma msg = {s->iov, s->desc, s->count, to, p->remote, p->remote_count, p, a->data};
    switch (p->op.call->form) {
    case MB_FI_PLAIN: return fi_write(ep, s->buf, a->len, *s->desc, to, at, key, p);
    case MB_FI_VECTOR: return fi_writev(ep, s->iov, s->desc, s->count, to, at, key, p);
    case MB_FI_MSG: return fi_writemsg(ep, &msg, a->flags);
    case MB_FI_INJECT: return fi_inject_write(ep, s->buf, a->len, to, at, key);
    case MB_FI_DATA: return fi_writedata(ep, s->buf, a->len, *s->desc, a->data, to, at, key, p);
    default: return fi_inject_writedata(ep, s->buf, a->len, a->data, to, at, key);
    }
}

static ssize_t call_read(struct prepared *p, struct fid_ep *ep, const struct mb_fi_args *a)
{
    const struct local *r = &p->result;
    fi_addr_t from = p->address;
    uint64_t at = p->remote->addr, key = p->remote->key;
    struct fi_msg_rma msg = {r->iov, r->desc, r->count, from, p->remote, p->remote_count, p, 0};
    switch (p->op.call->form) {
    case MB_FI_PLAIN: return fi_read(ep, r->buf, a->len, *r->desc, from, at, key, p);
    case MB_FI_VECTOR: return fi_readv(ep, r->iov, r->desc, r->count, from, at, key, p);
    default: return fi_readmsg(ep, &msg, a->flags);
    }
}

static ssize_t call_atomicmsg(struct prepared *p, struct fid_ep *ep, const struct mb_fi_args *a)
{
    const struct local *s = &p->source, *k = &p->compare, *r = &p->result;
    struct fi_msg_atomic msg = {s->ioc,          s->desc, s->count, p->address, p->remote_ioc,
                                p->remote_count, a->type, a->op,    p,          a->data};
    switch (p->op.call->verb) {
    case MB_FI_UPDATES: return fi_atomicmsg(ep, &msg, a->flags);
    case MB_FI_FETCHES: return fi_fetch_atomicmsg(ep, &msg, r->ioc, r->desc, r->count, a->flags);
    default:
        return fi_compare_atomicmsg(ep, &msg, k->ioc, k->desc, k->count, r->ioc, r->desc, r->count,
                                    a->flags);
    }
}

static ssize_t call_atomic(struct prepared *p, struct fid_ep *ep, const struct mb_fi_args *a)
{
    const struct local *s = &p->source, *k = &p->compare, *r = &p->result;
    fi_addr_t to = p->address;
    uint64_t at = p->remote->addr, key = p->remote->key;
    size_t n = a->len / a->unit;
    bool vector = p->op.call->form == MB_FI_VECTOR;
    if (p->op.call->form == MB_FI_MSG)
        return call_atomicmsg(p, ep, a);
    if (p->op.call->form == MB_FI_INJECT)
        return fi_inject_atomic(ep, s->buf, n, to, at, key, a->type, a->op);
    switch (p->op.call->verb) {
    case MB_FI_UPDATES:
        return vector ? fi_atomicv(ep, s->ioc, s->desc, s->count, to, at, key, a->type, a->op, p)
                      : fi_atomic(ep, s->buf, n, *s->desc, to, at, key, a->type, a->op, p);
    case MB_FI_FETCHES:
        return vector ? fi_fetch_atomicv(ep, s->ioc, s->desc, s->count, r->ioc, r->desc, r->count,
                                         to, at, key, a->type, a->op, p)
                      : fi_fetch_atomic(ep, a->op == FI_ATOMIC_READ ? NULL : s->buf, n, *s->desc,
                                        r->buf, *r->desc, to, at, key, a->type, a->op, p);
    default:
        return vector
                   ? fi_compare_atomicv(ep, s->ioc, s->desc, s->count, k->ioc, k->desc, k->count,
                                        r->ioc, r->desc, r->count, to, at, key, a->type, a->op, p)
                   : fi_compare_atomic(ep, s->buf, n, *s->desc, k->buf, *k->desc, r->buf, *r->desc,
                                       to, at, key, a->type, a->op, p);
    }
}

static ssize_t call(struct prepared *p)
{
    const struct mb_fi_op *op = &p->op;
    switch (op->call->verb) {
    case MB_FI_SENDS:
        return (op->call->cap == FI_TAGGED ? call_tagged_send : call_send)(p, op->e->ep, &op->args);
    case MB_FI_RECEIVES: return call_receive(p, op->e->rx, &op->args);
    case MB_FI_WRITES: return call_write(p, op->e->ep, &op->args);
    case MB_FI_READS: return call_read(p, op->e->ep, &op->args);
    default: return call_atomic(p, op->e->ep, &op->args);
    }
}

void mb_fi_reclaim_source(struct mb_fi_op *op)
{
    for (size_t i = 0; i < op->source.count; i++)
        mb_buffer_set(op->source.iov[i].iov_base, 0, op->source.iov[i].iov_len);
    for (size_t i = 0; i < op->compare.count; i++)
        mb_buffer_set(op->compare.iov[i].iov_base, 0, op->compare.iov[i].iov_len);
}

/* Without FI_ASYNC_IOV, the lists are the caller's again as the call returns. */
static void reclaim_lists(struct prepared *p)
{
    const struct local *const locals[] = {&p->source, &p->compare, &p->result};
    for (size_t i = 0; i < MB_COUNT(locals); i++)
        if (locals[i]->count > 0)
            memset(locals[i]->iov, 0,
                   locals[i]->count * (sizeof(struct iovec) + sizeof(struct fi_ioc)));
}

ssize_t mb_fi_try(struct mb_fi_op *op)
{
    struct mb_fi *t = op->e->t;
    struct prepared *p = MB_CONTAINER(op, struct prepared, op);
    ssize_t result = call(p);
    if (result != 0)
        return result;
    mb_list_append(&t->pending, &op->link);
    mb_case_step(t->c);
    if (injects(op))
        mb_fi_reclaim_source(op);
    if ((t->info->mode & FI_ASYNC_IOV) == 0)
        reclaim_lists(p);
    return 0;
}

struct mb_fi_op *mb_fi_start(struct mb_fi_op *op)
{
    struct mb_fi *t = op->e->t;
    ssize_t result;
    MB_FI_UNTIL(t, (result = mb_fi_try(op)) != -FI_EAGAIN, "never_accepted",
                "the provider to accept an operation");
    mb_fi_expect_result(t, op->call->name, result, 0);
    return op;
}

struct mb_fi_op *mb_fi_post(struct mb_fi_ep *e, struct mb_fi_args args)
{
    return mb_fi_start(mb_fi_prepare(e, args));
}

/* ---- Whole transfers ---- */

/* CQ data can arrive only in a completion, so its receive always asks for one. */
static struct mb_fi_op *post_receive_for(struct mb_fi *t, const struct mb_fi_op *send)
{
    if (send->call->form == MB_FI_DATA || send->call->form == MB_FI_INJECT_DATA)
        return MB_FI_POST(t->b, send->call->cap == FI_TAGGED ? "fi_trecvmsg" : "fi_recvmsg",
                          .len = send->args.len, .flags = FI_COMPLETION);
    return MB_FI_POST(t->b, mb_fi_receive_for(send->call->name), .len = send->args.len,
                      .silent = (t->needs.selective & FI_RECV) != 0 &&
                                (t->needs.rx_flags & FI_COMPLETION) == 0);
}

struct mb_fi_transfer mb_fi_transfer(struct mb_fi *t, struct mb_fi_args args)
{
    struct mb_fi_transfer transfer = {0};
    enum mb_fi_verb verb = mb_fi_call(args.call)->verb;
    args.peer = t->b;
    if (verb != MB_FI_SENDS)
        args.region = transfer.window = mb_fi_window(t->b, args.len);
    transfer.op = mb_fi_prepare(t->a, args);
    if (verb == MB_FI_READS)
        mb_buffer_list_fill(transfer.window->list, transfer.op->payload);
    if (verb == MB_FI_SENDS)
        transfer.receive = post_receive_for(t, transfer.op);
    mb_fi_start(transfer.op);
    return transfer;
}

void mb_fi_expect_transfer(struct mb_fi_transfer transfer)
{
    struct mb_fi_op *op = transfer.op;
    struct mb_fi *t = op->e->t;
    if (transfer.receive != NULL) {
        mb_fi_expect_message(transfer.receive, op);
        return;
    }
    mb_fi_finish(op);
    if (op->call->verb != MB_FI_READS)
        mb_fi_expect_landing(t, transfer.window->list, op->payload);
    else if (op->args.silent)
        mb_fi_expect_landing(t, op->result, op->payload);
    else
        mb_fi_expect_bytes(t, op->result, op->payload);
}

size_t mb_fi_send_early(struct mb_fi_op *const *sends, size_t count)
{
    struct mb_fi *t = sends[0]->e->t;
    size_t early = 0;
    if (!mb_fi_is(t, "arrival=unexpected"))
        return 0;
    for (mb_fi_start(sends[early++]); early < count && mb_fi_try(sends[early]) == 0; early++)
        continue;
    mb_fi_settle(t);
    return early;
}

void mb_fi_deliver(struct mb_fi_op *receive, struct mb_fi_op *send)
{
    size_t early = mb_fi_send_early(&send, 1);
    mb_fi_start(receive);
    if (early == 0)
        mb_fi_start(send);
    mb_fi_expect_message(receive, send);
}

struct mb_fi_op *mb_fi_pass(struct mb_fi_ep *from, struct mb_fi_ep *to, size_t len)
{
    struct mb_fi_op *receive = MB_FI_POST(to, "fi_recvmsg", .len = len, .flags = FI_COMPLETION);
    mb_fi_expect_message(receive, MB_FI_POST(from, "fi_sendmsg", to, len, .flags = FI_COMPLETION));
    return receive;
}
