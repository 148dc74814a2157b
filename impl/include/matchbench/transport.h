/* For authors of transports. A transport is a link, which moves packets in order for the
 * reference stack to match, or a matcher, which does its own matching. A shared object offers
 * one by defining mb_transport_entry. Each table starts with its size and grows only at its
 * end, and an operation that a table leaves out answers MB_ERR_UNSUPPORTED. */
#ifndef MATCHBENCH_TRANSPORT_H
#define MATCHBENCH_TRANSPORT_H

#include <matchbench.h>
#include <matchbench/rma.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises only if a table ever changes other than by growing. */
#define MB_TRANSPORT_ABI 1

/* Record the cause for mb_last_error(), and return status. mb_last_error() may be an argument. */
MB_API mb_status mb_fail(mb_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

/* An environment variable that tunes a transport. Lists of them end with a NULL name. */
struct mb_setting {
    const char *name;     /* such as "MB_TCP_TIMEOUT" */
    const char *fallback; /* the default, as a user would type it */
    const char *help;     /* one line */
};

/* The value in the environment, or the default. */
MB_API const char *mb_setting_text(const struct mb_setting *setting);

/* The value as a number, which may end in K, M or G. MB_ERR_ARG if it is not in min..max. */
MB_API mb_status mb_setting_number(const struct mb_setting *setting, uint64_t min, uint64_t max,
                                   uint64_t *value);

/* The value's index in choices, which end with NULL. MB_ERR_ARG if it is none of them. */
MB_API mb_status mb_setting_choice(const struct mb_setting *setting, const char *const *choices,
                                   unsigned *index);

#define MB_SECRET_BYTES 32

/* What a transport is told when it opens. It is valid until the transport closes. */
struct mb_setup {
    size_t size;
    int rank;
    int ranks;
    int hosts;
    const int *host;      /* for each rank, its host's number; a network namespace is a host */
    const char *argument; /* what follows the colon in the target's name, or "" */
    const char *device;   /* the device that the user chose, or "" */
    uint64_t flags;       /* a set of mb_open_flag; a link is never called by two threads at once */
    bool crowded;         /* this host has more ranks than processors for them */
    unsigned char secret[MB_SECRET_BYTES]; /* random, and the same on every rank */
    const struct mb_runtime *runtime;      /* use it through mb_setup_allgather() */
    size_t attr_room;                      /* use it through MB_ATTR_HAS() */
    uint64_t memory_kinds; /* as in mb_attr: those that the program may have, beside the host's */
};

/* Whether open may write this field of its mb_attr or mb_link_attr. Ask before writing one that
 * was added after release 1.0, since an older library may have no room for it. */
#define MB_ATTR_HAS(setup, attr, field)                                                            \
    ((setup)->size > offsetof(struct mb_setup, attr_room) &&                                       \
     (size_t)((const char *)(&(attr)->field + 1) - (const char *)(attr)) <= (setup)->attr_room)

/* Swap len bytes with every rank, during open only. All ranks must make the same calls. */
MB_API mb_status mb_setup_allgather(const struct mb_setup *setup, const void *mine, size_t len,
                                    void *all);

/* Agree on how a step of open went: MB_OK if it is MB_OK on every rank. Otherwise every rank gets
 * an error, with the cause from a rank that failed. Call it before each mb_setup_allgather() that
 * a failed rank would not reach. */
MB_API mb_status mb_setup_agree(const struct mb_setup *setup, mb_status mine);

/* Set attr->file to the shared object that holds address. */
MB_API void mb_attr_set_file(struct mb_attr *attr, const void *address);

/* Count one finished put or get. Any thread may call this. For a failure, call mb_fail() first:
 * the counter keeps its cause. */
MB_API void mb_counter_add(mb_counter *counter, mb_status result);

enum mb_access_kind { MB_ACCESS_PUT, MB_ACCESS_GET, MB_ACCESS_FETCH_ADD, MB_ACCESS_COMPARE_SWAP };

/* One access to a window. An atomic is 8 bytes long, and leaves the word's old value at local. */
struct mb_access {
    enum mb_access_kind kind;
    void *local;
    size_t length;
    uint64_t operand;  /* the addend, or the desired value */
    uint64_t expected; /* for MB_ACCESS_COMPARE_SWAP */
};

/* ---- Links ---- */

/* The stack's part of a packet. A link carries it unchanged; kind is always below 128. */
struct mb_header {
    uint64_t word;
    uint32_t context;
    uint32_t kind;
};

/* How a link calls the stack: only from inside its progress operation. The stack does not call
 * the link from inside these. */
struct mb_link_sink {
    size_t size;
    void *stack;
    /* Hand over the next packet from peer; data need last only for the call. An error means that
     * the packet is corrupt: deliver nothing more from that peer, and call lost(). */
    mb_status (*deliver)(void *stack, int peer, struct mb_header header, const void *data,
                         size_t len);
    /* Ask where the next payload with this header belongs. Returns how many bytes may be written
     * at *where, or 0. The payload of such a packet may be delivered in any number of pieces, each
     * with the same header, and a piece that is delivered at *where is not copied again. */
    size_t (*place)(void *stack, int peer, struct mb_header header, void **where);
    /* End a send_bulk, read or access that answered MB_PENDING. */
    void (*done)(void *stack, void *cookie, mb_status result);
    /* Say, once, that peer is dead, cut off or closed. Deliver what it sent first, and end its
     * pending operations through done() first. The link touches none of their buffers after. */
    void (*lost)(void *stack, int peer, const char *cause);
};

/* A link that polls memory can spare the stack most of its calls to progress. The stack may leave a
 * call out while each word is as seen and *bell is 0, and counts polls down each time. At 0 it
 * calls. The link may change any field whenever the stack has called it. */
struct mb_link_lull {
    const void *words[2]; /* each an atomic uint32_t */
    uint64_t seen[2];     /* the first is MB_LULL_NEVER while there is work to do */
    const void *bell;     /* an atomic uint64_t */
    int64_t polls;
};
#define MB_LULL_NEVER UINT64_MAX

/* A third word for a lull to watch, likewise. */
struct mb_link_word {
    const void *word;
    uint64_t seen;
};

/* What a link declares when it opens. The stack zeroes it first. It grows only at its end. */
struct mb_link_attr {
    size_t max_packet;  /* the largest payload of one send; at least 1024 */
    size_t eager_limit; /* longer messages go by rendezvous; at most 1 MiB */
    size_t inline_size; /* if not 0, the largest payload on the link's shortest path */
    size_t read_from;   /* rendezvous uses read from this length, and packets below it */
    bool free_expose;   /* expose holds no resource, so a send may expose before it is matched */
    bool chains;        /* a batch becomes one list of work requests on the device */
    char device[128];   /* as in mb_attr */
    char notes[256];    /* as in mb_attr */
    struct mb_link_lull *lull; /* may be NULL; valid until close */
    bool maps_windows;         /* peers on this host may map allocated windows, and bypass it */
    bool atomics;              /* access takes atomics, for any rank: the caller itself too */
    /* Up to 128 KiB, the stack times rendezvous against packets that are sent before the match, and
     * takes the quicker. Either way, a send above eager_limit finishes only once it is matched. */
    bool races_packets;
    struct mb_link_word *lull_also; /* may be NULL; valid until close */
};

/* What else the two ranks of a read have to copy. */
enum mb_outlook {
    MB_OUTLOOK_MORE_READS = 1 << 0, /* this rank has further reads to begin */
    MB_OUTLOOK_PEER_READS = 1 << 1, /* the peer has yet to fetch a long message from this rank */
};

/* Memory that a peer may read, or with publish also write. */
struct mb_region {
    uint64_t address; /* the peer adds offsets to this */
    uint64_t length;
    uint64_t key;
};

/* Most entries in the iovec of one sendv. */
#define MB_LINK_MAX_IOV 32

/* A link needs open, close, sendv and progress. The stack never gives it the rank's own number
 * as a peer, nor a peer that it has reported lost. */
struct mb_link_ops {
    size_t size;
    /* Every rank opens at once. sink is valid until close. */
    mb_status (*open)(const struct mb_setup *setup, const struct mb_link_sink *sink,
                      struct mb_link_attr *attr, void **link);
    /* See to it that accepted packets still arrive, within a bounded time, and free everything.
     * It must not call the sink, and must not wait for peers to close. */
    void (*close)(void *link);
    /* Send one packet, whose len bytes of payload are spread over iov.
     *   MB_OK         accepted: the buffers may be reused, and the packet is on its way even if
     *                 this rank makes no further call
     *   MB_ERR_AGAIN  no credit, fragment or connection yet: the stack queues it for that peer and
     *                 retries after progress. Answer this too for a peer about to be lost() */
    mb_status (*sendv)(void *link, int peer, struct mb_header header, const struct iovec *iov,
                       size_t count, size_t len);
    /* Deliver what has arrived and reclaim credits. Returns 0 if nothing happened. */
    unsigned (*progress)(void *link);
    /* sendv for one buffer, where that is faster. */
    mb_status (*send)(void *link, int peer, struct mb_header header, const void *data, size_t len);
    /* Send any length from the caller's buffer, cut into packets that all carry header, in order
     * with other sends. MB_OK, MB_PENDING until done(cookie), or MB_ERR_AGAIN. */
    mb_status (*send_bulk)(void *link, int peer, struct mb_header header, const void *data,
                           size_t len, void *cookie);
    /* Let peer read data, until conceal(*handle). region->length may come back shorter than len.
     *   MB_ERR_AGAIN        no room until something is concealed
     *   MB_ERR_UNSUPPORTED  this memory cannot be exposed
     * After either, the stack offers what it has exposed so far, or else sends packets.
     * Exposed memory must never use up what read needs, or two ranks would wait for each other. */
    mb_status (*expose)(void *link, int peer, const void *data, size_t len,
                        struct mb_region *region, void **handle);
    void (*conceal)(void *link, void *handle);
    /* Copy all of from, which is part of a region that peer exposed, to into. The link registers
     * into and splits the copy as its device needs. MB_OK, MB_PENDING until done(cookie), or
     * MB_ERR_AGAIN. After MB_ERR_UNSUPPORTED, here or through done(), the stack gets the rest of
     * the message in packets. */
    mb_status (*read)(void *link, int peer, const struct mb_region *from, void *into, void *cookie);
    /* Sends between batch(true) and batch(false) may be held until the latter. */
    void (*batch)(void *link, bool begin);
    /* The stack now waits on peer, to which it may never have sent: notice if that peer dies. */
    void (*watch)(void *link, int peer);
    /* Let every peer access all of a direct window, until withdraw(*handle), which is optional.
     * After an error the window is served in packets. */
    mb_status (*publish)(void *link, void *base, size_t len, struct mb_region *region,
                         void **handle);
    void (*withdraw)(void *link, void *handle);
    /* Carry out an access on at, which is part of a region that peer published, and has its
     * length. A put is done when its bytes are in the peer's memory. Results are as for read,
     * but packets cannot stand in for an atomic, which then fails. */
    mb_status (*access)(void *link, int peer, const struct mb_region *at,
                        const struct mb_access *access, void *cookie);
    /* Put or get runs that lie within a published region, at once. Returns how many of the first
     * are done; the stack gives the rest to access. */
    size_t (*access_runs)(void *link, int peer, const struct mb_region *region, bool put,
                          const struct mb_run *runs, size_t count);
    /* A hint for the reads that follow, as a set of mb_outlook, to a link that copies with both
     * ranks' processors. */
    void (*foresee)(void *link, unsigned outlook);
    /* Wait a few microseconds at most for peer's next packet. If it has this header and at most
     * room bytes, copy them instead of delivering it, and return how many. Else leave it for
     * progress, and return MB_NOT_TAKEN; also do that now and then, so that progress is called. */
    size_t (*take)(void *link, int peer, struct mb_header wanted, void *into, size_t room);
};
#define MB_NOT_TAKEN SIZE_MAX

/* ---- Matchers ---- */

/* Each operation has the contract of the public call of its name, with self for the endpoint.
 * Arguments and capabilities have been checked. The matcher chooses what mb_request, mb_message,
 * mb_window and mb_remote point to. It needs open, close, send, recv, test, inspect and progress.
 * With MB_OPEN_THREADS, calls come from several threads at once. */
struct mb_matcher_ops {
    size_t size;
    /* Fill attr, which is zeroed. The upper half of its contexts is then kept for the stack's own
     * traffic, so max_context must be at least 1. */
    mb_status (*open)(const struct mb_setup *setup, struct mb_attr *attr, void **self);
    void (*close)(void *self);
    unsigned (*progress)(void *self);
    mb_status (*send)(void *self, struct mb_key to, const void *buf, size_t len, mb_request **req);
    mb_status (*ssend)(void *self, struct mb_key to, const void *buf, size_t len, mb_request **req);
    mb_status (*sendv)(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                       mb_request **req);
    mb_status (*ssendv)(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                        mb_request **req);
    mb_status (*recv)(void *self, struct mb_key from, void *buf, size_t len, mb_request **req);
    mb_status (*recvv)(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                       mb_request **req);
    mb_status (*test)(void *self, mb_request *req, struct mb_envelope *envelope);
    mb_status (*inspect)(void *self, mb_request *req, struct mb_envelope *envelope);
    mb_status (*cancel)(void *self, mb_request *req);
    mb_status (*probe)(void *self, struct mb_key from, struct mb_envelope *envelope);
    mb_status (*claim)(void *self, struct mb_key from, struct mb_envelope *envelope,
                       mb_message **message);
    mb_status (*message_recv)(void *self, mb_message *message, void *buf, size_t len,
                              mb_request **req);
    mb_status (*message_recvv)(void *self, mb_message *message, const struct iovec *iov,
                               size_t count, mb_request **req);
    mb_status (*message_discard)(void *self, mb_message *message);

    /* A library's own blocking calls. Where they are absent, or ranks must share processors, or
     * collectives are waiting for progress, the endpoint loops over test instead. */
    mb_status (*wait)(void *self, mb_request *req, struct mb_envelope *envelope);
    mb_status (*wait_all)(void *self, mb_request *const *reqs, size_t count,
                          struct mb_envelope *envelopes);
    mb_status (*send_wait)(void *self, struct mb_key to, const void *buf, size_t len);
    mb_status (*recv_wait)(void *self, struct mb_key from, void *buf, size_t len,
                           struct mb_envelope *envelope);

    mb_status (*window_open)(void *self, void *base, size_t len, struct mb_window_key *key,
                             mb_window **window);
    void (*window_close)(void *self, mb_window *window);
    mb_status (*remote_open)(void *self, int rank, const struct mb_window_key *key,
                             mb_remote **remote);
    void (*remote_close)(void *self, mb_remote *remote);
    mb_status (*put)(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                     mb_counter *counter);
    mb_status (*get)(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                     mb_counter *counter);

    /* As a link's batch. */
    void (*batch)(void *self, bool begin);
    /* A table of further operations, known by name to those who use it, or NULL. */
    const void *(*extension)(void *self, const char *name);

    mb_status (*window_open_direct)(void *self, void *base, size_t len, unsigned flags,
                                    struct mb_window_key *key, mb_window **window);
    mb_status (*window_allocate)(void *self, size_t len, size_t alignment, unsigned flags,
                                 void **base, struct mb_window_key *key, mb_window **window);
    mb_status (*remote_map)(void *self, mb_remote *remote, void **base);
    bool (*remote_is_direct)(void *self, const mb_remote *remote);
    /* mb_put_runs() and mb_get_runs(). */
    mb_status (*access_runs)(void *self, mb_remote *remote, bool put, const struct mb_run *runs,
                             size_t count, mb_counter *counter);
    /* mb_fetch_add() and mb_compare_swap(). */
    mb_status (*atomic)(void *self, mb_remote *remote, size_t offset,
                        const struct mb_access *access, mb_counter *counter);
    void *(*remote_address)(void *self, mb_remote *remote);
    mb_status (*send_vector)(void *self, struct mb_key to, const struct mb_vector *vector,
                             mb_request **req);
    mb_status (*recv_vector)(void *self, struct mb_key from, const struct mb_vector *vector,
                             mb_request **req);
};

/* ---- Offering a transport ---- */

/* Told of one target: why_not is NULL if it can run here. */
typedef void mb_found_fn(void *context, const char *target, const char *why_not);

struct mb_transport {
    size_t size;  /* sizeof(struct mb_transport) */
    uint32_t abi; /* MB_TRANSPORT_ABI */
    const char *name;
    const struct mb_link_ops *link; /* exactly one of these two */
    const struct mb_matcher_ops *matcher;
    const struct mb_setting *settings; /* may be NULL */
    /* List this transport's targets on this machine. If NULL, name is its one target. */
    void (*discover)(mb_found_fn *found, void *context);
};

/* What a plug-in defines. */
MB_API extern const struct mb_transport mb_transport_entry;

/* ---- For tools ---- */

/* List the targets of every built-in transport and module. MPI libraries are not among them. */
MB_API void mb_targets_list(mb_found_fn *found, void *context);

/* Whether mb_open() knows this target's transport and can load it; MB_ERR_ARG for an unknown
 * name or a file that is no plug-in, MB_ERR_UNAVAILABLE for a module that is absent. */
MB_API mb_status mb_target_check(const char *target);

/* List the settings of the stack, and of every transport that loads. */
MB_API void mb_settings_list(void (*found)(void *context, const struct mb_setting *setting),
                             void *context);

/* The extension table of the topmost layer or matcher that has one by this name, or NULL. Its
 * operations take *self as their first argument. */
MB_API const void *mb_ep_extension(mb_ep *ep, const char *name, void **self);

/* The matcher under an endpoint, with every absent operation filled in but the blocking ones. */
struct mb_layer {
    const struct mb_matcher_ops *ops;
    void *self;
};

/* Put a layer between the public calls and the endpoint's matcher, before the endpoint is used.
 * ops->open is not called. An operation that ops leaves out is unsupported, as in any table.
 * *below is what the layer wraps, and its close must close that. */
MB_API mb_status mb_ep_wrap(mb_ep *ep, const struct mb_matcher_ops *ops, void *self,
                            struct mb_layer *below);

#ifdef __cplusplus
}
#endif
#endif
