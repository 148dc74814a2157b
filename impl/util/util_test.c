/* Pools, cursors, short copies, and typed sizes and words. */
#include "impl/util/copy.h"
#include "impl/util/cursor.h"
#include "impl/util/pool.h"
#include "impl/util/text.h"
#include "tests/unit.h"

START_TEST(pool_stops_at_its_limit_and_reuses_items)
{
    struct mb_pool pool;
    void *item = NULL;
    mb_pool_init(&pool, 4096, 9);
    for (int i = 0; i < 9; i++)
        ck_assert_ptr_nonnull(item = mb_pool_get(&pool));
    ck_assert_ptr_null(mb_pool_get(&pool));
    mb_pool_put(&pool, item);
    ck_assert_ptr_eq(mb_pool_get(&pool), item);
    mb_pool_fini(&pool);
}
END_TEST

START_TEST(cursor_resumes_at_any_offset_across_empty_entries)
{
    char text[] = "abcdefg";
    const struct iovec iov[] = {{NULL, 0}, {text, 2}, {NULL, 0}, {text + 2, 5}, {NULL, 0}};
    for (size_t offset = 0; offset <= 7; offset++) {
        char rest[8] = "";
        struct mb_cursor cursor = mb_cursor_of_list(iov, MB_COUNT(iov));
        mb_cursor_skip(&cursor, offset);
        mb_cursor_read(&cursor, rest, sizeof rest);
        ck_assert_str_eq(rest, text + offset);
        ck_assert_uint_eq(cursor.run, 0);
    }
}
END_TEST

/* Unpack and pack again in two parts each, which split at offset. */
static void check_vector(size_t block, ptrdiff_t stride, size_t offset)
{
    enum { BLOCKS = 6, ROOM = 1024 };
    char spread[2 * ROOM] = "";
    char expected[2 * ROOM] = "";
    char packed[ROOM] = "";
    char again[ROOM] = "";
    for (size_t i = 0; i < BLOCKS * block; i++)
        expected[ROOM + (ptrdiff_t)(i / block) * stride + (ptrdiff_t)(i % block)] = packed[i] =
            (char)(1 + i % 251);
    struct mb_vector vector = {spread + ROOM, block, stride, BLOCKS};
    struct mb_cursor cursor = mb_cursor_of_vector(&vector);
    mb_cursor_write(&cursor, packed, offset);
    mb_cursor_write(&cursor, packed + offset, ROOM - offset);
    cursor = mb_cursor_of_vector(&vector);
    mb_cursor_skip(&cursor, offset);
    mb_cursor_read(&cursor, again + offset, ROOM - offset);
    cursor = mb_cursor_of_vector(&vector);
    mb_cursor_read(&cursor, again, offset);
    ck_assert_msg(memcmp(spread, expected, sizeof spread) == 0 && memcmp(again, packed, ROOM) == 0,
                  "block %zu, stride %td, offset %zu", block, stride, offset);
}

START_TEST(cursor_moves_a_vector_of_any_block_from_any_offset)
{
    for (size_t block = 0; block <= 70; block++) {
        for (size_t offset = 0; offset <= 6 * block; offset += 1 + block / 2) {
            check_vector(block, (ptrdiff_t)block + 3, offset);
            check_vector(block, -(ptrdiff_t)block, offset);
        }
    }
}
END_TEST

START_TEST(short_copy_writes_its_length_and_no_more)
{
    const char from[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (size_t len = 0; len < sizeof from; len++) {
        char into[sizeof from + 1] = "";
        mb_copy(into, from, len);
        ck_assert_uint_eq(strlen(into), len);
        ck_assert_mem_eq(into, from, len);
    }
}
END_TEST

START_TEST(sizes_are_read_as_typed_and_nonsense_is_refused)
{
    const char *const good[] = {"4096", "4K", "4k", " 4 KiB ", "4kb", "4096B"};
    const char *const bad[] = {"", "K", "-1", "1.5K", "4X", "4 K B", "99999999999T"};
    uint64_t value = 0;
    for (size_t i = 0; i < MB_COUNT(good); i++)
        ck_assert_msg(mb_text_parse_size(good[i], &value) && value == 4096, "'%s'", good[i]);
    for (size_t i = 0; i < MB_COUNT(bad); i++)
        ck_assert_msg(!mb_text_parse_size(bad[i], &value), "'%s'", bad[i]);
    ck_assert_str_eq(mb_text_nearest("cetrify", (const char *[]){"bench", "certify", NULL}),
                     "certify");
}
END_TEST

MB_UNIT_MAIN("util", NULL, NULL, pool_stops_at_its_limit_and_reuses_items,
             cursor_resumes_at_any_offset_across_empty_entries,
             cursor_moves_a_vector_of_any_block_from_any_offset,
             short_copy_writes_its_length_and_no_more,
             sizes_are_read_as_typed_and_nonsense_is_refused)
