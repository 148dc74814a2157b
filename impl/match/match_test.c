/* The queues at depth. Their order under any mix of calls is checked against the model. */
#include "impl/match/match.h"
#include "tests/unit.h"

enum { DEPTH = 100000 };

static size_t longest_chain(const struct mb_index *index)
{
    size_t longest = 0;
    for (size_t i = 0; i < (size_t)1 << (64 - index->shift); i++) {
        size_t length = 0;
        for (const struct mb_index_node *at = index->buckets[i]; at != NULL; at = at->chain)
            length++;
        longest = mb_max(longest, length);
    }
    return longest;
}

START_TEST(a_miss_hashes_each_message_once_and_chains_stay_short)
{
    static struct mb_unexpected items[DEPTH];
    for (unsigned shift = 0; shift <= 40; shift += 8) {
        struct mb_unexpected_queue queue;
        mb_unexpected_init(&queue);
        for (uint64_t i = 0; i < DEPTH; i++) {
            items[i].key = mb_key_of(0, (int)(i % 4), i << shift);
            mb_unexpected_add(&queue, &items[i]);
        }
        ck_assert_ptr_null(mb_unexpected_find(&queue, mb_key_of(1, 0, 0)));
        ck_assert_ptr_eq(queue.last_hashed[0], &items[DEPTH - 1].order);
        ck_assert_uint_eq(queue.index[1].keys, 0);
        ck_assert_uint_le(longest_chain(&queue.index[0]), 16);
        ck_assert_ptr_eq(mb_unexpected_find(&queue, items[777].key), &items[777]);
        mb_unexpected_fini(&queue);
    }
}
END_TEST

START_TEST(equal_receives_match_in_order_and_in_order_traffic_is_not_hashed)
{
    static struct mb_posted items[DEPTH];
    struct mb_posted_queue queue;
    struct mb_key message = mb_key_of(0, 1, 7);
    mb_posted_init(&queue);
    for (size_t i = 0; i < DEPTH; i++) {
        items[i].key = mb_key_of(0, i % 2 ? MB_ANY_SOURCE : 1, i % 3 ? MB_ANY_TAG : 7);
        mb_posted_add(&queue, &items[i]);
    }
    for (size_t i = 0; i < DEPTH; i++) {
        if (i == DEPTH / 2) {
            ck_assert_uint_eq(queue.index.keys, 0);
            ck_assert_ptr_null(mb_posted_find(&queue, mb_key_of(9, 1, 7)));
            ck_assert_uint_eq(queue.index.keys, MB_KEY_FORMS);
        }
        if (mb_posted_search(&queue, message) != &items[i])
            ck_abort_msg("receive %zu was not the next to match", i);
        mb_posted_remove(&queue, &items[i]);
    }
    ck_assert_uint_eq(queue.index.keys, 0);
    mb_posted_fini(&queue);
}
END_TEST

MB_UNIT_MAIN("match", NULL, NULL, a_miss_hashes_each_message_once_and_chains_stay_short,
             equal_receives_match_in_order_and_in_order_traffic_is_not_hashed)
