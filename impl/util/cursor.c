#include "impl/util/cursor.h"
#include "impl/util/copy.h"

/* Move to the start of the block that has `left` blocks from it on, or with 0 to the end. */
static void seek_block(struct mb_cursor *cursor, size_t left)
{
    const struct mb_vector *vector = cursor->vector;
    cursor->run = cursor->rest_count = 0;
    if (left == 0)
        return;
    cursor->at = (char *)vector->base + (ptrdiff_t)(vector->count - left) * vector->stride;
    cursor->run = vector->block;
    cursor->rest_count = left - 1;
}

/* How many whole blocks of a vector start at the cursor, within len bytes. */
static size_t whole_blocks(const struct mb_cursor *cursor, size_t len)
{
    if (cursor->vector == NULL || cursor->run != cursor->vector->block)
        return 0;
    return mb_min(len / cursor->run, cursor->rest_count + 1);
}

/* Step over so many of those, and return their bytes. */
static size_t take_blocks(struct mb_cursor *cursor, size_t blocks)
{
    seek_block(cursor, cursor->rest_count + 1 - blocks);
    return blocks * cursor->vector->block;
}

static void settle(struct mb_cursor *cursor)
{
    if (cursor->vector != NULL) {
        if (cursor->run == 0)
            seek_block(cursor, cursor->rest_count);
        return;
    }
    for (; cursor->run == 0 && cursor->rest_count > 0; cursor->rest++, cursor->rest_count--) {
        cursor->at = cursor->rest->iov_base;
        cursor->run = cursor->rest->iov_len;
    }
}

/* Step over the next run of at most limit bytes, and return it. */
static struct iovec take(struct mb_cursor *cursor, size_t limit)
{
    struct iovec piece = {cursor->at, mb_min(cursor->run, limit)};
    cursor->at += piece.iov_len;
    cursor->run -= piece.iov_len;
    settle(cursor);
    return piece;
}

struct mb_cursor mb_cursor_of_list(const struct iovec *iov, size_t count)
{
    struct mb_cursor cursor = {.rest = iov, .rest_count = count};
    settle(&cursor);
    return cursor;
}

struct mb_cursor mb_cursor_of_vector(const struct mb_vector *vector)
{
    struct mb_cursor cursor = {.vector = vector};
    seek_block(&cursor, vector->block > 0 ? vector->count : 0);
    return cursor;
}

void mb_cursor_skip(struct mb_cursor *cursor, size_t len)
{
    while (len > 0 && cursor->run > 0) {
        size_t blocks = whole_blocks(cursor, len);
        len -= blocks > 0 ? take_blocks(cursor, blocks) : take(cursor, len).iov_len;
    }
}

static MB_INLINE void move(struct mb_cursor *cursor, char *packed, size_t len, bool pack)
{
    for (size_t done = 0; done < len && cursor->run > 0;) {
        size_t blocks = whole_blocks(cursor, len - done);
        if (blocks > 0) {
            struct mb_vector part = {cursor->at, cursor->run, cursor->vector->stride, blocks};
            mb_copy_vector(&part, packed + done, pack);
            done += take_blocks(cursor, blocks);
        } else {
            struct iovec piece = take(cursor, len - done);
            memcpy(pack ? packed + done : piece.iov_base, pack ? piece.iov_base : packed + done,
                   piece.iov_len);
            done += piece.iov_len;
        }
    }
}

void mb_cursor_read(struct mb_cursor *cursor, void *into, size_t len)
{
    move(cursor, into, len, true);
}

void mb_cursor_write(struct mb_cursor *cursor, const void *from, size_t len)
{
    move(cursor, (char *)from, len, false);
}

size_t mb_cursor_peek(struct mb_cursor cursor, size_t limit, struct iovec *out, size_t room,
                      size_t *count)
{
    size_t done = 0;
    size_t used = 0;
    for (; done < limit && cursor.run > 0 && used < room; used++) {
        out[used] = take(&cursor, limit - done);
        done += out[used].iov_len;
    }
    *count = used;
    return done;
}

bool mb_iov_total(const struct iovec *iov, size_t count, size_t *total)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        if ((iov[i].iov_base == NULL && iov[i].iov_len > 0) ||
            __builtin_add_overflow(sum, iov[i].iov_len, &sum))
            return false;
    }
    *total = sum;
    return true;
}

size_t mb_iov_length(const struct iovec *iov, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += iov[i].iov_len;
    return total;
}

void mb_iov_gather(const struct iovec *iov, size_t count, void *into)
{
    char *at = into;
    for (size_t i = 0; i < count; i++) {
        if (iov[i].iov_len > 0)
            at = mempcpy(at, iov[i].iov_base, iov[i].iov_len);
    }
}
