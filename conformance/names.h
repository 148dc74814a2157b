/* Lists of names. */
#ifndef MB_CONFORMANCE_NAMES_H
#define MB_CONFORMANCE_NAMES_H

#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

/* Whether text fits one of a list of globs, with commas and perhaps spaces between. */
bool mb_globs_fit(const char *globs, const char *text);

/* A new array of the names in a set of mb_capability. */
json_t *mb_capability_names(uint64_t capabilities);

#endif
