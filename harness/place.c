/* Placing ranks on cores, within the processors that this process is allowed. */
#include "harness/place.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hwloc/glibc-sched.h>

mb_status mb_place_load(hwloc_topology_t *topology)
{
    /* hwloc's plug-ins only find devices, and loading them takes longer than all the rest. */
    bool hide_plugins = getenv("HWLOC_PLUGINS_PATH") == NULL;
    if (hide_plugins)
        setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
    int failed = hwloc_topology_init(topology);
    if (hide_plugins)
        unsetenv("HWLOC_PLUGINS_PATH");
    if (failed == 0 && hwloc_topology_load(*topology) == 0)
        return MB_OK;
    mb_status status =
        mb_fail(MB_ERR_SYSTEM, "hwloc cannot read the topology: %s", strerror(errno));
    if (failed == 0)
        hwloc_topology_destroy(*topology);
    return status;
}

/* Add to chosen the allowed cores numbered first to first + count - 1, and return how many cores
 * are allowed in all. */
static int choose_cores(hwloc_topology_t topology, hwloc_const_cpuset_t allowed, int first,
                        int count, hwloc_cpuset_t chosen)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    int seen = 0;
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_covering_cpuset_by_depth(topology, allowed, depth, core));
         seen++)
        if (seen >= first && seen < first + count)
            hwloc_bitmap_or(chosen, chosen, core->cpuset);
    hwloc_bitmap_and(chosen, chosen, allowed);
    return seen;
}

mb_status mb_place_bind(hwloc_topology_t topology, int index, int count, bool threads)
{
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    hwloc_cpuset_t chosen = hwloc_bitmap_alloc();
    bool fine = allowed != NULL && chosen != NULL &&
                hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0;
    int cores = fine ? choose_cores(topology, allowed, 0, 0, chosen) : 0;
    int share = threads ? cores / count : 1;
    if (cores > 0 && (!threads || share > 1)) {
        choose_cores(topology, allowed, index % cores * share, share, chosen);
        fine = hwloc_set_cpubind(topology, chosen, HWLOC_CPUBIND_THREAD) == 0;
    }
    int error = errno;
    hwloc_bitmap_free(allowed);
    hwloc_bitmap_free(chosen);
    if (fine)
        return MB_OK;
    return mb_fail(MB_ERR_SYSTEM, "cannot bind to a core: %s; MB_BIND=none runs without binding",
                   strerror(error));
}

void mb_place_describe(char *text, size_t size)
{
    cpu_set_t affinity;
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    text[0] = '\0';
    if (set != NULL && sched_getaffinity(0, sizeof affinity, &affinity) == 0 &&
        hwloc_cpuset_from_glibc_sched_affinity(NULL, set, &affinity, sizeof affinity) == 0)
        hwloc_bitmap_list_snprintf(text, size, set);
    hwloc_bitmap_free(set);
}
