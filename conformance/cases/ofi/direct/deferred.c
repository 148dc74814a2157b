/* Each kind of deferred work. The cases coll/trigger_* check the order in which work starts. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_cntr.deferred_transfers", "fi_trigger(3), DEFERRED WORK QUEUES",
                    "A deferred transfer of any kind waits for its threshold, and then adds 1 to "
                    "its completion counter. Its endpoint reports it only with FI_COMPLETION."),
         MB_FI_RULE("ofi_cntr.deferred_updates", "fi_trigger(3), DEFERRED WORK QUEUES",
                    "A deferred set or add changes its counter once, when the two values of the "
                    "triggering counter add up to the threshold."))

#define THRESHOLD 2

/* One buffer, as the requests take it. */
struct local {
    struct iovec iov;
    struct fi_ioc ioc;
    void *desc;
};

/* A request and all that it points to, which must last until it has completed. */
struct request {
    struct fi_deferred_work work;
    union {
        struct fi_op_msg msg;
        struct fi_op_tagged tagged;
        struct fi_op_rma rma;
        struct fi_op_atomic atomic;
        struct fi_op_fetch_atomic fetch;
        struct fi_op_compare_atomic compare;
        struct fi_op_cntr counter;
    } op;
    struct local source, compare, result;
    struct fi_rma_iov remote;
    struct fi_rma_ioc remote_ioc;
};

static struct request *new_request(struct mb_fi *t)
{
    struct request *r = mb_case_scratch(t->c, sizeof *r);
    *r = (struct request){.work.threshold = THRESHOLD};
    r->work.triggering_cntr =
        mb_fi_is(t, "by=message") ? mb_fi_counter(t->a, FI_RECV) : mb_fi_open_counter(t->a);
    return r;
}

static void queue(struct mb_fi *t, struct request *r)
{
    int result;
    MB_FI_UNTIL(t, (result = fi_control(&t->a->domain->fid, FI_QUEUE_WORK, &r->work)) != -FI_EAGAIN,
                "never_accepted", "the provider to accept deferred work");
    mb_fi_expect_or_skip(t, "FI_QUEUE_WORK", result);
}

/* Bring the triggering counter from one below a value to that value. */
static void raise_to(struct mb_fi *t, const struct request *r, uint64_t value)
{
    struct fid_cntr *trigger = r->work.triggering_cntr;
    if (mb_fi_is(t, "by=message"))
        mb_fi_pass(t->b, t->a, 1);
    else if (mb_fi_is(t, "by=set"))
        MB_FI_MAY(t, fi_cntr_set(trigger, value));
    else if (mb_fi_is(t, "by=error") && value == THRESHOLD)
        MB_FI_MAY(t, fi_cntr_adderr(trigger, 1));
    else
        MB_FI_MAY(t, fi_cntr_add(trigger, 1));
}

/* ---- Transfers ---- */

static struct local local_of(struct mb_fi_ep *e, struct mb_buffer_list list, uint64_t access)
{
    if (list.count == 0)
        return (struct local){0};
    struct local local = {list.iov[0], {list.iov[0].iov_base, list.iov[0].iov_len}};
    if ((e->info->domain_attr->mr_mode & FI_MR_LOCAL) != 0)
        local.desc = fi_mr_desc(mb_fi_register(e, list, access)->mr);
    return local;
}

static void describe_message(struct request *r, const struct mb_fi_op *op, fi_addr_t peer)
{
    bool sends = op->call->verb == MB_FI_SENDS;
    struct local *l = sends ? &r->source : &r->result;
    void *context = &r->work.context;
    if (op->call->cap == FI_TAGGED) {
        r->op.tagged = (struct fi_op_tagged){
            op->e->ep, {&l->iov, &l->desc, 1, peer, MB_FI_TAG, 0, context, 0}, op->args.flags};
        r->work.op_type = sends ? FI_OP_TSEND : FI_OP_TRECV;
        r->work.op.tagged = &r->op.tagged;
    } else {
        r->op.msg =
            (struct fi_op_msg){op->e->ep, {&l->iov, &l->desc, 1, peer, context, 0}, op->args.flags};
        r->work.op_type = sends ? FI_OP_SEND : FI_OP_RECV;
        r->work.op.msg = &r->op.msg;
    }
}

static void describe_rma(struct request *r, const struct mb_fi_op *op, fi_addr_t peer)
{
    bool writes = op->call->verb == MB_FI_WRITES;
    struct local *l = writes ? &r->source : &r->result;
    r->remote = (struct fi_rma_iov){op->args.region->address, op->args.len, op->args.region->key};
    r->op.rma = (struct fi_op_rma){
        op->e->ep, {&l->iov, &l->desc, 1, peer, &r->remote, 1, &r->work.context}, op->args.flags};
    r->work.op_type = writes ? FI_OP_WRITE : FI_OP_READ;
    r->work.op.rma = &r->op.rma;
}

