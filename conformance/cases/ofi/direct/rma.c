/* Remote reads and writes. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_rma.transfers", "fi_rma(3), DESCRIPTION",
                    "Each call that reads or writes moves its bytes, at any offset of a region, "
                    "and no others."),
         MB_FI_RULE("ofi_rma.iovecs", "fi_rma(3), fi_writemsg; fi_endpoint(3), rma_iov_limit",
                    "A read or write pairs up the bytes of its local and its remote list, wherever "
                    "each is cut."),
         MB_FI_RULE("ofi_rma.cq_data", "fi_cq(3), op_context and TARGET COMPLETION SEMANTICS",
                    "A write with CQ data gives its target one completion, once the data is "
                    "there, and takes a receive only under FI_RX_CQ_DATA."),
         MB_FI_RULE("ofi_rma.delivery", "fi_cq(3), FI_DELIVERY_COMPLETE",
                    "When a write or an atomic operation with FI_DELIVERY_COMPLETE completes, its "
                    "result is at the target."),
         MB_FI_RULE("ofi_rma.order", "fi_endpoint(3), msg_order and Max RMA Ordered Size",
                    "Operations keep each order that the endpoint advertises, up to its ordered "
                    "size."),
         MB_FI_RULE("ofi_rma.fence", "fi_rma(3) and fi_cq(3), FI_FENCE",
                    "An operation with FI_FENCE sees or replaces the results of all before it."),
         MB_FI_RULE("ofi_rma.first_contact", "fi_endpoint(3), FI_EP_RDM",
                    "Any operation may be the first between two connectionless endpoints."),
         MB_FI_RULE("ofi_rma.between_ranks", "fi_rma(3), DESCRIPTION",
                    "Two processes can write and read each other's memory at once."))

#define ROUNDS 4

MB_FI_CASE(ofi_rma, transfers, .keeps_pair = true,
           .axes = {"endpoint: rdm msg",
                    "call: fi_write fi_writev fi_writemsg fi_inject_write fi_read fi_readv "
                    "fi_readmsg",
                    "size: 60 20000 / 1 1K 4097 200000 1M ? ?"})
{
    size_t size = mb_fi_size(t), offset = mb_case_spread(t->c, 1, 5000);
    mb_fi_pair(t, (struct mb_fi_needs){FI_RMA});
    struct mb_fi_region *window = mb_fi_window(t->b, offset + size + 1);
    struct mb_buffer_list part = {&(struct iovec){window->start + offset, size}, 1, 1};
    struct mb_fi_op *op =
        mb_fi_prepare(t->a, (struct mb_fi_args){mb_fi_value(t, "call"), t->b, size,
                                                .region = window, .offset = offset});
    if (op->call->verb == MB_FI_READS)
        mb_buffer_list_fill(part, op->payload);
    mb_fi_finish(mb_fi_start(op));
    if (op->call->verb == MB_FI_READS)
        mb_fi_expect_bytes(t, op->result, op->payload);
    mb_fi_expect_landing(t, part, op->payload);
    mb_fi_require(t, mb_case_expect_untouched(t->c, window->start, offset));
}

MB_FI_CASE(ofi_rma, iovecs, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg", "call: fi_writemsg fi_readmsg",
                    "shape: local remote both", "size: 60 20000 / 1K 4097 200000 1M ?"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_RMA});
    const struct fi_tx_attr *limits = t->info->tx_attr;
    size_t local = mb_fi_is(t, "shape=remote") ? 1 : limits->iov_limit;
    size_t remote = mb_fi_is(t, "shape=local") ? 1 : limits->rma_iov_limit;
    struct mb_fi_region *window = mb_fi_register(t->b, mb_fi_list(t, mb_fi_size(t), remote, 1),
                                                 FI_REMOTE_READ | FI_REMOTE_WRITE);
    struct mb_fi_op *op =
        mb_fi_prepare(t->a, (struct mb_fi_args){mb_fi_value(t, "call"), t->b, mb_fi_size(t), local,
                                                .region = window});
    if (op->call->verb == MB_FI_READS)
        mb_buffer_list_fill(window->list, op->payload);
    mb_fi_expect_transfer((struct mb_fi_transfer){mb_fi_start(op), .window = window});
}

MB_FI_CASE(ofi_rma, cq_data, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg", "call: fi_writedata fi_inject_writedata fi_writemsg",
                    "size: 60 20000 / 1K 4097 1M ?"})
{
    const uint64_t values[] = {UINT64_MAX, 0, mb_case_random(t->c)};
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_RMA});
    bool consumes = (t->info->mode & FI_RX_CQ_DATA) != 0;
    struct mb_fi_op *receive = NULL;
    for (size_t i = 0; i < MB_COUNT(values); i++) {
        struct mb_fi_region *window = mb_fi_window(t->b, mb_fi_size(t));
        struct mb_fi_op *op =
            mb_fi_prepare(t->a, (struct mb_fi_args){mb_fi_value(t, "call"), t->b, mb_fi_size(t),
                                                    .flags = FI_REMOTE_CQ_DATA, .data = values[i],
                                                    .region = window});
        receive = receive == NULL || consumes ? MB_FI_POST(t->b, "fi_recv", .len = 8) : receive;
        mb_fi_start(op);
        MB_FI_UNTIL(t, receive->done || !mb_list_empty(&t->b->events), "never_reported",
                    "a completion at the target of a write with CQ data");
        mb_fi_expect_bytes(t, window->list, op->payload);
        MB_FI_EXPECT(t, "receive_taken", consumes || !receive->done, "a receive to stay posted",
                     "its completion");
        const struct fi_cq_err_entry *entry =
            receive->done ? &receive->event.entry : &mb_fi_next_event(t->b)->entry;
        mb_fi_expect_cq_data(t, entry, values[i]);
        MB_FI_EXPECT(t, "cq_flags", entry->err == 0 && (entry->flags & FI_REMOTE_WRITE) != 0,
                     "a success with FI_REMOTE_WRITE", "'%s' with %s", mb_fi_error(t, entry->err),
                     t->library->tostr(&entry->flags, FI_TYPE_CQ_EVENT_FLAGS));
        MB_FI_EXPECT(t, "context", consumes || entry->op_context == NULL,
                     "no context at the target", "one");
        if (t->library->version() >= FI_VERSION(1, 20)) /* whose manual promises it */
            mb_fi_expect_equal(t, "length", "length", entry->len, mb_fi_size(t));
        mb_fi_finish(op);
    }
    if (!consumes)
        mb_fi_expect_message(receive, MB_FI_POST(t->a, "fi_send", t->b, 8));
}

