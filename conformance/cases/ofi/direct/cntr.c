/* Counters. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_cntr.values", "fi_cntr(3), fi_cntr_read to fi_cntr_seterr",
                    "A counter's two values start at 0, and each follows its own adds and sets."),
         MB_FI_RULE("ofi_cntr.counts",
                    "fi_endpoint(3), fi_ep_bind; fi_cntr(3), FI_CNTR_EVENTS_COMP",
                    "Each operation adds 1 to the counter that is bound for its kind, and to no "
                    "other, whether or not it writes a completion."),
         MB_FI_RULE("ofi_cntr.remote", "fi_endpoint(3), fi_ep_bind; fi_mr(3), fi_mr_bind",
                    "With FI_RMA_EVENT, each access adds 1 to its target's counter, and a write is "
                    "then in place."),
         {.id = "ofi_cntr.errors",
          .text = "A receive that is cancelled or truncated adds 1 to its counter's error value, "
                  "and nothing to the other.",
          .cites = "fi_endpoint(3), NOTES; fi_ep_bind promises it only for transmits"},
         MB_FI_RULE("ofi_cntr.wait", "fi_cntr(3), fi_cntr_wait",
                    "A wait ends when its threshold is reached or the error value changes, and "
                    "otherwise with FI_ETIMEDOUT."),
         MB_FI_RULE("ofi_cntr.triggers", "fi_trigger(3), FI_TRIGGER_THRESHOLD",
                    "An operation with FI_TRIGGER starts when its counter reaches the threshold, "
                    "and not before."))

#define OPERATIONS 3

#define LOCAL (FI_SEND | FI_RECV | FI_READ | FI_WRITE)

/* An update may take a moment to show. */
static void expect_values(struct mb_fi *t, struct fid_cntr *counter, uint64_t value,
                          uint64_t errors)
{
    for (struct mb_fi_wait wait = {0};
         (fi_cntr_read(counter) != value || fi_cntr_readerr(counter) != errors) &&
         mb_fi_poll(t, &wait);)
        continue;
    mb_fi_expect_equal(t, "count", "a count of", fi_cntr_read(counter), value);
    mb_fi_expect_equal(t, "error_count", "an error count of", fi_cntr_readerr(counter), errors);
}

MB_FI_CASE(ofi_cntr, values, .axes = {"wait: none unspec"})
{
    mb_fi_select(t, (struct mb_fi_needs){
                        FI_MSG, .wait = mb_fi_is(t, "wait=none") ? FI_WAIT_NONE : FI_WAIT_UNSPEC});
    struct mb_fi_ep *e = mb_fi_begin(t, NULL);
    struct fid_cntr *counter = mb_fi_open_counter(e), *other = mb_fi_open_counter(e);
    expect_values(t, counter, 0, 0);
    MB_FI_MAY(t, fi_cntr_add(counter, 5));
    MB_FI_MUST(t, fi_cntr_add(counter, 7));
    expect_values(t, counter, 12, 0);
    MB_FI_MAY(t, fi_cntr_set(counter, 3));
    expect_values(t, counter, 3, 0);
    MB_FI_MAY(t, fi_cntr_adderr(counter, 2));
    MB_FI_MUST(t, fi_cntr_adderr(counter, 4));
    expect_values(t, counter, 3, 6);
    MB_FI_MAY(t, fi_cntr_seterr(counter, 1));
    expect_values(t, counter, 3, 1);
    expect_values(t, other, 0, 0);
}

static uint64_t counted_as(const struct mb_fi_call *call)
{
    return call->verb == MB_FI_SENDS                                   ? FI_SEND
           : call->verb == MB_FI_WRITES || call->verb == MB_FI_UPDATES ? FI_WRITE
                                                                       : FI_READ;
}

struct counts {
    uint64_t of[2][MB_FI_COUNTERS];
};

static struct counts read_counts(const struct mb_fi *t)
{
    struct counts counts = {0};
    for (size_t i = 0; i < MB_FI_COUNTERS; i++) {
        if (t->a->counters[i] == NULL)
            continue;
        counts.of[0][i] = fi_cntr_read(t->a->counters[i]);
        counts.of[1][i] = fi_cntr_read(t->b->counters[i]);
    }
    return counts;
}

/* Wait for what is due since before at a and at b, either of which may be NULL, and no more. */
static void expect_counts(struct mb_fi *t, struct counts before, struct fid_cntr *at_a,
                          struct fid_cntr *at_b, uint64_t due)
{
    for (int exact = 0; exact <= 1; exact++, mb_fi_settle(t)) {
        for (size_t end = 0; end < 2; end++) {
            for (size_t i = 0; i < MB_FI_COUNTERS; i++) {
                struct fid_cntr *counter = (end == 0 ? t->a : t->b)->counters[i];
                bool rises = counter == at_a || counter == at_b;
                if (counter != NULL && (rises || exact))
                    mb_fi_expect_count(t, counter, before.of[end][i] + (rises ? due : 0));
            }
        }
    }
}

