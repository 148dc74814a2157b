/* A fault that shows once an endpoint has closed. */
#include "conformance/cases/ofi/faults/overlay.h"

static bool one_has_closed;

static int close_is_noted(struct fid *fid)
{
    one_has_closed |= fid->fclass == FI_CLASS_EP;
    return SOUND(fid->ops)->close(fid);
}

static ssize_t write_fails_after_close(struct fid_ep *ep, const void *buf, size_t len, void *desc,
                                       fi_addr_t to, uint64_t at, uint64_t key, void *context)
{
    return one_has_closed ? -FI_ENOTCONN
                          : SOUND(ep->rma)->write(ep, buf, len, desc, to, at, key, context);
}

MB_FI_FAULT_ON("net", ofi_ep, close_stops_writes, target_closes, "call=fi_write",
               "once a peer has closed, writes to the others fail", .fid.close = close_is_noted,
               .rma.write = write_fails_after_close)
