/* The state of the reference stack, shared by the files of the protocol.
 *
 * A link calls the stack only from its progress, and the stack never calls a link back from
 * there. What a packet calls for is queued, and mb_stack_attend() does it afterwards. */
#ifndef MB_PROTO_STACK_H
#define MB_PROTO_STACK_H

#include "impl/base/sized.h"
#include "impl/match/match.h"
#include "impl/proto/handles.h"
#include "impl/proto/proto.h"
#include "impl/proto/race.h"
#include "impl/proto/wire.h"
#include "impl/util/cursor.h"
#include "impl/util/gpu/gpu.h"
#include "impl/util/pool.h"
#include <pthread.h>
#include <stdatomic.h>

struct mb_link {
    struct mb_link_ops ops;
    void *self;
    union {
        char attr_room[MB_ATTR_ROOM];
        struct mb_link_attr attr;
    };
    bool beside_gpu; /* any buffer may be device memory, which it cannot be handed */
    const char *name;
    const void *origin; /* an address in the file that holds it */
};

struct mb_peer {
    /* A send below this length goes straight to the link. It is 0 while anything is queued. */
    size_t direct_below;
    mb_status (*send)(void *link, int peer, struct mb_header header, const void *data, size_t len);
    void *send_self;
    struct mb_link *link;
    bool in_touch; /* the link watches it, and has not lost it */
    bool lost;
    bool paused;      /* it wants no new message from us */
    bool wants_pause; /* we want none from it */
    bool told_pause;  /* what it last heard of that */
    bool is_busy;     /* it is in the stack's busy list */
    int rank;
    size_t held;            /* memory that its unexpected messages take */
    struct mb_list ordered; /* sends, puts and gets that have not gone out yet */
    struct mb_list parked;  /* older sends, which a pause has moved out of the accesses' way */
    struct mb_list replies; /* everything else for it, which a pause does not hold */
    struct mb_list busy;
    /* Where MORE packets go: to the request if there is one, or else to the message. */
    size_t incoming_left;
    mb_request *incoming_request;
    mb_message *incoming_message;
    size_t announced;      /* sends whose READY has gone to it, and that are not over */
    struct mb_race *races; /* MB_RACES of them, or NULL until one is needed */
    struct mb_ipc *ipc;    /* or NULL until that is */
    char *cause;           /* why it was lost; may be NULL */
};

enum mb_step {
    MB_STEP_FINISHED,
    MB_STEP_POSTED,         /* in the posted queue */
    MB_STEP_QUEUED,         /* in ordered or parked, and nothing has gone out */
    MB_STEP_CONTINUING,     /* first in one of those, with MORE to send */
    MB_STEP_AWAIT_RECEIVER, /* for ASK or DONE */
    MB_STEP_OFFERING,       /* in replies, to send OFFER */
    MB_STEP_STREAMING,      /* in replies, to send DATA */
    MB_STEP_FILLING_SLOT,   /* in replies, to send SLOT */
    MB_STEP_AWAIT_SLOT,     /* in the waiting list of the peer's mb_ipc */
    MB_STEP_ASSEMBLING,     /* the peer's incoming_request */
    MB_STEP_ASKING,         /* in replies, to send ASK */
    MB_STEP_AWAIT_SENDER,   /* for OFFER or DATA */
    MB_STEP_READING,        /* in the stack's reading list */
    MB_STEP_AWAIT_READS,    /* for the link to end those that it has begun */
    MB_STEP_ANSWERING,      /* in replies, to send DONE */
    MB_STEP_RECALLING,      /* in replies, to send RECALL */
    MB_STEP_ACCESSING,      /* in replies, to give a direct access to the link */
    MB_STEP_AWAIT_ACCESS,   /* for the link to end that */
    MB_STEP_DRAINING,       /* over, once the link gives its buffers back */
};

/* An atomic is a get of what its word held. */
enum mb_role {
    MB_ROLE_RECEIVE,
    MB_ROLE_SEND,
    MB_ROLE_SSEND,
    MB_ROLE_PUT,
    MB_ROLE_GET,
    MB_ROLE_DEVICE_RECEIVE, /* until it matches. Its cursor's run is 0, and is in envelope.length */
};