static bool lacks_form(const struct mb_fi *t)
{
    return mb_fi_is(t, "call=*inject* size=1000..") ||
           mb_fi_is(t, "sync=counter call=fi_inject_write|fi_tinject");
}

MB_FI_CASE(ofi_cntr, counts, .keeps_pair = true, .leaves_out = lacks_form,
           .axes = {
               "endpoint: rdm / msg", "sync: cq counter",
               "call: fi_send fi_inject fi_tsend fi_write fi_inject_write fi_read / fi_writev "
               "fi_readmsg fi_sendv fi_senddata fi_injectdata fi_tinject fi_tsendmsg fi_atomic "
               "fi_inject_atomic fi_fetch_atomic fi_compare_atomic",
               "size: 8 / 20000 300000"})
{
    const struct mb_fi_call *call = mb_fi_call(mb_fi_value(t, "call"));
    bool silent = mb_fi_is(t, "sync=counter"), sends = call->verb == MB_FI_SENDS;
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | call->cap, FI_ORDER_SAS,
                                       .selective = silent ? FI_TRANSMIT | FI_RECV : 0,
                                       .counted = sends ? FI_SEND | FI_RECV : LOCAL});
    struct counts before = read_counts(t);
    struct mb_fi_transfer transfers[OPERATIONS];
    for (size_t i = 0; i < OPERATIONS; i++)
        transfers[i] = mb_fi_transfer(
            t, (struct mb_fi_args){call->name, .len = mb_fi_size(t), .silent = silent});
    expect_counts(t, before, mb_fi_counter(t->a, counted_as(call)),
                  sends ? mb_fi_counter(t->b, FI_RECV) : NULL, OPERATIONS);
    for (size_t i = 0; i < OPERATIONS; i++) {
        struct mb_fi_op *op = transfers[i].op;
        if (sends || call->verb == MB_FI_READS)
            mb_fi_expect_bytes(t, sends ? transfers[i].receive->result : op->result, op->payload);
        if (call->verb == MB_FI_COMPARES)
            mb_fi_finish(op);
        else
            mb_fi_expect_transfer(transfers[i]);
    }
}

static bool regions_count_no_reads(const struct mb_fi *t)
{
    return mb_fi_is(t, "by=region") && !mb_fi_is(t, "call=fi_write|fi_atomic");
}

static void count_in_regions(struct mb_fi *t, const char *call)
{
    struct mb_fi_region *windows[2];
    struct fid_cntr *counters[MB_COUNT(windows)];
    for (size_t i = 0; i < MB_COUNT(windows); i++) {
        counters[i] = mb_fi_open_counter(t->b);
        windows[i] = mb_fi_window(t->b, mb_fi_size(t));
        MB_FI_MAY(t, fi_mr_bind(windows[i]->mr, &counters[i]->fid, FI_REMOTE_WRITE));
    }
    for (size_t i = 0; i < OPERATIONS; i++) {
        struct mb_fi_op *op = MB_FI_POST(t->a, call, t->b, mb_fi_size(t), .region = windows[i % 2]);
        mb_fi_expect_count(t, counters[i % 2], i / 2 + 1);
        mb_fi_expect_bytes(t, windows[i % 2]->list, op->payload);
        mb_fi_finish(op);
    }
    mb_fi_expect_count(t, counters[1], OPERATIONS / 2);
}

MB_FI_CASE(ofi_cntr, remote, .keeps_pair = true, .leaves_out = regions_count_no_reads,
           .axes = {"by: endpoint region",
                    "call: fi_write fi_read fi_atomic / fi_fetch_atomic fi_inject_atomic "
                    "fi_inject_write fi_writev",
                    "size: 8 / 20000 300000"})
{
    const struct mb_fi_call *call = mb_fi_call(mb_fi_value(t, "call"));
    bool regions = mb_fi_is(t, "by=region"), writes = counted_as(call) == FI_WRITE;
    mb_fi_pair(t, (struct mb_fi_needs){call->cap | FI_RMA_EVENT,
                                       .mr_modes_refused = regions ? FI_MR_ENDPOINT : 0,
                                       .counted = regions ? 0 : FI_REMOTE_READ | FI_REMOTE_WRITE});
    if (regions) {
        count_in_regions(t, call->name);
        return;
    }
    struct fid_cntr *counter = mb_fi_counter(t->b, writes ? FI_REMOTE_WRITE : FI_REMOTE_READ);
    struct counts before = read_counts(t);
    for (uint64_t i = 1, start = fi_cntr_read(counter); i <= OPERATIONS; i++) {
        struct mb_fi_transfer transfer =
            mb_fi_transfer(t, (struct mb_fi_args){call->name, .len = mb_fi_size(t)});
        mb_fi_expect_count(t, counter, start + i);
        if (writes)
            mb_fi_expect_bytes(t, transfer.window->list, transfer.op->payload);
        mb_fi_expect_transfer(transfer);
    }
    expect_counts(t, before, NULL, counter, OPERATIONS);
}

