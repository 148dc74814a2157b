/* Columns of text; and colour and a progress line, where the output is a terminal. */
#ifndef MB_CLI_TERMINAL_H
#define MB_CLI_TERMINAL_H

#include "impl/util/compiler.h"
#include <stdbool.h>

enum mb_style { MB_STYLE_PLAIN, MB_STYLE_BOLD, MB_STYLE_GOOD, MB_STYLE_BAD, MB_STYLE_WARN };

/* Whether stdout is a terminal that can redraw a line. */
bool mb_terminal_is_live(void);

/* The escape sequence for a style on stdout; "" off a terminal, or with NO_COLOR. */
const char *mb_terminal_style(enum mb_style style);

/* The columns that text takes: "µs" has more bytes than that. */
size_t mb_terminal_width(const char *text);

/* Print text with no control characters, and pad it to width columns. */
void mb_terminal_cell(const char *text, size_t width);

/* Redraw the progress line, cut to the terminal's width. Off a terminal it does nothing. */
void mb_terminal_progress(const char *format, ...) MB_PRINTF(1, 2);

/* Erase the progress line, before other output. */
void mb_terminal_clear(void);

#endif
