/* The public calls that start a send or receive, or probe: check, and hand to the matcher. */
#include "impl/endpoint/check.h"

mb_status mb_send(mb_ep *ep, struct mb_key to, const void *buf, size_t len, mb_request **req)
{
    if (MB_LIKELY(mb_send_fits(ep, to) && mb_buffer_fits(ep, buf, len) && req != NULL))
        return ep->ops.send(ep->self, to, buf, len, req);
    return mb_refuse_send(ep, to, buf, len);
}

mb_status mb_ssend(mb_ep *ep, struct mb_key to, const void *buf, size_t len, mb_request **req)
{
    if (mb_send_fits(ep, to) && mb_buffer_fits(ep, buf, len) && req != NULL)
        return ep->ops.ssend(ep->self, to, buf, len, req);
    return mb_refuse_send(ep, to, buf, len);
}

static mb_status check_sendv(const mb_ep *ep, struct mb_key to, const struct iovec *iov,
                             size_t count, mb_request *const *req)
{
    if (!mb_send_fits(ep, to) || req == NULL)
        return mb_refuse_send(ep, to, NULL, 0);
    return mb_check_list(ep, iov, count);
}

mb_status mb_sendv(mb_ep *ep, struct mb_key to, const struct iovec *iov, size_t count,
                   mb_request **req)
{
    mb_status status = check_sendv(ep, to, iov, count, req);
    return status == MB_OK ? ep->ops.sendv(ep->self, to, iov, count, req) : status;
}

mb_status mb_ssendv(mb_ep *ep, struct mb_key to, const struct iovec *iov, size_t count,
                    mb_request **req)
{
    mb_status status = check_sendv(ep, to, iov, count, req);
    return status == MB_OK ? ep->ops.ssendv(ep->self, to, iov, count, req) : status;
}

mb_status mb_recv(mb_ep *ep, struct mb_key from, void *buf, size_t len, mb_request **req)
{
    if (MB_LIKELY(mb_receive_fits(ep, from) && mb_buffer_fits(ep, buf, len) && req != NULL))
        return ep->ops.recv(ep->self, from, buf, len, req);
    return mb_refuse_receive(ep, from, buf, len);
}

mb_status mb_recvv(mb_ep *ep, struct mb_key from, const struct iovec *iov, size_t count,
                   mb_request **req)
{
    if (!mb_receive_fits(ep, from) || req == NULL)
        return mb_refuse_receive(ep, from, NULL, 0);
    mb_status status = mb_check_list(ep, iov, count);
    return status == MB_OK ? ep->ops.recvv(ep->self, from, iov, count, req) : status;
}

mb_status mb_send_vector(mb_ep *ep, struct mb_key to, const struct mb_vector *vector,
                         mb_request **req)
{
    if (!mb_send_fits(ep, to) || req == NULL)
        return mb_refuse_send(ep, to, NULL, 0);
    mb_status status = mb_check_vector(ep, vector);
    return status == MB_OK ? ep->ops.send_vector(ep->self, to, vector, req) : status;
}

mb_status mb_recv_vector(mb_ep *ep, struct mb_key from, const struct mb_vector *vector,
                         mb_request **req)
{
    if (!mb_receive_fits(ep, from) || req == NULL)
        return mb_refuse_receive(ep, from, NULL, 0);
    mb_status status = mb_check_vector(ep, vector);
    return status == MB_OK ? ep->ops.recv_vector(ep->self, from, vector, req) : status;
}

static MB_NOINLINE mb_status ride_and_probe(mb_ep *ep, struct mb_key from,
                                            struct mb_envelope *envelope)
{
    mb_ep_set_progress_hook(ep);
    return ep->ops.probe(ep->self, from, envelope);
}

mb_status mb_probe(mb_ep *ep, struct mb_key from, struct mb_envelope *envelope)
{
    if (MB_UNLIKELY(!mb_receive_fits(ep, from) || envelope == NULL))
        return mb_refuse_receive(ep, from, NULL, 0);
    if (MB_UNLIKELY(atomic_load_explicit(&ep->hook_users, memory_order_relaxed) != 0))
        return ride_and_probe(ep, from, envelope);
    return ep->ops.probe(ep->self, from, envelope);
}

mb_status mb_claim(mb_ep *ep, struct mb_key from, struct mb_envelope *envelope,
                   mb_message **message)
{
    if (!mb_receive_fits(ep, from) || envelope == NULL || message == NULL)
        return mb_refuse_receive(ep, from, NULL, 0);
    mb_ep_set_progress_hook(ep);
    return ep->ops.claim(ep->self, from, envelope, message);
}

mb_status mb_message_recv(mb_ep *ep, mb_message *message, void *buf, size_t len, mb_request **req)
{
    if (!mb_buffer_fits(ep, buf, len) || message == NULL || req == NULL)
        return mb_refuse_buffer(ep, buf, len);
    return ep->ops.message_recv(ep->self, message, buf, len, req);
}

mb_status mb_message_recvv(mb_ep *ep, mb_message *message, const struct iovec *iov, size_t count,
                           mb_request **req)
{
    mb_status status =
        message != NULL && req != NULL ? mb_check_list(ep, iov, count) : mb_refuse_null();
    return status == MB_OK ? ep->ops.message_recvv(ep->self, message, iov, count, req) : status;
}

mb_status mb_message_discard(mb_ep *ep, mb_message *message)
{
    return message != NULL ? ep->ops.message_discard(ep->self, message) : mb_refuse_null();
}
