/* Text that comes from other processes and from the system, made fit for messages and records. */
#ifndef MB_HARNESS_SUPERVISOR_OUTPUT_TAIL_H
#define MB_HARNESS_SUPERVISOR_OUTPUT_TAIL_H

#include "support/json.h"

struct mb_line {
    char text[256];
};

/* Make text fit for a record or a terminal: valid UTF-8 with no control characters. */
void mb_text_clean(char *text);

/* A new string of the text, or null if it is empty. */
json_t *mb_json_text_or_null(const char *text);

/* An object's field as a whole number; -1 if it is not one. */
json_int_t mb_field_integer(const json_t *object, const char *key);

/* The end of what a process has printed. */
struct mb_output_tail {
    char text[600];
    size_t len;
};
void mb_output_tail_add(struct mb_output_tail *tail, const char *data, size_t len);

/* The tail on one line, less rules of dashes, port requests and secrets, with " | " between its
 * lines. */
struct mb_output_tail mb_output_tail_line(const struct mb_output_tail *tail);

#endif
