/* The batch scheduler's allocation that this process runs in. */
#ifndef MB_HARNESS_SUPERVISOR_SCHEDULER_H
#define MB_HARNESS_SUPERVISOR_SCHEDULER_H

#include "harness/host/system.h"
#include <stdbool.h>

struct mb_allocation {
    const char *scheduler;    /* its name; NULL outside an allocation */
    int hosts;                /* 0 outside an allocation */
    bool has_srun;            /* it is Slurm's, and srun is on the PATH */
    const char *launchers;    /* quoted launchers that deal ranks over its hosts */
    struct mb_line variables; /* env's options that hide its hosts, as in " -u PBS_NODEFILE" */
};

const struct mb_allocation *mb_allocation(void);

#endif
