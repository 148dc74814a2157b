/* Writing outside text so that it stays text. Control characters and bytes that are not UTF-8 are
 * replaced, in all but a shell word. */
#ifndef MB_SUPPORT_ESCAPE_H
#define MB_SUPPORT_ESCAPE_H

#include <stdio.h>

/* For the content or an attribute of HTML and XML. */
void mb_escape_markup(FILE *out, const char *text);

/* Print format, which is trusted markup, with each %s escaped. It also knows %d, %zu and %%. */
void mb_markup(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A whole CSV field. One that a spreadsheet would run as a formula gets a leading apostrophe. */
void mb_escape_csv(FILE *out, const char *text);

/* A whole gnuplot string. The second is for a tic's label, which gnuplot takes as a format. */
void mb_escape_gnuplot(FILE *out, const char *text);
void mb_escape_gnuplot_tic(FILE *out, const char *text);

/* Part of one line of a terminal or a comment. */
void mb_escape_line(FILE *out, const char *text);

/* One word of a shell command, in quotes if it needs them. */
void mb_escape_shell(FILE *out, const char *word);

void mb_escape_base64(FILE *out, const void *bytes, size_t length);

#endif
