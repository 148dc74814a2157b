/* Placing ranks on cores, within the processors that this process is allowed. */
#ifndef MB_HARNESS_HOST_BINDING_H
#define MB_HARNESS_HOST_BINDING_H

#include <hwloc.h>
#include <matchbench.h>
#include <stdbool.h>

/* Load this machine's topology, with no devices, whatever the HWLOC_ variables say. They stay set
 * for the library under test. The caller destroys the topology. */
mb_status mb_binding_load(hwloc_topology_t *topology);

/* One rank among those of its machine. */
struct mb_placing {
    int index;
    int count;
    bool threads;
};

/* Choose among the allowed processors: each rank the next core, from the first one that is near,
 * and round again when they run out. A rank with threads gets an equal share of the cores, or all
 * of them if its share would be one. */
void mb_binding_choose(hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                       hwloc_const_cpuset_t near, struct mb_placing rank, hwloc_cpuset_t chosen);

/* Bind this process so, near the interface or RDMA device unless that is NULL. */
mb_status mb_binding_bind(hwloc_topology_t topology, struct mb_placing rank, const char *device);

/* Cores that no other job on this host will claim until they are released, or this process and its
 * forks have ended. */
struct mb_core_claim {
    int count;
    hwloc_obj_t *cores;
    int *sockets;
};

/* Claim a core for each rank, or all the allowed ones if they are fewer. If other jobs leave too
 * few, the claim is empty. */
void mb_binding_claim(hwloc_topology_t topology, int ranks, struct mb_core_claim *claim);
void mb_binding_release(struct mb_core_claim *claim);

/* Bind this process to the rank's core of the claim. With an empty one it stays unbound. */
mb_status mb_binding_bind_claimed(hwloc_topology_t topology, const struct mb_core_claim *claim,
                                  int rank);

#endif
