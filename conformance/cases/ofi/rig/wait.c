/* Reading completions, waiting for them, and checking what has arrived. */
#include "conformance/cases/ofi/rig/rig.h"
#include "conformance/rank/messages.h"
#include "impl/util/clock.h"
#include <stdio.h>

#define BUSY_POLLS 128 /* before the first sleep */
#define POLLS_BETWEEN_SLEEPS 8
#define SHORT_SLEEP (50 * MB_US)
#define SETTLING (2 * MB_MS)
#define EVENTS_IN_A_ROW 64

/* From both ends, since a queue that is full of receives lies before the sends that fill them. */
static struct mb_fi_op *find_op(const struct mb_list *ops, const void *context)
{
    for (struct mb_list *early = ops->next, *late = ops->prev; early != ops;
         early = early->next, late = late->prev) {
        if (MB_CONTAINER(early, struct mb_fi_op, link) == context)
            return MB_CONTAINER(early, struct mb_fi_op, link);
        if (MB_CONTAINER(late, struct mb_fi_op, link) == context)
            return MB_CONTAINER(late, struct mb_fi_op, link);
    }
    return NULL;
}

static void queue_event(struct mb_fi_ep *e, const struct mb_fi_event *event)
{
    struct mb_fi_event *kept = mb_case_scratch(e->t->c, sizeof *kept);
    *kept = *event;
    mb_list_append(&e->events, &kept->link);
}

static bool is_multi_receive(const struct mb_fi_op *op)
{
    uint64_t flags = op->call->form == MB_FI_MSG ? op->args.flags : op->e->t->needs.rx_flags;
    return op->call->verb == MB_FI_RECEIVES && (flags & FI_MULTI_RECV) != 0;
}

void mb_fi_dispatch(struct mb_fi_ep *e, struct mb_fi_event event)
{
    struct mb_fi *t = e->t;
    const struct fi_cq_err_entry *entry = &event.entry;
    struct mb_fi_op *op = find_op(&t->pending, entry->op_context);
    t->events++;
    t->has_traffic = true;
    mb_case_step(t->c);
    if (op == NULL) {
        const struct mb_fi_op *over = find_op(&t->finished, entry->op_context);
        MB_FI_EXPECT(t, "late_completion", over == NULL, "no completion after an operation's last",
                     "one for %s, with the flags %s", over != NULL ? over->call->name : "",
                     over != NULL ? t->library->tostr(&entry->flags, FI_TYPE_CQ_EVENT_FLAGS) : "");
        queue_event(e, &event);
        return;
    }
    if (is_multi_receive(op)) {
        queue_event(op->e, &event);
        if (entry->err != FI_ECANCELED && (entry->flags & FI_MULTI_RECV) == 0)
            return;
    } else {
        MB_FI_EXPECT(t, "unasked_completion", !op->args.silent || entry->err != 0,
                     "no completion that was not asked for", "one for %s", op->call->name);
    }
    op->done = true;
    op->event = event;
    mb_list_remove(&op->link);
    mb_list_append(&t->finished, &op->link);
    mb_fi_reclaim_source(op);
}

static bool read_cq(struct mb_fi_ep *e, struct fid_cq *cq)
{
    struct mb_fi *t = e->t;
    struct fi_cq_tagged_entry entry = {0};
    struct mb_fi_event event = {.source = FI_ADDR_NOTAVAIL, .cq = cq};
    if (e->driven == MB_FI_UNREAD) {
        fi_cq_read(cq, &entry, 0);
        return false;
    }
    ssize_t got = (t->needs.caps & FI_SOURCE) != 0 ? fi_cq_readfrom(cq, &entry, 1, &event.source)
                                                   : fi_cq_read(cq, &entry, 1);
    if (got == -FI_EAGAIN)
        return false;
    if (got == -FI_EAVAIL) {
        MB_FI_RETURNS(t, 1, fi_cq_readerr(cq, &event.entry, 0));
        if (event.entry.err_data != NULL && event.entry.err_data_size > 0)
            event.entry.err_data = memcpy(mb_case_scratch(t->c, event.entry.err_data_size),
                                          event.entry.err_data, event.entry.err_data_size);
    } else {
        mb_fi_expect_result(t, "fi_cq_read", got, 1);
        event.entry = (struct fi_cq_err_entry){entry.op_context, entry.flags, entry.len,
                                               entry.buf,        entry.data,  entry.tag};
    }
    mb_fi_dispatch(e, event);
    return true;
}

