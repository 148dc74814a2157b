/* Sizes and words as people type them. */
#ifndef MB_UTIL_TEXT_H
#define MB_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Read a whole number with an optional K, M, G or T (powers of 1024, in either case, also as KB
 * or KiB) or B. Spaces may stand round it and before the unit. False for anything else. */
bool mb_text_parse_size(const char *text, uint64_t *value);

/* A size for people: "8 B", "4 KiB", or "4097 B" where no larger unit is exact. */
struct mb_size_text {
    char text[32];
};
struct mb_size_text mb_text_size(uint64_t bytes);

/* Finds the nearest valid word to a mistyped one: set typed, and offer each word. */
struct mb_nearest {
    const char *typed;
    const char *best; /* NULL until a word has been offered; it may be far from typed */
    size_t distance;  /* edits from typed to best, ignoring case */
    const char *near; /* the nearest that is a slip away or starts with typed, or NULL */
    size_t near_distance;
};
void mb_nearest_offer(struct mb_nearest *nearest, const char *word);

/* The nearest of words, which end with NULL. */
const char *mb_text_nearest(const char *typed, const char *const *words);

/* The end of a complaint: "; did you mean 'WORD'?", or "" if no word is near. */
struct mb_hint {
    char text[192];
};
struct mb_hint mb_nearest_hint(const struct mb_nearest *nearest);
struct mb_hint mb_text_hint(const char *typed, const char *const *words);

#endif
