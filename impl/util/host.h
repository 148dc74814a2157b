/* Where a process runs. The library and the supervisor both go by this. */
#ifndef MB_UTIL_HOST_H
#define MB_UTIL_HOST_H

#include <stdbool.h>
#include <stdint.h>

/* Two processes share a thing if they have the same number for it. Each includes those above. */
struct mb_host_identity {
    uint64_t machine;   /* one running kernel, and so its processors */
    uint64_t host;      /* one network namespace: between hosts, traffic crosses a network */
    uint64_t processes; /* one PID namespace, which the shm link needs to reach its peers */
};

/* False, with errno set, if /proc cannot be read. */
bool mb_host_identify(struct mb_host_identity *identity);

#endif