/* Regions that a send has exposed, or that a receive is reading. */
struct mb_offer {
    struct mb_list spent;
    struct mb_link *exposed_on; /* NULL if there is nothing to conceal */
    size_t count;
    size_t next;
    bool refused;            /* a read failed, so the receive goes back to these two: */
    size_t start;            /* the offset of the first region */
    struct mb_cursor cursor; /* and its place in the buffer */
    struct mb_region regions[MB_OFFER_REGIONS];
    void *handles[MB_OFFER_REGIONS];
};

struct mb_request {
    struct mb_posted posted;     /* its key is the destination in a send */
    struct mb_envelope envelope; /* error is MB_PENDING until the caller may have it */
    struct mb_cursor cursor;     /* at offset */
    size_t length;               /* of the buffer */
    enum mb_step step;
    enum mb_role role;

    /* A small receive never touches the rest, which is zero in a request that is in the pool. */
    struct {
        struct mb_list queue; /* next is NULL outside a queue */
        struct mb_peer *peer;
        uint64_t handle;
        uint64_t theirs; /* the handle of the other side's request, or of its window */
        size_t offset;   /* bytes moved, or begun */
        size_t end;      /* bytes to move */
        size_t window_offset;
        struct mb_offer *offer;
        struct mb_staging *staging; /* if the buffer is in device memory */
        mb_counter *counter;
        mb_window *window;       /* that a peer's put or get is using */
        const mb_remote *remote; /* that our own is using */
        struct mb_race *race;    /* that counts this send */
        uint64_t operand;        /* of an atomic; at the owner, its answer */
        uint64_t expected;
        enum mb_access_kind access;
        unsigned pending; /* reads and bulk sends that the link has not ended */
        mb_status failure;
        bool internal; /* no caller waits for it */
        bool by_read;
        bool by_rendezvous; /* these three are of a send */
        bool announced;
        bool recalled; /* it was cancelled with MORE to send */
    } slow;
};

enum mb_storage { MB_STORED_INLINE, MB_STORED_BODY, MB_STORED_AT_SENDER };

struct mb_body {
    uint64_t send;           /* as in mb_wire_start */
    struct mb_region region; /* from READY, if its length is not 0 */
    size_t arrived;
    char bytes[];
};

enum { MB_INLINE_BYTES = 16 };

struct mb_message {
    struct mb_unexpected item; /* spare is an mb_storage */
    size_t length;
    union {
        char bytes[MB_INLINE_BYTES];
        struct mb_body *body;
    };
};

enum { MB_STACK_LINKS = 3 };

struct mb_window {
    char *base;
    size_t length;
    uint64_t handle;
    bool allocated;
    size_t alignment;
    uint64_t file_offset;
    bool published[MB_STACK_LINKS];
    void *publications[MB_STACK_LINKS];
};

/* One nameless file holds all of a rank's allocated windows, so they take one descriptor. */
struct mb_window_file {
    int fd; /* open while there are windows */
    size_t windows;
    uint64_t end;
};

struct mb_stack {
    struct mb_link_lull *lull;      /* the first link's, or no_lull */
    struct mb_link_word *lull_also; /* likewise */
    unsigned (*poll)(void *link);   /* the first link's progress */
    void *poll_self;
    bool attention; /* there is more to do than poll that link */
    bool self_used; /* the self link may hold packets */
    bool batching;
    bool closing;
    ptrdiff_t until_poll; /* what may still be sent before a send makes progress */
    struct mb_pool requests;
    struct mb_posted_queue posted;
    struct mb_unexpected_queue unexpected;
    struct mb_pool messages;
    size_t held; /* memory that unexpected messages take */
    size_t held_limit;
    size_t pausing; /* peers with wants_pause */

