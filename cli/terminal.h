/* Columns of text; and colour and a progress line, where the output is a terminal. */
#ifndef MB_CLI_TERMINAL_H
#define MB_CLI_TERMINAL_H

#include "impl/util/compiler.h"
#include <stdbool.h>
#include <stdio.h>

enum mb_style { MB_STYLE_PLAIN, MB_STYLE_BOLD, MB_STYLE_GOOD, MB_STYLE_BAD, MB_STYLE_WARN };

/* Whether stdout is a terminal that can redraw a line. */
bool mb_terminal_is_live(void);

/* The escape sequence for a style on stdout; "" off a terminal, or with NO_COLOR. */
const char *mb_terminal_style(enum mb_style style);

/* The columns that text takes: "µs" has more bytes than that. */
size_t mb_terminal_width(const char *text);

/* Print text with no control characters, and pad it to width columns. */
void mb_terminal_cell(const char *text, size_t width);

/* Print text from a library or a rank, which must not move the cursor or show a secret. */
void mb_terminal_text(const char *text);
void mb_terminal_styled(enum mb_style style, const char *text);

/* Print such text as a paragraph, and return its lines. On a terminal it is broken between words.
 * With a NULL out, only count them. */
size_t mb_terminal_paragraph(FILE *out, size_t indent, const char *text);

/* An mb_bench_progress_fn that draws the progress line. */
void mb_terminal_round(void *context, int round, int rounds, const char *target, const char *bench,
                       double left);

/* Redraw the progress line, cut after a word to the terminal's width. Off a terminal it does
 * nothing. */
void mb_terminal_progress(const char *format, ...) MB_PRINTF(1, 2);

/* Erase the progress line, before other output. */
void mb_terminal_clear(void);

#endif
