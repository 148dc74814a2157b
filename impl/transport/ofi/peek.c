/* Probes and claimed messages: FI_PEEK, FI_CLAIM and FI_DISCARD. A hit, a miss and an error all
 * arrive on the completion queue. A claimed message is the request of its peek, because the
 * provider finds the message again by that context. */
#include "impl/transport/ofi/ofi.h"
#include "impl/util/clock.h"
#include <inttypes.h>
#include <sched.h>

/* Polls before a wait starts to read the clock and to give way to a provider's thread. */
#define EAGER_POLLS 64

struct patience {
    unsigned polls;
    uint64_t deadline;
};

/* Make progress, unless the provider has had long enough. */
static bool keep_waiting(struct mb_ofi *ofi, struct patience *patience)
{
    mb_ofi_progress(ofi);
    if (patience->polls < EAGER_POLLS) {
        patience->polls++;
        return true;
    }
    sched_yield();
    uint64_t now = mb_clock_coarse_ns();
    if (patience->deadline == 0)
        patience->deadline = now + ofi->answer_ns;
    return now < patience->deadline;
}

static mb_status unanswered(const struct mb_ofi *ofi, const char *flag)
{
    return mb_fail(MB_ERR_TRANSPORT, "libfabric's %s gave no answer to %s in %" PRIu64 " s",
                   ofi->setup->argument, flag, ofi->answer_ns / MB_SECOND);
}

/* Post an operation that needs nothing of a peer, and wait until it is done. After an error the
 * request is gone: freed, or left with a provider that may still complete it. */
static mb_status ask(struct mb_ofi *ofi, const struct fi_msg_tagged *message, uint64_t flags,
                     const char *name)
{
    struct mb_ofi_request *request = message->context;
    struct patience patience = {0};
    ssize_t result;
    do
        result = fi_trecvmsg(ofi->port.ep, message, flags | FI_COMPLETION);
    while (result == -FI_EAGAIN && keep_waiting(ofi, &patience));
    if (result != 0) {
        mb_ofi_request_free(ofi, request);
        return result == -FI_EAGAIN ? unanswered(ofi, name) : mb_ofi_fail(&ofi->port, name, result);
    }
    while (!mb_ofi_done(request))
        if (!keep_waiting(ofi, &patience) && !mb_ofi_done(request))
            return unanswered(ofi, name);
    return MB_OK;
}

/* Claims the message unless claimed is NULL. */
static mb_status peek(struct mb_ofi *ofi, struct mb_key from, struct mb_envelope *envelope,
                      mb_message **claimed)
{
    /* A queue that holds a peek's answer may be read without progress being made. */
    mb_ofi_progress(ofi);
    struct mb_ofi_request *request;
    mb_status status = mb_ofi_request_new(ofi, MB_OFI_KIND_PEEK, NULL, 0, 0, &request);
    if (status != MB_OK)
        return status;
    struct fi_msg_tagged match = mb_ofi_match_of(ofi, from);
    match.context = &request->context;
    request->peeked = (struct mb_ofi_peeked){match.addr, match.tag, match.ignore};
    status = ask(ofi, &match, claimed != NULL ? FI_PEEK | FI_CLAIM : FI_PEEK, "FI_PEEK");
    if (status != MB_OK)
        return status;
    status = request->error == FI_ENOMSG ? MB_NO_MATCH : mb_ofi_result(ofi, request, envelope);
    if (status == MB_OK && claimed != NULL)
        *claimed = (mb_message *)request;
    else
        mb_ofi_request_free(ofi, request);
    return status;
}

mb_status mb_ofi_probe(void *self, struct mb_key from, struct mb_envelope *envelope)
{
    return peek(self, from, envelope, NULL);
}

mb_status mb_ofi_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                       mb_message **message)
{
    return peek(self, from, envelope, message);
}

/* Make a claim's request ready for the operation that takes its message. The manual does not say
 * whether that one's match bits count, so it repeats those of the peek. */
static struct fi_msg_tagged reuse(struct mb_ofi_request *request, enum mb_ofi_kind kind)
{
    request->kind = kind;
    atomic_store_explicit(&request->done, false, memory_order_relaxed);
    return (struct fi_msg_tagged){.addr = request->peeked.address,
                                  .tag = request->peeked.bits,
                                  .ignore = request->peeked.ignore,
                                  .context = &request->context};
}

mb_status mb_ofi_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                               size_t count, mb_request **req)
{
    struct mb_ofi *ofi = self;
    struct mb_ofi_request *request = (struct mb_ofi_request *)message;
    if (mb_ofi_must_pin(ofi, iov, count)) {
        mb_status status = mb_ofi_pin(ofi, iov, count, FI_RECV, &request->pins);
        if (status != MB_OK)
            return status;
    }
    struct fi_msg_tagged claim = reuse(request, MB_OFI_KIND_RECV);
    claim.msg_iov = iov;
    claim.desc = mb_ofi_descriptors(request);
    claim.iov_count = count;
    ssize_t result = fi_trecvmsg(ofi->port.ep, &claim, FI_CLAIM | FI_COMPLETION);
    if (result != -FI_EAGAIN)
        return mb_ofi_posted(ofi, request, "FI_CLAIM", result, req);
    if (request->pins != NULL)
        mb_ofi_unpin(ofi, request->pins);
    request->pins = NULL;
    return MB_ERR_AGAIN;
}

mb_status mb_ofi_message_recv(void *self, mb_message *message, void *buf, size_t len,
                              mb_request **req)
{
    struct iovec one = {buf, len};
    return mb_ofi_message_recvv(self, message, &one, 1, req);
}

mb_status mb_ofi_message_discard(void *self, mb_message *message)
{
    struct mb_ofi_request *request = (struct mb_ofi_request *)message;
    struct fi_msg_tagged claim = reuse(request, MB_OFI_KIND_SEND);
    mb_status status = ask(self, &claim, FI_CLAIM | FI_DISCARD, "FI_DISCARD");
    return status == MB_OK ? mb_ofi_test(self, (mb_request *)request, NULL) : status;
}
