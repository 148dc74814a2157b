/* Multi-receive buffers. Their messages are multiples of 64 bytes where the space left matters, so
 * that a provider's alignment does not change it. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_multi_recv.packs", "fi_msg(3), FI_MULTI_RECV; fi_cq(3), buf",
                    "A multi-receive buffer takes messages one after another, and each has a "
                    "completion with its place, length and CQ data."),
         MB_FI_RULE("ofi_multi_recv.release", "fi_msg(3) and fi_cq(3), FI_MULTI_RECV",
                    "A multi-receive buffer is released once, after its last message, when less "
                    "than FI_OPT_MIN_MULTI_RECV of it is left."),
         MB_FI_RULE("ofi_multi_recv.selective", "fi_msg(3), FI_MULTI_RECV",
                    "The release of a multi-receive buffer is reported even where completions are "
                    "suppressed."),
         MB_FI_RULE("ofi_multi_recv.cancel", "fi_endpoint(3), fi_cancel; fi_cq(3), FI_MULTI_RECV",
                    "A cancelled multi-receive buffer ends with FI_ECANCELED, is reported as "
                    "released, and takes no more messages."),
         MB_FI_RULE("ofi_multi_recv.among_receives", "fi_msg(3), fi_recv",
                    "A multi-receive buffer keeps its place among ordinary receives."))

#define MESSAGES 12
#define IN_A_BUFFER 3

static struct mb_fi_needs needs(size_t least)
{
    return (struct mb_fi_needs){FI_MSG | FI_MULTI_RECV, FI_ORDER_SAS, .min_multi_recv = least};
}

static struct mb_fi_op *post_buffer(struct mb_fi *t, size_t len)
{
    return MB_FI_POST(t->b, t->needs.rx_flags != 0 ? "fi_recv" : "fi_recvmsg", .len = len,
                      .flags = FI_MULTI_RECV | FI_COMPLETION);
}

/* Take the completions of so many messages. They may come in any order, so they are sorted by their
 * buffers' order and their places. */
static void gather(struct mb_fi *t, struct mb_fi_op *const *buffers, size_t buffer_count,
                   const struct fi_cq_err_entry **entries, size_t count)
{
    uint64_t places[MESSAGES];
    for (size_t got = 0; got < count;) {
        const struct fi_cq_err_entry *entry = &mb_fi_next_event(t->b)->entry;
        size_t which = 0;
        while (which < buffer_count - 1 && entry->op_context != buffers[which])
            which++;
        MB_FI_EXPECT(t, "completion_result", entry->err == 0, "a message that is received", "'%s'",
                     mb_fi_error(t, entry->err));
        MB_FI_EXPECT(t, "context", entry->op_context == buffers[which], "the context of a buffer",
                     "another");
        if (entry->flags == FI_MULTI_RECV)
            continue;
        struct iovec whole = buffers[which]->result.iov[0];
        size_t offset = (uintptr_t)entry->buf - (uintptr_t)whole.iov_base, at = got++;
        MB_FI_EXPECT(t, "place", offset <= whole.iov_len && entry->len <= whole.iov_len - offset,
                     "a message inside its buffer", "%zu bytes at %s", entry->len,
                     entry->buf == NULL ? "NULL" : "an address outside it");
        uint64_t place = (uint64_t)which << 32 | offset;
        for (; at > 0 && places[at - 1] > place; at--) {
            places[at] = places[at - 1];
            entries[at] = entries[at - 1];
        }
        places[at] = place;
        entries[at] = entry;
    }
}

static void expect_messages(struct mb_fi *t, struct mb_fi_op *const *buffers, size_t buffer_count,
                            struct mb_fi_op *const *sent, size_t count)
{
    const struct fi_cq_err_entry *entries[MESSAGES];
    gather(t, buffers, buffer_count, entries, count);
    for (size_t i = 0; i < count; i++) {
        mb_fi_expect_equal(t, "length", "length", entries[i]->len, sent[i]->payload.len);
        mb_fi_require(
            t, mb_case_expect_bytes(t->c, entries[i]->buf, entries[i]->len, sent[i]->payload));
        if (sent[i]->call->form == MB_FI_DATA)
            mb_fi_expect_cq_data(t, entries[i], sent[i]->args.data);
        mb_fi_finish(sent[i]);
    }
}

