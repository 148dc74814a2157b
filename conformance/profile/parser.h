/* What the files that read a profile's sections share. */
#ifndef MB_CONFORMANCE_PROFILE_PARSER_H
#define MB_CONFORMANCE_PROFILE_PARSER_H

#include "conformance/profile/fields.h"
#include "impl/util/text.h"

#define MB_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct mb_parser {
    struct mb_profile *profile;
    const struct mb_profile_words *words;
    const char *origin;
    bool capabilities_given;
    json_t *item; /* where the section's keys go */
    int line;     /* that an error is laid to */
};

/* A table of keys ends with a NULL name. */
struct mb_profile_key {
    const char *name;
    mb_status (*read)(struct mb_parser *parser, const char *key, const char *value);
    const char *alias; /* another name for it, or NULL */
    bool may_be_empty;
};

/* NULL if a table has no such key. nearest, whose typed is the name, is offered the others. */
const struct mb_profile_key *mb_parser_find_key(const struct mb_profile_key *keys,
                                                struct mb_nearest *nearest);

/* Read one entry, or all of a section's. */
mb_status mb_parser_entry(struct mb_parser *parser, const struct mb_profile_key *keys,
                          const json_t *entry);
mb_status mb_parser_entries(struct mb_parser *parser, const struct mb_profile_key *keys,
                            const json_t *section);

/* Set a field that may be given once. Takes the reference to value. */
mb_status mb_parser_store(json_t *object, const char *key, json_t *value);

/* Whether a glob selects a word or its group, whatever their letter case, hyphens and spaces. */
bool mb_parser_means(const char *glob, const char *word);

/* Append to found each of words that a list of names and globs means. kind is for errors. */
mb_status mb_parser_choose(const char *kind, const char *list, const char *const *words,
                           json_t *found);

/* Readers for the tables. */
mb_status mb_parser_text(struct mb_parser *parser, const char *key, const char *value);
mb_status mb_parser_targets(struct mb_parser *parser, const char *key, const char *value);

mb_status mb_limit_read(struct mb_parser *parser, const json_t *section);
mb_status mb_waiver_read(struct mb_parser *parser, const json_t *section);

#endif
