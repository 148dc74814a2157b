/* Each advertised limit, at the limit. Those of keys, regions, atomics, CQ data, private data and
 * contexts are with their own kinds of case. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_limit.inject_size", "fi_endpoint(3), inject_size",
                    "Each inject call takes inject_size bytes, and has finished with them as it "
                    "returns."),
         MB_FI_RULE("ofi_limit.iov_limit", "fi_endpoint(3), iov_limit",
                    "Each vector call takes iov_limit entries."),
         MB_FI_RULE("ofi_limit.max_msg_size", "fi_endpoint(3), max_msg_size",
                    "A message, read or write of max_msg_size bytes arrives whole. A greater limit "
                    "is tried at 32 MiB."),
         MB_FI_RULE("ofi_limit.queue_size", "fi_domain(3), Resource Management",
                    "With FI_RM_ENABLED, an operation beyond a queue's size is taken or answered "
                    "with FI_EAGAIN, and none is lost."),
         MB_FI_RULE("ofi_limit.hints", "fi_getinfo(3), DESCRIPTION",
                    "fi_getinfo meets each hint or finds nothing, and never grants a primary "
                    "capability or demands a mode that the hints lack."))

#define LARGEST (32 << 20)
#define LARGEST_QUICK (2 << 20)
#define DEEPEST 70000
#define DEEPEST_QUICK 2500

static struct mb_fi_needs needs_of(const char *call)
{
    return (struct mb_fi_needs){mb_fi_call(call)->cap,
                                mb_fi_call(call)->verb <= MB_FI_RECEIVES ? FI_ORDER_SAS : 0};
}

MB_FI_CASE(ofi_limit, inject_size, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg dgram",
                    "call: fi_inject fi_injectdata fi_sendmsg fi_inject_write fi_writemsg"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){mb_fi_call(call)->cap});
    size_t most = t->info->tx_attr->inject_size;
    if (most == 0)
        mb_fi_skip(t, "the provider's inject_size is 0");
    for (size_t len = most - 1; len <= most; len++)
        mb_fi_expect_transfer(
            mb_fi_transfer(t, (struct mb_fi_args){call, .len = len, .flags = FI_INJECT}));
}

MB_FI_CASE(ofi_limit, iov_limit, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg dgram", "call: fi_sendv fi_sendmsg fi_writev fi_readv",
                    "size: 64 20000 / 1K 300000"})
{
    struct mb_fi_args args = {mb_fi_value(t, "call"), .len = mb_fi_size(t), .pieces = MB_FI_PIECES};
    mb_fi_pair(t, (struct mb_fi_needs){mb_fi_call(args.call)->cap});
    if (mb_fi_call(args.call)->verb != MB_FI_SENDS) {
        mb_fi_expect_transfer(mb_fi_transfer(t, args));
        return;
    }
    args.peer = t->b;
    struct mb_fi_op *out = mb_fi_prepare(t->a, args);
    mb_fi_deliver(
        mb_fi_prepare(t->b, (struct mb_fi_args){"fi_recvv", NULL, args.len, MB_FI_PIECES}), out);
}

MB_FI_CASE(ofi_limit, max_msg_size, .keeps_pair = true,
           .axes = {"endpoint: rdm dgram / msg", "call: fi_send / fi_write fi_read"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){mb_fi_call(call)->cap});
    size_t len =
        mb_min(t->info->ep_attr->max_msg_size, mb_case_view(t->c)->quick ? LARGEST_QUICK : LARGEST);
    if (t->type == FI_EP_DGRAM)
        len = mb_min(len, LARGEST_QUICK);
    t->has_traffic = false; /* so long a transfer gets the whole timeout */
    mb_fi_expect_transfer(mb_fi_transfer(t, (struct mb_fi_args){call, .len = len}));
}

/* Start operations, with no progress, until the provider says to try again. Returns how many. */
static size_t fill(struct mb_fi_op *const *ops, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ssize_t result = mb_fi_try(ops[i]);
        if (result == -FI_EAGAIN)
            return i;
        if (result == -FI_ENOMEM) /* which loses nothing */
            mb_fi_expect_or_skip(ops[i]->e->t, ops[i]->call->name, result);
        mb_fi_expect_result(ops[i]->e->t, ops[i]->call->name, result, 0);
    }
    return count;
}

