/* Traces: programs as text. docs/explorer.md describes the format. */
#ifndef MB_CONFORMANCE_EXPLORER_TRACE_H
#define MB_CONFORMANCE_EXPLORER_TRACE_H

#include "conformance/explorer/program.h"
#include <stdio.h>

#define MB_TRACE_FORMAT 1

/* Write a program, with its ending as comments. */
void mb_trace_write(FILE *to, const struct mb_program *program);

/* One action, as in a trace but without its number. */
struct mb_action_text {
    char text[192];
};
struct mb_action_text mb_action_text(const struct mb_action *action);

/* Read a linked body, which may not be safe to run. MB_ERR_ARG names the line that is wrong. */
mb_status mb_trace_parse_body(const char *text, size_t len, struct mb_program **program);

/* Read a settled program. MB_ERR_ARG also if it could deadlock, or needs too much memory. */
mb_status mb_trace_parse(const char *text, size_t len, struct mb_program **program);

/* The same, from a file. */
mb_status mb_trace_read(const char *path, struct mb_program **program);

/* Whether a file could be read so. */
mb_status mb_trace_check(const char *path);

#endif
