/* Cases: members that are late or die, collectives in flight together, and messages alongside. */
#include "conformance/cases/coll/fixture.h"
#include "impl/util/clock.h"

#define LATENESS (2 * MB_MS)

enum { RANKS = 4, IN_FLIGHT = 24, SMALL = 48, LARGE = 72000 };

/* Start a trial on every member but the late one, let those get as far as they can, and only then
 * start it there. Returns whether the caller had finished by then. */
static bool finishes_without(struct mb_coll_fixture *p, const struct mb_coll_trial *trial, int late)
{
    struct mb_coll_buffers part;
    mb_coll *coll = NULL;
    if (p->rank >= 0 && p->rank != late)
        coll = mb_coll_fixture_post(p, p->group, trial, &part);
    mb_case_barrier(p->c);
    mb_case_linger(p->c, LATENESS);
    bool finished = coll != NULL && mb_coll_inspect(coll) == MB_OK;
    mb_case_barrier(p->c);
    if (p->rank < 0)
        return false;
    if (coll == NULL)
        coll = mb_coll_fixture_post(p, p->group, trial, &part);
    mb_coll_fixture_finish(p, coll, &part);
    mb_coll_buffers_close(&part);
    return finished;
}

static void barrier(struct mb_coll_fixture *p)
{
    const struct mb_case_view *view = mb_case_view(p->c);
    for (int size = 1; size <= MB_COLL_MOST_RANKS; size++) {
        if (mb_coll_fixture_passes_over(p, size) || !mb_case_variant(p->c, "ranks=%d", size))
            continue;
        bool member = mb_coll_fixture_open_group(p, size);
        struct mb_coll_trial trial = mb_coll_fixture_trial(p, MB_COLL_BARRIER, 0);
        if (!mb_coll_fixture_takes(p, &trial))
            continue;
        int turns = view->thorough || (!view->quick && !p->costly) ? size : 1;
        for (int turn = 0; turn < turns; turn++) {
            int late = (trial.root + turn) % size;
            mb_case_expect(p->c, "barrier_waits", !finishes_without(p, &trial, late),
                           "a barrier that waits", "member %d left before member %d had entered",
                           p->rank, late);
        }
        if (member) {
            mb_coll_fixture_run(p, &trial, MB_FORM_BLOCKING);
            mb_coll_fixture_run(p, &trial, MB_FORM_PERSISTENT);
        }
    }
}

static void late_members(struct mb_coll_fixture *p)
{
    for (unsigned choice = 0; choice < 2 * MB_COLL_REDUCE_SCATTER; choice++) {
        enum mb_coll_kind kind = MB_COLL_BCAST + choice / 2;
        size_t bytes = choice % 2 != 0 ? LARGE : SMALL;
        if (!mb_case_variant(p->c, "op=%s size=%zu", mb_coll_kind_name(kind), bytes))
            continue;
        mb_coll_fixture_open_group(p, RANKS);
        struct mb_coll_trial trial = mb_coll_fixture_trial(p, kind, bytes);
        if (!mb_coll_fixture_takes(p, &trial))
            continue;
        finishes_without(p, &trial, trial.root);
        finishes_without(p, &trial, (trial.root + 1 + (int)(trial.seed % (RANKS - 1))) % RANKS);
    }
}

/* The operations that the engine takes, with blocks of this length. */
static size_t list_kinds(struct mb_coll_fixture *p, size_t bytes, enum mb_coll_kind *kinds)
{
    size_t count = 0;
    struct mb_coll_refusal refusal;
    for (enum mb_coll_kind kind = 0; kind <= MB_COLL_REDUCE_SCATTER; kind++) {
        struct mb_coll_trial trial = mb_coll_fixture_trial(p, kind, bytes);
        if (mb_coll_fixture_offers(p, &trial, &refusal))
            kinds[count++] = kind;
    }
    if (count == 0)
        mb_case_skip(p->c, "%s", refusal.text);
    return count;
}

