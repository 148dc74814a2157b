/* The state of the shm link.
 *
 * The ranks of a host map one nameless segment, which has an area for each of them: a home, the
 * rings that it receives on, and the fragments that it sends from. Pages are committed only when
 * they are used, and rings shrink as ranks are added, so a quiet peer costs about two pages.
 * A rank polls the rings of a few busy peers. The others ring its doorbell. */
#ifndef MB_TRANSPORT_SHM_LINK_H
#define MB_TRANSPORT_SHM_LINK_H

#include "impl/transport/shm/baton.h"
#include "impl/util/list.h"
#include <matchbench/transport.h>
#include <sys/types.h>

enum {
    MB_SHM_MAX_RANKS = 64 * 64,
    MB_SHM_POLLED = 8,
    MB_SHM_SHARES = 64,
    MB_SHM_QUIET_SLOTS =
        32, /* a peer is quiet until it has been sent this many; no ring is shorter */
    MB_SHM_PACKET_HELP = 128, /* the link's own kind of packet */
};

/* A user fragment: a receiver's buffer that it and the sender fill together, chunk by chunk. */
struct mb_shm_share {
    /* A generation in the high half, then the first unclaimed chunk, then one past the last. */
    alignas(MB_SHM_APART) _Atomic uint64_t unclaimed;
    _Atomic uint32_t helped; /* chunks that the sender has finished with, and MB_SHM_HELP_FAILED */
};
#define MB_SHM_HELP_FAILED (UINT32_C(1) << 31)

struct mb_shm_home {
    alignas(MB_SHM_APART) _Atomic uint64_t rung; /* a bit for each word of bells that has one */
    _Atomic uint64_t bells[MB_SHM_MAX_RANKS / 64];
    alignas(MB_SHM_APART) _Atomic uint32_t closed;
    struct mb_shm_share shares[MB_SHM_SHARES];
};

enum mb_shm_pool_kind { MB_SHM_EAGER, MB_SHM_MAX, MB_SHM_POOLS };

enum {
    MB_SHM_EAGER_BYTES = 1024,
    MB_SHM_EAGER_COUNT = 512,
    MB_SHM_MAX_BYTES = 8192,
    MB_SHM_MAX_COUNT = 128,
    /* Fragments are staggered, so that their first lines do not all fall in one cache set. */
    MB_SHM_STAGGER = MB_SHM_APART,
    MB_SHM_FRAGMENT_AREA = MB_SHM_EAGER_COUNT * (MB_SHM_EAGER_BYTES + MB_SHM_STAGGER) +
                           MB_SHM_MAX_COUNT * (MB_SHM_MAX_BYTES + MB_SHM_STAGGER),
};

struct mb_shm_fragment {
    struct mb_shm_fragment *next;
    uint32_t offset;
    uint32_t packet; /* it is free again once the receiver has consumed this many */
    enum mb_shm_pool_kind pool;
};

struct mb_shm_pool {
    struct mb_shm_fragment *free;
    uint32_t count;
    uint32_t reserve; /* the last of those, whose pages are left alone until the rest are too few */
};

struct mb_shm_peer {
    struct mb_ring_tx tx;
    struct mb_ring_rx rx;
    struct mb_batons batons;
    uint32_t heard; /* packets from it, by either way */
    int rank;
    bool streaming; /* the last poll of its ring found something */
    bool polled;
    bool watched;
    bool lost;
    bool committed;        /* all the pages of tx */
    const char *fragments; /* that it sends from */
    struct mb_shm_fragment *lent;
    struct mb_shm_fragment **lent_end;
    uint32_t lent_count[MB_SHM_POOLS];
    struct mb_list borrowers;
    struct mb_shm_home *home;
    int place; /* among the ranks of this host */
    pid_t pid;
    uint32_t heard_at_chores;
    uint32_t heard_at_roll_call;
    unsigned quiet_chores;
    uint64_t alive_until; /* it may be taken for alive until this coarse time */
};

