/* libmatchbench: tagged point-to-point messages on any target.
 *
 * One thread at a time may use an endpoint, unless it was opened with MB_OPEN_THREADS. An error
 * is a negative mb_status, and mb_last_error() then names its cause. Any call answers MB_ERR_ARG
 * for an argument outside the endpoint's mb_attr, and MB_ERR_UNSUPPORTED where the target lacks
 * the capability. Put and get are in <matchbench/rma.h>, collectives in <matchbench/coll.h>. */
#ifndef MATCHBENCH_H
#define MATCHBENCH_H

#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MB_API __attribute__((visibility("default")))

typedef enum mb_status {
    MB_OK = 0,
    MB_PENDING = 1,           /* started, and not finished yet */
    MB_NO_MATCH = 2,          /* a probe found nothing */
    MB_ERR_AGAIN = -1,        /* nothing was done: call mb_progress(), then retry */
    MB_ERR_ARG = -2,          /* a wrong argument or setting */
    MB_ERR_NOMEM = -3,        /* out of memory */
    MB_ERR_SYSTEM = -4,       /* a system call failed */
    MB_ERR_UNSUPPORTED = -5,  /* the target lacks the capability */
    MB_ERR_TRUNCATED = -6,    /* the message was longer than the buffer */
    MB_ERR_CANCELLED = -7,    /* mb_cancel() took effect */
    MB_ERR_PEER = -8,         /* the other rank is gone */
    MB_ERR_TRANSPORT = -9,    /* the library or device reported some other failure */
    MB_ERR_RANGE = -10,       /* a put or get fell outside its window */
    MB_ERR_UNAVAILABLE = -11, /* the target cannot run here: no module, provider or device */
} mb_status;

typedef struct mb_ep mb_ep;           /* one rank's connection to all the ranks of a job */
typedef struct mb_request mb_request; /* a send or receive in flight */
typedef struct mb_message mb_message; /* a message taken out of matching by mb_claim() */

#define MB_MAX_RANKS 65536
#define MB_ANY_SOURCE (-1)
#define MB_ANY_TAG UINT64_MAX
#define MB_LENGTH_UNKNOWN SIZE_MAX

/* Where a message goes, or which messages a receive or probe takes. */
struct mb_key {
    uint64_t tag;     /* at most max_tag; a receive or probe may give MB_ANY_TAG */
    uint32_t context; /* at most max_context; never open */
    int32_t rank;     /* the other rank; a receive or probe may give MB_ANY_SOURCE */
};

static inline struct mb_key mb_key_of(uint32_t context, int rank, uint64_t tag)
{
    struct mb_key key = {tag, context, rank};
    return key;
}

/* What a receive got or a probe saw. A finished send or a cancelled receive sets only error. */
struct mb_envelope {
    uint64_t tag;
    size_t length;      /* bytes put in the buffer; from a probe, the whole length */
    size_t full_length; /* bytes sent; after a truncation it may be MB_LENGTH_UNKNOWN */
    int source;
    mb_status error;
};

enum mb_capability {
    MB_CAP_ORDER = 1 << 0,      /* sends to one peer match in call order */
    MB_CAP_ANY_SOURCE = 1 << 1, /* MB_ANY_SOURCE */
    MB_CAP_ANY_TAG = 1 << 2,    /* MB_ANY_TAG */
    MB_CAP_PROBE = 1 << 3,      /* mb_probe() */
    MB_CAP_CLAIM = 1 << 4,      /* mb_claim() and mb_message_recv() */
    MB_CAP_DISCARD = 1 << 5,    /* mb_message_discard() */
    MB_CAP_CANCEL = 1 << 6,     /* mb_cancel() of a receive */
    MB_CAP_SSEND = 1 << 7,      /* mb_ssend() */
    MB_CAP_IOVEC = 1 << 8,      /* the iovec forms */
    MB_CAP_SELF = 1 << 9,       /* a rank may send to itself */
    MB_CAP_THREADS = 1 << 10,   /* MB_OPEN_THREADS is offered */
    MB_CAP_RMA = 1 << 11,       /* put and get */
    MB_CAP_CHAIN = 1 << 12,     /* the device takes a batch of sends as one list of work requests */
};

/* Whose specification a target answers to. */
enum mb_family {
    MB_FAMILY_REFERENCE, /* this stack, over any link */
    MB_FAMILY_MPI,
    MB_FAMILY_LIBFABRIC,
    MB_FAMILY_UCX,
    MB_FAMILY_OTHER,
};

/* Where a buffer lies. To hand over device memory, take a GPU before mb_open(), or set MB_GPU. */
enum mb_memory_kind {
    MB_MEMORY_HOST,
    MB_MEMORY_CUDA,
    MB_MEMORY_CUDA_MANAGED,
    MB_MEMORY_CUDA_PINNED, /* host memory, which every target takes */
    MB_MEMORY_ROCM,
};

