/* Known defects of other libraries. conformance/defects/README.md describes their files. */
#ifndef MB_CONFORMANCE_DEFECTS_KNOWN_H
#define MB_CONFORMANCE_DEFECTS_KNOWN_H

#include "results/verdict/signature.h"
#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

/* One failure of one variant. */
struct mb_symptom {
    const char *library;
    const char *version;
    const char *target;
    const char *case_name;
    const char *variant;
    struct mb_signature signature;
    const char *detail;
};

/* The entry that a failure matched. Its texts last as long as the entries. */
struct mb_known {
    const char *name;
    const char *summary;
    const char *reproducer; /* a path from the entry's folder */
    const char *workaround; /* settings that are known to avoid it, or "" */
    const char *variants;   /* the pattern that the variant fitted; "" if the entry has none */
    bool intermittent;
    json_t *entry;
};

/* Add the entries of one file to an array. origin names it in errors. After MB_ERR_ARG, which
 * names the line or entry at fault, the array is as it was. */
mb_status mb_known_parse(const char *text, size_t len, const char *origin, json_t *entries);

/* The same for every *.ini file in a folder. */
mb_status mb_known_load(const char *dir, json_t *entries);

/* Find the first entry that matches. entries may be NULL. */
bool mb_known_match(const json_t *entries, const struct mb_symptom *symptom,
                    struct mb_known *known);

bool mb_known_lists_case(const json_t *entry, const char *case_name);

#endif