    struct mb_list busy;    /* peers that have something queued, or have just been lost */
    struct mb_list reading; /* receives that have reads to begin */
    struct mb_list spent;   /* offers to conceal */
    struct mb_list claimed;
    struct mb_pool bodies;
    struct mb_pool offers;
    struct mb_gpu *gpu; /* NULL unless the program may pass device memory */
    struct mb_pool stagings;
    void *spare_chunks; /* each starts with a pointer to the next */
    struct mb_list remotes;
    struct mb_handles handles; /* of requests */
    struct mb_handles windows;
    struct mb_window_file window_file;
    struct mb_link links[MB_STACK_LINKS]; /* self is the first */
    size_t link_count;
    struct mb_link_sink sink;
    struct mb_link_lull no_lull;
    struct mb_link_word no_lull_also;
    const struct mb_setup *setup;
    pthread_mutex_t lock; /* used only with MB_OPEN_THREADS */
    struct mb_peer peers[];
};

/* ---- progress.c ---- */

unsigned mb_stack_attend(struct mb_stack *stack);

/* Send and read what is queued, without polling. */
unsigned mb_stack_flush(struct mb_stack *stack);

/* Whether the first link has nothing to do. Its progress does the acquiring loads. */
static inline bool mb_stack_lulled(const struct mb_stack *stack)
{
    struct mb_link_lull *lull = stack->lull;
    const _Atomic uint32_t *first = lull->words[0];
    const _Atomic uint32_t *second = lull->words[1];
    const _Atomic uint32_t *third = stack->lull_also->word;
    const _Atomic uint64_t *bell = lull->bell;
    return lull->seen[0] != MB_LULL_NEVER &&
           atomic_load_explicit(first, memory_order_relaxed) == lull->seen[0] &&
           atomic_load_explicit(second, memory_order_relaxed) == lull->seen[1] &&
           atomic_load_explicit(third, memory_order_relaxed) == stack->lull_also->seen &&
           atomic_load_explicit(bell, memory_order_relaxed) == 0 && --lull->polls > 0;
}

static inline unsigned mb_stack_progress(struct mb_stack *stack)
{
    unsigned events = mb_stack_lulled(stack) ? 0 : stack->poll(stack->poll_self);
    return MB_UNLIKELY(stack->attention) ? events + mb_stack_attend(stack) : events;
}

void mb_stack_batch(void *self, bool begin);

/* ---- peer.c ---- */

static inline bool mb_peer_has_queued(const struct mb_peer *peer)
{
    return !mb_list_empty(&peer->ordered) || !mb_list_empty(&peer->parked);
}

/* Have the link watch a peer. MB_ERR_PEER if it is lost. */
mb_status mb_peer_touch(struct mb_peer *peer);

/* Have the next flush look at this peer. */
void mb_peer_wake(struct mb_stack *stack, struct mb_peer *peer);

/* Open or close the direct path, as the peer's state allows. */
void mb_peer_review(struct mb_peer *peer);

/* Send one packet. False if it has to wait. */
bool mb_peer_send(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                  const void *data, size_t len);

/* Send a packet with prefix and as many of the request's next bytes as fit, and move past those.
 * Bytes in more pieces than a link takes are packed; MB_PACK_BYTES always fit a packet. */
enum { MB_PACK_BYTES = 4096 };
bool mb_peer_send_next(struct mb_stack *stack, mb_request *req, struct mb_header header,
                       const void *prefix, size_t prefix_len);

void mb_peer_lose(struct mb_stack *stack, struct mb_peer *peer, const char *cause);

/* Fail everything that involves a lost peer. */
void mb_peer_bury(struct mb_stack *stack, struct mb_peer *peer);

/* Set mb_last_error() for a lost peer, and return MB_ERR_PEER. */
mb_status mb_peer_explain(const struct mb_peer *peer);

/* Lose a peer for a packet that makes no sense, or that we have no memory for. */
mb_status mb_peer_corrupt(struct mb_stack *stack, struct mb_peer *peer, const char *packet);
mb_status mb_peer_starved(struct mb_stack *stack, struct mb_peer *peer);

/* ---- request.c ---- */

/* A request for a transfer with peer. NULL with no memory. */
mb_request *mb_request_new(struct mb_stack *stack, struct mb_peer *peer, enum mb_role role,
                           struct mb_cursor cursor, size_t length);
bool mb_request_name(struct mb_stack *stack, mb_request *req);

/* The request that a peer names, if it is that peer's and is at this step. */
mb_request *mb_request_named(const struct mb_stack *stack, const struct mb_peer *peer,
                             uint64_t handle, enum mb_step step);

