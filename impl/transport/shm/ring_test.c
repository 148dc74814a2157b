/* The ring and the baton alone, on counters that are about to wrap, and between two threads. */
#include "impl/transport/shm/baton.h"
#include "tests/unit.h"
#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { SLOTS = 8, PACKETS = 4000 };

static struct mb_ring_tx tx;
static struct mb_ring_rx rx;

/* The ring is as if all but the last few of 2^32 packets had gone through. */
static void make_ring(void)
{
    const uint32_t start = UINT32_MAX - 3 * SLOTS + 1;
    size_t bytes = sizeof(struct mb_ring) + SLOTS * sizeof(struct mb_slot);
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
        mb_ring_publish(&tx, slot, 0, 0);
    }
    return slot != NULL;
}

static bool pop(uint64_t *word)
{
    uint32_t stamp;
    const struct mb_slot *slot = mb_ring_peek(&rx, &stamp);
    if (slot != NULL) {
        *word = slot->word;
        rx.taken++;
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

/* The baton goes back empty, after each packet that it has carried. */
static void *produce_with_baton(void *unused)
{
    struct mb_baton baton = mb_baton_of(&tx.ring->baton, true);
    for (uint64_t word = 0; word < PACKETS;) {
        uint32_t stamp;
        baton.held |= mb_baton_due(&baton, &(struct mb_ring_rx){0}, &stamp);
        if (baton.held) {
            baton.slot->word = word++;
            mb_baton_pass(&baton, &tx, 0, 0);
        } else if (push(word)) {
            word++;
        } else {
            sched_yield();
        }
    }
    return unused;
}

START_TEST(the_baton_keeps_its_place_among_the_slots)
{
    pthread_t producer;
    struct mb_baton baton = mb_baton_of(&tx.ring->baton, false);
    uint64_t in_order = 0;
    uint64_t in_baton = 0;
    ck_assert_int_eq(pthread_create(&producer, NULL, produce_with_baton, NULL), 0);
    for (uint64_t expected = 0, word = 0; expected < PACKETS;) {
        uint32_t stamp;
        bool in_ring = mb_ring_peek(&rx, &stamp) != NULL;
        if (mb_baton_due(&baton, &rx, &stamp)) {
            word = baton.slot->word;
            in_baton++;
            mb_baton_pass(&baton, &(struct mb_ring_tx){0}, 0, 0);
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

MB_UNIT_MAIN("ring", make_ring, free_ring, full_ring_refuses_and_loses_nothing_across_the_wrap,
             packets_cross_between_threads_in_order, the_baton_keeps_its_place_among_the_slots)