static void drive(struct mb_fi *t)
{
    for (struct mb_fi_ep *e = t->endpoints; e < t->endpoints + t->endpoint_count; e++) {
        if (e->driven == MB_FI_STILL || e->cq == NULL)
            continue;
        for (int i = 0; i < EVENTS_IN_A_ROW && read_cq(e, e->cq); i++)
            continue;
        for (int i = 0; i < EVENTS_IN_A_ROW && e->rx_cq != e->cq && read_cq(e, e->rx_cq); i++)
            continue;
    }
}

/* With both ends in one thread there is no peer to be late, so a third of the timeout will do,
 * except for the first transfer, which may have to resolve a route and connect, or for another
 * thread. */
static uint64_t patience(const struct mb_fi *t)
{
    return (uint64_t)(mb_case_view(t->c)->timeout * (double)MB_SECOND) /
           (t->has_traffic && !t->has_thread ? 3 : 1);
}

bool mb_fi_poll(struct mb_fi *t, struct mb_fi_wait *wait)
{
    drive(t);
    if (wait->events != t->events)
        *wait = (struct mb_fi_wait){wait->check, wait->what, .events = t->events};
    if (++wait->polls < BUSY_POLLS || wait->polls % POLLS_BETWEEN_SLEEPS != 0)
        return true;
    uint64_t sleep = wait->slept < 2 * SETTLING ? SHORT_SLEEP : MB_MS;
    mb_clock_sleep(sleep);
    wait->slept += sleep;
    if (!t->plan->on_both_ranks) {
        mb_case_step(t->c);
        return wait->slept < patience(t);
    }
    /* The other rank may be slow, so the supervisor decides what is a hang. */
    if (wait->slept == 2 * SETTLING && wait->check != NULL)
        mb_case_label_wait(t->c, wait->check, wait->what);
    return true;
}

void mb_fi_insist(struct mb_fi *t, struct mb_fi_wait *wait)
{
    if (mb_fi_poll(t, wait))
        return;
    mb_case_require(t->c, mb_case_expect(t->c, wait->check, false, wait->what, "nothing in %.1f s",
                                         (double)wait->slept / (double)MB_SECOND));
}

void mb_fi_settle(struct mb_fi *t)
{
    for (struct mb_fi_wait wait = {0}; wait.slept < SETTLING / 2 && mb_fi_poll(t, &wait);)
        continue;
}

bool mb_fi_drain(struct mb_fi *t)
{
    struct mb_fi_ep *end = t->endpoints + t->endpoint_count;
    bool clean = mb_list_empty(&t->pending);
    if (clean && mb_list_empty(&t->finished))
        return true;
    for (struct mb_fi_ep *e = t->endpoints; e < end; e++)
        e->driven = e->driven == MB_FI_STILL ? MB_FI_STILL : MB_FI_UNREAD;
    mb_fi_settle(t);
    for (struct mb_fi_ep *e = t->endpoints; e < end && clean; e++)
        clean = e->driven == MB_FI_UNREAD && mb_list_empty(&e->events) &&
                fi_cq_read(e->cq, &(struct fi_cq_tagged_entry){0}, 1) == -FI_EAGAIN;
    return clean;
}