/* The same members in the opposite order, in another context. NULL if the variant is a skip. */
static mb_group *open_mirror(struct mb_coll_fixture *p)
{
    int members[RANKS];
    for (int i = 0; i < RANKS; i++)
        members[i] = p->members[RANKS - 1 - i];
    struct mb_coll_refusal refusal = p->no_group;
    mb_group *mirror =
        refusal.text[0] == '\0' ? mb_coll_fixture_open(p, members, 1, &refusal) : NULL;
    if (!mb_coll_fixture_share_refusal(p, &refusal))
        return mirror;
    mb_case_skip(p->c, "%s", refusal.text);
    mb_group_close(mirror);
    return NULL;
}

/* Each member starts the two groups' collectives, and waits for them, in an order of its own. */
static void fly_together(struct mb_coll_fixture *p, mb_group *const groups[2], size_t bytes)
{
    enum mb_coll_kind kinds[MB_COLL_REDUCE_SCATTER + 1];
    size_t choices = list_kinds(p, bytes, kinds);
    if (choices == 0)
        return;
    struct mb_coll_trial trials[IN_FLIGHT];
    struct mb_coll_buffers parts[IN_FLIGHT];
    mb_coll *colls[IN_FLIGHT];
    for (size_t i = 0; i < IN_FLIGHT; i++)
        trials[i] = mb_coll_fixture_trial(p, kinds[i / 2 % choices], i % 3 == 0 ? bytes : SMALL);
    for (size_t n = 0; n < IN_FLIGHT; n++) {
        size_t i = n ^ (size_t)p->rank % 2;
        colls[i] = mb_coll_fixture_post(p, groups[i % 2], &trials[i], &parts[i]);
    }
    if (!p->offloaded)
        mb_coll_fixture_run(p, &trials[2], MB_FORM_BLOCKING);
    static const size_t strides[RANKS] = {1, IN_FLIGHT - 1, 5, 7};
    for (size_t n = 1; n <= IN_FLIGHT; n++) {
        size_t i = n * strides[p->rank] % IN_FLIGHT;
        mb_coll_fixture_finish(p, colls[i], &parts[i]);
        mb_coll_buffers_close(&parts[i]);
    }
}

static void concurrent(struct mb_coll_fixture *p)
{
    for (size_t bytes = SMALL; bytes <= LARGE; bytes += LARGE - SMALL) {
        if (!mb_case_variant(p->c, "size=%zu", bytes))
            continue;
        if (mb_case_view(p->c)->attr->max_context == 0) {
            mb_case_skip(p->c, "the target has one context, and so one group");
            continue;
        }
        mb_coll_fixture_open_group(p, RANKS);
        mb_group *const groups[2] = {p->group, open_mirror(p)};
        if (groups[1] != NULL)
            fly_together(p, groups, bytes);
        mb_case_barrier(p->c);
        mb_group_close(groups[1]);
    }
}

static mb_request *post_open_receive(struct mb_coll_fixture *p, int from, uint64_t tag, void *buf)
{
    mb_ep *ep = mb_case_ep(p->c);
    struct mb_key key = mb_key_of(0, mb_case_has(p->c, MB_CAP_ANY_SOURCE) ? MB_ANY_SOURCE : from,
                                  mb_case_has(p->c, MB_CAP_ANY_TAG) ? MB_ANY_TAG : tag);
    struct mb_spin spin = {.check = "receive_accepted", .what = "room for a receive"};
    mb_request *request = NULL;
    mb_status status;
    do
        status = mb_recv(ep, key, buf, SMALL, &request);
    while (mb_case_retry(p->c, status, &spin));
    mb_case_require_status(p->c, "receive_result", "result of a receive", status, MB_PENDING);
    return request;
}

/* An open receive waits in the group's own context, with the tags that a collective might use,
 * while one collective runs from start to end and another is in flight. */
