/* Remote reads, cut into pieces that fit the device and the budget for pinned memory. Writes and
 * atomics on windows go the same way. */
#ifndef MB_TRANSPORT_RDMA_COMMON_READS_H
#define MB_TRANSPORT_RDMA_COMMON_READS_H

#include "impl/transport/rdma_common/pins.h"
#include "impl/util/pool.h"

#define MB_PIECES_IN_FLIGHT 4 /* for each peer */

struct mb_read;

struct mb_read_piece {
    void *context[8]; /* first, for the device's library to use while it has the piece */
    struct mb_list node;
    struct mb_read *read; /* NULL once that has been abandoned */
    int peer;
    struct mb_region from;
    enum mb_access_kind kind;
    char *into;         /* or for a write, the source */
    void *local;        /* what the device is given: into, or a bounce buffer */
    struct mb_pin *pin; /* covers local */
};

/* What is at an atomic's local. */
struct mb_atomic_words {
    uint64_t before;
    uint64_t operand;
    uint64_t expected;
};

/* Give a piece to the device. False if it has no room now, or the peer has failed. */
typedef bool mb_read_post_fn(void *link, struct mb_read_piece *piece);

struct mb_reads {
    const struct mb_link_sink *sink;
    struct mb_pins *pins;
    mb_read_post_fn *post;
    void *link;
    size_t longest; /* piece */
    /* The rest is set by mb_reads_init(). */
    struct mb_read_load *loads; /* by rank */
    struct mb_list active;
    struct mb_pool reads;
    struct mb_pool pieces;
    /* Atomics and short pieces go through these, which are registered once, at their first use. */
    char *bounces;
    size_t bounce_bytes;
    struct mb_pin *bounce_pin;
};

/* Set the first five fields first; longest is the device's limit. */
mb_status mb_reads_init(struct mb_reads *reads, int ranks);

/* Call this after mb_pins_fini(). reads may be all zeros. */
void mb_reads_fini(struct mb_reads *reads);

/* A link's read. */
mb_status mb_reads_start(struct mb_reads *reads, int peer, const struct mb_region *from, void *into,
                         void *cookie);

/* A link's access. */
mb_status mb_reads_access(struct mb_reads *reads, int peer, const struct mb_region *at,
                          const struct mb_access *access, void *cookie);

/* The device has finished with a piece. */
void mb_reads_finish(struct mb_reads *reads, struct mb_read_piece *piece, mb_status result);

/* Whether the device has a piece for this peer. */
bool mb_reads_in_flight(const struct mb_reads *reads, int peer);

/* From progress: post more pieces, and tell the stack of reads that are over. Returns how many. */
unsigned mb_reads_progress(struct mb_reads *reads);

/* From progress: end a peer's reads with MB_ERR_PEER, once the device no longer works on them. */
void mb_reads_abandon(struct mb_reads *reads, int peer, const char *cause);

#endif
