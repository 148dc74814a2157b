/* Poll sets and wait sets. */
#include "conformance/cases/ofi/rig/rig.h"

/* libfabric 2 deprecates both, and a provider that has dropped them gives a skip. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

MB_RULES(MB_FI_RULE("ofi_cq.poll_set", "fi_poll(3), fi_poll",
                    "fi_poll drives the queues and counters of its set, and names each that has a "
                    "new event, and none that is not in the set."),
         MB_FI_RULE("ofi_cq.wait_set", "fi_poll(3), fi_wait; fi_cq(3) and fi_cntr(3), wait_set",
                    "An event in any queue or counter of a wait set ends fi_wait."))

#define LEN 8

enum { TRANSMITS, RECEIVES, MEMBERS };

/* The queue or the counter for one direction of t->b. It is its own context. */
struct member {
    struct fid *fid;
    struct fid_cq *cq;
    struct fid_cntr *counter;
    uint64_t count;
    ssize_t got;
    struct fi_cq_tagged_entry entry;
};

struct set {
    struct fid_wait *wait;
    struct member members[MEMBERS];
    struct member *awaited;
};

static void open_member(struct mb_fi_ep *e, struct member *m, struct fid_wait *wait)
{
    struct mb_fi *t = e->t;
    enum fi_wait_obj object = wait != NULL ? FI_WAIT_SET : FI_WAIT_NONE;
    if (mb_fi_is(t, "shape=queue")) {
        struct fi_cq_attr attr = {
            .format = FI_CQ_FORMAT_TAGGED, .wait_obj = object, .wait_set = wait};
        MB_FI_MAY(t, fi_cq_open(e->domain, &attr, &m->cq, m));
        m->fid = &m->cq->fid;
    } else {
        struct fi_cntr_attr attr = {
            .events = FI_CNTR_EVENTS_COMP, .wait_obj = object, .wait_set = wait};
        MB_FI_MAY(t, fi_cntr_open(e->domain, &attr, &m->counter, m));
        m->fid = &m->counter->fid;
    }
    mb_fi_keep(t, m->fid, MB_FI_LASTING);
}

/* Finish opening b with the set's members, and make it and a new peer the pair. */
static void open_pair(struct mb_fi_ep *b, struct set *set)
{
    struct mb_fi *t = b->t;
    struct member *m = set->members;
    for (size_t i = 0; i < MEMBERS; i++)
        open_member(b, &m[i], set->wait);
    b->cq = m[TRANSMITS].cq;
    b->rx_cq = m[RECEIVES].cq;
    mb_fi_create(b);
    for (size_t i = 0; i < MEMBERS && m[i].counter != NULL; i++)
        MB_FI_MAY(t, fi_ep_bind(b->ep, m[i].fid, i == TRANSMITS ? FI_SEND : FI_RECV));
    mb_fi_enable(b);
    t->a = mb_fi_open(t);
    t->b = b;
    mb_fi_introduce(t->a, b);
    mb_fi_pass(t->a, b, 1);
    mb_fi_pass(b, t->a, 1);
    for (size_t i = 0; i < MEMBERS && m[i].counter != NULL; i++)
        mb_fi_expect_count(t, m[i].counter, m[i].count = 1);
}

static struct set *new_set(struct mb_fi *t)
{
    struct set *set = mb_case_scratch(t->c, sizeof *set);
    *set = (struct set){0};
    return set;
}

/* A set may report a member that has nothing, so only reading it tells. */
static bool has_event(struct member *m)
{
    if (m->cq == NULL)
        return fi_cntr_read(m->counter) > m->count;
    m->got = fi_cq_read(m->cq, &m->entry, 1);
    return m->got != -FI_EAGAIN;
}

struct message {
    struct mb_fi_op *in, *out;
};

/* Start a message that gives one member an event. From here on only the set drives t->b. */
static struct message start_message(struct mb_fi *t, size_t member)
{
    struct mb_fi_ep *from = member == TRANSMITS ? t->b : t->a;
    struct mb_fi_ep *to = member == TRANSMITS ? t->a : t->b;
    struct message message = {MB_FI_POST(to, "fi_recv", .len = LEN)};
    t->b->driven = MB_FI_STILL;
    message.out = MB_FI_POST(from, "fi_send", to, LEN);
    return message;
}

