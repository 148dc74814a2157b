/* Evidence from port counters that a target's messages cross the network. */
#ifndef MB_HARNESS_TRAFFIC_H
#define MB_HARNESS_TRAFFIC_H

#include "harness/job.h"

/* Have ranks 0 and 1 swap a known number of bytes, and return a new "traffic" record:
 *   "target"
 *   "device"   what --device asked for, or null
 *   "bytes"    the payload that went each way
 *   "ports"    [{"rank", "host", "device", "sent", "received"}]: the bytes that each port of
 *              those two ranks' hosts counted meanwhile, for the ports that counted any
 *   "crossed"  true if on both hosts network ports counted the whole payload; they must be the
 *              target's own device if it names one; false if that device has counters and they
 *              fell short; null if the counters cannot tell
 *   "detail"   the same as a sentence
 * NULL for a job on one host. The outcome, which has no results, says whether the ranks survived;
 * after any state but MB_JOB_DONE the job is over. */
json_t *mb_traffic_record(struct mb_job *job, struct mb_job_outcome *outcome);

#endif
