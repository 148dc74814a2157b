/* Describing a host's GPUs. */
#ifndef MB_HARNESS_HOST_GPUS_H
#define MB_HARNESS_HOST_GPUS_H

#include <jansson.h>

/* A new array with an entry for each vendor: its "memory", and either its "driver", "stand_in" and
 * "devices" (each "name", "bus" and "bytes") or "why_not". This starts the drivers, so the process
 * must not fork a rank afterwards. */
json_t *mb_gpus_describe(void);

#endif
