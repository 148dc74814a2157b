/* The syntax of a profile: INI text as people type it, with no regard to what it means. */
#ifndef MB_SUPPORT_INI_H
#define MB_SUPPORT_INI_H

#include <jansson.h>
#include <matchbench.h>

/* Make an array of sections, each {"name", "line", "entries"}. An entry is {"key", "line", "value",
 * "prose"}: value has no comment and no quotes round it, and prose is all that was typed. Names and
 * keys are in lower case, with one underscore between words. */
mb_status mb_ini_parse(const char *text, size_t length, const char *origin, json_t **sections);

/* Put a word in the form of a key, in place. */
void mb_ini_fold(char *word);

/* Fail with the latest error, after the place where it was found. */
mb_status mb_ini_blame(const char *origin, int line);

#endif
