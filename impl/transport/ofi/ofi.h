/* The matcher over libfabric's tagged interface. Each public call becomes one libfabric call, and
 * each result is what the provider reported, right or wrong. */
#ifndef MB_OFI_H
#define MB_OFI_H

#include "impl/transport/ofi/direct.h"
#include "impl/transport/ofi/layout.h"
#include "impl/transport/ofi/port.h"
#include "impl/transport/ofi/raw.h"
#include "impl/util/gpu/gpu.h"
#include "impl/util/list.h"
#include "impl/util/pool.h"
#include <pthread.h>
#include <rdma/fi_tagged.h>

/* The registrations of one operation's buffers, or of a window. */
struct mb_ofi_pins {
    struct mb_list link;
    size_t count;
    void **descriptors; /* one for each region */
    struct fid_mr *regions[];
};

enum mb_ofi_kind {
    MB_OFI_KIND_SEND, /* or anything else whose completion is only a result */
    MB_OFI_KIND_RECV,
    MB_OFI_KIND_PEEK,
    MB_OFI_KIND_ACCESS, /* a put or get: nobody tests it, so its completion frees it */
};

/* What a peek asked for. */
struct mb_ofi_peeked {
    fi_addr_t address;
    uint64_t bits;
    uint64_t ignore;
};

/* What mb_request and mb_message point to, and the context of every operation. */
struct mb_ofi_request {
    struct fi_context2 context; /* the provider's, until the completion */
    struct fi_cq_tagged_entry entry;
    size_t overflow; /* with an error: the bytes that did not fit */
    int error;       /* libfabric's number, made positive; 0 for success */
    int provider_error;
    enum mb_ofi_kind kind;
    atomic_bool done;
    struct mb_ofi_pins *pins;    /* NULL unless mb_ofi_must_pin() */
    mb_counter *counter;         /* for an access */
    struct mb_ofi_peeked peeked; /* for a claim */
};

struct mb_ofi {
    struct mb_ofi_port port;
    struct mb_ofi_layout layout;
    struct mb_ofi_claims claims;
    const struct mb_setup *setup;
    struct mb_gpu *gpu;        /* NULL unless FI_HMEM was wanted and is offered */
    enum fi_progress progress; /* as asked for */
    uint64_t own_source;       /* this rank in the match bits */
    uint64_t answer_ns;        /* how long a peek or discard may go unanswered */
    bool source_in_data;       /* directed receives and CQ data carry the source */
    bool registers_local;      /* FI_MR_LOCAL */
    bool offers_threads;       /* FI_THREAD_SAFE */
    bool offers_self;          /* FI_LOCAL_COMM */
    bool threads;              /* whether lock is used */
    char spare;                /* registered under FI_MR_LOCAL, for the descriptor below */
    void *no_bytes;            /* the descriptor of every empty entry */
    atomic_uint strays;        /* completions and errors that belong to no request */
    pthread_mutex_t lock; /* guards the two below, and is never held across a provider's call */
    struct mb_pool requests;
    struct mb_list pinned;
};

extern const struct mb_setting mb_ofi_settings[];
extern const struct mb_ofi_direct_ops mb_ofi_direct_ops;
extern const struct mb_ofi_raw_ops mb_ofi_raw_ops;

static inline void mb_ofi_lock(struct mb_ofi *ofi)
{
    if (ofi->threads)
        pthread_mutex_lock(&ofi->lock);
}

static inline void mb_ofi_unlock(struct mb_ofi *ofi)
{
    if (ofi->threads)
        pthread_mutex_unlock(&ofi->lock);
}

/* ---- negotiate.c ---- */

/* Hints for the least that the matcher needs. NULL with no memory. */
struct fi_info *mb_ofi_tagged_hints(void);

/* Read the settings, choose the provider, and learn what it offers: everything in *ofi but the
 * open port, the lock and the lists. */
mb_status mb_ofi_negotiate(struct mb_ofi *ofi);

/* The operation flag that asks for a completion level. */
uint64_t mb_ofi_level_flag(enum mb_ofi_level level);

/* ---- hmem.c ---- */

/* Fill in what attr says of device memory, once the port is open. */
void mb_ofi_describe_hmem(struct mb_ofi *ofi, struct mb_attr *attr);

bool mb_ofi_any_on_device(struct mb_ofi *ofi, const struct iovec *iov, size_t count);

/* Set the interface and the device of a registration of one entry. */
void mb_ofi_name_memory(struct mb_ofi *ofi, struct fi_mr_attr *attr);

/* ---- request.c ---- */

/* Device memory is registered even without FI_MR_HMEM: its descriptor tells the provider its kind.
 */
static inline bool mb_ofi_must_pin(struct mb_ofi *ofi, const struct iovec *iov, size_t count)
{
    return count > 0 && (ofi->registers_local ||
                         (MB_UNLIKELY(ofi->gpu != NULL) && mb_ofi_any_on_device(ofi, iov, count)));
}

/* Set no_bytes, once the port is open. FI_MR_LOCAL excuses no entry from having a descriptor. */
mb_status mb_ofi_pin_spare(struct mb_ofi *ofi);

/* Register each entry that is not empty. */
mb_status mb_ofi_pin(struct mb_ofi *ofi, const struct iovec *iov, size_t count, uint64_t access,
                     struct mb_ofi_pins **pins);
