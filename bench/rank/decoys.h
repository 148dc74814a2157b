/* Filling a queue of rank 0 with entries that the measured receives or probes must pass over.
 * Rank 1 sends. Every decoy has a tag of its own, and shares the measured messages' context and
 * source unless the wildcard would then match it. Both ranks call these. */
#ifndef MB_BENCH_RANK_DECOYS_H
#define MB_BENCH_RANK_DECOYS_H

#include "bench/rank/messages.h"

/* The measured messages may use this many tags from MB_TAG_FREE on. */
#define MB_MEASURED_TAGS 64

struct mb_decoys {
    struct mb_block *block;
    size_t count;
    bool posted; /* they are receives, not waiting messages */
    bool any_source;
    bool any_tag;
    int source;
    uint32_t context;
    uint64_t *sent;
    uint64_t *received;
    mb_request **reqs;
};

/* Plan a point for each of the first wildcards of none, source, tag and both, and for each depth.
 * It also has the parameter name, which is word. */
void mb_decoys_plan(struct mb_plan *plan, const char *name, const char *word, size_t wildcards,
                    uint64_t needs);

/* Queue the point's "depth" of decoys for its "wildcard". False if the point has been skipped. */
bool mb_decoys_queue(struct mb_block *block, bool posted, struct mb_decoys *decoys);

/* Match every decoy, and check that each was still there and gets its own payload. */
void mb_decoys_drain(struct mb_decoys *decoys);

/* The slow path of the call below, after its first try gave status. */
mb_request *mb_decoys_post_again(struct mb_block *block, struct mb_key from, uint64_t *payload,
                                 mb_status status);

/* Post a receive while no earlier one can complete. A target with no room for it may refuse. */
static inline mb_request *mb_decoys_post(struct mb_block *block, struct mb_key from,
                                         uint64_t *payload)
{
    mb_request *req = NULL;
    mb_status status = mb_recv(block->ep, from, payload, sizeof *payload, &req);
    return MB_UNLIKELY(status < 0) ? mb_decoys_post_again(block, from, payload, status) : req;
}

/* The key of a measured receive or probe for a message from rank 1 with this tag. */
static inline struct mb_key mb_decoys_key(const struct mb_decoys *decoys, uint64_t tag)
{
    return mb_messages_key(decoys->any_source ? MB_ANY_SOURCE : 1,
                           decoys->any_tag ? MB_ANY_TAG : tag);
}

#endif
