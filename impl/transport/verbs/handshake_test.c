/* The handshake, over real lifelines and a device that only keeps count. */
#include "impl/transport/verbs/verbs.h"
#include "tests/unit.h"
#include <stdio.h>
#include <string.h>

enum { RANKS = 6 };

static struct rank {
    struct mb_verbs link;
    struct mb_verbs_peer peers[RANKS];
    struct mb_runtime runtime;
    struct mb_setup setup;
    struct ibv_qp qps[RANKS];
    atomic_uint prepared[RANKS]; /* how many times */
    atomic_uint joined_to[RANKS];
    atomic_bool refuses;
    const void *share;
} ranks[RANKS];

static pthread_barrier_t barrier;

static struct rank *rank_of(struct mb_verbs *link)
{
    return MB_CONTAINER(link, struct rank, link);
}

static uint32_t queue_number(int owner, int peer)
{
    return (uint32_t)(1 + owner * RANKS + peer);
}

mb_status mb_verbs_prepare(struct mb_verbs *link, int rank)
{
    struct rank *self = rank_of(link);
    self->prepared[rank]++;
    self->qps[rank].qp_num = queue_number(link->setup->rank, rank);
    link->peers[rank].connection.qp = &self->qps[rank];
    return MB_OK;
}

mb_status mb_verbs_join(struct mb_verbs *link, int rank, uint32_t queue)
{
    if (rank_of(link)->refuses)
        return mb_fail(MB_ERR_TRANSPORT, "no route");
    rank_of(link)->joined_to[rank] = queue;
    return MB_OK;
}

void mb_verbs_release(struct mb_verbs *link, int rank)
{
    link->peers[rank].connection.qp = link->peers[rank].qp = NULL;
}

void mb_verbs_fail(struct mb_verbs *link, struct mb_verbs_peer *peer, const char *what,
                   const char *why)
{
    (void)link, (void)why;
    peer->failed = true;
    peer->open = false;
    snprintf(peer->cause, sizeof peer->cause, "%s", what);
}

static mb_status allgather(void *context, const void *mine, size_t len, void *all)
{
    ((struct rank *)context)->share = mine;
    pthread_barrier_wait(&barrier);
    for (int rank = 0; rank < RANKS; rank++)
        memcpy((char *)all + rank * len, ranks[rank].share, len);
    pthread_barrier_wait(&barrier);
    return MB_OK;
}

static void *open_rank(void *argument)
{
    static const int hosts[RANKS];
    struct rank *self = argument;
    int rank = (int)(self - ranks);
    self->runtime = (struct mb_runtime){sizeof self->runtime, rank, RANKS, self, allgather};
    self->setup = (struct mb_setup){sizeof self->setup,       rank, RANKS, 1, hosts, "", "",
                                    .runtime = &self->runtime};
    self->link.setup = &self->setup;
    self->link.peers = self->peers;
    return mb_verbs_handshake_open(&self->link) == MB_OK ? self : NULL;
}

