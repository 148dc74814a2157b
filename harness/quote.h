/* Writing commands that a shell reads back as the same words. */
#ifndef MB_HARNESS_QUOTE_H
#define MB_HARNESS_QUOTE_H

#include "harness/job.h"
#include <stdio.h>

/* Write a space and then word, in quotes if it needs them. Use open_memstream() for a string. */
void mb_quote_word(FILE *to, const char *word);

/* Write, in the same way, the options that give this site again, less any secrets in them. */
void mb_quote_site(FILE *to, const struct mb_site *site);

#endif