#define MB_MAX_EDGES 8

/* What an open endpoint is and can do. Later releases add fields at the end only, and one that
 * the target does not know is zero. */
struct mb_attr {
    uint64_t capabilities; /* as the target advertises them: a set of mb_capability */
    uint64_t max_tag;
    uint32_t max_context;
    enum mb_family family;
    size_t max_message;
    size_t max_iov;             /* entries in one iovec call */
    size_t edges[MB_MAX_EDGES]; /* last size of each protocol that it declares; unused are 0 */
    char library[64];           /* such as "libfabric" */
    char version[128];          /* of the library as loaded */
    char file[512];             /* the library file as loaded */
    char device[128];           /* the interface or "DEVICE:PORT" that is used; "" if none */
    char notes[512];            /* choices made at start-up, as "name=value name=value" */
    uint64_t memory_kinds;      /* that it takes for data: 1 << each mb_memory_kind */
    char gpu_support[256];      /* what the library says of device memory */
};

/* Who the ranks are, for a caller that starts them itself. */
struct mb_runtime {
    size_t size; /* sizeof(struct mb_runtime) */
    int rank;
    int ranks;
    void *context;
    /* Blocks until every rank has given len bytes, then leaves them in all, in rank order. */
    mb_status (*allgather)(void *context, const void *mine, size_t len, void *all);
};

enum mb_open_flag {
    MB_OPEN_THREADS = 1 << 0, /* any thread may make any call at any time */
};

/* Start from MB_CONFIG_INIT; a field left at zero takes its default. */
struct mb_config {
    size_t size;                      /* sizeof(struct mb_config) */
    const char *target;               /* default: $MB_TARGET, or "auto" */
    const char *device;               /* default: $MB_DEVICE, or the target's choice */
    const struct mb_runtime *runtime; /* default: `matchbench run`, PMIx, or one rank alone */
    uint64_t flags;                   /* a set of mb_open_flag */
};
#define MB_CONFIG_INIT                                                                             \
    {                                                                                              \
        sizeof(struct mb_config), NULL, NULL, NULL, 0                                              \
    }

/* The library's version, as "MAJOR.MINOR.PATCH". */
MB_API const char *mb_version(void);

/* A fixed short text for a status. */
MB_API const char *mb_status_name(mb_status status);

/* The cause of this thread's latest error. It is valid until the thread's next call. */
MB_API const char *mb_last_error(void);

/* The word for one capability in records and profiles, or NULL if there is no such bit. */
MB_API const char *mb_capability_name(uint64_t capability);

/* Open an endpoint. Every rank of the job calls this, with the same target. config may be NULL.
 * config->runtime must outlive the endpoint.
 *   MB_ERR_ARG          no such target, or a bad setting
 *   MB_ERR_UNAVAILABLE  the target cannot run on this machine */
MB_API mb_status mb_open(const struct mb_config *config, mb_ep **ep);

/* Close an endpoint and free its requests and messages. Sends that have completed still reach
 * their receivers; operations still in flight are abandoned. The reference stack does not wait
 * for other ranks to close; an MPI library does. ep may be NULL. */
MB_API void mb_close(mb_ep *ep);

MB_API int mb_ep_rank(const mb_ep *ep);
MB_API int mb_ep_ranks(const mb_ep *ep);

/* The host that a rank runs on, numbered from 0 in order of lowest rank; -1 for no such rank. */
MB_API int mb_ep_host(const mb_ep *ep, int rank);

/* Valid until mb_close(). */
MB_API const struct mb_attr *mb_ep_attr(const mb_ep *ep);

/* Start a send. Sends to one peer in one context match in call order. buf may be NULL when len
 * is 0.
 *   MB_OK         done: buf may be reused, *req is untouched
 *   MB_PENDING    in flight: leave buf alone until *req completes
 *   MB_ERR_AGAIN  nothing was sent; the reference stack queues instead, and never answers this
 *   MB_ERR_PEER   the peer is gone */
MB_API mb_status mb_send(mb_ep *ep, struct mb_key to, const void *buf, size_t len,
                         mb_request **req);

/* As mb_send(), but it completes only after a receive has matched it. */
MB_API mb_status mb_ssend(mb_ep *ep, struct mb_key to, const void *buf, size_t len,
                          mb_request **req);

/* The iovec forms. The list, like the buffers, must stay as it is until the request completes.
 * Entries may be empty, and the two sides' lists need not be cut alike. */
MB_API mb_status mb_sendv(mb_ep *ep, struct mb_key to, const struct iovec *iov, size_t count,
                          mb_request **req);
