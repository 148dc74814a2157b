/* Pairings of the kinds of memory that a sender and a receiver have. */
#ifndef MB_SUPPORT_PAIRING_H
#define MB_SUPPORT_PAIRING_H

#include "impl/util/gpu/gpu.h"
#include <jansson.h>

struct mb_memory_pairing {
    enum mb_memory_kind sender, receiver;
};

/* The set of kinds in it, but for the host's. */
static inline unsigned mb_pairing_kinds(struct mb_memory_pairing pairing)
{
    return (MB_KIND(pairing.sender) | MB_KIND(pairing.receiver)) & MB_GPU_KINDS;
}

/* Step to the next pairing within a set of kinds. Start from all zeros, which is the host's with
 * the host's, and is not among them. False at the end. */
bool mb_pairing_next(unsigned kinds, struct mb_memory_pairing *pairing);

/* A set of kinds from an array of names, and as a new one. */
unsigned mb_memory_kinds_named(const json_t *names);
json_t *mb_memory_kind_names(unsigned kinds);

/* MB_ERR_ARG if the set has both vendors' kinds. */
mb_status mb_memory_kinds_check(unsigned kinds);

#endif
