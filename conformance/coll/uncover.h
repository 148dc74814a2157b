/* For faults that change a few of a matcher's operations, and leave the rest as they are. */
#ifndef MB_CONFORMANCE_COLL_UNCOVER_H
#define MB_CONFORMANCE_COLL_UNCOVER_H

#include "conformance/faults/hooks.h"

/* Get the endpoint's operations, which are then to be altered and given to mb_ep_wrap(). */
static inline mb_status mb_fault_uncover(mb_ep *ep, struct mb_matcher_ops *ops, void **self)
{
    struct mb_layer below;
    mb_status status = mb_ep_wrap(ep, &mb_fault_layer_ops, NULL, &below);
    if (status == MB_OK) {
        *ops = *below.ops;
        *self = below.self;
    }
    return status;
}

#endif
