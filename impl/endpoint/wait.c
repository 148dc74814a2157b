/* The public calls that make progress, and test or wait for requests. */
#include "impl/base/backoff.h"
#include "impl/endpoint/check.h"

void mb_relax(const mb_ep *ep, unsigned *polls)
{
    mb_backoff(ep->setup.crowded || (ep->setup.flags & MB_OPEN_THREADS), polls);
}

unsigned mb_progress(mb_ep *ep)
{
    unsigned events = ep->ops.progress(ep->self);
    return events + mb_ep_set_progress_hook(ep);
}

mb_status mb_test(mb_ep *ep, mb_request *req, struct mb_envelope *envelope)
{
    if (MB_UNLIKELY(req == NULL))
        return mb_refuse_null();
    mb_ep_set_progress_hook(ep);
    return ep->ops.test(ep->self, req, envelope);
}

mb_status mb_inspect(mb_ep *ep, mb_request *req, struct mb_envelope *envelope)
{
    return req != NULL ? ep->ops.inspect(ep->self, req, envelope) : mb_refuse_null();
}

mb_status mb_cancel(mb_ep *ep, mb_request *req)
{
    return req != NULL ? ep->ops.cancel(ep->self, req) : mb_refuse_null();
}

void mb_ep_idle(mb_ep *ep, unsigned *polls)
{
    if (mb_progress(ep) != 0)
        *polls = 0;
    else
        mb_relax(ep, polls);
}

static MB_NOINLINE mb_status wait_by_testing(mb_ep *ep, mb_request *req,
                                             struct mb_envelope *envelope)
{
    mb_status status;
    for (unsigned polls = 0; (status = ep->ops.test(ep->self, req, envelope)) == MB_PENDING;)
        mb_ep_idle(ep, &polls);
    return status;
}

mb_status mb_wait(mb_ep *ep, mb_request *req, struct mb_envelope *envelope)
{
    if (MB_UNLIKELY(req == NULL))
        return mb_refuse_null();
    if (MB_LIKELY(ep->ops.wait != NULL && mb_ep_may_block(ep)))
        return ep->ops.wait(ep->self, req, envelope);
    return wait_by_testing(ep, req, envelope);
}

mb_status mb_wait_all(mb_ep *ep, mb_request *const *reqs, size_t count,
                      struct mb_envelope *envelopes)
{
    if (reqs == NULL && count > 0)
        return mb_refuse_null();
    if (ep->ops.wait_all != NULL && mb_ep_may_block(ep))
        return ep->ops.wait_all(ep->self, reqs, count, envelopes);
    mb_status first = MB_OK;
    for (size_t i = 0; i < count; i++) {
        if (reqs[i] == NULL)
            continue;
        mb_status status = mb_wait(ep, reqs[i], envelopes != NULL ? &envelopes[i] : NULL);
        first = first == MB_OK ? status : first;
    }
    return first;
}

static MB_NOINLINE mb_status send_then_wait(mb_ep *ep, struct mb_key to, const void *buf,
                                            size_t len)
{
    mb_request *req = NULL;
    mb_status status;
    for (unsigned polls = 0; (status = ep->ops.send(ep->self, to, buf, len, &req)) == MB_ERR_AGAIN;)
        mb_ep_idle(ep, &polls);
    return status == MB_PENDING ? mb_wait(ep, req, NULL) : status;
}

mb_status mb_send_wait(mb_ep *ep, struct mb_key to, const void *buf, size_t len)
{
    if (MB_UNLIKELY(!mb_send_fits(ep, to) || !mb_buffer_fits(ep, buf, len)))
        return mb_refuse_send(ep, to, buf, len);
    if (MB_LIKELY(ep->ops.send_wait != NULL && mb_ep_may_block(ep)))
        return ep->ops.send_wait(ep->self, to, buf, len);
    return send_then_wait(ep, to, buf, len);
}

static MB_NOINLINE mb_status receive_then_wait(mb_ep *ep, struct mb_key from, void *buf, size_t len,
                                               struct mb_envelope *envelope)
{
    mb_request *req = NULL;
    mb_status status;
    unsigned polls = 0;
    while ((status = ep->ops.recv(ep->self, from, buf, len, &req)) == MB_ERR_AGAIN)
        mb_ep_idle(ep, &polls);
    if (status == MB_PENDING)
        return mb_wait(ep, req, envelope);
    if (envelope != NULL)
        envelope->error = status;
    return status;
}

mb_status mb_recv_wait(mb_ep *ep, struct mb_key from, void *buf, size_t len,
                       struct mb_envelope *envelope)
{
    if (MB_UNLIKELY(!mb_receive_fits(ep, from) || !mb_buffer_fits(ep, buf, len)))
        return mb_refuse_receive(ep, from, buf, len);
    if (MB_LIKELY(ep->ops.recv_wait != NULL && mb_ep_may_block(ep)))
        return ep->ops.recv_wait(ep->self, from, buf, len, envelope);
    return receive_then_wait(ep, from, buf, len, envelope);
}