MB_FI_SLOW_CASE(ofi_cntr, errors, .axes = {"shape: cancelled truncated"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, .counted = FI_RECV});
    mb_fi_pass(t->a, t->b, 1);
    struct mb_fi_op *in = MB_FI_POST(t->b, "fi_recv", .len = 4);
    if (mb_fi_is(t, "shape=cancelled"))
        mb_fi_cancel(in);
    else
        MB_FI_POST(t->a, "fi_send", t->b, 8);
    bool failed = mb_fi_await(in)->err != 0;
    expect_values(t, mb_fi_counter(t->b, FI_RECV), failed ? 1 : 2, failed);
}

static ssize_t wait_for_two(void *counter)
{
    return fi_cntr_wait(counter, 2, -1);
}

static ssize_t wait_briefly(void *counter)
{
    return fi_cntr_wait(counter, 2, MB_FI_TIMEOUT_MS);
}

MB_FI_CASE(ofi_cntr, wait, .axes = {"wait: unspec / fd yield", "by: message / add error timeout"})
{
    enum fi_wait_obj object = mb_fi_is(t, "wait=fd")      ? FI_WAIT_FD
                              : mb_fi_is(t, "wait=yield") ? FI_WAIT_YIELD
                                                          : FI_WAIT_UNSPEC;
    mb_fi_pair(
        t, (struct mb_fi_needs){FI_MSG, .thread_safe = true, .wait = object, .counted = FI_RECV});
    struct fid_cntr *counter = mb_fi_counter(t->b, FI_RECV);
    mb_fi_pass(t->a, t->b, 1);
    mb_fi_expect_count(t, counter, 1);
    MB_FI_MUST(t, fi_cntr_wait(counter, 1, MB_FI_TIMEOUT_MS));
    if (mb_fi_is(t, "by=timeout")) {
        mb_fi_expect_timeout(t, "fi_cntr_wait", -FI_ETIMEDOUT, wait_briefly, counter);
        return;
    }
    struct mb_fi_op *in = MB_FI_POST(t->b, "fi_recv", .len = 8), *out = NULL;
    struct mb_fi_blocked blocked = {wait_for_two, counter};
    t->b->driven = MB_FI_STILL;
    mb_fi_block(t, &blocked);
    MB_FI_EXPECT(t, "early_return", !atomic_load(&blocked.returned), "a wait for the threshold",
                 "its end");
    if (mb_fi_is(t, "by=message"))
        out = MB_FI_POST(t->a, "fi_send", t->b, 8);
    else if (mb_fi_is(t, "by=add"))
        MB_FI_MAY(t, fi_cntr_add(counter, 1));
    /* An error before the thread is inside its call need not count, so it is repeated. */
    for (struct mb_fi_wait wait = {"never_wakes", "an error to end a wait"};
         mb_fi_is(t, "by=error") && !atomic_load(&blocked.returned); mb_fi_insist(t, &wait))
        MB_FI_MAY(t, fi_cntr_adderr(counter, 1));
    ssize_t result = mb_fi_unblocked(t, &blocked);
    MB_FI_EXPECT(t, "fi_cntr_wait_result", (result == 0) != mb_fi_is(t, "by=error"),
                 "success only at the threshold", "'%s'", mb_fi_error(t, result));
    t->b->driven = MB_FI_READ;
    if (out != NULL)
        mb_fi_expect_message(in, out);
}

MB_FI_CASE(
    ofi_cntr, triggers,
    .axes = {
        "call: fi_writemsg fi_sendmsg / fi_tsendmsg fi_readmsg fi_atomicmsg fi_fetch_atomicmsg"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(
        t, (struct mb_fi_needs){FI_MSG | mb_fi_call(call)->cap | FI_TRIGGER, .counted = FI_RECV});
    mb_fi_pass(t->a, t->b, 1);
    struct mb_fi_transfer transfer = mb_fi_transfer(
        t, (struct mb_fi_args){call, .len = 8, .flags = FI_TRIGGER,
                               .trigger = mb_fi_counter(t->a, FI_RECV), .threshold = 2});
    struct mb_buffer_list landing = transfer.receive != NULL ? transfer.receive->result
                                    : transfer.op->call->verb == MB_FI_READS
                                        ? transfer.op->result
                                        : transfer.window->list;
    mb_fi_pass(t->b, t->a, 1);
    mb_fi_settle(t);
    MB_FI_EXPECT(t, "early_start", !transfer.op->done && mb_buffer_list_clean_after(landing, 0),
                 "an operation to wait for its threshold", "its start at one below");
    mb_fi_pass(t->b, t->a, 1);
    mb_fi_expect_transfer(transfer);
}