static void describe_atomic(struct request *r, const struct mb_fi_op *op, fi_addr_t peer)
{
    const struct mb_fi_args *a = &op->args;
    struct fi_msg_atomic msg = {&r->source.ioc, &r->source.desc, 1,
                                peer,           &r->remote_ioc,  1,
                                a->type,        a->op,           &r->work.context};
    struct fi_msg_fetch fetch = {&r->result.ioc, &r->result.desc, 1};
    struct fi_msg_compare compare = {&r->compare.ioc, &r->compare.desc, 1};
    r->remote_ioc = (struct fi_rma_ioc){a->region->address, a->len, a->region->key};
    if (op->call->verb == MB_FI_UPDATES) {
        r->op.atomic = (struct fi_op_atomic){op->e->ep, msg, a->flags};
        r->work.op_type = FI_OP_ATOMIC;
        r->work.op.atomic = &r->op.atomic;
    } else if (op->call->verb == MB_FI_FETCHES) {
        r->op.fetch = (struct fi_op_fetch_atomic){op->e->ep, msg, fetch, a->flags};
        r->work.op_type = FI_OP_FETCH_ATOMIC;
        r->work.op.fetch_atomic = &r->op.fetch;
    } else {
        r->op.compare = (struct fi_op_compare_atomic){op->e->ep, msg, fetch, compare, a->flags};
        r->work.op_type = FI_OP_COMPARE_ATOMIC;
        r->work.op.compare_atomic = &r->op.compare;
    }
}

/* Queue a prepared operation from t->a, in place of calling it. */
static struct request *defer(struct mb_fi *t, const struct mb_fi_op *op)
{
    struct request *r = new_request(t);
    bool receives = op->call->verb == MB_FI_RECEIVES;
    fi_addr_t peer = receives ? FI_ADDR_UNSPEC : *mb_fi_address(t->a, t->b);
    r->work.completion_cntr = mb_fi_open_counter(t->a);
    r->source = local_of(t->a, op->source, op->call->verb == MB_FI_SENDS ? FI_SEND : FI_WRITE);
    r->compare = local_of(t->a, op->compare, FI_WRITE);
    r->result = local_of(t->a, op->result, receives ? FI_RECV : FI_READ);
    if (op->call->cap == FI_ATOMIC)
        describe_atomic(r, op, peer);
    else if (op->call->cap == FI_RMA)
        describe_rma(r, op, peer);
    else
        describe_message(r, op, peer);
    queue(t, r);
    return r;
}

static void expect_waiting(struct mb_fi *t, const struct request *r, bool untouched)
{
    MB_FI_EXPECT(t, "early_start", untouched && fi_cntr_read(r->work.completion_cntr) == 0,
                 "deferred work to wait for its threshold", "its start at one below");
}

static struct request *deferred_receive(struct mb_fi *t, struct mb_fi_args args)
{
    struct mb_fi_op *in = mb_fi_prepare(t->a, args);
    struct mb_fi_op *out =
        mb_fi_prepare(t->b, (struct mb_fi_args){in->call->cap == FI_TAGGED ? "fi_tsend" : "fi_send",
                                                t->a, args.len});
    struct request *r = defer(t, in);
    /* A message that came early could be taken for one of those that raise the counter. */
    bool early = !mb_fi_is(t, "by=message");
    raise_to(t, r, THRESHOLD - 1);
    if (early)
        mb_fi_start(out);
    mb_fi_settle(t);
    expect_waiting(t, r, mb_buffer_list_clean_after(in->result, 0));
    raise_to(t, r, THRESHOLD);
    if (!early)
        mb_fi_start(out);
    mb_fi_expect_count(t, r->work.completion_cntr, 1);
    mb_fi_expect_bytes(t, in->result, out->payload);
    mb_fi_finish(out);
    return r;
}

/* The operands are written only after the work is queued, since it must not read them before. */
static struct request *deferred_transmit(struct mb_fi *t, struct mb_fi_args args)
{
    enum mb_fi_verb verb = mb_fi_call(args.call)->verb;
    struct mb_payload old = mb_case_payload(t->c, t->payloads++, args.len);
    args.peer = t->b;
    args.region = verb != MB_FI_SENDS ? mb_fi_window(t->b, args.len) : NULL;
    struct mb_fi_op *op = mb_fi_prepare(t->a, args);
    struct mb_fi_op *in = args.region == NULL
                              ? MB_FI_POST(t->b, mb_fi_receive_for(args.call), .len = args.len)
                              : NULL;
    if (args.region != NULL)
        mb_buffer_list_fill(args.region->list, old);
    mb_fi_reclaim_source(op);
    struct request *r = defer(t, op);
    raise_to(t, r, THRESHOLD - 1);
    mb_fi_settle(t);
    expect_waiting(t, r,
                   args.region == NULL
                       ? !in->done
                       : mb_buffer_list_check(args.region->list, old, old.len) == old.len &&
                             mb_buffer_list_clean_after(op->result, 0));
    mb_buffer_list_fill(op->source, op->payload);
    mb_buffer_list_fill(op->compare, old);
    raise_to(t, r, THRESHOLD);
    mb_fi_expect_count(t, r->work.completion_cntr, 1);
    if (op->result.count > 0)
        mb_fi_expect_bytes(t, op->result, old);
    if (args.region != NULL) {
        mb_fi_expect_landing(t, args.region->list, verb == MB_FI_READS ? old : op->payload);
    } else {
        mb_fi_expect_equal(t, "length", "length", mb_fi_finish(in)->len, args.len);
        mb_fi_expect_bytes(t, in->result, op->payload);
    }
    return r;
}

