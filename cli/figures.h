/* The figures that a benchmark would give, without running it. */
#ifndef MB_CLI_FIGURES_H
#define MB_CLI_FIGURES_H

#include <jansson.h>

/* As "figures" in struct mb_profile_words. */
json_t *mb_figures_of(const char *bench, const json_t *params);

#endif
