/* Completion queues and event queues. */
#include "conformance/cases/ofi/rig/rig.h"
#include "impl/util/clock.h"
#include <poll.h>

MB_RULES(MB_FI_RULE("ofi_cq.formats", "fi_cq(3), format and fi_cq_read",
                    "A read returns no more entries than were asked for, each in the queue's "
                    "format and with all its fields."),
         MB_FI_RULE("ofi_cq.flags", "fi_cq(3), COMPLETION FLAGS",
                    "A completion's flags name its kind of operation and its direction, and no "
                    "other."),
         MB_FI_RULE("ofi_cq.selective", "fi_endpoint(3), FI_SELECTIVE_COMPLETION",
                    "Under selective completion, exactly the operations with FI_COMPLETION, their "
                    "own or by default, write a completion."),
         MB_FI_RULE("ofi_cq.directions", "fi_endpoint(3), fi_ep_bind",
                    "Each completion goes to the queue that is bound for its direction."),
         MB_FI_RULE("ofi_cq.errors", "fi_cq(3), fi_cq_readerr",
                    "An error is announced with FI_EAVAIL, is read once, even if no completion was "
                    "asked for, and keeps within the caller's err_data."),
         MB_FI_RULE("ofi_cq.overrun", "fi_domain(3), Resource Management",
                    "With FI_RM_ENABLED, a queue that is too small and is not read loses no "
                    "completion."),
         MB_FI_RULE("ofi_cq.blocking_read", "fi_cq(3), fi_cq_sread",
                    "A blocking read returns a completion when one comes, and otherwise FI_EAGAIN "
                    "after its timeout."),
         MB_FI_RULE("ofi_cq.signal", "fi_cq(3), fi_cq_signal",
                    "fi_cq_signal ends a blocking read."),
         MB_FI_RULE("ofi_cq.wait_fd", "fi_poll(3), fi_trywait",
                    "Once fi_trywait has succeeded, a queue's descriptor becomes ready for the "
                    "next message, and it does not succeed while an entry is queued."),
         MB_FI_RULE("ofi_cq.event_queue", "fi_eq(3), fi_eq_read to fi_eq_sread",
                    "An event queue returns the events written to it in order, and keeps one that "
                    "is only peeked at."))

#define SMALL_CQ 8

static enum fi_wait_obj wait_object(const struct mb_fi *t)
{
    return mb_fi_is(t, "wait=fd")      ? FI_WAIT_FD
           : mb_fi_is(t, "wait=yield") ? FI_WAIT_YIELD
                                       : FI_WAIT_UNSPEC;
}

static struct mb_fi_event event_of(const struct fi_cq_tagged_entry *entry)
{
    return (struct mb_fi_event){
        {entry->op_context, entry->flags, entry->len, entry->buf, entry->data, entry->tag}};
}