/* Move a request to a step, and into the queue of that step if it has one. */
void mb_request_move(struct mb_stack *stack, mb_request *req, enum mb_step step);

/* Queue a DONE with this result, or a RECALL, for the request that has this handle. */
void mb_request_note(struct mb_stack *stack, struct mb_peer *peer, enum mb_step step,
                     uint64_t handle, mb_status result);
void mb_request_drop_offer(struct mb_stack *stack, mb_request *req);
void mb_request_finish(struct mb_stack *stack, mb_request *req, mb_status result);

mb_status mb_stack_test(void *self, mb_request *req, struct mb_envelope *envelope);
mb_status mb_stack_inspect(void *self, mb_request *req, struct mb_envelope *envelope);
mb_status mb_stack_wait(void *self, mb_request *req, struct mb_envelope *envelope);
mb_status mb_stack_wait_all(void *self, mb_request *const *reqs, size_t count,
                            struct mb_envelope *envelopes);
mb_status mb_stack_cancel(void *self, mb_request *req);

/* ---- send.c ---- */

mb_status mb_stack_send(void *self, struct mb_key to, const void *buf, size_t len,
                        mb_request **req);
mb_status mb_stack_ssend(void *self, struct mb_key to, const void *buf, size_t len,
                         mb_request **req);
mb_status mb_stack_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                         mb_request **req);
mb_status mb_stack_ssendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                          mb_request **req);
mb_status mb_stack_send_vector(void *self, struct mb_key to, const struct mb_vector *vector,
                               mb_request **req);
mb_status mb_stack_send_wait(void *self, struct mb_key to, const void *buf, size_t len);

/* Put a request in its peer's ordered queue, and send it at once if nothing is before it. */
void mb_send_submit(struct mb_stack *stack, mb_request *req);

/* Send what is queued for a peer until the link refuses. Returns the packets sent. */
unsigned mb_send_ordered(struct mb_stack *stack, struct mb_peer *peer);

/* ---- receive.c ---- */

mb_status mb_stack_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **req);
mb_status mb_stack_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                         mb_request **req);
mb_status mb_stack_recv_vector(void *self, struct mb_key from, const struct mb_vector *vector,
                               mb_request **req);
mb_status mb_stack_recv_anywhere(struct mb_stack *stack, struct mb_key from,
                                 struct mb_cursor cursor, size_t len, mb_request **req);
mb_status mb_stack_recv_wait(void *self, struct mb_key from, void *buf, size_t len,
                             struct mb_envelope *envelope);
mb_status mb_stack_probe(void *self, struct mb_key from, struct mb_envelope *envelope);
mb_status mb_stack_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                         mb_message **message);
mb_status mb_stack_message_recv(void *self, mb_message *message, void *buf, size_t len,
                                mb_request **req);
mb_status mb_stack_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                                 size_t count, mb_request **req);
mb_status mb_stack_message_discard(void *self, mb_message *message);

/* ---- assemble.c ---- */

/* Tie a receive to the message that it has matched. */
void mb_assemble_begin(struct mb_stack *stack, mb_request *req, struct mb_key message,
                       struct mb_wire_start start);

/* Copy the message's next bytes in, as far as they fit. */
void mb_assemble_add(struct mb_stack *stack, mb_request *req, const void *data, size_t len);

/* With left bytes still to come, wait for MORE. With none, answer the sender and finish. */
void mb_assemble_continue(struct mb_stack *stack, mb_request *req, size_t left);

/* ---- unexpected.c ---- */

/* Queue a message, with room for what will be sent of it. NULL with no memory. */
mb_message *mb_message_queue(struct mb_stack *stack, struct mb_key key, size_t length,
                             enum mb_storage storage);

/* Free a message that is in no list. */
void mb_message_free(struct mb_stack *stack, mb_message *message);

enum { MB_SMALL_BODY = 320 };

/* ---- rendezvous.c ---- */

/* Send READY. False if it has to wait. */
bool mb_rendezvous_announce(struct mb_stack *stack, mb_request *req);

/* Start to fetch the message of a receive that has begun. */
void mb_rendezvous_fetch(struct mb_stack *stack, mb_request *req, const struct mb_region *region);

