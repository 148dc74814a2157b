/* Writing outside text so that it stays text. */
#include "support/escape.h"
#include "support/json.h"
#include <assert.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

typedef void put_fn(FILE *out, char ascii);

/* C1 controls act on terminals, and XML forbids U+FFFE and U+FFFF. */
static bool is_forbidden(const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (length == 1)
        return (bytes[0] < ' ' && bytes[0] != '\n' && bytes[0] != '\t') || bytes[0] == 0x7f;
    return length == 0 || (bytes[0] == 0xc2 && bytes[1] < 0xa0) ||
           (bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe);
}

static void escape(FILE *out, const char *text, put_fn *put)
{
    while (*text != '\0') {
        size_t length = mb_utf8_length(text);
        if (is_forbidden(text, length))
            fputs("\xef\xbf\xbd", out);
        else if (length == 1)
            put(out, *text);
        else
            fwrite(text, 1, length, out);
        text += mb_max(length, 1);
    }
}

static void put_markup(FILE *out, char ascii)
{
    switch (ascii) {
    case '<': fputs("&lt;", out); break;
    case '>': fputs("&gt;", out); break;
    case '&': fputs("&amp;", out); break;
    case '"': fputs("&quot;", out); break;
    case '\'': fputs("&#39;", out); break;
    default: fputc(ascii, out);
    }
}

void mb_escape_markup(FILE *out, const char *text)
{
    escape(out, text, put_markup);
}

void mb_markup(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *at = format; *at != '\0'; at++) {
        if (*at != '%' || *++at == '%') {
            fputc(*at, out);
        } else if (*at == 's') {
            mb_escape_markup(out, va_arg(args, const char *));
        } else if (*at == 'd') {
            fprintf(out, "%d", va_arg(args, int));
        } else {
            assert(at[0] == 'z' && at[1] == 'u');
            fprintf(out, "%zu", va_arg(args, size_t));
            at++;
        }
    }
    va_end(args);
}

static void put_csv(FILE *out, char ascii)
{
    if (ascii == '"')
        fputc('"', out);
    fputc(ascii, out);
}

void mb_escape_csv(FILE *out, const char *text)
{
    char first = text[strspn(text, " \t\n")];
    bool formula = first != '\0' && strchr("=+-@", first) != NULL;
    bool quoted = formula || strpbrk(text, "\",;\t\n") != NULL;
    fputs(formula ? "\"'" : quoted ? "\"" : "", out);
    escape(out, text, put_csv);
    fputs(quoted ? "\"" : "", out);
}

static void put_line(FILE *out, char ascii)
{
    fputc(ascii == '\n' || ascii == '\t' ? ' ' : ascii, out);
}

void mb_escape_line(FILE *out, const char *text)
{
    escape(out, text, put_line);
}

/* After a 0, gnuplot reads three more octal digits. */
static void put_gnuplot(FILE *out, char ascii)
{
    /* gnuplot leaves "]]>" as it is in SVG, where XML forbids it: a zero-width space breaks it. */
    if (ascii == '>')
        fputs("\xe2\x80\x8b", out);
    if (strchr("\"'`\\@$#", ascii) != NULL)
        fprintf(out, "\\0%03o", (unsigned)ascii);
    else
        put_line(out, ascii);
}

static void put_gnuplot_tic(FILE *out, char ascii)
{
    if (ascii == '%')
        fputc('%', out);
    put_gnuplot(out, ascii);
}

void mb_escape_gnuplot(FILE *out, const char *text)
{
    fputc('"', out);
    escape(out, text, put_gnuplot);
    fputc('"', out);
}

void mb_escape_gnuplot_tic(FILE *out, const char *text)
{
    fputc('"', out);
    escape(out, text, put_gnuplot_tic);
    fputc('"', out);
}

void mb_escape_shell(FILE *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+.,/:@%";
    if (*word != '\0' && word[strspn(word, plain)] == '\0') {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word != '\0'; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputc('\'', out);
}

void mb_escape_base64(FILE *out, const void *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        unsigned char three[3] = {0};
        size_t count = mb_min(3, length - at);
        memcpy(three, (const char *)bytes + at, count);
        uint32_t bits = (uint32_t)three[0] << 16 | (uint32_t)three[1] << 8 | three[2];
        for (size_t i = 0; i < 4; i++)
            fputc(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}