static uint64_t counted_by_endpoint(const struct mb_fi_ep *e)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < MB_FI_COUNTERS; i++)
        sum += e->counters[i] != NULL ? fi_cntr_read(e->counters[i]) : 0;
    return sum;
}

static bool repeats_completion(const struct mb_fi *t)
{
    return mb_fi_is(t, "flags=completion") && !mb_fi_is(t, "by=add size=8");
}

MB_FI_CASE(ofi_cntr, deferred_transfers, .leaves_out = repeats_completion,
           .axes = {"flags: none / completion", "by: add / message",
                    "call: fi_sendmsg fi_recvmsg fi_tsendmsg fi_trecvmsg fi_writemsg fi_readmsg "
                    "fi_atomicmsg fi_fetch_atomicmsg fi_compare_atomicmsg",
                    "size: 8 / 20000"})
{
    const struct mb_fi_call *call = mb_fi_call(mb_fi_value(t, "call"));
    bool reported = mb_fi_is(t, "flags=completion");
    uint64_t accesses = (call->cap & (FI_RMA | FI_ATOMIC)) != 0 ? FI_READ | FI_WRITE : 0;
    struct mb_fi_args args = {call->name, .len = mb_fi_size(t),
                              .flags = reported ? FI_COMPLETION : 0};
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | call->cap | FI_TRIGGER,
                                       .counted = FI_SEND | FI_RECV | accesses});
    mb_fi_pass(t->a, t->b, 1);
    const struct request *r =
        call->verb == MB_FI_RECEIVES ? deferred_receive(t, args) : deferred_transmit(t, args);
    mb_fi_settle(t);
    mb_fi_expect_count(t, r->work.completion_cntr, 1);
    if (reported) {
        const struct fi_cq_err_entry *entry = &mb_fi_next_event(t->a)->entry;
        MB_FI_EXPECT(t, "completion_result",
                     entry->err == 0 && entry->op_context == &r->work.context,
                     "a success with the work's context", "'%s' with the context %p",
                     mb_fi_error(t, entry->err), entry->op_context);
        return;
    }
    uint64_t messages = 1 + (mb_fi_is(t, "by=message") ? THRESHOLD : 0);
    MB_FI_EXPECT(t, "count", counted_by_endpoint(t->a) <= messages,
                 "an endpoint's counters to leave deferred work out",
                 "%" PRIu64 " for %" PRIu64 " other operations", counted_by_endpoint(t->a),
                 messages);
}

/* ---- Counters ---- */

MB_FI_CASE(ofi_cntr, deferred_updates, .axes = {"by: add message / set error", "op: set add"})
{
    enum { BEFORE = 3, OPERAND = 5, LATER = 100 };
    bool sets = mb_fi_is(t, "op=set");
    uint64_t after = sets ? OPERAND : BEFORE + OPERAND;
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_TRIGGER, .counted = FI_RECV});
    mb_fi_pass(t->a, t->b, 1);
    struct fid_cntr *counter = mb_fi_open_counter(t->a);
    MB_FI_MAY(t, fi_cntr_add(counter, BEFORE));
    mb_fi_expect_count(t, counter, BEFORE);
    struct request *r = new_request(t);
    r->op.counter = (struct fi_op_cntr){counter, OPERAND};
    r->work.op_type = sets ? FI_OP_CNTR_SET : FI_OP_CNTR_ADD;
    r->work.op.cntr = &r->op.counter;
    queue(t, r);
    raise_to(t, r, THRESHOLD - 1);
    mb_fi_settle(t);
    MB_FI_EXPECT(t, "early_start", fi_cntr_read(counter) == BEFORE,
                 "deferred work to wait for its threshold", "its start at one below");
    raise_to(t, r, THRESHOLD);
    mb_fi_expect_count(t, counter, after);
    /* A second set would show only on another value. */
    MB_FI_MUST(t, fi_cntr_add(counter, LATER));
    raise_to(t, r, THRESHOLD + 1);
    mb_fi_settle(t);
    mb_fi_expect_count(t, counter, after + LATER);
}
