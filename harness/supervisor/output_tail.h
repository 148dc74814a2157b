/* Text that comes from other processes and from the system, made fit for messages and records. */
#ifndef MB_HARNESS_SUPERVISOR_OUTPUT_TAIL_H
#define MB_HARNESS_SUPERVISOR_OUTPUT_TAIL_H

#include <stddef.h>

/* Make the text in a buffer of this size one line, as mb_escape_line() does. */
void mb_text_clean(char *text, size_t size);

/* The end of what a process has printed. */
struct mb_output_tail {
    char text[600];
    size_t len;
};
void mb_output_tail_add(struct mb_output_tail *tail, const char *data, size_t len);

/* The tail on one line, with " | " between its lines. Secrets, requests for the TCP port and
 * separator lines such as "-----" are left out. */
struct mb_output_tail mb_output_tail_line(const struct mb_output_tail *tail);

#endif
