/* Which target of one run is compared with which of another. */
#ifndef MB_RESULTS_COMPARE_PAIRS_H
#define MB_RESULTS_COMPARE_PAIRS_H

#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

/* In both, old and new are objects that have each target's "target" record, or null, under its
 * name. A pair is an array of two such names. */

/* Append the pair that "OLD=NEW" names, by targets or by their labels. Names may hold "=", so it is
 * split where both halves name one. MB_ERR_ARG if there is no such place, or more than one. */
mb_status mb_pairs_read(const char *text, const json_t *old, const json_t *new, json_t *pairs);

/* Pair each other old target with its namesake; or, if each side has one target, with that. */
void mb_pairs_complete(const json_t *old, const json_t *new, json_t *pairs);

/* The name on one side of a pair: 0 for the old, and 1 for the new. */
const char *mb_pair_name(const json_t *pair, size_t side);

/* Whether a target is on that side of any pair. */
bool mb_pairs_have(const json_t *pairs, size_t side, const char *target);

#endif