/* A release may be a completion of its own. */
static void expect_release(struct mb_fi *t, struct mb_fi_op *buffer)
{
    MB_FI_UNTIL(t, buffer->done, "never_released", "the release of a buffer that is used up");
    MB_LIST_EACH (link, &t->b->events) {
        const struct fi_cq_err_entry *entry = &MB_CONTAINER(link, struct mb_fi_event, link)->entry;
        if (entry->op_context == buffer && entry->flags == FI_MULTI_RECV && entry->err == 0)
            mb_list_remove(link);
    }
}

static void send_all(struct mb_fi_op *const *sent, size_t from, size_t count)
{
    for (size_t i = from; i < count; i++)
        mb_fi_start(sent[i]);
}

static bool is_rare(const struct mb_fi *t)
{
    return mb_fi_is(t, "call=fi_recv size=1000..");
}

MB_FI_CASE(ofi_multi_recv, packs, .leaves_out = is_rare,
           .axes = {"endpoint: rdm / msg", "call: fi_recvmsg / fi_recv",
                    "arrival: expected unexpected", "size: 61 / 5000 40000 300000"})
{
    struct mb_fi_needs wanted = needs(64);
    struct mb_fi_op *sent[MESSAGES];
    size_t size = mb_fi_size(t);
    wanted.rx_flags = mb_fi_is(t, "call=fi_recv") ? FI_MULTI_RECV : 0;
    mb_fi_pair(t, wanted);
    for (size_t i = 0; i < MESSAGES; i++) {
        bool data = i % 4 == 1 && t->info->domain_attr->cq_data_size > 0;
        sent[i] = mb_fi_prepare(t->a, (struct mb_fi_args){data ? "fi_senddata" : "fi_send", t->b,
                                                          i % 3 == 2 ? i : size, .data = i});
    }
    size_t early = mb_fi_send_early(sent, MESSAGES);
    struct mb_fi_op *buffer = post_buffer(t, MESSAGES * (size + 4096));
    send_all(sent, early, MESSAGES);
    expect_messages(t, &buffer, 1, sent, MESSAGES);
    MB_FI_EXPECT(t, "early_release", !buffer->done, "a buffer with room to stay posted",
                 "its release");
}

/* The shape is what is left after a buffer's last message. When that is nothing, exactly the
 * minimum is left before it, which must not release the buffer. */
MB_FI_CASE(ofi_multi_recv, release,
           .axes = {"endpoint: rdm / msg", "shape: full / almost_least",
                    "arrival: expected unexpected", "size: 128 / 8K 40K 256K"})
{
    struct mb_fi_op *sent[MESSAGES], *buffers[MESSAGES / IN_A_BUFFER];
    size_t size = mb_fi_size(t), left = mb_fi_is(t, "shape=full") ? 0 : size - 64;
    mb_fi_pair(t, needs(size));
    for (size_t i = 0; i < MESSAGES; i++)
        sent[i] = mb_fi_prepare(t->a, (struct mb_fi_args){"fi_send", t->b, size});
    size_t early = mb_fi_send_early(sent, MESSAGES);
    for (size_t i = 0; i < MB_COUNT(buffers); i++)
        buffers[i] = post_buffer(t, IN_A_BUFFER * size + left);
    send_all(sent, early, MESSAGES);
    for (size_t i = 0; i < MB_COUNT(buffers); i++) {
        expect_release(t, buffers[i]);
        size_t messages = 0;
        MB_LIST_EACH (link, &t->b->events)
            messages +=
                MB_CONTAINER(link, struct mb_fi_event, link)->entry.op_context == buffers[i];
        mb_fi_expect_equal(t, "early_release", "a count of messages before the release of",
                           messages, IN_A_BUFFER);
    }
    expect_messages(t, buffers, MB_COUNT(buffers), sent, MESSAGES);
}