/* Each format begins with the one before it. */
MB_FI_CASE(ofi_cq, formats, .axes = {"format: context msg data tagged"})
{
    enum { MESSAGES = 5, AT_ONCE = 3, LEN = 24 };
    enum fi_cq_format format = mb_fi_is(t, "format=context") ? FI_CQ_FORMAT_CONTEXT
                               : mb_fi_is(t, "format=msg")   ? FI_CQ_FORMAT_MSG
                               : mb_fi_is(t, "format=data")  ? FI_CQ_FORMAT_DATA
                                                             : FI_CQ_FORMAT_TAGGED;
    size_t size = format == FI_CQ_FORMAT_CONTEXT ? sizeof(struct fi_cq_entry)
                  : format == FI_CQ_FORMAT_MSG   ? sizeof(struct fi_cq_msg_entry)
                  : format == FI_CQ_FORMAT_DATA  ? sizeof(struct fi_cq_data_entry)
                                                 : sizeof(struct fi_cq_tagged_entry);
    mb_fi_pair(t, (struct mb_fi_needs){FI_TAGGED, FI_ORDER_SAS, .format = format});
    bool has_data = t->info->domain_attr->cq_data_size > 0;
    struct mb_fi_transfer sent[MESSAGES];
    t->b->driven = MB_FI_UNREAD;
    for (size_t i = 0; i < MESSAGES; i++)
        sent[i] = mb_fi_transfer(t, (struct mb_fi_args){has_data ? "fi_tsenddata" : "fi_tsend",
                                                        .len = LEN + i, .data = i + 1});
    mb_fi_settle(t);
    char *entries = mb_case_buffer(t->c, MESSAGES * sizeof(struct fi_cq_tagged_entry));
    for (ssize_t left = MESSAGES, got; left > 0; left -= got) {
        MB_FI_UNTIL(t, (got = fi_cq_read(t->b->cq, entries, AT_ONCE)) != -FI_EAGAIN,
                    "never_received", "a completion");
        MB_FI_EXPECT(t, "fi_cq_read_result", got > 0 && got <= AT_ONCE, "from 1 to 3 entries",
                     "%zd", got);
        mb_fi_require(t, mb_case_expect_untouched(t->c, entries + AT_ONCE * size, size));
        for (ssize_t i = 0; i < got; i++) {
            struct fi_cq_tagged_entry entry = {0};
            mb_buffer_read(entries + (size_t)i * size, &entry, size);
            mb_fi_dispatch(t->b, event_of(&entry));
        }
    }
    for (size_t i = 0; i < MESSAGES; i++) {
        const struct fi_cq_err_entry *entry = &sent[i].receive->event.entry;
        MB_FI_EXPECT(t, "context", sent[i].receive->done, "each receive's context", "another");
        if (format >= FI_CQ_FORMAT_MSG)
            mb_fi_expect_equal(t, "length", "length", entry->len, LEN + i);
        if (format >= FI_CQ_FORMAT_DATA && has_data)
            mb_fi_expect_cq_data(t, entry, i + 1);
        if (format == FI_CQ_FORMAT_TAGGED)
            mb_fi_expect_equal(t, "match_bits", "the tag", entry->tag & 0xff, MB_FI_TAG);
        mb_fi_finish(sent[i].op);
    }
}

static void expect_flags(struct mb_fi_op *op)
{
    static const uint64_t directions[] = {
        [MB_FI_SENDS] = FI_SEND,   [MB_FI_RECEIVES] = FI_RECV, [MB_FI_WRITES] = FI_WRITE,
        [MB_FI_READS] = FI_READ,   [MB_FI_UPDATES] = FI_WRITE, [MB_FI_FETCHES] = FI_READ,
        [MB_FI_COMPARES] = FI_READ};
    struct mb_fi *t = op->e->t;
    uint64_t flags = mb_fi_finish(op)->flags, direction = directions[op->call->verb];
    uint64_t kinds = FI_RMA | FI_ATOMIC | FI_TAGGED | FI_SEND | FI_RECV | FI_MULTI_RECV;
    uint64_t due = op->call->cap | direction;
    /* The manual lets an atomic or RMA completion go without its direction. */
    uint64_t least = op->call->verb <= MB_FI_RECEIVES ? due : op->call->cap;
    MB_FI_EXPECT(t, "cq_flags", (flags & least) == least && (flags & kinds & ~due) == 0,
                 "the flags of the operation's kind and direction", "%s for %s",
                 t->library->tostr(&flags, FI_TYPE_CQ_EVENT_FLAGS), op->call->name);
}

/* A comparing operation leaves the window as it is. */
static void expect_effect(struct mb_fi_transfer transfer)
{
    if (transfer.op->call->verb == MB_FI_COMPARES)
        mb_fi_finish(transfer.op);
    else
        mb_fi_expect_transfer(transfer);
}

MB_FI_CASE(ofi_cq, flags, .keeps_pair = true,
           .axes = {"endpoint: rdm / msg",
                    "call: fi_send fi_write fi_read fi_atomic fi_fetch_atomic fi_compare_atomic",
                    "size: 8 / 20000 1M"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){mb_fi_call(call)->cap});
    struct mb_fi_transfer transfer =
        mb_fi_transfer(t, (struct mb_fi_args){call, .len = mb_fi_size(t)});
    expect_effect(transfer);
    expect_flags(transfer.op);
    if (transfer.receive != NULL)
        expect_flags(transfer.receive);
}