MB_FI_CASE(ofi_rma, delivery, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg", "call: fi_writemsg fi_atomicmsg / fi_write",
                    "size: 8 20000 / 1K 1M"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){mb_fi_call(call)->cap, .tx_flags = FI_DELIVERY_COMPLETE});
    for (int round = 0; round < 2; round++) {
        struct mb_fi_transfer write = mb_fi_transfer(
            t, (struct mb_fi_args){call, .len = mb_fi_size(t), .flags = FI_DELIVERY_COMPLETE});
        /* The target rests for a while, so that a completion which does not wait for it shows. */
        t->b->driven = MB_FI_STILL;
        mb_fi_settle(t);
        t->b->driven = write.op->done ? MB_FI_STILL : MB_FI_READ;
        mb_fi_finish(write.op);
        mb_fi_expect_bytes(t, write.window->list, write.op->payload);
        t->b->driven = MB_FI_READ;
    }
}

/* Two operations on the same bytes, with no wait between them. */
struct sequence {
    const char *name;
    uint64_t order;
    const char *first, *second;
};

static const struct sequence sequences[] = {
    {"raw", FI_ORDER_RAW, "fi_writemsg", "fi_readmsg"},
    {"war", FI_ORDER_WAR, "fi_readmsg", "fi_writemsg"},
    {"waw", FI_ORDER_WAW, "fi_writemsg", "fi_writemsg"},
    {"saw", FI_ORDER_SAW, "fi_writemsg", "fi_sendmsg"},
    {"rma_raw", FI_ORDER_RMA_RAW, "fi_writemsg", "fi_readmsg"},
    {"rma_war", FI_ORDER_RMA_WAR, "fi_readmsg", "fi_writemsg"},
    {"rma_waw", FI_ORDER_RMA_WAW, "fi_writemsg", "fi_writemsg"},
    {"atomic_raw", FI_ORDER_ATOMIC_RAW, "fi_atomicmsg", "fi_fetch_atomicmsg"},
    {"atomic_war", FI_ORDER_ATOMIC_WAR, "fi_fetch_atomicmsg", "fi_atomicmsg"},
    {"atomic_waw", FI_ORDER_ATOMIC_WAW, "fi_atomicmsg", "fi_atomicmsg"},
    {"mixed_raw", FI_ORDER_RAW, "fi_writemsg", "fi_fetch_atomicmsg"},
    {"mixed_waw", FI_ORDER_WAW, "fi_atomicmsg", "fi_writemsg"},
};

