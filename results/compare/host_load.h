/* How busy other guests kept the host during two runs. They share its memory and last cache, whose
 * load neither a round's floor nor its pace shows. But they also slow the cores more often. */
#ifndef MB_RESULTS_COMPARE_HOST_LOAD_H
#define MB_RESULTS_COMPARE_HOST_LOAD_H

#include "results/compare/significance.h"

/* Take back each slower or faster that the host's load could explain, and set its by_load. The
 * shifts of one target are neighbours. */
void mb_host_load_allow_for(struct mb_shift *shifts, size_t count);

#endif