/* by is where FI_COMPLETION comes from. A call with flags of its own ignores the default. */
MB_FI_CASE(ofi_cq, selective, .keeps_pair = true,
           .axes = {"by: flag default",
                    "call: fi_send fi_sendv fi_sendmsg fi_tsend fi_tsendmsg fi_write fi_writemsg "
                    "fi_read fi_readmsg / fi_writev fi_writedata fi_readv fi_senddata fi_inject "
                    "fi_tsendv fi_tsenddata fi_tinject fi_atomic fi_atomicv fi_atomicmsg "
                    "fi_fetch_atomic fi_fetch_atomicmsg",
                    "size: 8 / 20000 300000"})
{
    const struct mb_fi_call *call = mb_fi_call(mb_fi_value(t, "call"));
    uint64_t usual = mb_fi_is(t, "by=default") ? FI_COMPLETION : 0;
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | (call->verb == MB_FI_SENDS ? FI_TAGGED : call->cap),
                                       .tx_flags = usual, .rx_flags = usual,
                                       .selective = FI_TRANSMIT | FI_RECV});
    struct mb_fi_args args = {call->name, .len = mb_fi_size(t), .silent = usual == 0};
    /* Whether flags without FI_COMPLETION override a default with it is left open. */
    args.flags = usual;
    if (call->verb == MB_FI_WRITES && call->form == MB_FI_DATA &&
        (t->info->mode & FI_RX_CQ_DATA) != 0)
        mb_fi_skip(t, "a write with CQ data takes a receive");
    mb_fi_expect_transfer(mb_fi_transfer(t, args));
    mb_fi_pass(t->a, t->b, 1);
    if (call->form == MB_FI_MSG) {
        args.flags = FI_COMPLETION;
        args.silent = false;
        mb_fi_expect_transfer(mb_fi_transfer(t, args));
    }
    mb_fi_settle(t);
    if (call->verb == MB_FI_WRITES && call->form == MB_FI_DATA)
        mb_list_init(&t->b->events); /* ofi_rma.cq_data has the rule on its target */
}

MB_FI_CASE(ofi_cq, directions, .axes = {"size: 8 / 300000"})
{
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG});
    struct mb_fi_ep *ends[2];
    for (size_t i = 0; i < 2; i++) {
        ends[i] = mb_fi_begin(t, NULL);
        ends[i]->rx_cq = mb_fi_open_cq(ends[i]);
        mb_fi_enable(ends[i]);
    }
    mb_fi_introduce(ends[0], ends[1]);
    for (size_t i = 0; i < 2; i++) {
        struct mb_fi_op *in = MB_FI_POST(ends[1 - i], "fi_recv", .len = mb_fi_size(t));
        struct mb_fi_op *out = MB_FI_POST(ends[i], "fi_send", ends[1 - i], mb_fi_size(t));
        mb_fi_expect_message(in, out);
        MB_FI_EXPECT(t, "queue", in->event.cq == in->e->rx_cq && out->event.cq == out->e->cq,
                     "each completion in its direction's queue", "that of the %s in the other",
                     in->event.cq == in->e->rx_cq ? "send" : "receive");
    }
}