static void finish_message(struct mb_fi *t, struct member *m, struct message message)
{
    if (m->cq != NULL) {
        mb_fi_expect_result(t, "fi_cq_read", m->got, 1);
        mb_fi_dispatch(t->b, (struct mb_fi_event){
                                 {m->entry.op_context, m->entry.flags, m->entry.len}, .cq = m->cq});
    }
    m->count++;
    t->b->driven = MB_FI_READ;
    mb_fi_expect_message(message.in, message.out);
}

/* Whether fi_poll names a member. The set holds the first so many. */
static bool names(struct mb_fi *t, struct fid_poll *poll, struct set *set, size_t held,
                  const struct member *wanted)
{
    void *contexts[MEMBERS] = {0};
    bool named = false;
    int count = fi_poll(poll, contexts, MEMBERS);
    MB_FI_EXPECT(t, "fi_poll_result", count == -FI_EAGAIN || (count >= 0 && count <= MEMBERS),
                 "a number of contexts from fi_poll", "%d", count);
    for (int i = 0; i < count; i++) {
        bool known = false;
        for (size_t k = 0; k < held; k++)
            known |= contexts[i] == &set->members[k];
        MB_FI_EXPECT(t, "context", known, "the context of a member of the set", "another");
        named |= contexts[i] == wanted;
    }
    return named;
}

MB_FI_CASE(ofi_cq, poll_set, .axes = {"shape: queue counter"})
{
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG});
    struct mb_fi_ep *b = mb_fi_begin(t, NULL);
    struct set *set = new_set(t);
    struct fid_poll *poll = NULL;
    if (b->domain->ops->poll_open == NULL)
        mb_fi_skip(t, "the provider has no fi_poll_open");
    open_pair(b, set);
    MB_FI_MAY(t, fi_poll_open(b->domain, &(struct fi_poll_attr){0}, &poll));
    mb_fi_keep(t, &poll->fid, MB_FI_LASTING);
    for (size_t i = 0; i < MEMBERS; i++)
        MB_FI_MAY(t, fi_poll_add(poll, set->members[i].fid, 0));
    for (size_t i = 0; i < MEMBERS; i++) {
        struct member *m = &set->members[i];
        struct message message = start_message(t, i);
        MB_FI_UNTIL(t, names(t, poll, set, MEMBERS, m) && has_event(m), "never_polled",
                    "fi_poll to name a member with an event");
        finish_message(t, m, message);
    }
    MB_FI_MUST(t, fi_poll_del(poll, set->members[RECEIVES].fid, 0));
    struct message message = start_message(t, RECEIVES);
    b->driven = MB_FI_UNREAD;
    mb_fi_settle(t);
    names(t, poll, set, RECEIVES, NULL);
    b->driven = MB_FI_READ;
    mb_fi_expect_message(message.in, message.out);
    MB_FI_MUST(t, fi_poll_del(poll, set->members[TRANSMITS].fid, 0));
}

/* It waits again after a timeout, as a provider may drive its members only on entry. */
static ssize_t wait_for_event(void *argument)
{
    struct set *set = argument;
    for (;;) {
        int result = fi_wait(set->wait, MB_FI_TIMEOUT_MS);
        if (result >= 0 && has_event(set->awaited))
            return 0;
        if (result < 0 && result != -FI_ETIMEDOUT && result != -FI_EAGAIN && result != -FI_EINTR)
            return result;
    }
}

MB_FI_CASE(ofi_cq, wait_set, .axes = {"wait: unspec / fd", "shape: queue counter"})
{
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG, .thread_safe = true});
    struct mb_fi_ep *b = mb_fi_begin(t, NULL);
    struct set *set = new_set(t);
    struct fi_wait_attr attr = {.wait_obj = mb_fi_is(t, "wait=fd") ? FI_WAIT_FD : FI_WAIT_UNSPEC};
    if (b->fabric->ops->wait_open == NULL)
        mb_fi_skip(t, "the provider has no fi_wait_open");
    MB_FI_MAY(t, fi_wait_open(b->fabric, &attr, &set->wait));
    mb_fi_keep(t, &set->wait->fid, MB_FI_LASTING);
    open_pair(b, set);
    for (size_t i = 0; i < MEMBERS; i++) {
        struct mb_fi_blocked blocked = {wait_for_event, set};
        struct message message = start_message(t, i);
        set->awaited = &set->members[i];
        mb_fi_block(t, &blocked);
        ssize_t result = mb_fi_unblocked(t, &blocked);
        if (result == -FI_ENOSYS)
            mb_fi_skip(t, "the provider has no fi_wait");
        mb_fi_expect_result(t, "fi_wait", result, 0);
        finish_message(t, set->awaited, message);
    }
}
