/* The way from the strict provider to the inner one, and the promise that STRICT_LIE breaks there,
 * to show that the cases on what a provider advertises can fail. Lies are for one thread.
 *   bit       the top tag bit is never compared
 *   mask      a receive that ignores any bit ignores all of them
 *   directed  a receive's address is ignored
 *   data      the upper half of remote CQ data is lost
 *   flags     completions lack FI_TAGGED
 *   inject    an inject reads its buffer after the call has returned
 *   early     a send with a completion level completes before it has left */
#include "tests/strict-provider/strict.h"
#include <stdlib.h>
#include <string.h>

#define LEVELS (FI_INJECT_COMPLETE | FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE)

/* A send that leaves only at a later read of the completion queue. */
static struct {
    struct fid_ep *ep; /* NULL if none is held */
    struct fi_msg_tagged message;
    struct iovec buffer;
    void *owed; /* the context whose completion comes first, or NULL */
} held;

static bool lies(const char *name)
{
    const char *lie = getenv("STRICT_LIE");
    return lie != NULL && strcmp(lie, name) == 0;
}

static ssize_t hold(struct fid_ep *ep, const struct fi_msg_tagged *message)
{
    if (held.ep != NULL)
        return -FI_EAGAIN;
    held.ep = ep;
    held.buffer = *message->msg_iov;
    held.owed = message->context;
    held.message = *message;
    held.message.msg_iov = &held.buffer;
    held.message.context = &held;
    return 0;
}

ssize_t strict_inner_send(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags)
{
    struct fi_msg_tagged sent = *message;
    if (lies("early") && (flags & LEVELS) != 0)
        return hold(ep, message);
    if (lies("data"))
        sent.data &= UINT32_MAX;
    return strict_inner.tagged.sendmsg(ep, &sent, flags);
}

ssize_t strict_inner_recv(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags)
{
    struct fi_msg_tagged posted = *message;
    if (lies("bit"))
        posted.ignore |= STRICT_TAG_BITS - (STRICT_TAG_BITS >> 1);
    if (lies("mask") && posted.ignore != 0)
        posted.ignore = STRICT_TAG_BITS;
    if (lies("directed"))
        posted.addr = FI_ADDR_UNSPEC;
    return strict_inner.tagged.recvmsg(ep, &posted, flags);
}

ssize_t strict_inner_inject(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags)
{
    const struct iovec *one = message->msg_iov;
    if ((flags & FI_REMOTE_CQ_DATA) != 0)
        return strict_inner.tagged.injectdata(ep, one->iov_base, one->iov_len, message->data,
                                              message->addr, message->tag);
    if (lies("inject") && one->iov_len == STRICT_INJECT_SIZE)
        return hold(ep, message);
    return strict_inner.tagged.inject(ep, one->iov_base, one->iov_len, message->addr, message->tag);
}

ssize_t strict_inner_read(struct fid_cq *cq, struct fi_cq_tagged_entry *entries, size_t count)
{
    if (held.owed != NULL && count > 0) {
        entries[0] =
            (struct fi_cq_tagged_entry){.op_context = held.owed, .flags = FI_SEND | FI_TAGGED};
        held.owed = NULL;
        return 1;
    }
    if (held.ep != NULL && strict_inner.tagged.sendmsg(held.ep, &held.message, FI_COMPLETION) == 0)
        held.ep = NULL;
    ssize_t got = strict_inner.queue.read(cq, entries, count);
    ssize_t kept = 0;
    for (ssize_t i = 0; i < got; i++) {
        if (lies("flags"))
            entries[i].flags &= ~FI_TAGGED;
        if (entries[i].op_context != &held)
            entries[kept++] = entries[i];
    }
    if (got <= 0)
        return got;
    return kept > 0 ? kept : -FI_EAGAIN;
}
