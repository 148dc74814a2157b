/* Columns of text; and colour and a progress line, where the output is a terminal. */
#include "cli/terminal.h"
#include "support/escape.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool progress_is_shown;

bool mb_terminal_is_live(void)
{
    const char *term = getenv("TERM");
    return term != NULL && strcmp(term, "dumb") != 0 && isatty(STDOUT_FILENO);
}

const char *mb_terminal_style(enum mb_style style)
{
    static const char *const codes[] = {
        [MB_STYLE_PLAIN] = "\033[0m", [MB_STYLE_BOLD] = "\033[1m",  [MB_STYLE_GOOD] = "\033[32m",
        [MB_STYLE_BAD] = "\033[31m",  [MB_STYLE_WARN] = "\033[33m",
    };
    const char *no_color = getenv("NO_COLOR");
    if ((no_color != NULL && no_color[0] != '\0') || !mb_terminal_is_live())
        return "";
    return codes[style];
}

size_t mb_terminal_width(const char *text)
{
    size_t width = 0;
    for (; *text != '\0'; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80;
    return width;
}

void mb_terminal_cell(const char *text, size_t width)
{
    mb_escape_line(stdout, text);
    printf("%*s", (int)(width - mb_min(width, mb_terminal_width(text))), "");
}

void mb_terminal_progress(const char *format, ...)
{
    if (!mb_terminal_is_live())
        return;
    char line[256];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    struct winsize window;
    bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
    printf("\r%.*s\033[K", (known ? window.ws_col : 80) - 1, line);
    fflush(stdout);
    progress_is_shown = true;
}

void mb_terminal_clear(void)
{
    if (!progress_is_shown)
        return;
    fputs("\r\033[K", stdout);
    fflush(stdout);
    progress_is_shown = false;
}
