/* A link's packet buffers, in one area that it registers with its device. */
#ifndef MB_TRANSPORT_RDMA_COMMON_FRAGMENTS_H
#define MB_TRANSPORT_RDMA_COMMON_FRAGMENTS_H

#include <matchbench/transport.h>

#define MB_FRAGMENT_HEAD 64 /* left free in a max fragment for the link's own header */
#define MB_FRAGMENT_EAGER_BYTES 1024
#define MB_FRAGMENT_MAX_BYTES (16 << 10)
#define MB_SPARE_FRAGMENTS 2 /* for each peer, beyond its tokens, for the link's own messages */

enum mb_fragment_pool { MB_POOL_EAGER, MB_POOL_MAX, MB_POOL_RECEIVE, MB_POOL_COUNT };

struct mb_fragment {
    void *context[8]; /* first, for the device's library to use while it has the fragment */
    struct mb_fragment *next;
    char *bytes;
    enum mb_fragment_pool pool;
    int peer;
};

/* What all ranks of a job must agree on. */
struct mb_packet_plan {
    uint32_t bytes;  /* of a max or receive fragment */
    uint32_t tokens; /* for each peer */
};

struct mb_fragments {
    char *area;
    size_t area_bytes;
    struct mb_fragment *all;
    size_t count;
    struct mb_fragment *free[MB_POOL_COUNT];
};

/* The largest plan whose buffers for this many peers fit in the share of pinned memory that is
 * for packets, with at most most_tokens in all. MB_ERR_UNAVAILABLE if even the smallest does not.
 * name starts the error message. */
mb_status mb_packet_plan_make(const char *name, size_t pinned, size_t peers, size_t most_tokens,
                              struct mb_packet_plan *plan);

/* Reduce the plan to the least of all ranks' plans. All ranks call this, with how they have fared
 * so far. */
mb_status mb_packet_plan_agree(const struct mb_setup *setup, mb_status so_far,
                               struct mb_packet_plan *plan);

/* Declare the limits that follow from a plan. */
void mb_packet_plan_declare(const struct mb_packet_plan *plan, struct mb_link_attr *attr);

/* Make the two send pools, and a receive pool of receives buffers. Start from all zeros. */
mb_status mb_fragments_init(struct mb_fragments *fragments, const struct mb_packet_plan *plan,
                            size_t pinned, size_t peers, size_t receives);
void mb_fragments_fini(struct mb_fragments *fragments);

/* NULL if the pool is empty. */
static inline struct mb_fragment *mb_fragments_take(struct mb_fragments *fragments,
                                                    enum mb_fragment_pool pool)
{
    struct mb_fragment *fragment = fragments->free[pool];
    if (fragment != NULL)
        fragments->free[pool] = fragment->next;
    return fragment;
}

/* A fragment to send this many bytes from, or NULL. */
static inline struct mb_fragment *mb_fragments_get(struct mb_fragments *fragments, size_t bytes)
{
    bool eager = bytes <= MB_FRAGMENT_EAGER_BYTES && fragments->free[MB_POOL_EAGER] != NULL;
    return mb_fragments_take(fragments, eager ? MB_POOL_EAGER : MB_POOL_MAX);
}

static inline void mb_fragments_put(struct mb_fragments *fragments, struct mb_fragment *fragment)
{
    fragment->next = fragments->free[fragment->pool];
    fragments->free[fragment->pool] = fragment;
}

#endif
