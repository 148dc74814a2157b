/* Columns of text; and colour and a progress line, where the output is a terminal. */
#include "cli/terminal.h"
#include "support/escape.h"
#include "support/memory.h"
#include "support/secret.h"
#include <stdarg.h>
#include <stdint.h>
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

void mb_terminal_text(const char *text)
{
    char *filtered = mb_secret_filter(text);
    mb_escape_line(stdout, filtered);
    free(filtered);
}

void mb_terminal_styled(enum mb_style style, const char *text)
{
    fputs(mb_terminal_style(style), stdout);
    mb_terminal_text(text);
    fputs(mb_terminal_style(MB_STYLE_PLAIN), stdout);
}

static size_t columns(void)
{
    struct winsize window;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 20 ? window.ws_col
                                                                                : 80;
}

/* The bytes of the words that fit a width. The first word always does. */
static size_t words_within(const char *text, size_t width)
{
    size_t length = strcspn(text, " ");
    for (size_t next;
         text[length] != '\0' && (next = length + 1 + strcspn(text + length + 1, " ")) <= width;)
        length = next;
    return length;
}

size_t mb_terminal_paragraph(FILE *out, size_t indent, const char *text)
{
    size_t lines = 0;
    for (; *text != '\0'; lines++) {
        size_t margin = lines > 0 ? 4 : indent;
        size_t length =
            words_within(text, mb_terminal_is_live() ? columns() - 1 - margin : SIZE_MAX);
        if (out != NULL) {
            char *line = mb_memory_or_exit(strndup(text, length));
            fprintf(out, "%*s", (int)margin, "");
            mb_escape_line(out, line);
            fputc('\n', out);
            free(line);
        }
        text += length + strspn(text + length, " ");
    }
    return lines;
}

void mb_terminal_round(void *context, int round, int rounds, const char *target, const char *bench,
                       double left)
{
    (void)context;
    (void)left;
    mb_terminal_progress("%s  round %d/%d  %s", target, round, rounds, bench);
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
    printf("\r%.*s\033[K", (int)mb_min(words_within(line, columns() - 1), columns() - 1), line);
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
