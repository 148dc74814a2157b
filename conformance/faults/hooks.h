/* What a planted fault is written with: the points where it may step in, and the sound behaviour
 * that it can fall back on. All of it runs under the layer's lock. */
#ifndef MB_CONFORMANCE_FAULTS_HOOKS_H
#define MB_CONFORMANCE_FAULTS_HOOKS_H

#include "impl/util/list.h"
#include <matchbench/transport.h>
#include <pthread.h>

enum mb_fault_call {
    MB_CALL_SEND = 1 << 0,
    MB_CALL_SSEND = 1 << 1,
    MB_CALL_RECV = 1 << 2,
    MB_CALL_TAKE = 1 << 3, /* the receive of a claimed message */
    MB_CALL_PROBE = 1 << 4,
    MB_CALL_CLAIM = 1 << 5,
    MB_CALL_PUT = 1 << 6,
    MB_CALL_GET = 1 << 7,
    MB_CALL_SENDS = MB_CALL_SEND | MB_CALL_SSEND,
    MB_CALL_RECVS = MB_CALL_RECV | MB_CALL_TAKE,
    MB_CALL_LOOKS = MB_CALL_PROBE | MB_CALL_CLAIM,
};

/* Which calls reach the start, finish, sight and access hooks. A zero sets no condition. The
 * length is the buffer's at the start, and the message's once that is known. */
struct mb_fault_when {
    unsigned calls; /* a set of mb_fault_call */
    size_t from;
    size_t to;
    uint64_t every; /* only every nth of the calls that meet the other conditions */
};

/* A claimed message. */
struct mb_fault_message {
    struct mb_list node;
    mb_message *inner;
    uint32_t context;
    struct mb_envelope envelope;
};

/* A send or receive. */
struct mb_fault_op {
    struct mb_list node;
    enum mb_fault_call call;
    struct mb_key key;
    const struct iovec *iov; /* points at whole, unless the call was an iovec form */
    size_t count;
    size_t len;
    struct iovec whole;
    mb_message *claimed;
    mb_request *inner; /* NULL while it is held, and once it is done */
    uint64_t due;      /* if not 0, it is held until the layer has been polled so often */
    bool orphan;       /* no caller waits for it, so the layer frees it */
    bool done;
    struct mb_envelope envelope;
    void *copy; /* freed with the operation */
};

/* A probe or claim. */
struct mb_fault_look {
    enum mb_fault_call call;
    struct mb_key key;
    struct mb_envelope envelope;
    struct mb_fault_message *message; /* what a claim took */
};

/* A put or get. */
struct mb_fault_access {
    enum mb_fault_call call;
    mb_remote *remote;
    size_t offset;
    void *buf;
    size_t len;
    mb_counter *counter;
};

struct mb_fault_layer {
    const struct mb_fault *fault;
    struct mb_layer below;
    const struct mb_attr *attr;
    int rank;
    pthread_mutex_t lock;
    struct mb_list ops;     /* those that a caller waits for, oldest first */
    struct mb_list held;    /* those that have not been started below */
    struct mb_list orphans; /* those that go on with no caller */
    struct mb_list claimed; /* messages that a caller holds */
    struct mb_list stash;   /* claimed messages that receives and probes meet before all others */
    uint64_t polls;         /* calls of progress, test and inspect */
    uint64_t calls;         /* those that have met the fault's conditions */
    /* The rest is the fault's own, and starts as zero. */
    uint64_t count;
    struct mb_fault_look last;
    struct iovec kept; /* its memory is freed with the layer */
    const void *address;
};

/* A hook that returns a status stands in for the call. The others alter a result. */
struct mb_fault_hooks {
    mb_status (*start)(struct mb_fault_layer *layer, struct mb_fault_op *op);
    void (*finish)(struct mb_fault_layer *layer, struct mb_fault_op *op);
    mb_status (*cancel)(struct mb_fault_layer *layer, struct mb_fault_op *op);
    mb_status (*look)(struct mb_fault_layer *layer, struct mb_fault_look *look);
    void (*sight)(struct mb_fault_layer *layer, struct mb_fault_look *look); /* after a hit */
    mb_status (*discard)(struct mb_fault_layer *layer, struct mb_fault_message *message);
    mb_status (*access)(struct mb_fault_layer *layer, struct mb_fault_access *access);
    void (*close)(struct mb_fault_layer *layer);
};

/* Lay a fault's hooks over an endpoint. */
mb_status mb_fault_layer_plant(mb_ep *ep, const struct mb_fault *fault);

/* For a fault that changes a few operations and leaves the rest at their own cost: copy the
 * endpoint's operations to *sound, and put an altered copy in their place. */
mb_status mb_fault_alter(mb_ep *ep, struct mb_matcher_ops *sound,
                         void (*alter)(struct mb_matcher_ops *ops));

/* The sound form of each call. */
mb_status mb_fault_start(struct mb_fault_layer *layer, struct mb_fault_op *op);
mb_status mb_fault_cancel(struct mb_fault_layer *layer, struct mb_fault_op *op);
mb_status mb_fault_look(struct mb_fault_layer *layer, struct mb_fault_look *look);
mb_status mb_fault_discard(struct mb_fault_layer *layer, struct mb_fault_message *message);
mb_status mb_fault_access(struct mb_fault_layer *layer, struct mb_fault_access *access);

/* Whether a call meets the fault's conditions. It is counted if it does. */
bool mb_fault_strikes(struct mb_fault_layer *layer, enum mb_fault_call call, size_t len);

/* Accept an operation now, and start it after so many more polls. Returns MB_PENDING. */
mb_status mb_fault_hold(struct mb_fault_layer *layer, struct mb_fault_op *op, uint64_t polls);

/* Start the held operations that are due, or all of them, and free the finished orphans. */
void mb_fault_do_chores(struct mb_fault_layer *layer, bool all);

/* Make an orphan that does what op does, and takes over its request if it has one. With
 * own_bytes, it works on a copy of the buffer. Hold it or start it, unless it has a request. */
struct mb_fault_op *mb_fault_orphan(struct mb_fault_layer *layer, struct mb_fault_op *op,
                                    bool own_bytes);

/* End an operation with this result, whatever has become of it below. */
void mb_fault_end(struct mb_fault_layer *layer, struct mb_fault_op *op, mb_status result);

void mb_fault_op_free(struct mb_fault_op *op);

/* Point a send at a copy of its bytes, and return the copy. */
unsigned char *mb_fault_copy(struct mb_fault_op *op);

/* The byte of an operation's buffer at offset, which is below op->len. */
unsigned char *mb_fault_byte(const struct mb_fault_op *op, size_t offset);

/* Move every message that has arrived and fits key to the stash. Returns the newest that fits,
 * or NULL. */
struct mb_fault_message *mb_fault_stash_all(struct mb_fault_layer *layer, struct mb_key key);

/* The same, and put that newest one first in the stash. */
void mb_fault_promote_newest(struct mb_fault_layer *layer, struct mb_key key);

bool mb_fault_fits(struct mb_key key, const struct mb_fault_message *message);
bool mb_fault_longer_than(const struct mb_list *list, size_t count);

/* Zeroed memory. A rank that has none left aborts. */
void *mb_fault_alloc(size_t size);

#endif
