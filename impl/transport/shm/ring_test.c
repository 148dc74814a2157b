/* The ring and the batons alone, on counters that are about to wrap, and between two threads. */
#include "impl/transport/shm/baton.h"
#include "tests/unit.h"
#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { SLOTS = 32, PACKETS = 4000 };

static struct mb_ring_tx tx;
static struct mb_ring_rx rx;

/* The ring is as if all but the last few of 2^32 packets had gone through. */
static void make_ring(void)
{
    const uint32_t start = UINT32_MAX - 3 * SLOTS + 1;
    size_t bytes = mb_ring_bytes(SLOTS);
    struct mb_ring *ring = memset(aligned_alloc(MB_SHM_APART, bytes), 0, bytes);
    ring->consumed = start;
    tx = (struct mb_ring_tx){.ring = ring, .sent = start, .limit = start, .mask = SLOTS - 1};
    rx = (struct mb_ring_rx){.ring = ring, .taken = start, .mask = SLOTS - 1};
}

static void free_ring(void)
{
    free(tx.ring);
}

static bool push(uint64_t word)
{
    struct mb_slot *slot = mb_ring_reserve(&tx);
    if (slot != NULL) {
        slot->word = word;
        mb_ring_publish(&tx, slot, 1, 0, 0);
    }
    return slot != NULL;
}

static bool pop(uint64_t *word)
{
    uint32_t stamp;
    const struct mb_slot *slot = mb_ring_peek(&rx, &stamp);
    if (slot != NULL) {
        *word = slot->word;
        mb_ring_take(&rx, stamp);
        mb_ring_release(&rx);
    }
    return slot != NULL;
}

START_TEST(full_ring_refuses_and_loses_nothing_across_the_wrap)
{
    uint64_t word = 0;
    for (uint64_t first = 0; first < 6 * SLOTS; first += SLOTS) {
        for (uint64_t i = 0; i < SLOTS; i++)
            ck_assert(push(first + i));
        ck_assert(!push(0));
        for (uint64_t i = 0; i < SLOTS; i++)
            ck_assert(pop(&word) && word == first + i);
        ck_assert(!pop(&word));
    }
}
END_TEST

/* Send len bytes in a run, or else a word, and receive them. Returns whether they took a run. */
static bool cross(const char *bytes, size_t len)
{
    uint32_t slots = 0;
    uint32_t stamp = 0;
    struct mb_slot *slot = mb_ring_fill_run(&tx, bytes, len, &slots);
    if (slot == NULL) {
        ck_assert(push(0) && pop(&(uint64_t){0}));
    } else {
        mb_ring_publish(&tx, slot, slots, 0, (uint32_t)len);
        if (mb_ring_peek(&rx, &stamp) != slot || mb_stamp_length(stamp) != len ||
            memcmp(mb_slot_payload(slot), bytes, len) != 0)
            ck_abort_msg("%zu bytes did not arrive", len);
        mb_ring_take(&rx, stamp);
        mb_ring_release(&rx);
    }
    if (rx.taken != tx.sent || mb_ring_peek(&rx, &stamp) != NULL)
        ck_abort_msg("after %zu bytes, the ring has a packet that was never sent", len);
    return slot != NULL;
}

START_TEST(runs_of_every_length_cross_the_end_of_the_ring)
{
    char bytes[MB_RUN_BYTES];
    size_t runs = 0;
    for (size_t len = MB_SLOT_BYTES + 1; len <= MB_RUN_BYTES; len++) {
        for (size_t i = 0; i < len; i++)
            bytes[i] = (char)(len + 7 * i);
        runs += cross(bytes, len);
    }
    ck_assert_uint_gt(runs, (MB_RUN_BYTES - MB_SLOT_BYTES) * 9 / 10);
}
END_TEST

START_TEST(a_payload_never_passes_for_a_stamp)
{
    for (size_t line = 1; line < MB_RUN_SLOTS; line++) {
        for (size_t tail = 1; tail <= 5; tail++) {
            char bytes[MB_RUN_BYTES] = "";
            size_t at = MB_SLOT_BYTES + (line - 1) * MB_CACHE_LINE;
            uint32_t forged = mb_stamp_of(tx.sent + 1 + (uint32_t)line + SLOTS, 0, 0);
            memcpy(bytes + at, &forged, sizeof forged);
            ck_assert(!cross(bytes, at + tail));
        }
    }
}
END_TEST

/* Each lap pads the same slot, until the numbers have come round to the one that it had. */
START_TEST(a_padding_slot_is_rewritten_in_every_lap)
{
    const char bytes[MB_SLOT_BYTES + 4] = {[MB_SLOT_BYTES] = -1, -1, -1, -1};
    const int laps = (MB_STAMP_NUMBER + 1) / SLOTS;
    for (int lap = 0; lap <= laps; lap++) {
        ck_assert(push(0) && pop(&(uint64_t){0}));
        if (lap > 0 && lap < laps)
            ck_assert(cross(bytes, sizeof bytes));
        for (uint64_t word = 0; tx.sent % SLOTS != 0;) {
            if (pop(&word) || !push(0) || !pop(&word))
                ck_abort_msg("lap %d has a packet too many or too few", lap);
        }
    }
}
END_TEST