MB_API mb_status mb_ssendv(mb_ep *ep, struct mb_key to, const struct iovec *iov, size_t count,
                           mb_request **req);

/* Post a receive. It takes the earliest waiting message that fits, and a message that arrives
 * goes to the earliest posted receive that it fits.
 *   MB_PENDING    posted: *req is set, and may be complete already
 *   MB_ERR_AGAIN  nothing was posted; the reference stack never answers this */
MB_API mb_status mb_recv(mb_ep *ep, struct mb_key from, void *buf, size_t len, mb_request **req);
MB_API mb_status mb_recvv(mb_ep *ep, struct mb_key from, const struct iovec *iov, size_t count,
                          mb_request **req);

/* count blocks of one length, which start stride bytes apart. */
struct mb_vector {
    void *base;
    size_t block;
    ptrdiff_t stride;
    size_t count;
};

/* As mb_sendv() and mb_recvv(), with no list to build and no limit on the blocks. *vector must stay
 * as it is until the request completes. These two are the reference stack's alone. */
MB_API mb_status mb_send_vector(mb_ep *ep, struct mb_key to, const struct mb_vector *vector,
                                mb_request **req);
MB_API mb_status mb_recv_vector(mb_ep *ep, struct mb_key from, const struct mb_vector *vector,
                                mb_request **req);

/* Send or receive, and return when it is over, with a result as from mb_wait(). */
MB_API mb_status mb_send_wait(mb_ep *ep, struct mb_key to, const void *buf, size_t len);
MB_API mb_status mb_recv_wait(mb_ep *ep, struct mb_key from, void *buf, size_t len,
                              struct mb_envelope *envelope);

/* Make progress once and look at a request. envelope may be NULL. Every result but MB_PENDING
 * frees the request, fills *envelope, and is the same as envelope->error.
 *   MB_PENDING        not finished
 *   MB_OK             finished
 *   MB_ERR_TRUNCATED  the buffer holds the start of a longer message
 *   MB_ERR_CANCELLED  cancelled: the buffer is untouched
 *   MB_ERR_PEER       the peer went before it finished */
MB_API mb_status mb_test(mb_ep *ep, mb_request *req, struct mb_envelope *envelope);

/* As mb_test(), but it never frees the request, and need not make progress. */
MB_API mb_status mb_inspect(mb_ep *ep, mb_request *req, struct mb_envelope *envelope);

/* As mb_test(), but it returns only when the request has finished. */
MB_API mb_status mb_wait(mb_ep *ep, mb_request *req, struct mb_envelope *envelope);

/* Wait for count requests and free them all. A NULL entry is passed over, and its envelope is
 * left alone. envelopes may be NULL. Returns MB_OK, or the error of the first that failed. */
MB_API mb_status mb_wait_all(mb_ep *ep, mb_request *const *reqs, size_t count,
                             struct mb_envelope *envelopes);

/* Ask to cancel a request, which must still be tested or waited for: it ends either with
 * MB_ERR_CANCELLED or as if it had not been cancelled. The reference stack cancels a receive
 * that has not matched, and a send that has neither matched nor completed; for the latter the
 * receiver may have to make progress. */
MB_API mb_status mb_cancel(mb_ep *ep, mb_request *req);

/* Make progress and look for the message that a receive posted now would take.
 *   MB_OK        *envelope describes it, and it stays where it is
 *   MB_NO_MATCH  none has arrived */
MB_API mb_status mb_probe(mb_ep *ep, struct mb_key from, struct mb_envelope *envelope);

/* As mb_probe(), but a hit takes the message out of matching. Give *message to exactly one of
 * the three calls below; after MB_ERR_AGAIN from one of them it is still the caller's. */
MB_API mb_status mb_claim(mb_ep *ep, struct mb_key from, struct mb_envelope *envelope,
                          mb_message **message);

/* Receive a claimed message. Results are those of mb_recv(). */
MB_API mb_status mb_message_recv(mb_ep *ep, mb_message *message, void *buf, size_t len,
                                 mb_request **req);
MB_API mb_status mb_message_recvv(mb_ep *ep, mb_message *message, const struct iovec *iov,
                                  size_t count, mb_request **req);

/* Drop a claimed message. Its send completes as if it had been received. */
MB_API mb_status mb_message_discard(mb_ep *ep, mb_message *message);

/* Move whatever can move, without blocking. Returns 0 if the target saw nothing happen. */
MB_API unsigned mb_progress(mb_ep *ep);

/* Call this after each fruitless poll of a loop, with *polls at 0 when the loop starts and again
 * whenever something happens. It gives the processor away when others are waiting for it. */
MB_API void mb_relax(const mb_ep *ep, unsigned *polls);

#ifdef __cplusplus
}
#endif
#endif
