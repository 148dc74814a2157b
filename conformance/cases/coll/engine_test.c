/* The engines on an awkward matcher, with every rank in this thread: it buffers nothing, often
 * answers "try again", and has two tags and two iovec entries. */
#include "conformance/cases/coll/buffers.h"
#include "impl/endpoint/endpoint.h"
#include "impl/util/clock.h"
#include "impl/util/cursor.h"
#include "impl/util/random.h"
#include "tests/unit.h"
#include <string.h>

enum { RANKS = 6, ROOM = 4096, IN_FLIGHT = 32, PATIENCE = 100000 };

struct mb_request {
    bool used;
    bool receives;
    bool done;
    int rank;
    uint64_t age;
    struct mb_key key;
    struct iovec whole;
    const struct iovec *iov;
    size_t count;
    struct mb_envelope envelope;
};

static struct mb_request requests[ROOM];
static uint64_t ages;
static uint64_t dice;
static mb_ep endpoints[RANKS];
static mb_group *groups[RANKS];
static size_t posted[RANKS];
static bool batching[RANKS];
static size_t unbatched;
static size_t allocations;

/* The linker sends the allocations of the library, and of this file, through here. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define COUNT_CALLS(name, parameters, arguments)                                                   \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        allocations++;                                                                             \
        return __real_##name arguments;                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)
COUNT_CALLS(malloc, (size_t size), (size))
COUNT_CALLS(calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(aligned_alloc, (size_t unit, size_t size), (unit, size))
COUNT_CALLS(reallocarray, (void *old, size_t count, size_t size), (old, count, size))

static void deliver(mb_request *send, mb_request *recv)
{
    size_t len = 0;
    mb_iov_total(send->iov, send->count, &len);
    struct mb_cursor from = mb_cursor_of_list(send->iov, send->count);
    recv->envelope.length = len < recv->whole.iov_len ? len : recv->whole.iov_len;
    recv->envelope.error = len > recv->whole.iov_len ? MB_ERR_TRUNCATED : MB_OK;
    mb_cursor_read(&from, recv->whole.iov_base, recv->envelope.length);
    send->done = recv->done = true;
}

static mb_status start(void *self, struct mb_request asked, mb_request **req)
{
    if (asked.key.tag > 1 || asked.count > 2 || asked.key.context != 1)
        ck_abort_msg("a transfer is outside the matcher's limits");
    if (mb_random_below(&dice, 3) == 0)
        return MB_ERR_AGAIN;
    asked.rank = (int)((mb_ep *)self - endpoints);
    mb_request *made = NULL;
    mb_request *partner = NULL;
    for (mb_request *at = requests; at < requests + ROOM; at++) {
        if (!at->used)
            made = at;
        else if (!at->done && at->receives != asked.receives && at->rank == asked.key.rank &&
                 at->key.rank == asked.rank && at->key.tag == asked.key.tag &&
                 (partner == NULL || at->age < partner->age))
            partner = at;
    }
    if (made == NULL)
        return MB_ERR_AGAIN;
    *made = asked;
    made->used = true;
    made->age = ages++;
    made->iov = asked.iov != NULL ? asked.iov : &made->whole;
    if (partner != NULL)
        deliver(asked.receives ? partner : made, asked.receives ? made : partner);
    unbatched += !asked.receives && !batching[asked.rank];
    posted[asked.rank]++;
    *req = made;
    return MB_PENDING;
}

static mb_status awkward_send(void *self, struct mb_key to, const void *buf, size_t len,
                              mb_request **req)
{
    return start(self, (mb_request){.key = to, .whole = {(void *)buf, len}, .count = 1}, req);
}

static mb_status awkward_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                               mb_request **req)
{
    return start(self, (mb_request){.key = to, .iov = iov, .count = count}, req);
}

static mb_status awkward_recv(void *self, struct mb_key from, void *buf, size_t len,
                              mb_request **req)
{
    return start(self, (mb_request){.receives = true, .key = from, .whole = {buf, len}}, req);
}

static mb_status awkward_test(void *self, mb_request *req, struct mb_envelope *envelope)
{
    (void)self;
    if (batching[req->rank])
        ck_abort_msg("a wait while sends are held in a batch");
    if (!req->done)
        return MB_PENDING;
    req->used = false;
    posted[req->rank]--;
    *envelope = req->envelope;
    return envelope->error;
}

static unsigned awkward_progress(void *self)
{
    if (batching[(mb_ep *)self - endpoints])
        ck_abort_msg("a batch was left open");
    return 0;
}

static void awkward_batch(void *self, bool begin)
{
    batching[(mb_ep *)self - endpoints] = begin;
}

static const void *no_extension(void *self, const char *name)
{
    (void)self;
    (void)name;
    return NULL;
}

static void open_groups(enum mb_engine engine, uint64_t flags)
{
    static const int hosts[RANKS] = {0, 1, 0, 1, 1, 2};
    static char target[] = "awkward";
    for (int rank = 0; rank < RANKS; rank++) {
        mb_ep *ep = &endpoints[rank];
        ep->self = ep;
        ep->target = target;
        ep->ops = (struct mb_matcher_ops){.progress = awkward_progress,
                                          .send = awkward_send,
                                          .sendv = awkward_sendv,
                                          .recv = awkward_recv,
                                          .test = awkward_test,
                                          .batch = awkward_batch,
                                          .extension = no_extension};
        ep->setup = (struct mb_setup){
            .rank = rank, .ranks = RANKS, .hosts = 3, .host = hosts, .flags = flags};
        ep->attr = (struct mb_attr){.capabilities = MB_CAP_ORDER | MB_CAP_IOVEC | MB_CAP_CHAIN,
                                    .max_tag = 2,
                                    .max_message = 1000,
                                    .max_iov = 2};
        struct mb_group_config config = MB_GROUP_CONFIG_INIT;
        config.engine = engine;
        ck_assert_int_eq(mb_group_open(ep, &config, &groups[rank]), MB_OK);
    }
}

static void close_endpoints(void)
{
    for (int rank = 0; rank < RANKS; rank++) {
        const struct mb_progress_hook *progress_hook = &endpoints[rank].progress_hook;
        progress_hook->close(progress_hook->context);
        progress_hook->release(progress_hook->context);
    }
}

static mb_status finish(mb_coll *coll)
{
    for (int turn = 0; turn < PATIENCE && mb_coll_inspect(coll) == MB_PENDING; turn++)
        mb_progress(&endpoints[mb_random_below(&dice, RANKS)]);
    return mb_coll_test(coll);
}

static struct mb_coll_buffers parts[IN_FLIGHT][RANKS];
static mb_coll *colls[IN_FLIGHT][RANKS];

/* Every kind, short and long, with one rank's all started before the next rank's. */
static void fly(size_t count)
{
    for (int rank = 0; rank < RANKS; rank++) {
        for (size_t i = 0; i < count; i++) {
            struct mb_coll_trial trial = {.kind = i % 16,
                                          .ranks = RANKS,
                                          .root = (int)i % RANKS,
                                          .bytes = i < 16 ? 16 : 9000,
                                          .reduction = {.op = MB_OP_MAX, .type = MB_TYPE_INT32},
                                          .seed = i};
            mb_coll_buffers_open(&parts[i][rank], &trial, rank);
            mb_coll_buffers_fill(&parts[i][rank], 0);
            ck_assert_int_eq(mb_coll_post(groups[rank], &parts[i][rank].desc, &colls[i][rank]),
                             MB_PENDING);
        }
    }
}