/* It goes through the target's own endpoint, since the case interface's barriers block. */
void mb_fi_barrier(struct mb_fi *t)
{
    struct mb_key other = mb_case_key(t->c, 1 - mb_case_rank(t->c), 0);
    struct mb_case_op *in = mb_case_irecv(t->c, other, 1);
    struct mb_case_op *out = mb_case_isend(t->c, other, mb_case_payload(t->c, 0, 1));
    MB_FI_UNTIL(t, mb_case_op_test(t->c, in), "barrier", "the other rank");
    MB_FI_UNTIL(t, mb_case_op_test(t->c, out), "barrier", "the other rank");
    mb_case_op_free(t->c, in);
    mb_case_op_free(t->c, out);
}

const struct fi_cq_err_entry *mb_fi_await(struct mb_fi_op *op)
{
    char what[64];
    snprintf(what, sizeof what, "the completion of %s", op->call->name);
    MB_FI_UNTIL(op->e->t, op->done,
                op->call->verb == MB_FI_RECEIVES ? "never_received" : "never_completes", what);
    return &op->event.entry;
}

const struct fi_cq_err_entry *mb_fi_finish(struct mb_fi_op *op)
{
    struct mb_fi *t = op->e->t;
    const struct fi_cq_err_entry *entry = op->args.silent ? &op->event.entry : mb_fi_await(op);
    MB_FI_EXPECT(t, "completion_result", entry->err == 0, "an operation that succeeds",
                 "'%s' for %s", mb_fi_error(t, entry->err), op->call->name);
    return entry;
}

const struct fi_cq_err_entry *mb_fi_cancel(struct mb_fi_op *op)
{
    struct mb_fi *t = op->e->t;
    MB_FI_MAY(t, fi_cancel(&op->e->rx->fid, op));
    MB_FI_UNTIL(t, op->done, "never_cancelled", "a cancelled receive to end");
    MB_FI_EXPECT(t, "cancel_result", op->event.entry.err == FI_ECANCELED, "FI_ECANCELED",
                 "the error %d", op->event.entry.err);
    return &op->event.entry;
}

const struct mb_fi_event *mb_fi_next_event(struct mb_fi_ep *e)
{
    MB_FI_UNTIL(e->t, !mb_list_empty(&e->events), "never_reported", "a completion at the target");
    struct mb_fi_event *event = MB_CONTAINER(e->events.next, struct mb_fi_event, link);
    mb_list_remove(&event->link);
    return event;
}

void mb_fi_expect_no_events(struct mb_fi *t)
{
    for (int i = 0; i < POLLS_BETWEEN_SLEEPS; i++)
        drive(t);
    for (struct mb_fi_ep *e = t->endpoints; e < t->endpoints + t->endpoint_count; e++) {
        if (mb_list_empty(&e->events))
            continue;
        const struct fi_cq_err_entry *entry = &mb_fi_next_event(e)->entry;
        MB_FI_EXPECT(t, "stray_completion", false, "no completion but those that are due",
                     "one with the flags %s and the result '%s'",
                     t->library->tostr(&entry->flags, FI_TYPE_CQ_EVENT_FLAGS),
                     mb_fi_error(t, entry->err));
    }
}

void mb_fi_expect_bytes(struct mb_fi *t, struct mb_buffer_list list, struct mb_payload payload)
{
    size_t at = mb_buffer_list_check(list, payload, payload.len);
    MB_FI_EXPECT(t, "data", at == payload.len, "the bytes that were sent",
                 "a wrong value at byte %zu of %zu", at, payload.len);
    MB_FI_EXPECT(t, MB_CHECK_OVERRUN, mb_buffer_list_clean_after(list, payload.len),
                 "untouched memory beside the data", "a write beside %zu bytes", payload.len);
}

