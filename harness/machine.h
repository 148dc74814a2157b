/* Describing the hosts of a run.
 *
 * A host is an object with "name", "cpu", "architecture", "kernel", "system", "firmware",
 * "memory" (bytes), "topology" {"packages", "numa_nodes", "cores", "processors", "allowed",
 * "caches" {"L1d", "L2", "L3"}} and "devices" [{"name", "kind" ("net" or "rdma"), "driver",
 * "firmware", "state", "rate", "mtu"}]. What the system does not tell is null. */
#ifndef MB_HARNESS_MACHINE_H
#define MB_HARNESS_MACHINE_H

#include "harness/job.h"

/* A new object for this host. */
json_t *mb_machine_describe(void);

/* A new array for the "run" record's "hosts". With a launcher or a Slurm allocation it starts
 * that many ranks (0 for the default) to ask them. NULL if that fails: see mb_last_error(). */
json_t *mb_machine_hosts(const struct mb_site *site, int ranks);

/* How many hosts the site's jobs can span: 1, unless mb_machine_hosts() has found more. */
int mb_machine_host_count(void);

#endif
