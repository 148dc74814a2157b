/* The strict provider's data transfers: each is checked as it starts and as it completes. */
#include "impl/util/compiler.h"
#include "tests/strict-provider/strict.h"
#include <pthread.h>
#include <rdma/fi_rma.h>
#include <string.h>

/* An operation in flight. A full queue answers FI_EAGAIN. */
struct slot {
    struct fi_context2 *context; /* NULL if the slot is free */
    uint64_t registration;       /* or 0 */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot slots[STRICT_TX_SIZE + STRICT_RX_SIZE]; /* sends first */
static struct fi_ops inner_endpoint;
static struct fi_ops_msg inner_msg;
static struct fi_ops_rma inner_rma;
struct strict_inner strict_inner;

/* Write all over the context as an adapter would, but for the word that the inner provider uses. */
static void mark(struct fi_context2 *context)
{
    for (size_t i = 1; i < MB_COUNT(context->internal); i++)
        context->internal[i] = &context->internal[i];
}

static bool still_marked(const struct fi_context2 *context)
{
    for (size_t i = 1; i < MB_COUNT(context->internal); i++)
        if (context->internal[i] != &context->internal[i])
            return false;
    return true;
}

/* Check an operation and give it a slot. False if its queue is full. */
static bool begin(void *context, const struct iovec *iov, void **descriptors, size_t count,
                  uint64_t access)
{
    struct slot mine = {context, 0};
    strict_demand(context != NULL, "an operation has a context");
    strict_demand(count <= 1, "an operation has at most iov_limit entries");
    if (count == 1) {
        strict_demand(access == FI_RECV || iov->iov_len <= STRICT_MAX_MESSAGE,
                      "a message is at most max_msg_size");
        mine.registration =
            strict_check_buffer(iov, descriptors != NULL ? descriptors[0] : NULL, access);
    }
    struct slot *vacant = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MB_COUNT(slots); i++) {
        strict_demand(slots[i].context != context, "a context serves one operation at a time");
        if (slots[i].context == NULL && (i >= STRICT_TX_SIZE) == (access == FI_RECV))
            vacant = &slots[i];
    }
    if (vacant != NULL) {
        *vacant = mine;
        mark(context);
    }
    pthread_mutex_unlock(&lock);
    return vacant != NULL;
}

static void end(void *context)
{
    struct slot was = {NULL, 0};
    if (context == NULL)
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MB_COUNT(slots); i++) {
        if (slots[i].context == context) {
            was = slots[i];
            slots[i].context = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    if (was.context == NULL)
        return;
    strict_demand(still_marked(context), "a whole fi_context2 is the provider's until completion");
    strict_demand(was.registration == 0 || strict_still_registered(was.registration),
                  "a buffer stays registered until completion");
}

static ssize_t started(void *context, ssize_t result)
{
    if (result != 0)
        end(context);
    return result;
}

static void check_bits(const struct fi_msg_tagged *message)
{
    static const uint64_t fields[] = {0xff000000, 0xff0000, 0xffff};
    strict_demand(((message->tag | message->ignore) & ~STRICT_TAG_BITS) == 0,
                  "tags and masks stay within mem_tag_format");
    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        uint64_t covered = message->ignore & fields[i];
        strict_demand(covered == 0 || covered == fields[i], "a mask covers whole fields");
    }
}

static void check_inject(const struct fi_msg_tagged *message)
{
    strict_demand(message->iov_count == 0 || message->msg_iov->iov_len <= STRICT_INJECT_SIZE,
                  "an inject is at most inject_size");
    strict_demand(message->iov_count == 0 || !strict_is_on_device(message->msg_iov->iov_base),
                  "an inject is of host memory");
}

static ssize_t send_message(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags)
{
    struct fi_msg_tagged inner = *message;
    inner.desc = NULL;
    check_bits(message);
    if ((flags & FI_INJECT) != 0)
        check_inject(message);
    if (!begin(message->context, message->msg_iov, message->desc, message->iov_count, FI_SEND))
        return -FI_EAGAIN;
    return started(message->context, strict_inner_send(ep, &inner, flags));
}

static ssize_t recv_message(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags)
{
    struct fi_msg_tagged inner = *message;
    inner.desc = NULL;
    check_bits(message);
    if (!begin(message->context, message->msg_iov, message->desc, message->iov_count, FI_RECV))
        return -FI_EAGAIN;
    return started(message->context, strict_inner_recv(ep, &inner, flags));
}

static ssize_t send_list(struct fid_ep *ep, const struct iovec *iov, void **descriptors,
                         size_t count, fi_addr_t peer, uint64_t tag, void *context)
{
    struct fi_msg_tagged message = {iov, descriptors, count, peer, tag, 0, context, 0};
    return send_message(ep, &message, FI_COMPLETION);
}

static ssize_t send_buffer(struct fid_ep *ep, const void *buf, size_t len, void *descriptor,
                           fi_addr_t peer, uint64_t tag, void *context)
{
    return send_list(ep, &(struct iovec){(void *)buf, len}, &descriptor, 1, peer, tag, context);
}

static ssize_t send_data(struct fid_ep *ep, const void *buf, size_t len, void *descriptor,
                         uint64_t data, fi_addr_t peer, uint64_t tag, void *context)
{
    struct iovec one = {(void *)buf, len};
    struct fi_msg_tagged message = {&one, &descriptor, 1, peer, tag, 0, context, data};
    return send_message(ep, &message, FI_COMPLETION | FI_REMOTE_CQ_DATA);
}

static ssize_t inject_message(struct fid_ep *ep, struct iovec one, uint64_t data, fi_addr_t peer,
                              uint64_t tag, uint64_t flags)
{
    struct fi_msg_tagged message = {&one, NULL, 1, peer, tag, 0, NULL, data};
    check_bits(&message);
    check_inject(&message);
    return strict_inner_inject(ep, &message, flags);
}

