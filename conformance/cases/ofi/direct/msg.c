/* Untagged messages. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_msg.sends", "fi_msg(3), fi_send to fi_injectdata",
                    "Each call that sends delivers its bytes as one message, whether or not a "
                    "receive is waiting."),
         MB_FI_RULE("ofi_msg.receives", "fi_msg(3), fi_recv to fi_recvmsg; fi_cq(3), len",
                    "Each call that receives places a message at the start of its buffers, and "
                    "reports the message's length."),
         MB_FI_RULE("ofi_msg.cq_data", "fi_msg(3), FI_REMOTE_CQ_DATA; fi_cq(3), data",
                    "An untagged message's completion has its sender's CQ data, and "
                    "FI_REMOTE_CQ_DATA only if there was any."),
         MB_FI_RULE("ofi_msg.flags", "fi_msg(3), FLAGS; fi_endpoint(3), OPERATION FLAGS",
                    "A send with FI_INJECT, FI_MORE or a completion level, of its own or as the "
                    "endpoint's default, completes and delivers what its buffer held."),
         MB_FI_RULE("ofi_msg.order", "fi_msg(3), fi_recv; fi_endpoint(3), FI_ORDER_SAS",
                    "Untagged messages from one sender fill receives in the order of posting."),
         MB_FI_RULE("ofi_msg.directed", "fi_msg(3), fi_recv; fi_getinfo(3), FI_DIRECTED_RECV",
                    "With FI_DIRECTED_RECV, an untagged receive that names a source takes only "
                    "that source's messages."),
         MB_FI_RULE("ofi_msg.apart_from_tagged", "fi_tagged(3), DESCRIPTION",
                    "Tagged and untagged messages never fill each other's receives."),
         MB_FI_RULE("ofi_msg.cancel", "fi_endpoint(3), fi_cancel",
                    "A cancelled untagged receive ends with FI_ECANCELED and takes no message, "
                    "and the others keep their places."),
         MB_FI_RULE("ofi_msg.to_self", "fi_getinfo(3), FI_LOCAL_COMM",
                    "An endpoint can send to its own address."),
         MB_FI_RULE("ofi_msg.between_ranks", "fi_msg(3), DESCRIPTION",
                    "Untagged messages that two processes send each other at once all arrive."))

#define BURST 24

/* A datagram that finds no receive is dropped. */
static bool is_unexpected_datagram(const struct mb_fi *t)
{
    return mb_fi_is(t, "endpoint=dgram arrival=unexpected");
}

static struct mb_fi_op *deliver(struct mb_fi *t, struct mb_fi_args send, struct mb_fi_args receive)
{
    send.peer = t->b;
    struct mb_fi_op *out = mb_fi_prepare(t->a, send), *in = mb_fi_prepare(t->b, receive);
    mb_fi_deliver(in, out);
    return in;
}

MB_FI_CASE(ofi_msg, sends, .keeps_pair = true, .leaves_out = is_unexpected_datagram,
           .axes = {"endpoint: rdm msg dgram", "call: fi_send fi_sendv fi_sendmsg fi_inject",
                    "arrival: expected unexpected", "size: 0 60 20000 / 1 1K 4097 200000 1M ? ?"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG});
    deliver(t, (struct mb_fi_args){mb_fi_value(t, "call"), .len = mb_fi_size(t)},
            (struct mb_fi_args){"fi_recv", .len = mb_fi_size(t)});
}

MB_FI_CASE(ofi_msg, receives, .keeps_pair = true, .leaves_out = is_unexpected_datagram,
           .axes = {"endpoint: rdm / msg dgram", "call: fi_recv fi_recvv fi_recvmsg",
                    "arrival: expected unexpected", "size: 60 200000 / 0 1 1K 4097 20000 1M ? ?"})
{
    size_t size = mb_fi_size(t);
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG});
    for (size_t room = size + 1; room <= 2 * size + 1; room += mb_max(size, 1))
        deliver(t, (struct mb_fi_args){"fi_send", .len = size},
                (struct mb_fi_args){mb_fi_value(t, "call"), .len = room,
                                    .pieces = mb_fi_is(t, "call=fi_recv") ? 1 : 3});
}

