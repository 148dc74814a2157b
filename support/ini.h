/* The syntax of profiles and of lists of defects, with no regard to what they mean. */
#ifndef MB_SUPPORT_INI_H
#define MB_SUPPORT_INI_H

#include <jansson.h>
#include <matchbench.h>

enum mb_ini_dialect {
    /* For words and numbers. A section's name is folded like a key, and quotes round a value are
     * dropped. An indented line extends the value above it, unless it names a key or a section. */
    MB_INI_LOOSE,
    /* For patterns, in which quotes, = and [ mean something. Each indented line is one more entry
     * with the key above it. A comment that starts with ; is dropped from prose too. */
    MB_INI_LITERAL,
};

/* Make an array of sections, each {"name", "line", "entries"}. An entry is {"key", "line", "value",
 * "prose"}: value ends at a comment, which starts with a blank and # or ;, and prose keeps it.
 * Keys are in lower case, with one underscore between words, and "typed" has the key as it stood.
 */
mb_status mb_ini_parse(const char *text, size_t length, const char *origin,
                       enum mb_ini_dialect dialect, json_t **sections);

/* Put a word in the form of a key, in place. */
void mb_ini_fold(char *word);

/* Fail with the latest error, after the place where it was found. */
mb_status mb_ini_blame(const char *origin, int line);

#endif