static void on_every_rank(void *(*run)(void *))
{
    pthread_t threads[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        ck_assert_int_eq(pthread_create(&threads[rank], NULL, run, &ranks[rank]), 0);
    for (int rank = 0; rank < RANKS; rank++) {
        void *result = NULL;
        pthread_join(threads[rank], &result);
        ck_assert_ptr_nonnull(result);
    }
}

static void set_up(void)
{
    memset(ranks, 0, sizeof ranks);
    pthread_barrier_init(&barrier, NULL, RANKS);
    on_every_rank(open_rank);
}

static void close_rank(int rank)
{
    mb_verbs_handshake_stop(&ranks[rank].link);
    mb_lifeline_close(&ranks[rank].link.line);
    ranks[rank].link.line = (struct mb_lifeline){0};
}

static void tear_down(void)
{
    for (int rank = 0; rank < RANKS; rank++)
        close_rank(rank);
    pthread_barrier_destroy(&barrier);
}

/* Only this rank makes calls. */
static const struct mb_verbs_peer *outcome(int rank, int other)
{
    const struct mb_verbs_peer *peer = &ranks[rank].peers[other];
    while (!peer->open && !peer->failed) {
        mb_verbs_handshake_poll(&ranks[rank].link, mb_clock_coarse_ns());
        mb_clock_sleep(100 * MB_US);
    }
    return peer;
}

static void expect_open(int rank, int other)
{
    ck_assert(outcome(rank, other)->open);
    ck_assert_uint_eq(ranks[rank].prepared[other], 1);
    ck_assert_uint_eq(ranks[rank].joined_to[other], queue_number(other, rank));
    ck_assert_uint_eq(ranks[other].joined_to[rank], queue_number(rank, other));
}

static void expect_failure(int rank, int other, const char *cause)
{
    const struct mb_verbs_peer *peer = outcome(rank, other);
    ck_assert_msg(strstr(peer->cause, cause) != NULL, "the cause is '%s'", peer->cause);
}

START_TEST(a_pair_connects_with_no_further_call_from_either)
{
    mb_verbs_handshake_begin(&ranks[0].link, 1);
    while (ranks[0].joined_to[1] == 0)
        mb_clock_sleep(100 * MB_US);
    expect_open(0, 1);
    expect_open(1, 0);
    for (int quiet = 2; quiet < RANKS; quiet++)
        ck_assert(ranks[0].prepared[quiet] == 0 && ranks[quiet].prepared[0] == 0);
}
END_TEST

static void *call_all(void *argument)
{
    struct rank *self = argument;
    for (int other = 0; other < RANKS; other++) {
        pthread_barrier_wait(&barrier);
        int partner = (other - self->setup.rank + RANKS) % RANKS;
        if (partner != self->setup.rank)
            mb_verbs_handshake_begin(&self->link, partner);
    }
    return self;
}

START_TEST(both_ends_may_begin_at_once)
{
    on_every_rank(call_all);
    for (int pair = 0; pair < RANKS * RANKS; pair++) {
        if (pair / RANKS != pair % RANKS)
            expect_open(pair / RANKS, pair % RANKS);
    }
}
END_TEST

START_TEST(a_peer_that_goes_before_or_instead_of_answering_fails)
{
    close_rank(1);
    mb_verbs_handshake_stop(&ranks[2].link);
    mb_verbs_handshake_begin(&ranks[0].link, 1);
    mb_verbs_handshake_begin(&ranks[0].link, 2);
    expect_failure(0, 1, "closed or died");
    ck_assert(!ranks[0].peers[2].open && !ranks[0].peers[2].failed);
    close_rank(2);
    expect_failure(0, 2, "closed or died");
}
END_TEST

START_TEST(a_failure_at_either_end_reaches_the_other)
{
    ranks[1].refuses = true;
    mb_verbs_handshake_begin(&ranks[0].link, 1);
    mb_verbs_handshake_begin(&ranks[1].link, 2);
    for (int other = 0; other <= 2; other += 2) {
        expect_failure(1, other, "no route");
        expect_failure(other, 1, "no route");
    }
}
END_TEST

START_TEST(a_rank_that_has_hung_up_refuses_a_later_call)
{
    strcpy(ranks[1].peers[0].cause, "the device failed");
    mb_verbs_hang_up(&ranks[1].link, 0);
    mb_verbs_handshake_begin(&ranks[0].link, 1);
    expect_failure(0, 1, "the device failed");
    ck_assert_uint_eq(ranks[1].prepared[0], 0);
}
END_TEST

MB_UNIT_MAIN("verbs handshake", set_up, tear_down, a_pair_connects_with_no_further_call_from_either,
             both_ends_may_begin_at_once, a_peer_that_goes_before_or_instead_of_answering_fails,
             a_failure_at_either_end_reaches_the_other,
             a_rank_that_has_hung_up_refuses_a_later_call)
