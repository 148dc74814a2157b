/* libfabric's collectives and deferred work, for the native and trigger engines. A group opens an
 * endpoint of its own on the matcher's device, so that the matcher asks for nothing extra. */
#ifndef MB_OFI_COLL_H
#define MB_OFI_COLL_H

#include "impl/transport/ofi/port.h"
#include <matchbench/coll_offload.h>
#include <rdma/fi_atomic.h>

extern const struct mb_native_ops mb_ofi_native_ops;
extern const struct mb_trigger_ops mb_ofi_trigger_ops;

/* Whether the provider of the matcher self offers caps on the same device. */
mb_status mb_ofi_group_available(void *self, uint64_t caps);

/* Open a port with caps among the members. *setup describes them, for mb_setup_agree(). Close the
 * port whatever the result. */
mb_status mb_ofi_group_open(void *self, uint64_t caps, const struct mb_members *members,
                            struct mb_setup *setup, struct mb_ofi_port *port);

/* In place of that, tell the other members that this one has no memory for the group. */
mb_status mb_ofi_group_refuse(void *self, const struct mb_members *members);

enum fi_datatype mb_ofi_datatype(enum mb_type type);
enum fi_op mb_ofi_operator(enum mb_op op);

#endif