MB_FI_CASE(ofi_limit, queue_size,
           .axes = {"endpoint: rdm / msg", "call: fi_send fi_recv / fi_write fi_read"})
{
    const struct mb_fi_call *call = mb_fi_call(mb_fi_value(t, "call"));
    bool receives = call->verb == MB_FI_RECEIVES, messages = call->cap == FI_MSG;
    mb_fi_pair(t, needs_of(call->name));
    size_t count = (receives ? t->info->rx_attr->size : t->info->tx_attr->size) + 16;
    count = mb_min(count, mb_case_view(t->c)->quick ? DEEPEST_QUICK : DEEPEST);
    const char *transmit = receives ? "fi_send" : call->name;
    mb_fi_expect_transfer(mb_fi_transfer(t, (struct mb_fi_args){transmit, .len = 8}));
    struct mb_fi_region *window = messages ? NULL : mb_fi_window(t->b, 8 * count);
    struct mb_fi_op **out = mb_case_scratch(t->c, 2 * count * sizeof(struct mb_fi_op *)),
                    **in = out + count;
    for (size_t i = 0; i < count; i++) {
        out[i] = mb_fi_prepare(
            t->a, (struct mb_fi_args){transmit, t->b, 8, .region = window, .offset = 8 * i});
        in[i] = messages ? mb_fi_prepare(t->b, (struct mb_fi_args){"fi_recv", .len = 8}) : NULL;
        if (window != NULL && call->verb == MB_FI_READS)
            mb_buffer_fill(window->start + 8 * i, out[i]->payload);
        mb_case_step(t->c);
    }
    size_t started = fill(receives ? in : out, count);
    mb_case_note_number(t->c, call->name, (int64_t)started);
    for (size_t i = 0; i < count; i++) {
        if (messages && (!receives || i >= started))
            mb_fi_start(in[i]);
        if (receives || i >= started)
            mb_fi_start(out[i]);
        if (messages)
            mb_fi_expect_message(in[i], out[i]);
    }
    for (size_t i = 0; window != NULL && i < count; i++) {
        mb_fi_finish(out[i]);
        mb_fi_expect_landing(t,
                             (struct mb_buffer_list){&(struct iovec){window->start + 8 * i, 8}, 1},
                             out[i]->payload);
        if (call->verb == MB_FI_READS)
            mb_fi_expect_bytes(t, out[i]->result, out[i]->payload);
    }
}

/* The attribute that the variant's limit names. */
static size_t *attribute(const struct mb_fi *t, struct fi_info *info)
{
    return mb_fi_is(t, "limit=inject_size")    ? &info->tx_attr->inject_size
           : mb_fi_is(t, "limit=iov_limit")    ? &info->tx_attr->iov_limit
           : mb_fi_is(t, "limit=rx_iov_limit") ? &info->rx_attr->iov_limit
           : mb_fi_is(t, "limit=tx_size")      ? &info->tx_attr->size
           : mb_fi_is(t, "limit=rx_size")      ? &info->rx_attr->size
                                               : &info->domain_attr->cq_data_size;
}

/* NULL if the provider finds nothing. */
static struct fi_info *answer_to(struct mb_fi *t, const struct fi_info *hints)
{
    struct fi_info *answer = NULL;
    mb_case_step(t->c);
    return t->library->select(t->adapter, hints, &answer) == MB_OK ? mb_fi_keep_info(t, answer)
                                                                   : NULL;
}

static void try_capabilities(struct mb_fi *t, struct fi_info *hints)
{
    static const uint64_t primaries[] = {FI_MSG, FI_TAGGED, FI_RMA, FI_ATOMIC};
    static const uint64_t secondaries[] = {0, FI_MULTI_RECV, FI_SOURCE, FI_DIRECTED_RECV};
    hints->mode = 0;
    for (size_t i = 0; i < MB_COUNT(primaries) + MB_COUNT(secondaries); i++) {
        hints->caps =
            i < MB_COUNT(primaries) ? primaries[i] : FI_MSG | secondaries[i - MB_COUNT(primaries)];
        hints->mode = i % 2 == 0 ? 0 : FI_CONTEXT | FI_CONTEXT2;
        const struct fi_info *answer = answer_to(t, hints);
        if (answer == NULL)
            continue;
        uint64_t judged = hints->caps | FI_MSG | FI_TAGGED | FI_RMA | FI_ATOMIC | FI_DIRECTED_RECV;
        uint64_t differing = (answer->caps & judged) ^ hints->caps;
        MB_FI_EXPECT(t, "caps", differing == 0, "the capabilities that were asked for",
                     "a difference in %s", t->library->tostr(&differing, FI_TYPE_CAPS));
        mb_fi_expect_equal(t, "mode",
                           "mode bits that were not offered:", answer->mode & ~hints->mode, 0);
    }
}

MB_FI_CASE(ofi_limit, hints,
           .axes = {"limit: caps inject_size iov_limit rx_iov_limit tx_size rx_size cq_data_size"})
{
    size_t usual = *attribute(t, mb_fi_select(t, (struct mb_fi_needs){FI_MSG}));
    struct fi_info *hints = mb_fi_keep_info(t, t->library->hints(t->adapter));
    if (mb_fi_is(t, "limit=caps")) {
        try_capabilities(t, hints);
        return;
    }
    hints->caps = FI_MSG;
    hints->mode = t->info->mode;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = 0;
    for (size_t asked = usual; asked <= usual + 1; asked++) {
        *attribute(t, hints) = asked;
        struct fi_info *answer = answer_to(t, hints);
        MB_FI_EXPECT(t, "hint", answer != NULL ? *attribute(t, answer) >= asked : asked > usual,
                     "a limit as great as the hint, or no answer to a greater one than usual",
                     "%zu for %zu", answer != NULL ? *attribute(t, answer) : 0, asked);
    }
}