MB_FI_CASE(ofi_cq, errors, .axes = {"call: fi_recv / fi_trecv", "by: default flag"})
{
    const char *call = mb_fi_value(t, "call");
    bool selective = mb_fi_is(t, "by=flag");
    mb_fi_select(t,
                 (struct mb_fi_needs){mb_fi_call(call)->cap, .selective = selective ? FI_RECV : 0});
    struct mb_fi_ep *e = mb_fi_open(t);
    struct fi_cq_tagged_entry entry;
    enum { ROOM = 4 };
    char *room = mb_case_buffer(t->c, ROOM);
    struct fi_cq_err_entry error = {.err_data = room, .err_data_size = ROOM};
    e->driven = MB_FI_STILL;
    MB_FI_RETURNS(t, -FI_EAGAIN, fi_cq_read(e->cq, &entry, 1));
    MB_FI_RETURNS(t, -FI_EAGAIN, fi_cq_readerr(e->cq, &error, 0));
    struct mb_fi_op *op = MB_FI_POST(e, call, .len = 8);
    ssize_t got = fi_cancel(&e->ep->fid, op);
    /* The context of an operation without a completion may be ignored, and so not be found. */
    if (selective && got != 0)
        mb_fi_skip(t, "the provider cannot cancel a receive that has no completion");
    for (struct mb_fi_wait wait = {"never_cancelled", "FI_EAVAIL"};
         (got = fi_cq_read(e->cq, &entry, 1)) == -FI_EAGAIN; mb_fi_insist(t, &wait))
        if (selective && wait.slept > MB_FI_TIMEOUT_MS * MB_MS)
            mb_fi_skip(t, "the provider cannot cancel a receive that has no completion");
    mb_fi_expect_result(t, "fi_cq_read", got, -FI_EAVAIL);
    MB_FI_RETURNS(t, -FI_EAVAIL, fi_cq_read(e->cq, &entry, 1));
    error = (struct fi_cq_err_entry){.err_data = room, .err_data_size = ROOM};
    MB_FI_RETURNS(t, 1, fi_cq_readerr(e->cq, &error, 0));
    mb_fi_expect_equal(t, "cancel_result", "the error", (uint64_t)error.err, FI_ECANCELED);
    MB_FI_EXPECT(t, "context", selective || error.op_context == op, "the receive's context",
                 "another");
    MB_FI_EXPECT(t, "err_data",
                 error.err_data_size == 0 ||
                     (error.err_data_size <= ROOM && error.err_data == room),
                 "error data within the caller's buffer", "%zu bytes%s", error.err_data_size,
                 error.err_data == room ? "" : " elsewhere");
    MB_FI_RETURNS(t, -FI_EAGAIN, fi_cq_readerr(e->cq, &error, 0));
    MB_FI_RETURNS(t, -FI_EAGAIN, fi_cq_read(e->cq, &entry, 1));
}

/* A provider may refuse operations instead of queueing their completions. */
MB_FI_CASE(ofi_cq, overrun,
           .axes = {"endpoint: rdm / msg", "shape: sender receiver / with_errors",
                    "size: 8 / 20000"})
{
    enum { MESSAGES = 8 * SMALL_CQ };
    struct mb_fi_op *in[MESSAGES], *out[MESSAGES], *cancelled[MESSAGES];
    size_t posted = 0, sent = 0, errors = 0;
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, FI_ORDER_SAS, .cq_size = SMALL_CQ});
    mb_fi_pass(t->a, t->b, 1);
    for (size_t i = 0; i < MESSAGES; i++) {
        in[i] = mb_fi_prepare(t->b, (struct mb_fi_args){"fi_recv", .len = mb_fi_size(t)});
        out[i] = mb_fi_prepare(t->a, (struct mb_fi_args){"fi_send", t->b, mb_fi_size(t)});
    }
    struct mb_fi_ep *full = mb_fi_is(t, "shape=sender") ? t->a : t->b;
    full->driven = MB_FI_UNREAD;
    for (int round = 1; round <= 4; round++) {
        while (posted < (size_t)round * MESSAGES / 4 && mb_fi_try(in[posted]) == 0)
            posted++;
        while (sent < posted && mb_fi_try(out[sent]) == 0)
            sent++;
        mb_fi_settle(t);
        if (!mb_fi_is(t, "shape=with_errors") || sent == 0 || !out[sent - 1]->done)
            continue;
        cancelled[errors] = mb_fi_prepare(t->b, (struct mb_fi_args){"fi_recv", .len = 8});
        if (mb_fi_try(cancelled[errors]) == 0)
            fi_cancel(&t->b->ep->fid, cancelled[errors++]);
    }
    full->driven = MB_FI_READ;
    for (size_t i = 0; i < errors; i++)
        mb_fi_await(cancelled[i]);
    for (size_t i = 0; i < MESSAGES; i++) {
        if (i >= posted)
            mb_fi_start(in[i]);
        if (i >= sent)
            mb_fi_start(out[i]);
        mb_fi_expect_message(in[i], out[i]);
    }
}