static void *produce(void *unused)
{
    for (uint64_t word = 0; word < PACKETS; word++) {
        while (!push(word))
            sched_yield();
    }
    return unused;
}

START_TEST(packets_cross_between_threads_in_order)
{
    pthread_t producer;
    uint64_t in_order = 0;
    ck_assert_int_eq(pthread_create(&producer, NULL, produce, NULL), 0);
    for (uint64_t expected = 0, word = 0; expected < PACKETS; expected++) {
        while (!pop(&word))
            sched_yield();
        in_order += word == expected;
    }
    pthread_join(producer, NULL);
    ck_assert_uint_eq(in_order, PACKETS);
}
END_TEST

/* Take the baton that has the next packet. NULL if neither has. */
static const struct mb_slot *take_baton(struct mb_batons *batons, const struct mb_ring_rx *at)
{
    uint32_t stamp;
    for (int which = 0; which < 2; which++) {
        if (mb_baton_due(batons, which, at, &stamp)) {
            mb_baton_take(batons, which);
            return batons->newer;
        }
    }
    return NULL;
}

static void pass_baton(struct mb_batons *batons, const struct mb_ring_tx *at, uint64_t word)
{
    batons->newer->word = word;
    mb_baton_pass(batons, at, 0, 0);
}

/* Each baton goes back empty, after each packet that it has carried. */
static void *produce_with_batons(void *unused)
{
    struct mb_batons batons = mb_batons_of(tx.ring, 0);
    for (uint64_t word = 0; word < PACKETS;) {
        while (take_baton(&batons, &(struct mb_ring_rx){0}) != NULL)
            continue;
        if (batons.newer != NULL)
            pass_baton(&batons, &tx, word++);
        else if (push(word))
            word++;
        else
            sched_yield();
    }
    return unused;
}

START_TEST(the_batons_keep_their_places_among_the_slots)
{
    pthread_t producer;
    struct mb_batons batons = mb_batons_of(tx.ring, 1);
    uint64_t in_order = 0;
    uint64_t in_baton = 0;
    ck_assert_int_eq(pthread_create(&producer, NULL, produce_with_batons, NULL), 0);
    for (uint64_t expected = 0, word = 0; expected < PACKETS;) {
        while (batons.newer != NULL)
            pass_baton(&batons, &(struct mb_ring_tx){0}, 0);
        uint32_t stamp;
        bool in_ring = mb_ring_peek(&rx, &stamp) != NULL;
        const struct mb_slot *baton = take_baton(&batons, &rx);
        if (baton != NULL) {
            word = baton->word;
            in_baton++;
        } else if (!in_ring || !pop(&word)) {
            sched_yield();
            continue;
        }
        in_order += word == expected++;
    }
    pthread_join(producer, NULL);
    ck_assert_uint_eq(in_order, PACKETS);
    ck_assert_uint_gt(in_baton, 1);
}
END_TEST

/* Every order of sends and receives, up to a length. Two that send at once never need the ring. */
START_TEST(batons_arrive_in_order_and_only_once)
{
    enum { MOVES = 8 };
    for (unsigned moves = 0; moves < 1U << 2 * MOVES; moves++) {
        memset(tx.ring->batons, 0, sizeof tx.ring->batons);
        struct mb_batons sides[] = {mb_batons_of(tx.ring, 0), mb_batons_of(tx.ring, 1)};
        uint64_t sent[2] = {0};
        uint64_t heard[2] = {0};
        for (int i = 0; i < MOVES; i++) {
            unsigned me = moves >> 2 * i & 1;
            if (moves >> 2 * i & 2) {
                if ((sides[me].newer != NULL) != (sent[me] <= heard[me]))
                    ck_abort_msg("in order %u, a baton was lost or gained at move %d", moves, i);
                if (sides[me].newer != NULL)
                    pass_baton(&sides[me], &(struct mb_ring_tx){0}, ++sent[me]);
                continue;
            }
            const struct mb_slot *baton = take_baton(&sides[me], &(struct mb_ring_rx){0});
            if (baton != NULL ? baton->word != ++heard[me] : heard[me] != sent[!me])
                ck_abort_msg("in order %u, move %d took the wrong packet", moves, i);
        }
    }
}
END_TEST

MB_UNIT_MAIN("ring", make_ring, free_ring, full_ring_refuses_and_loses_nothing_across_the_wrap,
             runs_of_every_length_cross_the_end_of_the_ring, a_payload_never_passes_for_a_stamp,
             a_padding_slot_is_rewritten_in_every_lap, packets_cross_between_threads_in_order,
             the_batons_keep_their_places_among_the_slots, batons_arrive_in_order_and_only_once)
