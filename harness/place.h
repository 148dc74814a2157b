/* Placing ranks on cores, within the processors that this process is allowed. */
#ifndef MB_HARNESS_PLACE_H
#define MB_HARNESS_PLACE_H

#include <hwloc.h>
#include <matchbench.h>
#include <stdbool.h>

/* Load the machine's topology, with no devices. The caller destroys it. */
mb_status mb_place_load(hwloc_topology_t *topology);

/* Bind this process as rank index of count on this machine: each to the next core, and round
 * again when they run out. A rank with threads gets an equal share of the cores, or all of them
 * if its share would be one. */
mb_status mb_place_bind(hwloc_topology_t topology, int index, int count, bool threads);

/* The processors that this process may run on, as in "0,4-5". */
void mb_place_describe(char *text, size_t size);

#endif