static const struct sequence *sequence_of(const struct mb_fi *t)
{
    const struct sequence *sequence = sequences;
    while (strcmp(sequence->name, mb_fi_value(t, "order")) != 0)
        sequence++;
    return sequence;
}

static bool reads(const char *call)
{
    return mb_fi_call(call)->verb == MB_FI_READS || mb_fi_call(call)->verb == MB_FI_FETCHES;
}

static uint64_t caps_of(const struct sequence *sequence)
{
    return mb_fi_call(sequence->first)->cap | mb_fi_call(sequence->second)->cap;
}

static struct mb_fi_op *prepare_access(struct mb_fi *t, const char *call,
                                       const struct mb_fi_region *window, size_t offset, size_t len)
{
    return mb_fi_prepare(t->a,
                         (struct mb_fi_args){call, t->b, len, .region = window, .offset = offset,
                                             .type = FI_UINT8, .unit = 1,
                                             .op = reads(call) ? FI_ATOMIC_READ : FI_ATOMIC_WRITE});
}

/* The second operation is short and aims at the end of the first, so it is the likelier to pass. */
static void run_sequence(struct mb_fi *t, const struct sequence *sequence, size_t size,
                         uint64_t flags)
{
    size_t tail = mb_min(size, 8), head = size - tail;
    struct mb_fi_region *window = mb_fi_window(t->b, size);
    struct mb_buffer_list end = {&(struct iovec){window->start + head, tail}, 1, 0};
    struct mb_fi_op *first = prepare_access(t, sequence->first, window, 0, size);
    struct mb_fi_op *second = prepare_access(t, sequence->second, window, head, tail);
    bool sends = second->call->verb == MB_FI_SENDS;
    struct mb_fi_op *receive = sends ? MB_FI_POST(t->b, "fi_recv", .len = tail) : NULL;
    if (reads(sequence->first))
        mb_buffer_list_fill(window->list, first->payload);
    second->args.flags = flags;
    mb_fi_start(first);
    mb_fi_start(second);
    if (sends) {
        mb_fi_await(receive);
        mb_fi_expect_bytes(t, window->list, first->payload);
    }
    mb_fi_finish(first);
    mb_fi_finish(second);
    if (reads(sequence->first))
        mb_fi_expect_bytes(t, first->result, first->payload);
    if (reads(sequence->second)) {
        MB_FI_EXPECT(
            t, "data",
            mb_buffer_check_part(second->result.iov->iov_base, first->payload, head, tail) == tail,
            "a read of what was written before it", "other bytes");
    } else if (!sends) {
        if (!reads(sequence->first))
            MB_FI_UNTIL(t, mb_buffer_check(window->start, first->payload, head) == head,
                        "never_lands", "the data of the first write");
        mb_fi_expect_landing(t, end, second->payload);
    }
}

