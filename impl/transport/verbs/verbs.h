/* The verbs link's state, shared by its files.
 *
 * Each pair of ranks has a reliable connection. A packet is one send, whose immediate data returns
 * tokens. Tokens also return by an RDMA write to the peer's mailbox, which needs no receive buffer
 * and no call from the peer; the same write shows whether a quiet peer can be reached. A send with
 * no bytes at all says that its sender has closed.
 *
 * A device's atomics need not be atomic with a processor's, so a rank reaches its own windows'
 * words through a connection to itself, which carries no packets. */
#ifndef MB_VERBS_H
#define MB_VERBS_H

#include "impl/transport/rdma_common/fragments.h"
#include "impl/transport/rdma_common/lifeline.h"
#include "impl/transport/rdma_common/reads.h"
#include "impl/transport/rdma_common/tokens.h"
#include "impl/util/clock.h"
#include <infiniband/verbs.h>
#include <stdatomic.h>

#define MB_VERBS_MAX_INLINE 256
#define MB_VERBS_MAX_SGE 8
#define MB_VERBS_CHAIN 64
#define MB_VERBS_SPARE_SLOTS 16 /* in a send queue, beyond one for each token */
#define MB_VERBS_SLOTS 128
#define MB_VERBS_FULL_MEMBER 0x8000 /* in a P_Key, whose other bits name the partition */

_Static_assert(MB_MAX_TOKENS + MB_VERBS_SPARE_SLOTS <= MB_VERBS_SLOTS, "every request has a slot");

enum {
    MB_VERBS_DEVICE,
    MB_VERBS_GID,
    MB_VERBS_PKEY,
    MB_VERBS_LEVEL,
    MB_VERBS_CLASS,
    MB_VERBS_TIMEOUT,
};
extern const struct mb_setting mb_verbs_settings[];

struct mb_verbs_port {
    struct ibv_context *context;
    struct ibv_device_attr device;
    struct ibv_port_attr attr;
    uint8_t number;
    uint8_t gid_index;
    union ibv_gid gid;
    uint16_t pkey_index;
    uint16_t pkey;
    char name[IBV_SYSFS_NAME_MAX + 8]; /* DEVICE:PORT */
};

/* What to release when a work request has finished. */
struct mb_verbs_slot {
    struct mb_fragment *fragment;
    struct mb_read_piece *piece;
};

struct mb_verbs_peer {
    struct ibv_qp
        *qp; /* NULL once the peer is reported lost; for this rank, also without atomics */
    struct mb_tokens tokens;
    uint32_t posted;    /* work requests so far */
    uint32_t signalled; /* posted, as of the latest that asked for a completion */
    uint32_t finished;
    uint64_t mailbox; /* the address of this rank's entry at the peer */
    uint32_t mailbox_key;
    bool watched;
    bool failed;
    bool unreadable;
    struct mb_list watching;
    struct mb_list failing;
    char cause[160];
    struct mb_verbs_slot slots[MB_VERBS_SLOTS];
};

struct mb_verbs_mail {
    _Atomic uint32_t in; /* the peer's device writes its count of taken packets here */
    uint32_t out;
};

/* A work request that waits for the rest of its list. */
struct mb_verbs_request {
    struct ibv_send_wr wr;
    struct ibv_sge sge[MB_VERBS_MAX_SGE];
    char bytes[MB_VERBS_MAX_INLINE];
};

struct mb_verbs {
    const struct mb_setup *setup;
    const struct mb_link_sink *sink;
    struct mb_verbs_port port;
    struct ibv_pd *pd;
    /* One for everything, so that a failure comes after what arrived before it. */
    struct ibv_cq *cq;
    struct mb_packet_plan plan;
    struct mb_fragments fragments;
    struct ibv_mr *fragments_mr;
    struct mb_verbs_mail *mail; /* by rank */
    struct ibv_mr *mail_mr;
    struct mb_pins pins;
    struct mb_reads reads;
    struct mb_lifeline line;
    struct mb_verbs_peer *peers;
    uint32_t max_inline;
    uint32_t max_sge;
    unsigned timeout; /* in seconds */
    unsigned level;
    unsigned traffic_class;
    bool atomics; /* every rank's device has them */
    bool closing;

    struct mb_list watching;
    struct mb_list failing;
    uint64_t next_probe;

    bool batching;
    bool chain_holds; /* a request in the chain has something in its slot */
    struct mb_verbs_peer *chain_peer;
    size_t chained;
    struct mb_verbs_request chain[MB_VERBS_CHAIN];
};

/* A work request's id names its peer, and a slot or a receive fragment. */
static inline uint64_t mb_verbs_id(int rank, bool receive, uint32_t index)
{
    return (uint64_t)rank << 33 | (uint64_t)receive << 32 | index;
}

static inline uint32_t mb_verbs_queue_depth(const struct mb_verbs *link)
{
    return link->plan.tokens + MB_VERBS_SPARE_SLOTS;
}

static inline unsigned mb_verbs_remote_rights(const struct mb_verbs *link)
{
    return IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
           (link->atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

/* device.c */

/* Open the best active port that offers reliable connections, or the best on wanted, which is
 * "", "DEVICE" or "DEVICE:PORT". turn chooses among equal ports on one InfiniBand subnet. Close
 * port->context afterwards. */
mb_status mb_verbs_port_open(const char *wanted, unsigned turn, struct mb_verbs_port *port);

/* connect.c */

/* Make a connection to every other rank. All ranks call this, with how they have fared so far. */
mb_status mb_verbs_connect(struct mb_verbs *link, mb_status so_far);

/* mb_fail() that names the device, the call and the errno. */
mb_status mb_verbs_refused(const struct mb_verbs *link, const char *call, int error);

/* send.c */

mb_status mb_verbs_sendv(void *self, int rank, struct mb_header header, const struct iovec *iov,
                         size_t count, size_t len);
void mb_verbs_batch(void *self, bool begin);
void mb_verbs_watch(void *self, int rank);
bool mb_verbs_post_read(void *self, struct mb_read_piece *piece);
void mb_verbs_post_chain(struct mb_verbs *link);

/* Write the count of taken packets to the peer's mailbox, if the send queue has room. */
void mb_verbs_post_mail(struct mb_verbs *link, int rank);
void mb_verbs_post_farewell(struct mb_verbs *link, int rank);

/* progress.c */

/* Returns 0 or an errno. */
int mb_verbs_post_receive(struct mb_verbs *link, int rank, struct mb_fragment *fragment);

/* Stop sending to a peer; progress will report it lost. */
void mb_verbs_fail(struct mb_verbs *link, struct mb_verbs_peer *peer, const char *what,
                   const char *why);

/* What the lifeline calls. */
void mb_verbs_gone(void *self, int rank, const char *cause);

/* Handle some completions, and return how many. While closing, it does not call the stack. */
unsigned mb_verbs_poll(struct mb_verbs *link);
unsigned mb_verbs_progress(void *self);

#endif
