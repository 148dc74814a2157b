/* A processor that a rank's helper thread can have to itself. It is read from sysfs, since hwloc
 * in this library would displace the one that an MPI library in the same process needs. */
#ifndef MB_COLL_SPARE_H
#define MB_COLL_SPARE_H

#include <sched.h>
#include <stdbool.h>

/* With a spare core for each of the host's ranks, take the one that is that many after the rank's
 * own; else a second thread of the rank's core. False for neither, or if own spans several cores.
 * cpu_dir is sysfs's folder of processors, and allowed those that the job may use. */
bool mb_spare_find(const char *cpu_dir, const cpu_set_t *allowed, const cpu_set_t *own,
                   int ranks_on_host, cpu_set_t *spare);

#endif
