/* Memory that each rank maps, with a key to its peer's. */
#ifndef MB_CONFORMANCE_CASES_UCX_REGION_H
#define MB_CONFORMANCE_CASES_UCX_REGION_H

#include "conformance/cases/ucx/op.h"

/* Within a host, UCP reaches memory that it allocated directly, and other memory by messages. */
enum mb_ucp_memory {
    MB_UCP_REGISTERED,
    MB_UCP_ALLOCATED,
    MB_UCP_USUAL_MEMORIES,
    MB_UCP_REGISTERED_NONBLOCK = MB_UCP_USUAL_MEMORIES,
    MB_UCP_ALLOCATED_NONBLOCK,
    MB_UCP_ALLOCATED_FIXED,
    MB_UCP_MEMORIES,
};

extern const char *const mb_ucp_memory_names[MB_UCP_MEMORIES];

struct mb_ucp_region {
    unsigned char *base;
    size_t len;
    ucp_mem_h memh;
    uint64_t remote; /* the peer's base */
    ucp_rkey_h rkey; /* for the pair's endpoint */
};

/* Every rank calls these. A registered region lasts no longer than a test buffer. */
struct mb_ucp_region mb_ucp_region_open(struct mb_ucp_pair *p, enum mb_ucp_memory memory,
                                        size_t len);
void mb_ucp_region_close(struct mb_ucp_pair *p, struct mb_ucp_region *region);

/* Every rank calls this before any variant. False, with a skip that says so, if the first version
 * of the protocols refuses puts, as it does once a release has moved them to the second. */
bool mb_ucp_has_accesses(struct mb_ucp_pair *p);

/* Call body with a region of each usual kind. It may begin variants. */
void mb_ucp_with_regions(struct mb_ucp_pair *p, size_t len,
                         void (*body)(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                                      const char *memory));

/* The arguments of a put, get or atomic operation at an offset in the peer's region. */
static inline struct mb_ucp_args mb_ucp_access(const struct mb_ucp_region *region,
                                               enum mb_ucp_call call, size_t offset,
                                               struct mb_ucp_data *data)
{
    return (struct mb_ucp_args){
        .call = call, .data = data, .remote = region->remote + offset, .rkey = region->rkey};
}

/* Those of a 64-bit addition, which fetches if it is to. Both values are in scratch memory. */
struct mb_ucp_args mb_ucp_addition(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                                   size_t offset, uint64_t operand, bool fetches);

#endif
