/* The verbs link's state, shared by its files.
 *
 * Each pair of ranks that talk has a reliable connection. A packet is one send, whose immediate
 * data returns tokens. Tokens also return by an RDMA write to the peer's mailbox, which needs no
 * receive buffer and no call from the peer; the same write shows whether a quiet peer can be
 * reached. A send with no bytes at all says that its sender has closed.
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
#include <pthread.h>
#include <stdatomic.h>

#define MB_VERBS_MAX_INLINE 256
#define MB_VERBS_MAX_SGE 8
#define MB_VERBS_CHAIN 64
#define MB_VERBS_SPARE_SLOTS 16 /* in a send queue, beyond one for each token */
#define MB_VERBS_SLOTS 128
#define MB_VERBS_CAUSE_BYTES 256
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

enum mb_verbs_stage {
    MB_VERBS_UNUSED,
    MB_VERBS_OFFERED, /* it has a queue pair, with receives posted */
    MB_VERBS_JOINED,  /* that is aimed at the peer's, and takes packets */
    MB_VERBS_OVER,
};

/* This rank's end of a connection, guarded by the handshake's lock. Once the peer's qp is set, the
 * first five fields stay as they are, and the link's caller reads them without it. */
struct mb_verbs_connection {
    struct ibv_qp *qp;
    char *buffers; /* for receiving: one for each token, and one for the peer's farewell */
    struct ibv_mr *buffers_mr;
    uint64_t mailbox; /* the address of this rank's entry at the peer */
    uint32_t mailbox_key;
    enum mb_verbs_stage stage;
    bool peer_joined;
    bool owes_note;
    bool is_news;
    struct mb_list owing;
    struct mb_list news;
    char cause[MB_VERBS_CAUSE_BYTES];
};

struct mb_verbs_handshake {
    pthread_mutex_t lock; /* also guards the lifeline */
    struct mb_list owing; /* connections whose peers have yet to be told of their stage */
    struct mb_list news;  /* those that have changed since the link's caller looked */
    atomic_bool has_news;
    bool stopping;
    /* The rest is for the link's caller. */
    bool running;
    pthread_t thread;
    int bell; /* an eventfd that wakes the thread */
    uint64_t polled_at;
};

struct mb_verbs_peer {
    struct ibv_qp *qp; /* the connection's, from its first news until it is hung up */
    struct mb_tokens tokens;
    uint32_t posted;    /* work requests so far */
    uint32_t signalled; /* posted, as of the latest that asked for a completion */
    uint32_t finished;
    bool open; /* both ends have joined, and it has not failed */
    bool called;
    bool watched;
    bool failed;
    bool is_failing;
    bool reported;
    bool unreadable;
    struct mb_list watching;
    struct mb_list failing;
    struct mb_verbs_connection connection;
    char cause[MB_VERBS_CAUSE_BYTES];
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
    struct mb_verbs_handshake handshake;
    struct mb_verbs_card *cards; /* by rank */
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

/* A work request's id names its peer, and a slot or a receive buffer. */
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

/* Learn each rank's address, refuse those out of reach, and connect this rank to itself. All ranks
 * call this, with how they have fared so far. */
mb_status mb_verbs_swap_cards(struct mb_verbs *link, mb_status so_far);

/* Make a connection's queue pair and receive buffers. Release them whatever the result. */
mb_status mb_verbs_prepare(struct mb_verbs *link, int rank);
void mb_verbs_release(struct mb_verbs *link, int rank);

/* Aim a prepared queue pair at the peer's, which has this number. */
mb_status mb_verbs_join(struct mb_verbs *link, int rank, uint32_t queue);

/* mb_fail() that names the device, the call and the errno. */
mb_status mb_verbs_refused(const struct mb_verbs *link, const char *call, int error);

/* handshake.c */

/* Open the lifeline, and start the thread that answers on it. All ranks call this. */
mb_status mb_verbs_handshake_open(struct mb_verbs *link);

/* End the thread, if there is one. */
void mb_verbs_handshake_stop(struct mb_verbs *link);

/* Begin to connect, unless the peer has. News will open the peer or fail it. */
void mb_verbs_handshake_begin(struct mb_verbs *link, int rank);

/* Release a failed peer's connection, and tell it why. */
void mb_verbs_hang_up(struct mb_verbs *link, int rank);

/* Bring the peers up to date with their connections. */
void mb_verbs_take_news(struct mb_verbs *link);

/* The same, at almost no cost when there is none. tick is the coarse clock. */
void mb_verbs_handshake_poll(struct mb_verbs *link, uint64_t tick);

/* send.c */

/* The stack needs a peer that is not open: connect, or have progress tell of its failure. */
void mb_verbs_call(struct mb_verbs *link, int rank);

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
int mb_verbs_post_receive(struct mb_verbs *link, int rank, uint32_t index);

/* Stop sending to a peer; progress will report it lost. why may be NULL. */
void mb_verbs_fail(struct mb_verbs *link, struct mb_verbs_peer *peer, const char *what,
                   const char *why);

/* Have progress end what the stack has asked of a failed peer. */
void mb_verbs_report_later(struct mb_verbs *link, struct mb_verbs_peer *peer);

/* Handle some completions, and return how many. While closing, it does not call the stack. */
unsigned mb_verbs_poll(struct mb_verbs *link);
unsigned mb_verbs_progress(void *self);

#endif
