/* Writing commands that a shell reads back as the same words. */
#ifndef MB_HARNESS_SUPERVISOR_QUOTE_H
#define MB_HARNESS_SUPERVISOR_QUOTE_H

#include "harness/job.h"
#include <stdio.h>

/* Write a space and then word, in quotes if it needs them. Use open_memstream() for a string. */
void mb_quote_word(FILE *to, const char *word);

/* Write, in the same way, an option and its value, less any secrets. Nothing if value is NULL. */
void mb_quote_option(FILE *to, const char *name, const char *value);

/* Write so the options that give this site again. */
void mb_quote_site(FILE *to, const struct mb_site *site);

/* Write the settings of a "target" record, which may be NULL, as assignments with a space after
 * each. Those that matchbench, mb_quote_site() or the launcher will set again are left out, and a
 * secret is taken from the environment of whoever runs the command. */
void mb_quote_settings(FILE *to, const json_t *target);

#endif
