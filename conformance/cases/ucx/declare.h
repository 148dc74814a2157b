/* What cases.c needs to declare the cases that call UCP, with none of UCX's headers. */
#ifndef MB_CONFORMANCE_CASES_UCX_DECLARE_H
#define MB_CONFORMANCE_CASES_UCX_DECLARE_H

#include "conformance/faults/fault.h"
#include "conformance/rank/case.h"

struct mb_ucp_pair;

/* How a case's context, worker and endpoint differ from the plainest. */
enum mb_ucp_option {
    MB_UCP_OTHER_PROTOCOL = 1 << 0, /* the opposite of the site's UCX_PROTO_ENABLE */
    MB_UCP_WAKEUP = 1 << 1,
    MB_UCP_OWN_EPOLL = 1 << 2, /* the worker reports to an epoll set of ours */
    MB_UCP_EDGE = 1 << 3,
    MB_UCP_ALIGNED = 1 << 4, /* active messages, to MB_UCP_ALIGNMENT */
    MB_UCP_PEER_ERRORS = 1 << 5,
};

#define MB_UCP_ALIGNMENT 64

/* Open UCP on every rank, call body, and close. If UCP lacks an option, the case is a skip. */
void mb_ucp_run(struct mb_case *c, unsigned options, void (*body)(struct mb_ucp_pair *p));

/* The .plant of every fault in a UCP call. */
mb_status mb_ucp_plant(mb_ep *ep, const struct mb_fault *fault);

#endif