MB_FI_CASE(ofi_rma, order, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg",
                    "order: raw waw saw / atomic_raw war rma_raw rma_war rma_waw atomic_war "
                    "atomic_waw mixed_raw mixed_waw",
                    "size: 8 200000 / 1K 4097 1M"})
{
    const struct sequence *sequence = sequence_of(t);
    mb_fi_pair(t, (struct mb_fi_needs){caps_of(sequence), sequence->order});
    const struct fi_ep_attr *attr = t->info->ep_attr;
    size_t limit = sequence->order == FI_ORDER_SAW ? SIZE_MAX
                   : reads(sequence->first)        ? attr->max_order_war_size
                   : reads(sequence->second)       ? attr->max_order_raw_size
                                                   : attr->max_order_waw_size;
    if (!t->has_traffic) /* first_contact has the rule on that */
        mb_fi_expect_transfer(mb_fi_transfer(
            t, (struct mb_fi_args){(t->needs.caps & FI_RMA) != 0 ? "fi_write" : "fi_atomic",
                                   .len = 1}));
    if (limit <= 1)
        mb_fi_skip(t, "for some orders, the provider's ordered size is 0");
    for (int round = 0; round < ROUNDS; round++)
        run_sequence(t, sequence, mb_min(mb_fi_size(t), limit - 1), 0);
}

MB_FI_CASE(ofi_rma, fence, .keeps_pair = true,
           .axes = {"order: raw war waw saw / mixed_raw mixed_waw", "size: 200000 / 8 1K 1M"})
{
    const struct sequence *sequence = sequence_of(t);
    mb_fi_pair(t, (struct mb_fi_needs){caps_of(sequence) | FI_FENCE});
    for (int round = 0; round < ROUNDS; round++)
        run_sequence(t, sequence, mb_fi_size(t),
                     FI_FENCE | (sequence->order == FI_ORDER_SAW ? FI_DELIVERY_COMPLETE : 0));
}

MB_FI_CASE(ofi_rma, first_contact,
           .axes = {"call: fi_read / fi_write fi_inject_write fi_atomic fi_fetch_atomic"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){mb_fi_call(call)->cap});
    struct mb_fi_region *window = mb_fi_window(t->b, 8);
    static const char zeros[8]; /* which leave the window as it is */
    struct mb_fi_op *op = mb_fi_prepare(
        t->a, (struct mb_fi_args){call, t->b, 8, .region = window, .type = FI_UINT8, .unit = 1,
                                  .op = reads(call) ? FI_BOR : FI_ATOMIC_WRITE,
                                  .operand = reads(call) ? zeros : NULL});
    if (reads(call))
        mb_buffer_list_fill(window->list, op->payload);
    mb_fi_finish(mb_fi_start(op));
    if (reads(call))
        mb_fi_expect_bytes(t, op->result, op->payload);
    mb_fi_expect_landing(t, window->list, op->payload);
}

MB_FI_CASE(ofi_rma, between_ranks, .on_both_ranks = true, .keeps_pair = true,
           .axes = {"call: fi_writev fi_readv", "size: 60 200000 / 4097 20000 1M ?"})
{
    struct mb_fi_ep *b[2];
    int rank = mb_case_rank(t->c);
    mb_fi_pair_ranks(t, (struct mb_fi_needs){FI_RMA}, b);
    struct mb_fi_region *window = mb_fi_window(t->b, mb_fi_size(t)), all[2];
    mb_case_allgather(t->c, window, sizeof *window, all);
    struct mb_fi_region far = {.address = all[1 - rank].address, .key = all[1 - rank].key};
    /* Both ranks prepare the same operation, so each knows the other's payload. */
    struct mb_fi_op *op =
        mb_fi_prepare(t->a, (struct mb_fi_args){mb_fi_value(t, "call"), b[1 - rank], mb_fi_size(t),
                                                .region = &far});
    if (op->call->verb == MB_FI_READS)
        mb_buffer_list_fill(window->list, op->payload);
    mb_fi_barrier(t);
    mb_fi_expect_transfer((struct mb_fi_transfer){mb_fi_start(op), .window = window});
    mb_fi_barrier(t);
}