void mb_ofi_unpin(struct mb_ofi *ofi, struct mb_ofi_pins *pins);

/* Get a request for an operation on these buffers, registered for access if the provider needs
 * that. Follow it with the libfabric call, and give that call's result to mb_ofi_posted(). */
mb_status mb_ofi_request_new(struct mb_ofi *ofi, enum mb_ofi_kind kind, const struct iovec *iov,
                             size_t count, uint64_t access, struct mb_ofi_request **request);
void mb_ofi_request_free(struct mb_ofi *ofi, struct mb_ofi_request *request);

/* The status for the result of a call that has no request. */
static inline mb_status mb_ofi_called(struct mb_ofi *ofi, const char *call, ssize_t result)
{
    if (MB_LIKELY(result == 0))
        return MB_OK;
    return result == -FI_EAGAIN ? MB_ERR_AGAIN : mb_ofi_fail(&ofi->port, call, result);
}

/* MB_PENDING with *req set, or an error with the request freed. */
static inline mb_status mb_ofi_posted(struct mb_ofi *ofi, struct mb_ofi_request *request,
                                      const char *call, ssize_t result, mb_request **req)
{
    if (MB_UNLIKELY(result != 0)) {
        mb_ofi_request_free(ofi, request);
        return mb_ofi_called(ofi, call, result);
    }
    *req = (mb_request *)request;
    return MB_PENDING;
}

static inline void **mb_ofi_descriptors(const struct mb_ofi_request *request)
{
    return request->pins != NULL ? request->pins->descriptors : NULL;
}

static inline void *mb_ofi_descriptor(const struct mb_ofi_request *request)
{
    return request->pins != NULL ? request->pins->descriptors[0] : NULL;
}

/* ---- progress.c ---- */

static inline bool mb_ofi_done(const struct mb_ofi_request *request)
{
    /* Pairs with the release store in complete(). */
    return atomic_load_explicit(&request->done, memory_order_acquire);
}

unsigned mb_ofi_progress(void *self);

/* The result of a request that is done. envelope may be NULL. */
mb_status mb_ofi_result(struct mb_ofi *ofi, const struct mb_ofi_request *request,
                        struct mb_envelope *envelope);
mb_status mb_ofi_test(void *self, mb_request *req, struct mb_envelope *envelope);
mb_status mb_ofi_inspect(void *self, mb_request *req, struct mb_envelope *envelope);
mb_status mb_ofi_cancel(void *self, mb_request *req);

/* ---- tagged.c ---- */

/* The match bits of a message that this rank sends. */
static inline uint64_t mb_ofi_send_bits(const struct mb_ofi *ofi, struct mb_key to)
{
    return (uint64_t)to.context << ofi->layout.context_shift | ofi->own_source | to.tag;
}

/* The address, match bits and ignore bits of a receive or peek; it has no buffer or context yet. */
static inline struct fi_msg_tagged mb_ofi_match_of(const struct mb_ofi *ofi, struct mb_key from)
{
    struct fi_msg_tagged match = {.addr = FI_ADDR_UNSPEC,
                                  .tag = (uint64_t)from.context << ofi->layout.context_shift};
    if (from.tag == MB_ANY_TAG)
        match.ignore = ofi->layout.tag_mask;
    else
        match.tag |= from.tag;
    if (from.rank == MB_ANY_SOURCE)
        match.ignore |= ofi->layout.source_mask;
    else if (ofi->source_in_data)
        match.addr = ofi->port.peers[from.rank];
    else
        match.tag |= (uint64_t)from.rank << ofi->layout.source_shift;
    return match;
}

/* Send or receive one buffer on bare match bits. */
mb_status mb_ofi_post_send(struct mb_ofi *ofi, const struct mb_ofi_send *to, const void *buf,
                           size_t len, mb_request **req);
mb_status mb_ofi_post_recv(struct mb_ofi *ofi, const struct fi_msg_tagged *match, void *buf,
                           size_t len, mb_request **req);

mb_status mb_ofi_send(void *self, struct mb_key to, const void *buf, size_t len, mb_request **req);
mb_status mb_ofi_ssend(void *self, struct mb_key to, const void *buf, size_t len, mb_request **req);
mb_status mb_ofi_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                       mb_request **req);
mb_status mb_ofi_ssendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                        mb_request **req);
mb_status mb_ofi_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **req);
mb_status mb_ofi_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                       mb_request **req);

/* ---- peek.c ---- */

mb_status mb_ofi_probe(void *self, struct mb_key from, struct mb_envelope *envelope);
mb_status mb_ofi_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                       mb_message **message);
mb_status mb_ofi_message_recv(void *self, mb_message *message, void *buf, size_t len,
                              mb_request **req);
mb_status mb_ofi_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                               size_t count, mb_request **req);
mb_status mb_ofi_message_discard(void *self, mb_message *message);

/* ---- rma.c ---- */

mb_status mb_ofi_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                             mb_window **window);
void mb_ofi_window_close(void *self, mb_window *window);
mb_status mb_ofi_remote_open(void *self, int rank, const struct mb_window_key *key,
                             mb_remote **remote);
void mb_ofi_remote_close(void *self, mb_remote *remote);
mb_status mb_ofi_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                     mb_counter *counter);
mb_status mb_ofi_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                     mb_counter *counter);

#endif
