/* Which targets and settings exist here. Finding out loads their libraries, which may crash, hang
 * or catch signals, so a child process does it: see harness/rank/inquiry.h. */
#ifndef MB_HARNESS_SUPERVISOR_DISCOVER_H
#define MB_HARNESS_SUPERVISOR_DISCOVER_H

#include "harness/job.h"
#include <matchbench/transport.h>

/* A new array of {"target", "why_not"}, with a null why_not for those that can run where the
 * site puts rank 0, or on this host if site is NULL. NULL if the search
 * failed: see mb_last_error(). */
json_t *mb_discover_targets(const struct mb_site *site);

/* MB_ERR_ARG if the name is mistyped, or is a file that is no plug-in. A target that is well
 * named but cannot run here is MB_OK. */
mb_status mb_discover_check_target(const char *target);

/* A new array of {"name", "default", "help"}, or NULL as above. It includes more, which ends
 * with a NULL name. */
json_t *mb_discover_settings(const struct mb_setting *more);

/* This host's GPUs, as from mb_gpus_describe(). If it has any, each of the targets that is found
 * gains the sentences "gpu_support". */
json_t *mb_discover_gpus(json_t *targets);

#endif
