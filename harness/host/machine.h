/* Describing the hosts of a run.
 *
 * A host is an object with "name", "cpu", "architecture", "kernel", "system", "firmware",
 * "memory" (bytes), "topology" {"packages", "numa_nodes", "cores", "processors", "allowed",
 * "caches" {"L1d", "L2", "L3"}} and "devices" [{"name", "kind" ("net" or "rdma"), "driver",
 * "firmware", "state", "rate", "mtu"}]. What the system does not tell is null. */
#ifndef MB_HARNESS_HOST_MACHINE_H
#define MB_HARNESS_HOST_MACHINE_H

#include "harness/job.h"

/* A new object for this host. */
json_t *mb_machine_describe(void);

#define MB_EVERY_HOST (-1)

/* A new array for the "run" record's "hosts". With a launcher or a Slurm allocation it starts
 * that many ranks to ask them: for 0, one on each of up to 8 hosts, which is all that a case uses.
 * MB_EVERY_HOST is the whole allocation, or up to 64 hosts outside one. NULL if that fails: see
 * mb_last_error(). */
json_t *mb_machine_hosts(const struct mb_site *site, int ranks);

/* How many hosts the site's jobs can span, as mb_machine_hosts() has found: those that a launcher
 * gave it, or else the allocation's. It is 1 before that. */
int mb_machine_host_count(void);

#endif
