/* What a change of settings costs in speed. */
#ifndef MB_CLI_ADVISE_COST_H
#define MB_CLI_ADVISE_COST_H

#include "cli/shared.h"

/* Measure the first target of shared with the change and without, side by side, into shared->out.
 * The labels name the two. Returns a new array with a sentence for each figure, or with one that
 * says why there is none. */
json_t *mb_advise_cost(struct mb_shared shared, const json_t *change, const char *const labels[2],
                       int argc, char **argv);

#endif
