/* "strict": a libfabric provider for tests, which wraps tcp;ofi_rxm and demands what real adapters
 * demand. Where a client breaks one of the demands, it says which and aborts. libfabric loads it
 * from FI_PROVIDER_PATH, and it answers only to its name. STRICT_LIE makes it break a promise of
 * its own instead: see lies.c. */
#ifndef MB_TESTS_STRICT_PROVIDER_STRICT_H
#define MB_TESTS_STRICT_PROVIDER_STRICT_H

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdbool.h>

/* 32 bits in three fields, of 8, 8 and 16. */
#define STRICT_TAG_FORMAT UINT64_C(0xff00ffff)
#define STRICT_TAG_BITS UINT64_C(0xffffffff)
#define STRICT_MR_MODE (FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED)
#define STRICT_INJECT_SIZE 24
#define STRICT_MAX_MESSAGE ((size_t)8 << 20)
#define STRICT_TX_SIZE 16
#define STRICT_RX_SIZE 128

/* Abort with a message unless the demand is met. */
void strict_demand(bool met, const char *demand);

/* Whether CUDA's driver is loaded, and has that memory on a device. */
bool strict_is_on_device(const void *buf);

/* Each of these puts checks over the operations of an object that the inner provider made. */
void strict_guard_memory(struct fid_domain *domain);
void strict_guard_endpoint(struct fid_ep *ep);
void strict_guard_queue(struct fid_cq *cq);

/* Demand that a descriptor is of a live, enabled registration that holds buffer, for access.
 * Returns that registration's serial number, which is never 0 and never used again. */
uint64_t strict_check_buffer(const struct iovec *buffer, void *descriptor, uint64_t access);
bool strict_still_registered(uint64_t serial);
bool strict_any_bound(const struct fid_ep *ep);

/* The inner provider's operations, with the lie that STRICT_LIE names, if any. */
struct strict_inner {
    struct fi_ops_tagged tagged;
    struct fi_ops_cq queue;
};
extern struct strict_inner strict_inner;
ssize_t strict_inner_send(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags);
ssize_t strict_inner_recv(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags);
ssize_t strict_inner_inject(struct fid_ep *ep, const struct fi_msg_tagged *message, uint64_t flags);
ssize_t strict_inner_read(struct fid_cq *cq, struct fi_cq_tagged_entry *entries, size_t count);

#endif
