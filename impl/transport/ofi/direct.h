/* The ofi matcher's extension for callers that open libfabric objects of their own, on its provider
 * and device. Most of libfabric is inline calls through those objects, and the rest is here, so a
 * caller needs the headers but does not link the library. Find it with
 * mb_ep_extension(ep, MB_OFI_DIRECT, &self). */
#ifndef MB_OFI_DIRECT_H
#define MB_OFI_DIRECT_H

#include <matchbench.h>
#include <rdma/fabric.h>

#define MB_OFI_DIRECT "ofi.direct"

struct mb_ofi_direct_ops {
    /* As mb_ofi_hints(), with no capabilities and the matcher's model of progress. */
    struct fi_info *(*hints)(void *self);
    /* As mb_ofi_select(). A layer such as ofi_rxm has only FI_EP_RDM, so the other kinds of
     * endpoint are those of the provider under it. */
    mb_status (*select)(void *self, const struct fi_info *hints, struct fi_info **info);
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_tostr) *tostr;
    __typeof__(fi_version) *version;
    const char *(*strerror)(int error);
};

#endif