struct reading {
    struct fid_cq *cq;
    bool from;
    struct fi_cq_tagged_entry entry;
};

static ssize_t read_for(struct reading *reading, int milliseconds)
{
    fi_addr_t source;
    return reading->from
               ? fi_cq_sreadfrom(reading->cq, &reading->entry, 1, &source, NULL, milliseconds)
               : fi_cq_sread(reading->cq, &reading->entry, 1, NULL, milliseconds);
}

static ssize_t read_once(void *reading)
{
    return read_for(reading, -1);
}

/* fi_rxm(7) lets a read return early, with nothing. */
static ssize_t read_an_entry(void *reading)
{
    ssize_t got;
    while ((got = read_once(reading)) == -FI_EAGAIN)
        continue;
    return got;
}

static ssize_t read_briefly(void *reading)
{
    return read_for(reading, MB_FI_TIMEOUT_MS);
}

static bool has_no_size(const struct mb_fi *t)
{
    return mb_fi_is(t, "by=timeout size=9..");
}

MB_FI_CASE(ofi_cq, blocking_read, .keeps_pair = true, .leaves_out = has_no_size,
           .axes = {"endpoint: rdm / msg", "wait: unspec / fd yield", "by: message timeout",
                    "call: fi_cq_sread / fi_cq_sreadfrom", "size: 8 / 300000"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, .thread_safe = true, .wait = wait_object(t)});
    struct reading reading = {t->b->cq, mb_fi_is(t, "call=fi_cq_sreadfrom")};
    const char *call = mb_fi_value(t, "call");
    mb_fi_pass(t->a, t->b, 1);
    if (mb_fi_is(t, "by=timeout")) {
        mb_fi_expect_timeout(t, call, -FI_EAGAIN, read_briefly, &reading);
        return;
    }
    t->b->driven = MB_FI_STILL;
    struct mb_fi_op *in = MB_FI_POST(t->b, "fi_recv", .len = mb_fi_size(t));
    struct mb_fi_blocked blocked = {read_an_entry, &reading};
    mb_fi_block(t, &blocked);
    struct mb_fi_op *out = MB_FI_POST(t->a, "fi_send", t->b, mb_fi_size(t));
    mb_fi_expect_result(t, call, mb_fi_unblocked(t, &blocked), 1);
    mb_fi_dispatch(t->b, event_of(&reading.entry));
    t->b->driven = MB_FI_READ;
    mb_fi_expect_message(in, out);
}

MB_FI_CASE(ofi_cq, signal, .axes = {"wait: unspec / fd yield"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, .thread_safe = true, .wait = wait_object(t)});
    mb_fi_pass(t->a, t->b, 1);
    struct reading reading = {t->b->cq};
    struct mb_fi_blocked blocked = {read_once, &reading};
    t->b->driven = MB_FI_STILL;
    mb_fi_block(t, &blocked);
    /* A signal before the thread is inside its call need not count, so it is repeated. */
    for (struct mb_fi_wait wait = {"never_wakes", "a signalled read to return"};
         !atomic_load(&blocked.returned); mb_fi_insist(t, &wait))
        MB_FI_MUST(t, fi_cq_signal(reading.cq));
    mb_fi_expect_result(t, "fi_cq_sread", mb_fi_unblocked(t, &blocked), -FI_EAGAIN);
}

static bool is_ready(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
}

/* Read what is queued, as the manual's loop does, until it is safe to block. */
static bool may_block(struct mb_fi_ep *e)
{
    e->driven = MB_FI_READ;
    mb_fi_poll(e->t, &(struct mb_fi_wait){0});
    e->driven = MB_FI_STILL;
    int result = fi_trywait(e->fabric, (struct fid *[]){&e->cq->fid}, 1);
    if (result != -FI_EAGAIN)
        mb_fi_expect_or_skip(e->t, "fi_trywait", result);
    return result == 0;
}

