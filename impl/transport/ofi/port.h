/* One reliable, unconnected libfabric endpoint that reaches every rank: what the ofi matcher and
 * the fabric link share. Opening one takes four steps:
 *
 *     mb_ofi_device_impose(setup);
 *     hints = mb_ofi_hints(caps);                 then adjust them
 *     mb_ofi_select(setup, hints, &port.info);
 *     mb_ofi_port_open(&port, setup, status);     all ranks together, however the rest went */
#ifndef MB_OFI_PORT_H
#define MB_OFI_PORT_H

#include "impl/transport/ofi/device.h"
#include <matchbench/transport.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdatomic.h>

/* Start from all zeros. */
struct mb_ofi_port {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_cq *cq; /* for both directions; its entries are struct fi_cq_tagged_entry */
    struct fid_eq *eq; /* only with FI_COLLECTIVE */
    struct fid_ep *ep;
    fi_addr_t *peers; /* by rank, this rank included */
    atomic_uint_fast64_t last_key;
    bool optional; /* the process has an endpoint already, and no page promises it another */
};

/* Hints for an ordered, resource-managed endpoint that one thread uses at a time. They promise
 * that every operation's context is a struct fi_context2, and that the caller follows the
 * FI_MR_LOCAL, FI_MR_VIRT_ADDR, FI_MR_ALLOCATED, FI_MR_PROV_KEY and FI_MR_ENDPOINT modes. Free them
 * with fi_freeinfo(). NULL with no memory. */
struct fi_info *mb_ofi_hints(uint64_t caps);

/* Find the provider whose exact name is setup->argument, on setup->device if that is set.
 * Otherwise a job on one host gets loopback, where the provider has it, and a job on several never
 * does. The name and the reach that the job needs are added to a copy of hints, and FI_MR_LOCAL is
 * offered only to a provider that does not answer without it.
 *   MB_ERR_ARG          the target names no provider
 *   MB_ERR_UNAVAILABLE  no such provider or device meets the hints */
mb_status mb_ofi_select(const struct mb_setup *setup, const struct fi_info *hints,
                        struct fi_info **info);

/* Report "PREFIX:PROVIDER" once for each provider that meets hints, or why there is none. */
void mb_ofi_discover(const char *prefix, const struct fi_info *hints, mb_found_fn *found,
                     void *context);

/* Open and enable the endpoint that port->info describes, and swap addresses. Every rank calls
 * this; so_far is how its earlier steps went, and an error on one rank is an error on all. Close
 * the port whatever the result. A provider that was selected and does not open is at fault, unless
 * the port is optional: then its refusal is MB_ERR_UNSUPPORTED. */
mb_status mb_ofi_port_open(struct mb_ofi_port *port, const struct mb_setup *setup,
                           mb_status so_far);

/* Close the endpoint alone, so that the provider lets go of every buffer and context. */
void mb_ofi_port_stop(struct mb_ofi_port *port);

/* Close and free whatever the port holds. Its registrations must have been closed. */
void mb_ofi_port_close(struct mb_ofi_port *port);

/* Register memory for access (FI_SEND, FI_REMOTE_READ, ...), ready for use under any mr_mode.
 * Release it with fi_close(&mr->fid). Any thread may call this if the domain is thread safe. */
mb_status mb_ofi_register(struct mb_ofi_port *port, const void *base, size_t len, uint64_t access,
                          struct fid_mr **mr);

/* The same for one entry that may be in device memory. It chooses the key. */
mb_status mb_ofi_register_as(struct mb_ofi_port *port, struct fi_mr_attr attr, struct fid_mr **mr);

/* Whether local buffers need registering too. */
static inline bool mb_ofi_registers_local(const struct mb_ofi_port *port)
{
    return (port->info->domain_attr->mr_mode & FI_MR_LOCAL) != 0;
}

/* Whether registrations are bound to the endpoint, and so must be closed before it. Otherwise the
 * endpoint goes first, and lets go of their buffers. */
static inline bool mb_ofi_binds_regions(const struct mb_ofi_port *port)
{
    return port->info != NULL && (port->info->domain_attr->mr_mode & FI_MR_ENDPOINT) != 0;
}

/* The address that a peer gives for the first byte of memory registered at base. */
static inline uint64_t mb_ofi_remote_address(const struct mb_ofi_port *port, const void *base)
{
    return (port->info->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0 ? (uintptr_t)base : 0;
}

/* The status for a libfabric error number of either sign. */
mb_status mb_ofi_status(long error);

/* mb_fail() with that status, naming the provider, the call and the error. */
mb_status mb_ofi_fail(const struct mb_ofi_port *port, const char *call, long error);

/* The same for a request that a provider may decline: MB_ERR_UNSUPPORTED if the error says that it
 * does not take such a request or has no room for it, and not that something broke. */
mb_status mb_ofi_declined(const struct mb_ofi_port *port, const char *call, long error);

/* For the end of a step of opening, after a provider was selected: status, but MB_ERR_TRANSPORT in
 * place of those that would pass a fault off as something that the provider does not offer. */
mb_status mb_ofi_at_fault(mb_status status);

#endif