void mb_fi_expect_landing(struct mb_fi *t, struct mb_buffer_list list, struct mb_payload payload)
{
    struct mb_fi_wait wait = {.check = "data", .what = "the data to land"};
    while (mb_buffer_list_check(list, payload, payload.len) != payload.len)
        if (!mb_fi_poll(t, &wait))
            break;
    mb_case_require(t->c,
                    mb_case_expect(t->c, "data", wait.slept < patience(t),
                                   "the bytes that were sent", "a wrong value at byte %zu of %zu",
                                   mb_buffer_list_check(list, payload, payload.len), payload.len));
    mb_fi_expect_bytes(t, list, payload);
}

void mb_fi_expect_message(struct mb_fi_op *receive, struct mb_fi_op *send)
{
    struct mb_fi *t = receive->e->t;
    for (struct mb_fi_wait wait = {0}; t->type == FI_EP_DGRAM && !receive->done;)
        if (!mb_fi_poll(t, &wait))
            mb_fi_skip(t, "a datagram was lost, as it may be");
    if (receive->args.silent)
        mb_fi_expect_landing(t, receive->result, send->payload);
    else
        mb_fi_expect_equal(t, "length", "length", mb_fi_finish(receive)->len, send->payload.len);
    mb_fi_expect_bytes(t, receive->result, send->payload);
    mb_fi_finish(send);
}

void mb_fi_expect_cq_data(struct mb_fi *t, const struct fi_cq_err_entry *entry, uint64_t data)
{
    uint64_t mask = mb_fi_data_mask(t);
    MB_FI_EXPECT(t, "cq_data_flag", (entry->flags & FI_REMOTE_CQ_DATA) != 0, "FI_REMOTE_CQ_DATA",
                 "the flags %s", t->library->tostr(&entry->flags, FI_TYPE_CQ_EVENT_FLAGS));
    mb_fi_expect_equal(t, "cq_data", "CQ data", entry->data & mask, data & mask);
}

void mb_fi_expect_count(struct mb_fi *t, struct fid_cntr *counter, uint64_t value)
{
    MB_FI_UNTIL(t, fi_cntr_read(counter) >= value, "never_counted", "a counter to rise");
    mb_fi_expect_equal(t, "count", "a count of", fi_cntr_read(counter), value);
}

static void *run_blocked(void *argument)
{
    struct mb_fi_blocked *blocked = argument;
    uint64_t start = mb_clock_ns();
    blocked->result = blocked->call(blocked->argument);
    blocked->nanoseconds = mb_clock_ns() - start;
    atomic_store(&blocked->returned, true);
    return NULL;
}

void mb_fi_block(struct mb_fi *t, struct mb_fi_blocked *blocked)
{
    if (pthread_create(&blocked->thread, NULL, run_blocked, blocked) != 0)
        mb_case_out_of_memory(t->c, 0);
    t->has_thread = true;
    mb_clock_sleep(SETTLING); /* so that it is most likely inside its call */
}

ssize_t mb_fi_unblocked(struct mb_fi *t, struct mb_fi_blocked *blocked)
{
    MB_FI_UNTIL(t, atomic_load(&blocked->returned), "never_wakes", "a blocking call to return");
    pthread_join(blocked->thread, NULL);
    t->has_thread = false;
    return blocked->result;
}

void mb_fi_expect_timeout(struct mb_fi *t, const char *name, ssize_t result,
                          ssize_t (*call)(void *argument), void *argument)
{
    struct mb_fi_blocked blocked = {call, argument};
    for (size_t i = 0; i < t->endpoint_count; i++)
        t->endpoints[i].driven = MB_FI_STILL;
    mb_fi_block(t, &blocked);
    MB_FI_UNTIL(t, atomic_load(&blocked.returned), "never_times_out", "a wait of 20 ms to end");
    mb_fi_expect_result(t, name, mb_fi_unblocked(t, &blocked), result);
    MB_FI_EXPECT(t, "early_return", blocked.nanoseconds >= MB_FI_TIMEOUT_MS / 2 * MB_MS,
                 "a wait of 20 ms", "%" PRIu64 " us", blocked.nanoseconds / MB_US);
}
