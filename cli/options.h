/* Reading a command's options from a table, which is also the source of its help.
 * A mistake is printed, with a valid word if one is near, and ends the program with MB_EXIT_USAGE.
 * Texts and lists that come from here last as long as the program. */
#ifndef MB_CLI_OPTIONS_H
#define MB_CLI_OPTIONS_H

#include "impl/util/compiler.h"
#include <stdbool.h>
#include <stdint.h>

struct mb_words {
    const char **items; /* ends with NULL, unless count is 0 */
    size_t count;
};

struct mb_sizes {
    uint64_t *items;
    size_t count;
};

/* One option. Set exactly one destination, which is left alone unless the option is given. */
struct mb_option {
    const char *name;  /* "--out" or "-n"; NULL ends a table */
    const char *value; /* what the help calls its value, such as "DIR"; NULL for a flag */
    const char *help;  /* one line */
    bool *flag;
    const char **text;
    int *count;             /* in min..max */
    uint64_t *number;       /* in min..max; it may end in K, M or G */
    double *real;           /* in min..max */
    struct mb_words *words; /* a list with commas; giving the option again adds to it */
    struct mb_sizes *sizes; /* the same, of numbers in min..max */
    bool whole;             /* a value of words is one entry, commas and all */
    double min;
    double max;                 /* 0 means no limit */
    const char *const *choices; /* if not NULL, the valid texts or words, ending with NULL */
    bool *given;                /* if not NULL, set when the option is given */
};

struct mb_usage {
    const char *operands;            /* for the help, such as "[TARGET...]" */
    const char *description;         /* a paragraph or two, in lines of up to 80 columns */
    const char *examples;            /* a command a line; a line that starts with # explains */
    const struct mb_option *options; /* may be NULL */
    size_t min_operands;
    size_t max_operands;  /* SIZE_MAX for any number */
    bool stop_at_operand; /* the first operand ends the options, as in `run` */
};

/* Read argv as a command gets it, and return the operands. argv is not changed. After --help it
 * prints the help and exits. more is a second table of options, or NULL. */
struct mb_words mb_options_parse(int argc, char **argv, const struct mb_usage *usage,
                                 const struct mb_option *more);

/* Print "matchbench: MESSAGE" on stderr and return status. */
int mb_complain(int status, const char *format, ...) MB_PRINTF(2, 3);

/* Print the same, and exit with MB_EXIT_USAGE. */
_Noreturn void mb_usage_error(const char *format, ...) MB_PRINTF(1, 2);

/* Add a copy of the first len bytes of word to a list. */
void mb_words_add(struct mb_words *words, const char *word, size_t len);

bool mb_words_have(const struct mb_words *words, const char *word);

#endif