static void land(size_t count)
{
    for (size_t i = count; i-- > 0;) {
        for (int rank = 0; rank < RANKS; rank++) {
            char seen[200] = "";
            size_t before = allocations;
            mb_status status = finish(colls[i][rank]);
            size_t made = allocations - before;
            ck_assert_int_eq(status, MB_OK);
            ck_assert_uint_eq(made, 0);
            ck_assert_msg(mb_coll_buffers_check(&parts[i][rank], seen, sizeof seen) == NULL, "%s",
                          seen);
            mb_coll_buffers_close(&parts[i][rank]);
        }
    }
}

START_TEST(collectives_outnumber_tags_and_allocate_nothing_while_they_run)
{
    open_groups(MB_ENGINE_HOST, 0);
    fly(IN_FLIGHT);
    land(IN_FLIGHT);
    ck_assert_uint_gt(allocations, 0);
}
END_TEST

START_TEST(a_collective_waits_for_tasks_and_then_runs)
{
    setenv("MB_COLL_TASKS", "1", 1);
    open_groups(MB_ENGINE_HOST, 0);
    char sent = 7;
    char got[2][RANKS] = {{0}};
    for (int rank = 0; rank < RANKS; rank++) {
        for (int i = 0; i < 2; i++) {
            struct mb_coll_desc desc = {sizeof desc, MB_COLL_BCAST, .bytes = 1};
            desc.recv = rank == 0 ? &sent : &got[i][rank];
            mb_coll_post(groups[rank], &desc, &colls[i][rank]);
        }
        for (int turn = 0; turn < 50 && rank == 0; turn++)
            mb_progress(&endpoints[0]);
        for (size_t i = 0; i < ROOM && rank == 0; i++)
            ck_assert(!requests[i].used || requests[i].key.tag == 0);
    }
    for (int i = 0; i < 2 * RANKS; i++)
        ck_assert_int_eq(finish(colls[1 - i % 2][i / 2]), MB_OK);
    ck_assert(got[0][RANKS - 1] == 7 && got[1][RANKS - 1] == 7);
    fly(IN_FLIGHT);
    land(IN_FLIGHT);
}
END_TEST

START_TEST(a_call_like_an_earlier_one_allocates_nothing)
{
    open_groups(MB_ENGINE_HOST, 0);
    double in[2][64];
    struct mb_coll_desc desc = {sizeof desc, MB_COLL_ALLREDUCE, .send = in[0], .recv = in[1],
                                .bytes = sizeof in[0]};
    mb_coll_check(groups[0], &desc);
    size_t before = allocations;
    desc.send = in[1];
    desc.recv = in[0];
    mb_status status = mb_coll_post(groups[0], &desc, &colls[0][0]);
    size_t made = allocations - before;
    ck_assert_int_eq(status, MB_PENDING);
    ck_assert_uint_eq(made, 0);
}
END_TEST

