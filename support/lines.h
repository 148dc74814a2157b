/* Reading a file a line at a time, in memory that its longest line bounds. */
#ifndef MB_SUPPORT_LINES_H
#define MB_SUPPORT_LINES_H

#include <matchbench.h>
#include <stdio.h>

/* Set the first three, and leave the rest zero. */
struct mb_lines {
    FILE *in;
    const char *origin; /* for errors */
    size_t limit;       /* of one line's bytes */

    size_t number; /* of the latest line, from 1 */
    char *buffer;
    size_t room, start, end;
};

/* The next line, with its newline if it has one, and with no 0 after it. It lasts until the next
 * call. *length is 0 at the end. MB_ERR_ARG if the line is too long, or cannot be read. */
mb_status mb_lines_next(struct mb_lines *lines, const char **line, size_t *length);

/* It leaves the file open. */
void mb_lines_free(struct mb_lines *lines);

/* The bytes of a UTF-8 byte-order mark at the start of text: 3 or 0. */
size_t mb_byte_order_mark(const char *text, size_t length);

#endif