MB_FI_CASE(ofi_msg, cq_data, .keeps_pair = true, .leaves_out = is_unexpected_datagram,
           .axes = {"endpoint: rdm / msg dgram", "arrival: expected unexpected",
                    "call: fi_senddata fi_injectdata fi_sendmsg", "size: 8 20000 / 0 1K 1M ?"})
{
    struct mb_fi_args receive = {"fi_recv", .len = mb_fi_size(t)};
    struct mb_fi_args send = {mb_fi_value(t, "call"), .len = receive.len,
                              .flags = FI_REMOTE_CQ_DATA};
    const uint64_t values[] = {UINT64_MAX, 0, mb_case_random(t->c)};
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG});
    for (size_t i = 0; i < MB_COUNT(values); i++) {
        send.data = values[i];
        mb_fi_expect_cq_data(t, &deliver(t, send, receive)->event.entry, send.data);
    }
    send = (struct mb_fi_args){"fi_sendmsg", .len = receive.len, .data = 1};
    MB_FI_EXPECT(t, "stray_cq_data",
                 (deliver(t, send, receive)->event.entry.flags & FI_REMOTE_CQ_DATA) == 0,
                 "no FI_REMOTE_CQ_DATA without data", "the flag");
}

MB_FI_CASE(ofi_msg, flags, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg",
                    "flags: inject more / inject_complete transmit_complete delivery_complete",
                    "call: fi_sendmsg fi_send / fi_sendv", "size: 60 / 1K 20000 1M"})
{
    uint64_t flags = mb_fi_is(t, "flags=inject")              ? FI_INJECT
                     : mb_fi_is(t, "flags=inject_complete")   ? FI_INJECT_COMPLETE
                     : mb_fi_is(t, "flags=transmit_complete") ? FI_TRANSMIT_COMPLETE
                     : mb_fi_is(t, "flags=delivery_complete") ? FI_DELIVERY_COMPLETE
                                                              : FI_MORE;
    bool is_default = !mb_fi_is(t, "call=fi_sendmsg");
    /* A provider advertises a level by accepting it as a default. */
    bool asked = flags != FI_MORE && (is_default || flags != FI_INJECT);
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, .tx_flags = asked ? flags : 0});
    struct mb_fi_op *in[4], *out[MB_COUNT(in)];
    for (size_t i = 0; i < MB_COUNT(in); i++)
        out[i] = mb_fi_prepare(
            t->a, (struct mb_fi_args){mb_fi_value(t, "call"), t->b, mb_fi_size(t), .flags = flags});
    out[MB_COUNT(in) - 1]->args.flags &= ~FI_MORE;
    for (size_t i = 0; i < MB_COUNT(in); i++)
        in[i] = MB_FI_POST(t->b, "fi_recv", .len = mb_fi_size(t));
    /* With no order asked for, any receive may get any message. */
    for (size_t i = 0; i < MB_COUNT(in); i++) {
        out[i]->payload = out[0]->payload;
        mb_buffer_list_fill(out[i]->source, out[i]->payload);
        mb_fi_start(out[i]);
    }
    for (size_t i = 0; i < MB_COUNT(in); i++)
        mb_fi_expect_message(in[i], out[i]);
}

MB_FI_CASE(ofi_msg, order, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg", "arrival: expected unexpected",
                    "size: 1K 40000 / 300000 ?"})
{
    static const char *const sends[] = {"fi_send", "fi_inject", "fi_sendv", "fi_sendmsg"};
    static const char *const receives[] = {"fi_recv", "fi_recvv", "fi_recvmsg"};
    struct mb_fi_op *in[BURST], *out[BURST];
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, FI_ORDER_SAS});
    size_t size = mb_fi_size(t), small = mb_min(t->info->tx_attr->inject_size, size);
    size_t count = mb_min(mb_min(t->info->tx_attr->size, t->info->rx_attr->size) / 4 + 1, BURST);
    for (size_t i = 0; i < count; i++) {
        const char *call = sends[i % MB_COUNT(sends)];
        size_t len = mb_fi_call(call)->form == MB_FI_INJECT ? small : size >> i % 3 * 4;
        out[i] = mb_fi_prepare(t->a, (struct mb_fi_args){call, t->b, len});
        in[i] = mb_fi_prepare(t->b, (struct mb_fi_args){receives[i % 3], .len = size});
    }
    size_t early = mb_fi_send_early(out, count);
    for (size_t i = 0; i < count; i++)
        mb_fi_start(in[i]);
    for (size_t i = early; i < count; i++)
        mb_fi_start(out[i]);
    for (size_t i = 0; i < count; i++)
        mb_fi_expect_message(in[i], out[i]);
}

