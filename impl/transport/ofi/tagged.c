/* Sends and receives. */
#include "impl/transport/ofi/ofi.h"

static MB_INLINE struct mb_ofi_send send_of(const struct mb_ofi *ofi, struct mb_key to,
                                            enum mb_ofi_call call, enum mb_ofi_level level)
{
    return (struct mb_ofi_send){.rank = to.rank,
                                .bits = mb_ofi_send_bits(ofi, to),
                                .has_data = ofi->source_in_data,
                                .data = (uint64_t)ofi->setup->rank,
                                .call = call,
                                .level = level};
}

static MB_INLINE mb_status inject(struct mb_ofi *ofi, const struct mb_ofi_send *to, const void *buf,
                                  size_t len)
{
    struct fid_ep *ep = ofi->port.ep;
    fi_addr_t peer = ofi->port.peers[to->rank];
    if (to->has_data)
        return mb_ofi_called(ofi, "fi_tinjectdata",
                             fi_tinjectdata(ep, buf, len, to->data, peer, to->bits));
    return mb_ofi_called(ofi, "fi_tinject", fi_tinject(ep, buf, len, peer, to->bits));
}

static mb_status send_buffer(struct mb_ofi *ofi, const struct mb_ofi_send *to,
                             const struct iovec *one, mb_request **req)
{
    struct mb_ofi_request *request;
    mb_status status = mb_ofi_request_new(ofi, MB_OFI_KIND_SEND, one, 1, FI_SEND, &request);
    if (status != MB_OK)
        return status;
    struct fid_ep *ep = ofi->port.ep;
    fi_addr_t peer = ofi->port.peers[to->rank];
    void *descriptor = mb_ofi_descriptor(request);
    ssize_t result = to->has_data ? fi_tsenddata(ep, one->iov_base, one->iov_len, descriptor,
                                                 to->data, peer, to->bits, &request->context)
                                  : fi_tsend(ep, one->iov_base, one->iov_len, descriptor, peer,
                                             to->bits, &request->context);
    return mb_ofi_posted(ofi, request, to->has_data ? "fi_tsenddata" : "fi_tsend", result, req);
}

static mb_status send_list(struct mb_ofi *ofi, const struct mb_ofi_send *to,
                           const struct iovec *iov, size_t count, mb_request **req)
{
    struct mb_ofi_request *request;
    mb_status status = mb_ofi_request_new(ofi, MB_OFI_KIND_SEND, iov, count, FI_SEND, &request);
    if (status != MB_OK)
        return status;
    struct fi_msg_tagged message = {.msg_iov = iov,
                                    .desc = mb_ofi_descriptors(request),
                                    .iov_count = count,
                                    .addr = ofi->port.peers[to->rank],
                                    .tag = to->bits,
                                    .context = &request->context,
                                    .data = to->data};
    uint64_t flags = FI_COMPLETION | mb_ofi_level_flag(to->level) |
                     (to->has_data ? FI_REMOTE_CQ_DATA : 0) |
                     (to->call == MB_OFI_SENDMSG_INJECT ? FI_INJECT : 0);
    return mb_ofi_posted(ofi, request, "fi_tsendmsg", fi_tsendmsg(ofi->port.ep, &message, flags),
                         req);
}

mb_status mb_ofi_post_send(struct mb_ofi *ofi, const struct mb_ofi_send *to, const void *buf,
                           size_t len, mb_request **req)
{
    struct iovec one = {(void *)buf, len};
    switch (to->call) {
    case MB_OFI_INJECT: return inject(ofi, to, buf, len);
    case MB_OFI_SEND: return send_buffer(ofi, to, &one, req);
    default: return send_list(ofi, to, &one, 1, req);
    }
}

mb_status mb_ofi_send(void *self, struct mb_key to, const void *buf, size_t len, mb_request **req)
{
    struct mb_ofi *ofi = self;
    struct mb_ofi_send send = send_of(ofi, to, MB_OFI_SEND, MB_OFI_DEFAULT_COMPLETE);
    if (len <= ofi->claims.inject_size && ofi->claims.inject_size > 0 &&
        !mb_gpu_holds(ofi->gpu, buf))
        return inject(ofi, &send, buf, len);
    return mb_ofi_post_send(ofi, &send, buf, len, req);
}

mb_status mb_ofi_ssend(void *self, struct mb_key to, const void *buf, size_t len, mb_request **req)
{
    struct mb_ofi_send send = send_of(self, to, MB_OFI_SENDMSG, MB_OFI_MATCH_COMPLETE);
    return mb_ofi_post_send(self, &send, buf, len, req);
}

mb_status mb_ofi_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                       mb_request **req)
{
    struct mb_ofi_send send = send_of(self, to, MB_OFI_SENDMSG, MB_OFI_DEFAULT_COMPLETE);
    return send_list(self, &send, iov, count, req);
}

mb_status mb_ofi_ssendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                        mb_request **req)
{
    struct mb_ofi_send send = send_of(self, to, MB_OFI_SENDMSG, MB_OFI_MATCH_COMPLETE);
    return send_list(self, &send, iov, count, req);
}

mb_status mb_ofi_post_recv(struct mb_ofi *ofi, const struct fi_msg_tagged *match, void *buf,
                           size_t len, mb_request **req)
{
    struct iovec one = {buf, len};
    struct mb_ofi_request *request;
    mb_status status = mb_ofi_request_new(ofi, MB_OFI_KIND_RECV, &one, 1, FI_RECV, &request);
    if (status != MB_OK)
        return status;
    ssize_t result = fi_trecv(ofi->port.ep, buf, len, mb_ofi_descriptor(request), match->addr,
                              match->tag, match->ignore, &request->context);
    return mb_ofi_posted(ofi, request, "fi_trecv", result, req);
}

mb_status mb_ofi_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **req)
{
    struct fi_msg_tagged match = mb_ofi_match_of(self, from);
    return mb_ofi_post_recv(self, &match, buf, len, req);
}

mb_status mb_ofi_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                       mb_request **req)
{
    struct mb_ofi *ofi = self;
    struct mb_ofi_request *request;
    mb_status status = mb_ofi_request_new(ofi, MB_OFI_KIND_RECV, iov, count, FI_RECV, &request);
    if (status != MB_OK)
        return status;
    struct fi_msg_tagged match = mb_ofi_match_of(ofi, from);
    ssize_t result = fi_trecvv(ofi->port.ep, iov, mb_ofi_descriptors(request), count, match.addr,
                               match.tag, match.ignore, &request->context);
    return mb_ofi_posted(ofi, request, "fi_trecvv", result, req);
}
