/* A position in an iovec list, or in a vector. */
#ifndef MB_UTIL_CURSOR_H
#define MB_UTIL_CURSOR_H

#include <matchbench.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

struct mb_cursor {
    char *at;                 /* the next byte */
    size_t run;               /* bytes left in its entry; 0 only at the end of the list */
    const struct iovec *rest; /* the entries after that one */
    size_t rest_count;
    const struct mb_vector *vector; /* if not NULL, its blocks are the entries */
};

static inline struct mb_cursor mb_cursor_of_buffer(const void *buf, size_t len)
{
    return (struct mb_cursor){.at = (char *)buf, .run = len};
}

struct mb_cursor mb_cursor_of_list(const struct iovec *iov, size_t count);
struct mb_cursor mb_cursor_of_vector(const struct mb_vector *vector);

/* These three stop at the end of the list. */
void mb_cursor_skip(struct mb_cursor *cursor, size_t len);
void mb_cursor_read(struct mb_cursor *cursor, void *into, size_t len);
void mb_cursor_write(struct mb_cursor *cursor, const void *from, size_t len);

/* Describe up to limit bytes from the cursor in at most room non-empty entries, without moving
 * it. Returns the bytes described, and sets *count. */
size_t mb_cursor_peek(struct mb_cursor cursor, size_t limit, struct iovec *out, size_t room,
                      size_t *count);

/* Add up a list's lengths. False if the sum overflows, or a non-empty entry has no address. */
bool mb_iov_total(const struct iovec *iov, size_t count, size_t *total);

/* The same for a list that is known to be sound. */
size_t mb_iov_length(const struct iovec *iov, size_t count);

/* Copy a whole list into one buffer. */
void mb_iov_gather(const struct iovec *iov, size_t count, void *into);

#endif
