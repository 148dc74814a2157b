/* Reading a file a line at a time, in memory that its longest line bounds. */
#include "support/lines.h"
#include "impl/util/compiler.h"
#include "impl/util/text.h"
#include "support/memory.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

#define PIECE 65536

size_t mb_byte_order_mark(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* Move what is unread to the front, and add a piece of the file. Returns the bytes added. */
static size_t read_more(struct mb_lines *lines)
{
    lines->end -= lines->start;
    if (lines->start > 0)
        memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    if (lines->room - lines->end < PIECE) {
        lines->room = 2 * lines->end + PIECE;
        lines->buffer = mb_memory_or_exit(realloc(lines->buffer, lines->room));
    }
    size_t added = fread(lines->buffer + lines->end, 1, PIECE, lines->in);
    lines->end += added;
    return added;
}

mb_status mb_lines_next(struct mb_lines *lines, const char **line, size_t *length)
{
    size_t size = 0;
    bool whole = false;
    lines->number++;
    while (!whole && size <= lines->limit &&
           (lines->start + size < lines->end || read_more(lines) > 0)) {
        const char *first = lines->buffer + lines->start;
        const char *newline = memchr(first + size, '\n', lines->end - lines->start - size);
        whole = newline != NULL;
        size = whole ? (size_t)(newline - first) + 1 : lines->end - lines->start;
    }
    if (size > lines->limit)
        return mb_fail(MB_ERR_ARG, "%s, line %zu is longer than the limit of %s", lines->origin,
                       lines->number, mb_text_size(lines->limit).text);
    if (ferror(lines->in))
        return mb_fail(MB_ERR_ARG, "cannot read %s: %s", lines->origin, strerror(errno));
    size_t mark = lines->number == 1 ? mb_byte_order_mark(lines->buffer, size) : 0;
    *line = lines->buffer + lines->start + mark;
    *length = size - mark;
    lines->start += size;
    return MB_OK;
}

void mb_lines_free(struct mb_lines *lines)
{
    free(lines->buffer);
}
