/* Cases: the rules of deferred operations, tried on the target's table with no schedule between.
 * The sender defers numbered messages, and the receiver sees which come, and in what order. */
#include "conformance/cases/coll/fixture.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include <inttypes.h>
#include <matchbench/coll_offload.h>
#include <matchbench/transport.h>

#define WHILE (30 * MB_MS)

enum { SENDER, RECEIVER };
enum { MOST = 64 };

struct rig {
    struct mb_case *c;
    struct mb_coll_fixture *fixture;
    struct mb_coll_refusal *refusal; /* once this rank holds one, it queues nothing more */
    const struct mb_trigger_ops *ops;
    void *group;
    mb_trigger_counter *gate;
    mb_trigger_counter *done;
    mb_trigger_counter *other;
    uint64_t *numbers; /* one for each message, and one for a message too many */
};

static void must(const struct rig *b, const char *what, mb_status status)
{
    mb_case_require_status(b->c, "deferred_result", what, status, MB_OK);
}

/* The same for a request that the target may decline. */
static void may(const struct rig *b, const char *what, mb_status status)
{
    if (!mb_coll_fixture_declined(b->fixture, status, b->refusal))
        must(b, what, status);
}

static bool refused(const struct rig *b)
{
    return b->refusal->text[0] != '\0';
}

static mb_status swap(void *context, const void *mine, size_t len, void *all)
{
    mb_case_allgather(context, mine, len, all);
    return MB_OK;
}

/* Defer a message to or from the other rank. */
static void defer_message(const struct rig *b, struct mb_deferred work, uint64_t *number)
{
    if (refused(b))
        return;
    work.peer = 1 - mb_case_rank(b->c);
    work.in = work.out = number;
    work.len = sizeof *number;
    struct mb_spin spin = {.check = "deferred_accepted", .what = "room for deferred work"};
    mb_status status;
    while ((status = b->ops->queue(b->group, &work)) == MB_ERR_AGAIN)
        mb_case_spin(b->c, &spin);
    may(b, "result of queueing", status);
}

static void defer(const struct rig *b, size_t slot, uint64_t threshold)
{
    struct mb_deferred work = {.trigger = b->gate, .threshold = threshold, .done = b->done};
    work.kind = mb_case_rank(b->c) == SENDER ? MB_DEFERRED_SEND : MB_DEFERRED_RECV;
    defer_message(b, work, &b->numbers[slot]);
}

static void defer_number(const struct rig *b, uint64_t number, uint64_t threshold)
{
    b->numbers[number] = number;
    defer(b, number, threshold);
}

static void raise_gate(const struct rig *b, uint64_t amount)
{
    must(b, "result of raising a counter", b->ops->counter_add(b->group, b->gate, amount));
}

static uint64_t finished(const struct rig *b)
{
    uint64_t value = 0;
    mb_status status = b->ops->counter_read(b->group, b->done, &value);
    if (status != MB_OK)
        must(b, "result of reading a counter", status);
    return value;
}

/* On both ranks: count operations finish, and then no more do. False if either was refused. */
static bool expect_finished(const struct rig *b, uint64_t count)
{
    if (mb_coll_fixture_share_refusal(b->fixture, b->refusal))
        return false;
    struct mb_spin spin = {.check = "deferred", .what = "deferred operations to finish"};
    while (finished(b) < count)
        mb_case_spin(b->c, &spin);
    mb_case_barrier(b->c);
    for (uint64_t end = mb_clock_ns() + WHILE; mb_clock_ns() < end && finished(b) == count;)
        mb_clock_sleep(MB_MS);
    mb_case_expect_equal(b->c, "finished_count", "number of finished operations", finished(b),
                         count);
    mb_case_barrier(b->c);
    return true;
}

static void expect_in_order(const struct rig *b, uint64_t count)
{
    uint64_t at = 0;
    while (at < count && b->numbers[at] == at)
        at++;
    if (mb_case_rank(b->c) == RECEIVER && !refused(b))
        mb_case_expect(b->c, "order", at == count, "the messages in order",
                       "message %" PRIu64 " in place %" PRIu64, b->numbers[at], at);
}

/* Run body with count receives posted, and one more that nothing should fill. They wait for no
 * threshold, since cxi defers only sends. */
static void on_rig(struct mb_coll_fixture *p, size_t count, void (*body)(const struct rig *b))
{
    static const int ranks[] = {SENDER, RECEIVER};
    void *self = NULL;
    struct mb_case *c = p->c;
    struct mb_coll_refusal refusal = {""};
    struct rig b = {.c = c,
                    .fixture = p,
                    .refusal = &refusal,
                    .numbers = mb_case_buffer(c, (count + 1) * sizeof *b.numbers)};
    b.ops = mb_ep_extension(mb_case_ep(c), MB_TRIGGER_EXTENSION, &self);
    struct mb_members members = {
        .size = sizeof members,
        .ranks = ranks,
        .runtime = {sizeof members.runtime, mb_case_rank(c), 2, c, swap},
    };
    may(&b, "result of opening a group", b.ops->base.open(self, &members, &b.group));
    bool opened = !refused(&b);
    mb_trigger_counter **counters[] = {&b.gate, &b.done, &b.other};
    for (size_t i = 0; i < MB_COUNT(counters) && !refused(&b); i++)
        may(&b, "result of opening a counter", b.ops->counter_open(b.group, counters[i]));
    for (size_t slot = 0; slot <= count && mb_case_rank(c) == RECEIVER; slot++)
        defer(&b, slot, 0);
    if (!mb_coll_fixture_share_refusal(p, &refusal))
        body(&b);
    if (mb_coll_fixture_share_refusal(p, &refusal))
        mb_case_skip(c, "%s", refusal.text);
    if (opened)
        b.ops->base.close(b.group);
}

