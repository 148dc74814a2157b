/* The interface of the mb_pmix module. */
#ifndef MB_RUNTIME_PMIX_H
#define MB_RUNTIME_PMIX_H

#include <matchbench.h>

struct mb_pmix_ops {
    /* Set the runtime's rank, ranks and allgather. */
    mb_status (*join)(struct mb_runtime *runtime);
    void (*leave)(void);
};

MB_API extern const struct mb_pmix_ops mb_pmix_entry;

#endif