MB_FI_CASE(ofi_msg, directed, .axes = {"arrival: expected unexpected", "size: 60 / 20000 1M"})
{
    size_t size = mb_fi_size(t);
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_DIRECTED_RECV});
    struct mb_fi_ep *other = mb_fi_open(t);
    mb_fi_introduce(other, t->b);
    struct mb_fi_op *from_other = mb_fi_prepare(t->b, (struct mb_fi_args){"fi_recv", other, size});
    struct mb_fi_op *from_a = mb_fi_prepare(t->b, (struct mb_fi_args){"fi_recvmsg", t->a, size});
    bool unexpected = mb_fi_is(t, "arrival=unexpected");
    if (!unexpected) {
        mb_fi_start(from_other);
        mb_fi_start(from_a);
    }
    struct mb_fi_op *first = MB_FI_POST(t->a, "fi_send", t->b, size);
    mb_fi_settle(t);
    if (unexpected) {
        mb_fi_start(from_other);
        mb_fi_start(from_a);
    }
    struct mb_fi_op *second = MB_FI_POST(other, "fi_send", t->b, size);
    mb_fi_expect_message(from_other, second);
    mb_fi_expect_message(from_a, first);
}

MB_FI_CASE(ofi_msg, apart_from_tagged, .keeps_pair = true,
           .axes = {"call: fi_send fi_tsend", "size: 60 / 20000"})
{
    const char *call = mb_fi_value(t, "call");
    const char *other = mb_fi_is(t, "call=fi_send") ? "fi_tsend" : "fi_send";
    size_t size = mb_fi_size(t);
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_TAGGED});
    struct mb_fi_op *passed_over = MB_FI_POST(t->b, mb_fi_receive_for(other), .len = size);
    struct mb_fi_op *in = MB_FI_POST(t->b, mb_fi_receive_for(call), .len = size);
    struct mb_fi_op *out = MB_FI_POST(t->a, call, t->b, size);
    MB_FI_UNTIL(t, in->done || passed_over->done, "never_received", "a message");
    MB_FI_EXPECT(t, "other_message", !passed_over->done, "a receive of the other kind to wait",
                 "it took a message from %s", call);
    mb_fi_expect_message(in, out);
    mb_fi_expect_message(passed_over, MB_FI_POST(t->a, other, t->b, size));
}

MB_FI_CASE(ofi_msg, cancel, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg dgram", "shape: first middle last"})
{
    struct mb_fi_op *in[3];
    size_t cancelled = mb_fi_is(t, "shape=first") ? 0 : mb_fi_is(t, "shape=middle") ? 1 : 2;
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG});
    for (size_t i = 0; i < MB_COUNT(in); i++)
        in[i] = MB_FI_POST(t->b, "fi_recv", .len = 60);
    mb_fi_cancel(in[cancelled]);
    for (size_t i = 0; i < MB_COUNT(in); i++)
        if (i != cancelled)
            mb_fi_expect_message(in[i], MB_FI_POST(t->a, "fi_send", t->b, 60));
    mb_fi_pass(t->a, t->b, 60);
    mb_fi_expect_bytes(t, in[cancelled]->result, (struct mb_payload){0});
}

MB_FI_CASE(ofi_msg, to_self, .axes = {"size: 60 / 20000 1M"})
{
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG});
    if (((t->info->caps | t->info->domain_attr->caps) & FI_LOCAL_COMM) == 0)
        mb_fi_skip(t, "the provider does not report FI_LOCAL_COMM");
    struct mb_fi_ep *e = mb_fi_open(t);
    mb_fi_insert(e, e);
    mb_fi_pass(e, e, mb_fi_size(t));
}

MB_FI_CASE(ofi_msg, between_ranks, .on_both_ranks = true, .keeps_pair = true,
           .axes = {"call: fi_send / fi_sendv", "size: 60 200000 / 0 4097 20000 1M ?"})
{
    struct mb_fi_ep *b[2];
    struct mb_fi_op *in[4], *out[MB_COUNT(in)];
    mb_fi_pair_ranks(t, (struct mb_fi_needs){FI_MSG, FI_ORDER_SAS}, b);
    /* Both ranks prepare the same operations, so each knows the other's payloads. */
    for (size_t i = 0; i < MB_COUNT(in); i++) {
        in[i] = MB_FI_POST(t->b, "fi_recv", .len = mb_fi_size(t));
        out[i] = MB_FI_POST(t->a, mb_fi_value(t, "call"), b[1 - mb_case_rank(t->c)], mb_fi_size(t));
    }
    for (size_t i = 0; i < MB_COUNT(in); i++)
        mb_fi_expect_message(in[i], out[i]);
    mb_fi_barrier(t);
}
