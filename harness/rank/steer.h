/* Finding --device on a rank's own host, and pointing an MPI library at it. */
#ifndef MB_HARNESS_RANK_STEER_H
#define MB_HARNESS_RANK_STEER_H

#include "harness/control/channel.h"
#include <matchbench.h>

/* Call this in a rank before it opens the target. It sets variables, and sends them to the
 * supervisor as an event. It fails if the device is absent. It reads these fields of the welcome:
 *   "target", "device", "hosts"
 *   "mpi"       for an MPI target, an object as from mb_open_mpi_parameters()
 *   "shortcut"  shared memory could carry what the device is meant to */
mb_status mb_steer_rank(const json_t *welcome, struct mb_channel *supervisor);

#endif
