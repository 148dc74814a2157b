/* What compare and trend share. */
#ifndef MB_CLI_COMPARING_H
#define MB_CLI_COMPARING_H

#include "cli/terminal.h"
#include <jansson.h>

#define MB_TOLERANCE_OPTION(place)                                                                 \
    {                                                                                              \
        "--tolerance", "PERCENT", "a smaller change in a figure does not count (default 10)",      \
            .text = (place)                                                                        \
    }

/* The value of that option, or its default for NULL. A wrong one is a usage error. */
double mb_comparing_percent(const char *text);

/* Print the first of an array's sentences, or of a trend's changes, and how many more there are. */
void mb_comparing_items(const char *start, const json_t *items, size_t most);

/* The same under a heading, unless the array is empty. */
void mb_comparing_list(const char *heading, enum mb_style style, const json_t *sentences,
                       size_t most);

#endif