static void pass_message(struct mb_coll_fixture *p, const struct mb_coll_trial *trial, uint64_t tag)
{
    struct mb_case *c = p->c;
    int to = (mb_case_rank(c) + 1) % RANKS;
    int from = (mb_case_rank(c) + RANKS - 1) % RANKS;
    void *out = mb_case_buffer(c, SMALL);
    void *in = mb_case_buffer(c, SMALL);
    mb_request *request = post_open_receive(p, from, tag, in);
    mb_coll_fixture_run(p, trial, MB_FORM_POSTED);
    mb_case_require(c, mb_case_expect_untouched(c, in, SMALL));
    mb_case_barrier(c);

    struct mb_coll_buffers part;
    mb_coll *coll = mb_coll_fixture_post(p, p->group, trial, &part);
    mb_buffer_fill(out, mb_case_payload(c, tag * RANKS + (uint64_t)to, SMALL));
    mb_status status = mb_send_wait(mb_case_ep(c), mb_key_of(0, to, tag), out, SMALL);
    mb_case_require_status(c, "send_result", "result of a send", status, MB_OK);
    mb_case_expect_status(c, "receive_result", "result of a receive",
                          mb_wait(mb_case_ep(c), request, NULL), MB_OK);
    mb_case_expect_bytes(c, in, SMALL,
                         mb_case_payload(c, tag * RANKS + (uint64_t)mb_case_rank(c), SMALL));
    mb_coll_fixture_finish(p, coll, &part);
    mb_coll_buffers_close(&part);
    mb_case_barrier(c);
}

static void isolated(struct mb_coll_fixture *p)
{
    enum mb_coll_kind kinds[MB_COLL_REDUCE_SCATTER + 1];
    mb_coll_fixture_open_group(p, RANKS);
    size_t choices = list_kinds(p, SMALL, kinds);
    for (size_t i = 0; i < choices; i++) {
        struct mb_coll_trial trial = mb_coll_fixture_trial(p, kinds[i], SMALL);
        pass_message(p, &trial, 2 * i + 1);
    }
}

/* In each of these, every member depends on every other. */
static void dead_member(struct mb_coll_fixture *p)
{
    static const enum mb_coll_kind kinds[] = {MB_COLL_ALLREDUCE, MB_COLL_BARRIER, MB_COLL_ALLGATHER,
                                              MB_COLL_ALLTOALL};
    mb_coll_fixture_open_group(p, RANKS);
    struct mb_coll_trial warm_up = mb_coll_fixture_trial(p, MB_COLL_ALLTOALL, SMALL);
    mb_coll_fixture_run(p, &warm_up, MB_FORM_BLOCKING);
    mb_case_barrier(p->c);
    for (size_t i = 0; i < 2 * MB_COUNT(kinds); i++) {
        struct mb_coll_trial trial =
            mb_coll_fixture_trial(p, kinds[i / 2], i % 2 == 0 ? LARGE : SMALL);
        struct mb_coll_buffers part;
        if (p->rank == RANKS - 1) {
            mb_coll_fixture_post(p, p->group, &trial, &part);
            mb_case_die(p->c);
        }
        mb_case_barrier(p->c);
        mb_status status =
            mb_coll_fixture_wait(p, mb_coll_fixture_post(p, p->group, &trial, &part));
        mb_case_expect_status(p->c, "collective_result", "result of the collective", status,
                              MB_ERR_PEER);
        mb_coll_buffers_close(&part);
    }
    mb_group_close(p->group);
    p->group = NULL;
    p->size = RANKS - 1;
    p->group = mb_coll_fixture_open(p, p->members, 0, &p->no_group);
    struct mb_coll_trial trial = mb_coll_fixture_trial(p, MB_COLL_ALLREDUCE, LARGE);
    mb_coll_fixture_run(p, &trial, MB_FORM_BLOCKING);
}

MB_ON_EVERY_ENGINE(barrier, .rule = "coll.barrier", .ranks = MB_COLL_MOST_RANKS)
MB_ON_EVERY_ENGINE(late_members, .rule = "coll.late", .ranks = RANKS)
MB_ON_EVERY_ENGINE(concurrent, .rule = "coll.concurrent", .ranks = RANKS)
MB_ON_EVERY_ENGINE(isolated, .rule = "coll.isolated", .ranks = RANKS)
MB_ON_OWN_ENGINES(dead_member, .rule = "coll.failure", .ranks = RANKS, .fresh_ranks = true,
                  .no_exchange_after = true, .only = MB_OF_REFERENCE)