static bool sends(const struct rig *b)
{
    return mb_case_rank(b->c) == SENDER;
}

/* Messages from the other rank raise the counter while the operations are being queued. */
static void queue_while_rising(const struct rig *b)
{
    uint64_t *ticks = mb_case_buffer(b->c, MOST * sizeof *ticks);
    struct mb_deferred hear = {.kind = MB_DEFERRED_RECV, .trigger = b->other, .done = b->gate};
    struct mb_deferred tick = {.kind = MB_DEFERRED_SEND, .trigger = b->gate, .done = b->other};
    for (size_t i = 0; i < MOST && sends(b); i++)
        defer_message(b, hear, &ticks[i]);
    mb_case_barrier(b->c);
    for (uint64_t number = 0; number < MOST; number++) {
        if (sends(b))
            defer_number(b, number, number + 1);
        else
            defer_message(b, tick, &ticks[number]);
        mb_clock_sleep(mb_random_mix(number + MOST * (uint64_t)sends(b)) % (200 * MB_US));
    }
    if (!expect_finished(b, MOST))
        return;
    uint64_t seen = 0;
    for (size_t slot = 0; slot < MOST; slot++)
        seen |= b->numbers[slot] < MOST ? UINT64_C(1) << b->numbers[slot] : 0;
    mb_case_expect(b->c, "taken_once", seen == UINT64_MAX, "each message once",
                   "%d different messages", __builtin_popcountll(seen));
}

static void stop_short(const struct rig *b)
{
    if (sends(b)) {
        defer(b, 0, 3);
        defer(b, 1, 5);
    }
    for (uint64_t value = 1; value <= 5; value++) {
        if (sends(b) && (value == 3 || value == 5))
            b->numbers[value / 5] = value / 5; /* until now the buffer held poison */
        if (sends(b))
            raise_gate(b, 1);
        expect_finished(b, (value >= 3) + (value >= 5));
    }
    expect_in_order(b, 2);
}

static void queue_backwards(const struct rig *b, uint64_t step)
{
    for (uint64_t number = 8; number-- > 0 && sends(b);)
        defer_number(b, number, number + 1);
    for (uint64_t value = 0; value < 8 && sends(b); value += step)
        raise_gate(b, step);
    expect_finished(b, 8);
    expect_in_order(b, 8);
}

static void backwards_by_ones(const struct rig *b)
{
    queue_backwards(b, 1);
}

static void backwards_at_once(const struct rig *b)
{
    queue_backwards(b, 8);
}

static void equal_thresholds(const struct rig *b)
{
    for (uint64_t number = 0; number < 8 && sends(b); number++)
        defer_number(b, number, 2);
    if (sends(b))
        raise_gate(b, 3);
    expect_finished(b, 8);
    expect_in_order(b, 8);
}

static void queue_afterwards(const struct rig *b)
{
    if (sends(b)) {
        defer_number(b, 0, 0);
        raise_gate(b, 5);
        defer_number(b, 1, 3);
        defer_number(b, 2, 5);
    }
    expect_finished(b, 3);
    expect_in_order(b, 3);
}

/* Each send is released by the end of the one before. */
static void queue_a_chain(const struct rig *b)
{
    struct rig chained = *b;
    chained.gate = b->done;
    if (sends(b)) {
        defer_number(&chained, 1, 1);
        defer_number(&chained, 2, 2);
        defer_number(b, 0, 1);
        raise_gate(b, 1);
    }
    expect_finished(b, 3);
    expect_in_order(b, 3);
}

static void chained(struct mb_coll_fixture *p)
{
    on_rig(p, 3, queue_a_chain);
}

static void once(struct mb_coll_fixture *p)
{
    on_rig(p, MOST, queue_while_rising);
}

static void never_early(struct mb_coll_fixture *p)
{
    on_rig(p, 2, stop_short);
}

static void in_order(struct mb_coll_fixture *p)
{
    if (mb_case_variant(p->c, "thresholds=equal rise=jump"))
        on_rig(p, 8, equal_thresholds);
    if (mb_case_variant(p->c, "thresholds=falling rise=steps"))
        on_rig(p, 8, backwards_by_ones);
    if (mb_case_variant(p->c, "thresholds=falling rise=jump"))
        on_rig(p, 8, backwards_at_once);
}

static void already_passed(struct mb_coll_fixture *p)
{
    on_rig(p, 3, queue_afterwards);
}

MB_ON_TRIGGER(once, .rule = "trigger.once")
MB_ON_TRIGGER(chained, .rule = "trigger.chains")
MB_ON_TRIGGER(never_early, .rule = "trigger.early")
MB_ON_TRIGGER(in_order, .rule = "trigger.order")
MB_ON_TRIGGER(already_passed, .rule = "trigger.passed")