START_TEST(the_chain_engine_sends_only_in_batches)
{
    open_groups(MB_ENGINE_CHAIN, 0);
    fly(IN_FLIGHT);
    land(IN_FLIGHT);
    ck_assert_uint_eq(unbatched, 0);
}
END_TEST

START_TEST(a_closed_group_finishes_its_collectives)
{
    open_groups(MB_ENGINE_HOST, 0);
    fly(4);
    for (int rank = 0; rank < RANKS; rank++)
        mb_group_close(groups[rank]);
    land(4);
}
END_TEST

START_TEST(different_lengths_fail_every_member_and_leave_nothing_posted)
{
    open_groups(MB_ENGINE_HOST, 0);
    char data[RANKS][16] = {{0}};
    for (int rank = 0; rank < RANKS; rank++) {
        struct mb_coll_desc desc = {sizeof desc, MB_COLL_ALLREDUCE, .send = MB_IN_PLACE,
                                    .recv = data[rank], .bytes = rank == 4 ? 16 : 8};
        mb_coll_post(groups[rank], &desc, &colls[0][rank]);
    }
    for (int rank = 0; rank < RANKS; rank++) {
        ck_assert_int_eq(finish(colls[0][rank]), rank == 1 ? MB_ERR_TRUNCATED : MB_ERR_PEER);
        ck_assert_ptr_nonnull(strstr(mb_last_error(), "allreduce: receiving from rank"));
        ck_assert_uint_eq(posted[rank], 0);
    }
    fly(4);
    land(4);
}
END_TEST

START_TEST(bad_calls_are_refused_and_start_nothing)
{
    open_groups(MB_ENGINE_HOST, 0);
    static char a[64];
    static char b[64];
    static const size_t ones[RANKS] = {1, 1, 1, 1, 1, 1};
    static const ptrdiff_t zeros[RANKS];
    const size_t size = sizeof(struct mb_coll_desc);
    const struct mb_coll_desc bad[] = {
        {.size = 8},
        {size, .kind = MB_COLL_REDUCE_SCATTERV + 1},
        {size, MB_COLL_BCAST, .root = RANKS, .recv = b, .bytes = 1},
        {size, MB_COLL_BCAST, .root = -1, .recv = b, .bytes = 1},
        {size, MB_COLL_BCAST, .bytes = 1},
        {size, MB_COLL_ALLGATHER, .send = a, .recv = b, .bytes = SIZE_MAX / 2},
        {size, MB_COLL_ALLREDUCE, .send = a, .recv = a, .bytes = 8},
        {size, MB_COLL_ALLREDUCE, .send = a, .recv = b, .bytes = 7,
         .reduction.type = MB_TYPE_INT16},
        {size, MB_COLL_REDUCE, .root = 1, .send = MB_IN_PLACE, .recv = b, .bytes = 8},
        {size, MB_COLL_ALLGATHERV, .send = a, .recv = b, .recv_bytes = ones},
        {size, MB_COLL_GATHERV, 0, a, b, 2, .recv_bytes = ones, .recv_offsets = zeros},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_msg(mb_coll_run(groups[0], &bad[i]) == MB_ERR_ARG, "descriptor %zu", i);
    const int members[][2] = {{0, 0}, {1, 2}, {0, RANKS}};
    mb_group *group = NULL;
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        struct mb_group_config config = {sizeof config, members[i], 2, 0, MB_ENGINE_HOST};
        ck_assert_int_eq(mb_group_open(endpoints, &config, &group), MB_ERR_ARG);
    }
    ck_assert_int_eq(mb_engine_check(endpoints, MB_ENGINE_THREAD), MB_ERR_UNSUPPORTED);
    ck_assert_int_eq(mb_engine_check(endpoints, MB_ENGINE_NATIVE), MB_ERR_UNSUPPORTED);
    fly(1);
    ck_assert_int_eq(mb_coll_start(colls[0][0]), MB_ERR_ARG);
    land(1);
}
END_TEST

START_TEST(an_idle_helper_sleeps)
{
    open_groups(MB_ENGINE_THREAD, MB_OPEN_THREADS);
    struct mb_coll_desc nothing = {sizeof nothing, .kind = MB_COLL_BCAST};
    ck_assert_int_eq(mb_coll_run(groups[0], &nothing), MB_OK);
    uint64_t before = mb_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    mb_clock_sleep(300 * MB_MS);
    ck_assert_uint_lt(mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) - before, 10 * MB_MS);
}
END_TEST

MB_UNIT_MAIN("engine", NULL, close_endpoints,
             collectives_outnumber_tags_and_allocate_nothing_while_they_run,
             a_collective_waits_for_tasks_and_then_runs,
             a_call_like_an_earlier_one_allocates_nothing, the_chain_engine_sends_only_in_batches,
             a_closed_group_finishes_its_collectives,
             different_lengths_fail_every_member_and_leave_nothing_posted,
             bad_calls_are_refused_and_start_nothing, an_idle_helper_sleeps)
