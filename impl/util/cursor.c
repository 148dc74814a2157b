#include "impl/util/cursor.h"
#include "impl/util/compiler.h"
#include <string.h>

static void settle(struct mb_cursor *cursor)
{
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

void mb_cursor_skip(struct mb_cursor *cursor, size_t len)
{
    while (len > 0 && cursor->run > 0)
        len -= take(cursor, len).iov_len;
}

void mb_cursor_read(struct mb_cursor *cursor, void *into, size_t len)
{
    for (size_t done = 0; done < len && cursor->run > 0;) {
        struct iovec piece = take(cursor, len - done);
        memcpy((char *)into + done, piece.iov_base, piece.iov_len);
        done += piece.iov_len;
    }
}

void mb_cursor_write(struct mb_cursor *cursor, const void *from, size_t len)
{
    for (size_t done = 0; done < len && cursor->run > 0;) {
        struct iovec piece = take(cursor, len - done);
        memcpy(piece.iov_base, (const char *)from + done, piece.iov_len);
        done += piece.iov_len;
    }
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
