/* Evidence from port counters that a target's messages take the network, or a chosen device. */
#ifndef MB_HARNESS_SUPERVISOR_TRAFFIC_CHECK_H
#define MB_HARNESS_SUPERVISOR_TRAFFIC_CHECK_H

#include "harness/job.h"

/* Have the first rank of each host, or ranks 0 and 1 of a single host, pass a known number of
 * bytes round a ring, and return a new "traffic" record:
 *   "target"
 *   "device"   what --device asked for, or null
 *   "bytes"    the payload that each of those ranks sent, and received
 *   "ports"    [{"rank", "host", "device", "sent", "received"}]: the bytes that each port of
 *              those ranks' hosts counted meanwhile, for the ports that counted any
 *   "crossed"  true if every host counted the whole payload in both directions, and other traffic
 *              cannot account for that; false if on some host the device fell short; null if the
 *              counters cannot tell. The device is the one that was asked for, or else those that
 *              the target names, or else any but loopback
 *   "detail"   the same as a sentence
 * NULL for a job on one host with no --device. The outcome, which has no results, says whether the
 * ranks survived; after any state but MB_JOB_DONE the job is over. */
json_t *mb_traffic_check(struct mb_job *job, struct mb_job_outcome *outcome);

#endif
