/* The extension that works on bare match bits. */
#include "impl/transport/ofi/ofi.h"

static const struct mb_ofi_claims *raw_claims(void *self)
{
    return &((struct mb_ofi *)self)->claims;
}

static mb_status raw_send(void *self, const struct mb_ofi_send *to, const void *buf, size_t len,
                          mb_request **req)
{
    return mb_ofi_post_send(self, to, buf, len, req);
}

static mb_status raw_recv(void *self, const struct mb_ofi_match *from, void *buf, size_t len,
                          mb_request **req)
{
    struct mb_ofi *ofi = self;
    struct fi_msg_tagged match = {.addr = from->rank == MB_ANY_SOURCE ? FI_ADDR_UNSPEC
                                                                      : ofi->port.peers[from->rank],
                                  .tag = from->bits,
                                  .ignore = from->ignore};
    return mb_ofi_post_recv(ofi, &match, buf, len, req);
}

static mb_status raw_test(void *self, mb_request *req, struct mb_ofi_completion *completion)
{
    struct mb_ofi *ofi = self;
    const struct mb_ofi_request *request = (struct mb_ofi_request *)req;
    mb_ofi_progress(ofi);
    if (!mb_ofi_done(request))
        return MB_PENDING;
    const struct fi_cq_tagged_entry *entry = &request->entry;
    *completion = (struct mb_ofi_completion){.bits = entry->tag & ofi->layout.usable,
                                             .length = entry->len,
                                             .data = entry->data,
                                             .has_data = (entry->flags & FI_REMOTE_CQ_DATA) != 0,
                                             .tagged = (entry->flags & FI_TAGGED) != 0,
                                             .sent = (entry->flags & FI_SEND) != 0,
                                             .received = (entry->flags & FI_RECV) != 0};
    return mb_ofi_test(ofi, req, NULL);
}

static unsigned raw_strays(void *self)
{
    return atomic_load(&((struct mb_ofi *)self)->strays);
}

const struct mb_ofi_raw_ops mb_ofi_raw_ops = {
    .claims = raw_claims,
    .send = raw_send,
    .recv = raw_recv,
    .test = raw_test,
    .strays = raw_strays,
};