MB_FI_CASE(ofi_cq, wait_fd, .axes = {"endpoint: rdm msg", "size: 8 / 300000"})
{
    int fd = -1;
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, .wait = FI_WAIT_FD});
    MB_FI_MAY(t, fi_control(&t->b->cq->fid, FI_GETWAIT, &fd));
    mb_fi_pass(t->a, t->b, 1);
    for (int round = 0; round < 3; round++) {
        struct mb_fi_op *in = MB_FI_POST(t->b, "fi_recv", .len = mb_fi_size(t));
        MB_FI_UNTIL(t, may_block(t->b), "never_idle", "fi_trywait to succeed on an idle queue");
        struct mb_fi_op *out = MB_FI_POST(t->a, "fi_send", t->b, mb_fi_size(t));
        while (!in->done) {
            MB_FI_UNTIL(t, is_ready(fd), "never_wakes", "the descriptor to become ready");
            MB_FI_UNTIL(t, may_block(t->b) || in->done, "never_idle", "fi_trywait to succeed");
        }
        t->b->driven = MB_FI_READ;
        mb_fi_expect_message(in, out);
    }
    struct mb_fi_op *in = MB_FI_POST(t->b, "fi_recv", .len = 8);
    t->b->driven = MB_FI_UNREAD;
    struct mb_fi_op *out = MB_FI_POST(t->a, "fi_send", t->b, 8);
    mb_fi_expect_landing(t, in->result, out->payload);
    MB_FI_UNTIL(t,
                fi_trywait(t->b->fabric, (struct fid *[]){&t->b->cq->fid}, 1) != 0 || is_ready(fd),
                "never_wakes", "FI_EAGAIN from fi_trywait while an entry is queued");
    t->b->driven = MB_FI_READ;
    mb_fi_expect_message(in, out);
}

static ssize_t read_event_briefly(void *eq)
{
    struct fi_eq_entry entry;
    uint32_t kind;
    return fi_eq_sread(eq, &kind, &entry, sizeof entry, MB_FI_TIMEOUT_MS, 0);
}

MB_FI_CASE(ofi_cq, event_queue, .axes = {"wait: unspec / fd", "by: event / timeout"})
{
    enum { EVENTS = 5 };
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG});
    struct fi_eq_attr attr = {.size = 32, .flags = FI_WRITE, .wait_obj = wait_object(t)};
    struct fid_eq *eq = NULL;
    struct fi_eq_entry entry = {0};
    uint32_t kind = 0;
    MB_FI_MAY(t, fi_eq_open(mb_fi_begin(t, NULL)->fabric, &attr, &eq, NULL));
    mb_fi_keep(t, &eq->fid, MB_FI_LASTING);
    MB_FI_RETURNS(t, -FI_EAGAIN, fi_eq_read(eq, &kind, &entry, sizeof entry, 0));
    if (mb_fi_is(t, "by=timeout")) {
        mb_fi_expect_timeout(t, "fi_eq_sread", -FI_EAGAIN, read_event_briefly, eq);
        return;
    }
    for (uint64_t i = 0; i < EVENTS; i++) {
        entry = (struct fi_eq_entry){&eq->fid, t, i};
        ssize_t written = fi_eq_write(eq, FI_NOTIFY, &entry, sizeof entry, 0);
        mb_fi_expect_or_skip(t, "fi_eq_write", written);
        mb_fi_expect_result(t, "fi_eq_write", written, sizeof entry);
    }
    for (uint64_t i = 0; i < 2 * EVENTS; i++) {
        uint64_t flags = i % 2 == 0 ? FI_PEEK : 0;
        entry = (struct fi_eq_entry){0};
        if (i < EVENTS)
            MB_FI_RETURNS(t, sizeof entry, fi_eq_read(eq, &kind, &entry, sizeof entry, flags));
        else
            MB_FI_RETURNS(t, sizeof entry,
                          fi_eq_sread(eq, &kind, &entry, sizeof entry, 100, flags));
        MB_FI_EXPECT(t, "event", kind == FI_NOTIFY && entry.context == t && entry.data == i / 2,
                     "the events in the order of writing", "number %" PRIu64 " for %" PRIu64,
                     entry.data, i / 2);
    }
    MB_FI_RETURNS(t, -FI_EAGAIN, fi_eq_read(eq, &kind, &entry, sizeof entry, 0));
}