mb_status mb_rendezvous_on_ask(struct mb_stack *stack, struct mb_peer *peer,
                               struct mb_header header, const void *data, size_t len);
mb_status mb_rendezvous_on_offer(struct mb_stack *stack, struct mb_peer *peer,
                                 struct mb_header header, const void *data, size_t len);
mb_status mb_rendezvous_on_data(struct mb_stack *stack, struct mb_peer *peer,
                                struct mb_header header, const void *data, size_t len);

/* The steps of these names. Each is false if it has to wait. */
bool mb_rendezvous_ask(struct mb_stack *stack, mb_request *req);
bool mb_rendezvous_offer(struct mb_stack *stack, mb_request *req);
bool mb_rendezvous_stream(struct mb_stack *stack, mb_request *req);
bool mb_rendezvous_read(struct mb_stack *stack, mb_request *req);

size_t mb_stack_place(void *self, int peer, struct mb_header header, void **where);
void mb_stack_done(void *self, void *cookie, mb_status result);

/* ---- deliver.c ---- */

mb_status mb_stack_deliver(void *self, int peer, struct mb_header header, const void *data,
                           size_t len);

/* ---- window.c ---- */

/* What is in an mb_window_key. The fields after direct are for a direct window. */
struct mb_window_card {
    uint64_t window;
    int32_t owner;
    bool direct;
    bool allocated;
    /* The link that carries every rank's atomics, as a device's may not mix with a processor's.
     * With 0 they are processors': the origin's where it is mapped, and else the owner's. */
    uint8_t atomics_link;
    uint64_t address;
    uint64_t length;
    struct mb_region regions[MB_STACK_LINKS]; /* empty where a link has not published it */
    int32_t pid;                              /* these three find an allocated window */
    int32_t fd;
    uint64_t file_offset;
    uint64_t alignment;
};

struct mb_remote {
    struct mb_window_card card;
    struct mb_list node;
    bool direct;  /* as mb_remote_is_direct() says */
    bool to_map;  /* at the first access */
    bool at_hand; /* it is in this process, at base */
    bool by_link; /* the link that reaches the owner has published it */
    uintptr_t base;
};

mb_status mb_stack_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                               mb_window **window);
mb_status mb_stack_window_open_direct(void *self, void *base, size_t len, unsigned flags,
                                      struct mb_window_key *key, mb_window **window);
mb_status mb_stack_window_allocate(void *self, size_t len, size_t alignment, unsigned flags,
                                   void **base, struct mb_window_key *key, mb_window **window);
void mb_stack_window_close(void *self, mb_window *window);
mb_status mb_stack_remote_open(void *self, int rank, const struct mb_window_key *key,
                               mb_remote **remote);
void mb_stack_remote_close(void *self, mb_remote *remote);
mb_status mb_stack_remote_map(void *self, mb_remote *remote, void **base);
void *mb_stack_remote_address(void *self, mb_remote *remote);
bool mb_stack_remote_is_direct(void *self, const mb_remote *remote);

/* Close every window and remote, while the links are open. */
void mb_windows_close_all(struct mb_stack *stack);

/* ---- rma.c ---- */

mb_status mb_stack_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                       mb_counter *counter);
mb_status mb_stack_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                       mb_counter *counter);
mb_status mb_stack_access_runs(void *self, mb_remote *remote, bool put, const struct mb_run *runs,
                               size_t count, mb_counter *counter);
mb_status mb_stack_atomic(void *self, mb_remote *remote, size_t offset,
                          const struct mb_access *access, mb_counter *counter);

/* Send PUT, GET or ATOMIC, or leave the access to the link. False if it has to wait. */
bool mb_rma_start(struct mb_stack *stack, mb_request *req);
bool mb_rma_hand_to_link(struct mb_stack *stack, mb_request *req);
void mb_rma_done(struct mb_stack *stack, mb_request *req, mb_status result);

/* Have the accesses that peers have begun on a window touch nothing more, and end as refused. */
void mb_rma_refuse_all(struct mb_stack *stack, const mb_window *window);
mb_status mb_rma_on_atomic(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                           const void *data, size_t len);
mb_status mb_rma_on_access(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                           const void *data, size_t len);

#endif