/* The payload of MB_SHM_PACKET_HELP. */
struct mb_shm_plea {
    uint64_t from;
    uint64_t into;
    uint64_t length;
    uint32_t chunk; /* bytes in each but the last */
    uint32_t generation;
    uint32_t share;
    uint32_t unused;
};
_Static_assert(sizeof(struct mb_shm_plea) <= MB_SLOT_BYTES, "a plea fits a slot");

/* This rank's record of one of its shares. */
struct mb_shm_read {
    struct mb_list list;
    struct mb_shm_peer *peer;
    void *cookie;
    uint32_t theirs; /* chunks that this rank has not claimed */
    bool offered;    /* it is all left to the sender, unless progress finds it unclaimed */
    struct mb_shm_plea plea;
    mb_status result;
};

struct mb_shm {
    struct mb_link_lull lull; /* its polls are those until the next chores */
    struct mb_link_word lull_also;
    struct mb_shm_home *home;
    unsigned polled_count;
    struct mb_shm_peer *polled[MB_SHM_POLLED];
    struct mb_link_sink sink;
    struct mb_list reads; /* that wait for the sender's chunks */
    struct {
        struct mb_shm_peer *peer; /* that the next poll helps, or NULL */
        struct mb_shm_plea plea;
    } deferred;
    char *fragments;
    struct mb_shm_pool pools[MB_SHM_POOLS];
    struct mb_list borrowers; /* peers that hold fragments */
    int place;
    int count;
    int next_sweep;
    int next_roll_call;
    uint64_t roll_call_at;
    bool can_read;
    bool can_write;
    bool crowded;
    unsigned outlook; /* for the next read */
    int fd;
    char *segment;
    size_t segment_bytes;
    struct mb_shm_peer *peers; /* by place */
    struct mb_list free_reads;
    struct mb_shm_read read_records[MB_SHM_SHARES];
    struct mb_shm_fragment fragment_records[MB_SHM_EAGER_COUNT + MB_SHM_MAX_COUNT];
    struct mb_shm_peer *by_rank[];
};

/* segment.c. Every rank maps at once. Each holds a lock on the segment for as long as it lives. */
mb_status mb_shm_segment_map(struct mb_shm *shm, const struct mb_setup *setup);
void mb_shm_segment_unmap(struct mb_shm *shm);
void mb_shm_commit_ring(const struct mb_ring_tx *tx);
bool mb_shm_peer_alive(const struct mb_shm *shm, struct mb_shm_peer *peer);

/* send.c */
void mb_shm_pools_init(struct mb_shm *shm);
void mb_shm_take_back(struct mb_shm *shm, struct mb_shm_peer *peer, uint32_t consumed);
mb_status mb_shm_send(void *link, int rank, struct mb_header header, const void *data, size_t len);
mb_status mb_shm_sendv(void *link, int rank, struct mb_header header, const struct iovec *iov,
                       size_t count, size_t len);

/* progress.c */
unsigned mb_shm_progress(void *link);
size_t mb_shm_take(void *link, int rank, struct mb_header wanted, void *into, size_t room);

/* Have the stack's next poll call progress. */
static inline void mb_shm_end_lull(struct mb_shm *shm)
{
    shm->lull.seen[0] = MB_LULL_NEVER;
}

/* copy.c */
void mb_shm_foresee(void *link, unsigned outlook);
mb_status mb_shm_read(void *link, int rank, const struct mb_region *from, void *into, void *cookie);
mb_status mb_shm_publish(void *link, void *base, size_t len, struct mb_region *region,
                         void **handle);
mb_status mb_shm_access(void *link, int rank, const struct mb_region *at,
                        const struct mb_access *access, void *cookie);
size_t mb_shm_access_runs(void *link, int rank, const struct mb_region *region, bool put,
                          const struct mb_run *runs, size_t count);
mb_status mb_shm_help(struct mb_shm *shm, struct mb_shm_peer *peer, const void *data, size_t len);
void mb_shm_help_deferred(struct mb_shm *shm);

/* End the reads whose senders have finished their chunks, or are lost. */
unsigned mb_shm_finish_reads(struct mb_shm *shm);

/* Wait until no peer is writing to this rank's memory. */
void mb_shm_await_helpers(struct mb_shm *shm);

#endif