MB_FI_CASE(ofi_multi_recv, selective, .axes = {"size: 128 / 40K"})
{
    size_t size = mb_fi_size(t);
    struct mb_fi_needs wanted = needs(size - 64);
    wanted.selective = FI_RECV;
    mb_fi_pair(t, wanted);
    struct mb_fi_op *buffer =
        MB_FI_POST(t->b, "fi_recvmsg", .len = IN_A_BUFFER * size, .flags = FI_MULTI_RECV);
    struct mb_fi_op *sent[IN_A_BUFFER];
    for (size_t i = 0; i < IN_A_BUFFER; i++)
        sent[i] = MB_FI_POST(t->a, "fi_send", t->b, size);
    expect_release(t, buffer);
    mb_list_init(&t->b->events); /* ofi_cq.selective has the rule on the other completions */
    for (size_t i = 0; i < IN_A_BUFFER; i++) {
        mb_fi_require(t, mb_case_expect_bytes(t->c, (char *)buffer->result.iov->iov_base + i * size,
                                              size, sent[i]->payload));
        mb_fi_finish(sent[i]);
    }
}

MB_FI_CASE(ofi_multi_recv, cancel, .axes = {"endpoint: rdm / msg", "shape: unused used"})
{
    mb_fi_pair(t, needs(64));
    struct mb_fi_op *buffer = post_buffer(t, 4096), *sent = NULL;
    if (mb_fi_is(t, "shape=used")) {
        sent = MB_FI_POST(t->a, "fi_send", t->b, 64);
        expect_messages(t, &buffer, 1, &sent, 1);
    }
    uint64_t flags = mb_fi_cancel(buffer)->flags;
    mb_fi_next_event(t->b);
    MB_FI_EXPECT(t, "released", (flags & FI_MULTI_RECV) != 0,
                 "FI_MULTI_RECV in the completion of a cancelled buffer", "the flags %s",
                 t->library->tostr(&flags, FI_TYPE_CQ_EVENT_FLAGS));
    mb_fi_pass(t->a, t->b, 64);
    mb_fi_expect_bytes(t, buffer->result, sent != NULL ? sent->payload : (struct mb_payload){0});
}

MB_FI_CASE(ofi_multi_recv, among_receives,
           .axes = {"arrival: expected / unexpected", "size: 128 / 40K"})
{
    struct mb_fi_op *sent[IN_A_BUFFER + 2];
    size_t size = mb_fi_size(t);
    mb_fi_pair(t, needs(size - 64));
    for (size_t i = 0; i < MB_COUNT(sent); i++)
        sent[i] = mb_fi_prepare(t->a, (struct mb_fi_args){"fi_send", t->b, size});
    size_t early = mb_fi_send_early(sent, MB_COUNT(sent));
    struct mb_fi_op *before = MB_FI_POST(t->b, "fi_recv", .len = 2 * size);
    struct mb_fi_op *buffer = post_buffer(t, IN_A_BUFFER * size);
    struct mb_fi_op *after = MB_FI_POST(t->b, "fi_recv", .len = 2 * size);
    send_all(sent, early, MB_COUNT(sent));
    mb_fi_expect_message(before, sent[0]);
    expect_messages(t, &buffer, 1, sent + 1, IN_A_BUFFER);
    expect_release(t, buffer);
    mb_fi_expect_message(after, sent[IN_A_BUFFER + 1]);
    MB_FI_EXPECT(t, "stray_release",
                 ((before->event.entry.flags | after->event.entry.flags) & FI_MULTI_RECV) == 0,
                 "no FI_MULTI_RECV for an ordinary receive", "the flag");
}