static ssize_t inject_buffer(struct fid_ep *ep, const void *buf, size_t len, fi_addr_t peer,
                             uint64_t tag)
{
    return inject_message(ep, (struct iovec){(void *)buf, len}, 0, peer, tag, 0);
}

static ssize_t inject_data(struct fid_ep *ep, const void *buf, size_t len, uint64_t data,
                           fi_addr_t peer, uint64_t tag)
{
    return inject_message(ep, (struct iovec){(void *)buf, len}, data, peer, tag, FI_REMOTE_CQ_DATA);
}

static ssize_t recv_list(struct fid_ep *ep, const struct iovec *iov, void **descriptors,
                         size_t count, fi_addr_t peer, uint64_t tag, uint64_t ignore, void *context)
{
    struct fi_msg_tagged message = {iov, descriptors, count, peer, tag, ignore, context, 0};
    return recv_message(ep, &message, FI_COMPLETION);
}

static ssize_t recv_buffer(struct fid_ep *ep, void *buf, size_t len, void *descriptor,
                           fi_addr_t peer, uint64_t tag, uint64_t ignore, void *context)
{
    return recv_list(ep, &(struct iovec){buf, len}, &descriptor, 1, peer, tag, ignore, context);
}

/* The untagged calls that the fabric link makes. */
static ssize_t send_untagged(struct fid_ep *ep, const void *buf, size_t len, void *descriptor,
                             fi_addr_t peer, void *context)
{
    if (!begin(context, &(struct iovec){(void *)buf, len}, &descriptor, 1, FI_SEND))
        return -FI_EAGAIN;
    return started(context, inner_msg.send(ep, buf, len, NULL, peer, context));
}

static ssize_t recv_untagged(struct fid_ep *ep, void *buf, size_t len, void *descriptor,
                             fi_addr_t peer, void *context)
{
    if (!begin(context, &(struct iovec){buf, len}, &descriptor, 1, FI_RECV))
        return -FI_EAGAIN;
    return started(context, inner_msg.recv(ep, buf, len, NULL, peer, context));
}

static ssize_t read_buffer(struct fid_ep *ep, void *buf, size_t len, void *descriptor,
                           fi_addr_t peer, uint64_t address, uint64_t key, void *context)
{
    if (!begin(context, &(struct iovec){buf, len}, &descriptor, 1, FI_READ))
        return -FI_EAGAIN;
    return started(context, inner_rma.read(ep, buf, len, NULL, peer, address, key, context));
}

static ssize_t access_window(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags,
                             uint64_t access)
{
    struct fi_msg_rma inner = *message;
    inner.desc = NULL;
    if (!begin(message->context, message->msg_iov, message->desc, message->iov_count, access))
        return -FI_EAGAIN;
    return started(message->context, access == FI_WRITE ? inner_rma.writemsg(ep, &inner, flags)
                                                        : inner_rma.readmsg(ep, &inner, flags));
}

static ssize_t write_message(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    return access_window(ep, message, flags, FI_WRITE);
}

static ssize_t read_message(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    return access_window(ep, message, flags, FI_READ);
}

static int close_endpoint(struct fid *fid)
{
    strict_demand(!strict_any_bound(MB_CONTAINER(fid, struct fid_ep, fid)),
                  "bound registrations are closed before their endpoint");
    memset(slots, 0, sizeof slots);
    return inner_endpoint.close(fid);
}

void strict_guard_endpoint(struct fid_ep *ep)
{
    static struct fi_ops_tagged tagged = {.size = sizeof tagged,
                                          .recv = recv_buffer,
                                          .recvv = recv_list,
                                          .recvmsg = recv_message,
                                          .send = send_buffer,
                                          .sendv = send_list,
                                          .sendmsg = send_message,
                                          .inject = inject_buffer,
                                          .senddata = send_data,
                                          .injectdata = inject_data};
    static struct fi_ops_msg msg;
    static struct fi_ops_rma rma;
    static struct fi_ops endpoint;
    strict_inner.tagged = *ep->tagged;
    ep->tagged = &tagged;
    msg = inner_msg = *ep->msg;
    msg.send = send_untagged;
    msg.recv = recv_untagged;
    ep->msg = &msg;
    if (ep->rma != NULL) {
        rma = inner_rma = *ep->rma;
        rma.writemsg = write_message;
        rma.readmsg = read_message;
        rma.read = read_buffer;
        ep->rma = &rma;
    }
    endpoint = inner_endpoint = *ep->fid.ops;
    endpoint.close = close_endpoint;
    ep->fid.ops = &endpoint;
}

/* A provider need not clear the tag bits that it does not support, so this one sets them. */
static ssize_t read_queue(struct fid_cq *cq, void *buf, size_t count)
{
    struct fi_cq_tagged_entry *entries = buf;
    ssize_t got = strict_inner_read(cq, entries, count);
    for (ssize_t i = 0; i < got; i++) {
        end(entries[i].op_context);
        entries[i].tag |= ~STRICT_TAG_BITS;
    }
    return got;
}

static ssize_t read_error(struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags)
{
    ssize_t got = strict_inner.queue.readerr(cq, entry, flags);
    if (got > 0) {
        end(entry->op_context);
        entry->tag |= ~STRICT_TAG_BITS;
    }
    return got;
}

void strict_guard_queue(struct fid_cq *cq)
{
    static struct fi_ops_cq guarded;
    guarded = strict_inner.queue = *cq->ops;
    guarded.read = read_queue;
    guarded.readerr = read_error;
    cq->ops = &guarded;
}
